//! Turns the records of one name into fragments, in a way that does not depend on their order.

use smallvec::SmallVec;

use super::fragment::{Fragment, Place, Read};
use super::record::{NO_HIT, Record, UNANNOTATED};
use crate::genes::Span;

/// How far the records of a multi-mapped fragment have arrived: for the `[first, second]` read.
#[derive(Clone, Copy, Default)]
pub struct Completion {
    seen: [u32; 2],
    expected: [u16; 2],
}

impl Completion {
    /// Notes a record, and tells whether it is the last one that NH and the flags promise.
    pub fn is_reached_by(&mut self, record: &Record) -> bool {
        let side = usize::from(record.is_second());
        self.seen[side] = self.seen[side].saturating_add(1);
        self.expected[side] = self.expected[side].max(record.places);
        self.expected[1 - side] = self.expected[1 - side].max(record.has_mate().into());
        self.seen == self.expected.map(u32::from)
    }
}

/// Whether records whose names differ at most by a suffix are of one fragment, as `r7.1` and `r7.2` may be, or of
/// two, as the first two spots of an SRA run are. It takes mates that point at each other to show the former.
pub fn is_one_fragment<'a>(records: impl Iterator<Item = &'a Record> + Clone) -> bool {
    let side = |second: bool| records.clone().filter(move |record| record.is_second() == second);
    if have_one_suffix(records.clone()) {
        return true;
    }
    let mut links: SmallVec<[u32; 8]> = side(false).map(|record| record.link).collect();
    links.sort_unstable();
    have_one_suffix(side(false))
        && have_one_suffix(side(true))
        && side(true).any(|record| links.binary_search(&{ record.link }).is_ok())
}

fn have_one_suffix<'a>(mut records: impl Iterator<Item = &'a Record>) -> bool {
    let first = records.next().map(Record::suffix);
    records.all(|record| Some(record.suffix()) == first)
}

/// Hands on the records of one name that were still waiting at the end of the file.
pub fn settle(records: &mut [Record], blocks: &[Span], count: &mut impl FnMut(Fragment)) {
    if !is_one_fragment(records.iter()) {
        records.sort_unstable_by_key(Record::suffix);
        records.chunk_by_mut(|a, b| a.suffix() == b.suffix()).for_each(|named| settle(named, blocks, count));
    } else if records.iter().any(|record| record.places > 1) {
        emit_places(records, blocks, count);
    } else if let [a, b] = records
        && a.is_second() != b.is_second()
    {
        emit_pair(a, b, blocks, count);
    } else {
        // A read has one primary record, so these are different reads that share a name.
        records.iter().for_each(|record| emit_single(record, blocks, count));
    }
}

/// Hands on a uniquely placed read without a mate.
#[inline]
pub fn emit_single(record: &Record, blocks: &[Span], count: &mut impl FnMut(Fragment)) {
    let place = [Place { contig: record.contig as usize, read: record.read(blocks), mate: None }];
    let places = &place[..usize::from(record.contig != UNANNOTATED)];
    count(Fragment { places, rejection: record.rejection, orphan: record.has_mate() });
}

/// Hands on two uniquely placed mates.
#[inline]
pub fn emit_pair(a: &Record, b: &Record, blocks: &[Span], count: &mut impl FnMut(Fragment)) {
    if a.contig != b.contig {
        return emit_places(&mut [*a, *b], blocks, count);
    }
    let (first, second) = if a.is_second() { (b, a) } else { (a, b) };
    let place = [Place { contig: a.contig as usize, read: first.read(blocks), mate: Some(second.read(blocks)) }];
    let places = &place[..usize::from(a.contig != UNANNOTATED)];
    count(Fragment { places, rejection: a.rejection.max(b.rejection), orphan: false });
}

/// Hands on a fragment with several places.
pub fn emit_places(records: &mut [Record], blocks: &[Span], count: &mut impl FnMut(Fragment)) {
    let rejection = records.iter().filter_map(|record| record.rejection).max();
    let orphan = records.iter().all(|record| record.has_mate() && record.is_second() == records[0].is_second());
    let read = |record: &Record| Read { gc: 0, bases: 0, ..record.read(blocks) };
    let mut places = SmallVec::<[Place; 4]>::new();
    let mut add = |first: &Record, second: Option<&Record>| {
        if first.contig != UNANNOTATED {
            places.push(Place { contig: first.contig as usize, read: read(first), mate: second.map(read) });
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
    count(Fragment { places: &places, rejection, orphan });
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
    let content = |record: &Record| (&blocks[record.blocks()], record.clipped, record.traits, record.hit);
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
