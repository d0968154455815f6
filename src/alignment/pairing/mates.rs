//! Tells which of a fragment's records are mates at one place, in a way that does not depend on their order.

use crate::alignment::record::{NO_HIT, Record};
use crate::reference::Span;

/// Shows `joined` each first and second read that the aligner put together. Returns the other records.
pub fn join_as_written<'a>(
    records: &'a mut [Record],
    blocks: &[Span],
    mut joined: impl FnMut(&Record, &Record),
) -> &'a mut [Record] {
    // From the surest sign of mates to the weakest. In the last, as in the specification, a secondary record may
    // point at its mate's primary one.
    let signs: [Sign; 3] = [
        |record| Some((record.link, record.hit, record.is_secondary())),
        |record| Some((record.link, 0, false)),
        |record| {
            (record.has_mate() && (record.hit != NO_HIT || !record.is_secondary())).then_some((0, record.hit, false))
        },
    ];
    signs.into_iter().fold(records, |lone, sign| join(lone, blocks, sign, &mut joined))
}

/// Joins neighbours that face each other, and returns the other records. bwa and minimap2 list each read's further
/// places on their own.
pub fn join_by_position<'a>(
    records: &'a mut [Record],
    blocks: &[Span],
    mut joined: impl FnMut(&Record, &Record),
) -> &'a mut [Record] {
    records.sort_unstable_by_key(|record| (record.contig, &blocks[record.blocks()], record.traits, record.score));
    let face = |a: &Record, b: &Record| {
        !a.is_reverse() && b.is_reverse() && a.read(blocks).span().start < b.read(blocks).span().end
    };
    let (mut next, mut kept) = (0, 0);
    while let Some(&a) = records.get(next) {
        let is_mate =
            |b: &&Record| a.contig == b.contig && a.is_second() != b.is_second() && (face(&a, b) || face(b, &a));
        if let Some(b) = records.get(next + 1).filter(is_mate) {
            if a.is_second() {
                joined(b, &a)
            } else {
                joined(&a, b)
            }
            next += 2;
        } else {
            records[kept] = a;
            (next, kept) = (next + 1, kept + 1);
        }
    }
    &mut records[..kept]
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
    let content = |record: &Record| (&blocks[record.blocks()], record.traits, record.hit, record.score);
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
