//! The records of one fragment to its places.

use smallvec::SmallVec;

use super::mates::join_as_written;
use crate::alignment::fragment::{Fragment, Place, Read};
use crate::alignment::record::{Record, Traits};
use crate::reference::Span;

/// Shows `visit` the fragment that these records, at least one, make up. It leaves the records in any state.
///
/// `annotated` gives the annotation's contig for each of the file's.
#[inline(always)]
pub fn with_places(records: &mut [Record], blocks: &[Span], annotated: &[Option<usize>], visit: impl FnOnce(Fragment)) {
    let (first, second) = match &*records {
        [only] if only.places == 1 => (only, None),
        [a, b] if [a, b].iter().all(|it| it.places == 1 && it.has_mate()) && a.contig == b.contig => {
            let second = usize::from(b.is_second());
            (&records[1 - second], Some(&records[second]))
        }
        _ => return with_several_places(records, blocks, annotated, visit),
    };
    let traits = Traits::of_fragment(records);
    let mate = second.map(|second| second.read(blocks));
    let place = annotated[first.contig.index()].map(|contig| Place { contig, read: first.read(blocks), mate });
    visit(Fragment {
        places: place.as_slice(),
        rejection: traits.rejection(),
        duplicate: traits.has(Traits::DUPLICATE),
        orphan: first.has_mate() && second.is_none(),
    });
}

fn with_several_places(
    records: &mut [Record],
    blocks: &[Span],
    annotated: &[Option<usize>],
    visit: impl FnOnce(Fragment),
) {
    let traits = Traits::of_fragment(records);
    let orphan = records.iter().all(|record| record.has_mate() && record.is_second() == records[0].is_second());
    let read = |record: &Record| Read { gc: 0, bases: 0, ..record.read(blocks) };
    let mut places = SmallVec::<Place, 4>::new();
    let mut add = |first: &Record, second: Option<&Record>| {
        if let Some(contig) = annotated[first.contig.index()] {
            places.push(Place { contig, read: read(first), mate: second.map(read) });
        }
    };
    let lone = join_as_written(records, blocks, |first, second| add(first, Some(second)));
    lone.iter().for_each(|record| add(record, None));
    visit(Fragment {
        places: &places,
        rejection: traits.rejection(),
        orphan,
        duplicate: traits.has(Traits::DUPLICATE),
    });
}
