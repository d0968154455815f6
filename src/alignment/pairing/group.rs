//! Which records of one name belong to one fragment.

use smallvec::SmallVec;

use crate::alignment::record::Record;

/// Whether records whose names differ at most by a suffix are of one fragment, as `r7.1` and `r7.2` may be, or of
/// two, as the first two spots of an SRA run are. It takes mates that point at each other to show the former.
fn is_one_fragment(records: &[Record]) -> bool {
    let side = |second: bool| records.iter().filter(move |record| record.is_second() == second);
    if have_one_suffix(records.iter()) {
        return true;
    }
    let mut links: SmallVec<u32, 8> = side(false).map(|record| record.link).collect();
    links.sort_unstable();
    have_one_suffix(side(false))
        && have_one_suffix(side(true))
        && side(true).any(|record| links.binary_search(&{ record.link }).is_ok())
}

fn have_one_suffix<'a>(mut records: impl Iterator<Item = &'a Record>) -> bool {
    let first = records.next().map(Record::suffix);
    records.all(|record| Some(record.suffix()) == first)
}

/// Splits the records of one name where its suffixes show that they are of several fragments.
pub fn split_by_suffix(records: &mut [Record], visit: impl FnMut(&mut [Record])) {
    let is_one = is_one_fragment(records);
    if !is_one {
        records.sort_unstable_by_key(Record::suffix);
    }
    records.chunk_by_mut(|a, b| is_one || a.suffix() == b.suffix()).for_each(visit);
}

/// The records of the first read, then those of the second.
pub fn reads(records: &[Record]) -> impl Iterator<Item = impl Iterator<Item = &Record> + Clone> {
    [false, true].into_iter().map(|second| records.iter().filter(move |record| record.is_second() == second))
}

/// How many fragments share this name, as those of merged lanes may. Each has a primary record, and NH records in all.
pub fn namesakes(records: &[Record]) -> usize {
    const WHOLE: u64 = 1 << 32;
    let of_read = |read| {
        let add = |(primaries, parts), record: &Record| {
            (primaries + u64::from(!record.is_secondary()), parts + WHOLE / u64::from(record.places))
        };
        let (primaries, parts) = Iterator::fold(read, (0, 0), add);
        primaries.min(parts.div_ceil(WHOLE)) as usize
    };
    reads(records).map(of_read).fold(1, usize::max)
}

/// Whether the bases of the primary records show them to be of different fragments.
pub fn have_other_bases(records: &[Record]) -> bool {
    reads(records).any(|read| {
        let mut bases = read.filter(|it| !it.is_secondary() && it.bases > 0).map(|it| (it.bases, it.gc));
        bases.next().is_some_and(|first| bases.any(|other| other != first))
    })
}
