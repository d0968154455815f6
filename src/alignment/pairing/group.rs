//! Which records of one name belong to one fragment, and when they are all there.

use smallvec::SmallVec;

use crate::alignment::record::Record;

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

/// Splits into fragments the records of one name that were still waiting at the end of the file.
pub fn settle(records: &mut [Record], fragment: &mut impl FnMut(&mut [Record])) {
    let is_pair = matches!(records, [a, b] if a.is_second() != b.is_second());
    if !is_one_fragment(records.iter()) {
        records.sort_unstable_by_key(Record::suffix);
        records.chunk_by_mut(|a, b| a.suffix() == b.suffix()).for_each(|named| settle(named, fragment));
    } else if is_pair || records.iter().any(|record| record.places > 1 || record.is_middle()) {
        fragment(records);
    } else {
        // A read has one primary record, so these are different reads that share a name.
        records.chunks_mut(1).for_each(fragment);
    }
}
