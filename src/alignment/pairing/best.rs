//! Picks a fragment's places where the aligner wrote no NH: those that score as well as the best.

use smallvec::SmallVec;

use super::mates::{join_as_written, join_by_position};
use crate::alignment::decode::MOST_PLACES;
use crate::alignment::record::{Record, Traits};
use crate::reference::Span;

pub type Records = SmallVec<Record, 8>;

/// The records of the best places, as if the aligner had written only those, with NH and HI.
///
/// A place of both mates beats any of one alone. Reads that have none are each judged on their own.
pub fn best_places(records: &mut [Record], blocks: &[Span]) -> Records {
    let shared = Traits::of_fragment(records);
    let mut pairs = SmallVec::<(Record, Record), 4>::new();
    let mut add = |first: &Record, second: &Record| pairs.push((*first, *second));
    let lone = join_by_position(join_as_written(records, blocks, &mut add), blocks, &mut add);

    let mut best = Records::new();
    if pairs.is_empty() {
        for second in [false, true] {
            let read = || lone.iter().filter(|record| record.is_second() == second);
            let top = read().map(|record| record.score).max();
            let tied: Records = read().filter(|record| Some(record.score) == top).copied().collect();
            let hits = best.len()..;
            best.extend(tied.iter().zip(hits).map(|(record, hit)| numbered(record, hit, tied.len(), shared)));
        }
    } else {
        let score = |(first, second): &(Record, Record)| i64::from(first.score) + i64::from(second.score);
        let top = pairs.iter().map(score).max();
        pairs.retain(|pair| Some(score(pair)) == top);
        for (hit, (first, second)) in pairs.iter().enumerate() {
            best.extend([first, second].map(|record| numbered(record, hit, pairs.len(), shared)));
        }
    }
    best
}

fn numbered(record: &Record, hit: usize, places: usize, shared: Traits) -> Record {
    let (places, traits) = (places.min(MOST_PLACES.into()) as u16, record.traits.and(shared));
    Record { link: hit as u32, hit: hit as u16, places, traits: traits.with(Traits::SECONDARY, false), ..*record }
}
