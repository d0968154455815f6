//! Joins the records of one fragment into its places, in a way that does not depend on their order.

use smallvec::SmallVec;

use crate::alignment::fragment::{Fragment, Place, Read};
use crate::alignment::record::{NO_HIT, Record};
use crate::reference::Span;

/// Shows `visit` the fragment that these records, at least one, make up. It leaves the records in any state.
///
/// `annotated` gives the annotation's contig for each of the file's.
#[inline]
pub fn with_places(records: &mut [Record], blocks: &[Span], annotated: &[Option<usize>], visit: impl FnOnce(Fragment)) {
    let (first, second) = match &*records {
        [only] if only.places == 1 => (only, None),
        [a, b] if a.is_pairable() && b.is_pairable() && a.contig == b.contig => {
            let second = usize::from(b.is_second());
            (&records[1 - second], Some(&records[second]))
        }
        _ => return with_several_places(records, blocks, annotated, visit),
    };
    let mate = second.map(|second| second.read(blocks));
    let place = annotated[first.contig.index()].map(|contig| Place { contig, read: first.read(blocks), mate });
    visit(Fragment {
        places: place.as_slice(),
        rejection: first.rejection.max(second.and_then(|second| second.rejection)),
        orphan: first.has_mate() && second.is_none(),
    });
}

fn with_several_places(
    records: &mut [Record],
    blocks: &[Span],
    annotated: &[Option<usize>],
    visit: impl FnOnce(Fragment),
) {
    let rejection = records.iter().filter_map(|record| record.rejection).max();
    let orphan = records.iter().all(|record| record.has_mate() && record.is_second() == records[0].is_second());
    let read = |record: &Record| Read { gc: 0, bases: 0, ..record.read(blocks) };
    let mut places = SmallVec::<[Place; 4]>::new();
    let mut add = |first: &Record, second: Option<&Record>| {
        if let Some(contig) = annotated[first.contig.index()] {
            places.push(Place { contig, read: read(first), mate: second.map(read) });
        }
    };
    // From the surest sign of mates to the weakest. In the last, as in the specification, a secondary record may
    // point at its mate's primary one.
    let signs: [Sign; 3] = [
        |record| Some((record.link, record.hit, record.is_secondary())),
        |record| Some((record.link, 0, false)),
        |record| {
            (record.has_mate() && (record.hit != NO_HIT || !record.is_secondary())).then_some((0, record.hit, false))
        },
    ];
    let mut lone = records;
    for sign in signs {
        lone = join(lone, blocks, sign, |first, second| add(first, Some(second)));
    }
    lone.iter().for_each(|record| add(record, None));
    visit(Fragment { places: &places, rejection, orphan });
}

/// What two mates on one contig have in common, if the record has it.
type Sign = fn(&Record) -> Option<(u32, u16, bool)>;

/// Joins first and second reads that have the same sign, and returns the other records.
fn join<'a>(
    records: &'a mut [Record],
    blocks: &[Span],
    sign: Sign,
    mut joined: impl FnMut(&Record, &Record),
) -> &'a mut [Record] {
    // Where the sign leaves a choice, the alignments themselves decide, never their order in the file.
    let key = |record: &Record| (record.contig, sign(record));
    let content = |record: &Record| (&blocks[record.blocks()], record.traits, record.hit);
    records.sort_unstable_by(|a, b| {
        (key(a), a.is_second()).cmp(&(key(b), b.is_second())).then_with(|| content(a).cmp(&content(b)))
    });
    let (mut start, mut kept) = (0, 0);
    while let Some(shared) = records.get(start).map(key) {
        let size = records[start..].iter().take_while(|record| key(record) == shared).count();
        let firsts = records[start..start + size].partition_point(|record| !record.is_second());
        let pairs = if shared.1.is_some() { firsts.min(size - firsts) } else { 0 };
        (start..start + pairs).for_each(|first| joined(&records[first], &records[first + firsts]));
        for lone in (pairs..firsts).chain(firsts + pairs..size) {
            records[kept] = records[start + lone];
            kept += 1;
        }
        start += size;
    }
    &mut records[..kept]
}
