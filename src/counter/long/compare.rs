//! Lays a long read on an isoform.

use crate::alignment::Read;
use crate::counter::junctions::LONGEST_INDEL;
use crate::data::{LONGEST_MISSED, WIDEST_SHIFT};
use crate::reference::{BySide, Position, Span};

/// An aligner seldom splices so few bases off a noisy read. It runs them into the intron, or puts them anywhere, as it
/// does with the remains of tails and adapters.
const LOOSE_END: u32 = 12;
/// Annotated ends are often wrong by some hundred bases. Further on, a read is rather of another RNA.
const LONGEST_OVERRUN: u32 = 500;

/// All in bases.
#[derive(Clone, Copy, Default)]
pub struct Comparison {
    /// The read's first and last base, without blocks that are not on the isoform at all.
    pub ends: BySide<Position>,
    /// Its outer blocks that are, and the exons that they lie on.
    pub blocks: BySide<usize>,
    pub exons: BySide<usize>,
    /// The errors at its junctions and ends: their sum, and the widest.
    pub shift: u32,
    pub widest: u32,
    pub missed: u32,
}

fn bases(spans: &[Span]) -> u32 {
    spans.iter().map(|span| span.length()).sum()
}

/// The bases of the spans from a position in one of them to a position in the same or a later one.
#[inline]
fn between(spans: &[Span], (first, from): (usize, Position), (last, to): (usize, Position)) -> u32 {
    match first == last {
        true => to - from,
        false => (spans[first].end - from) + bases(&spans[first + 1..last]) + (to - spans[last].start),
    }
}

impl Comparison {
    #[inline]
    fn add_error(&mut self, bases: u32) -> Option<()> {
        (self.shift, self.widest) = (self.shift + bases, self.widest.max(bases));
        (bases <= WIDEST_SHIFT).then_some(())
    }

    /// `hang` are the bases by which an outer block passes its exon, and `beyond` the blocks further out.
    #[inline]
    fn add_end(&mut self, hang: u32, is_at_tip: bool, beyond: &[Span]) -> Option<()> {
        let loose = bases(beyond) + if is_at_tip && hang <= LONGEST_OVERRUN { 0 } else { hang };
        self.add_error(loose.saturating_sub(LOOSE_END))
    }
}

/// Nothing if no aligner's fault explains how they differ. The read has `length` aligned bases.
#[inline]
pub fn compare(read: &Read, length: u32, exons: &[Span]) -> Option<Comparison> {
    let (blocks, mut found, mut shared) = (read.blocks, Comparison::default(), 0);
    let (mut block, mut exon) = (0, exons.partition_point(|exon| exon.end <= blocks[0].start));
    // The block and the exon of the last stretch that both have, and its end.
    let mut last: Option<(usize, usize, Position)> = None;
    while let (Some(&own), Some(&other)) = (blocks.get(block), exons.get(exon)) {
        let (start, end) = (own.start.max(other.start), own.end.min(other.end));
        if start < end {
            if let Some((last_block, last_exon, reached)) = last {
                let extra = between(blocks, (last_block, reached), (block, start));
                let missing = between(exons, (last_exon, reached), (exon, start));
                if extra | missing != 0 && !(read.has_deletions && exon == last_exon && missing < LONGEST_INDEL) {
                    // The bases of a missed exon may have been laid beside its neighbours.
                    let missed = bases(exons.get(last_exon + 1..exon).unwrap_or_default());
                    found.missed = Some(found.missed + missed).filter(|&missed| missed <= LONGEST_MISSED)?;
                    found.add_error((missing - missed).max(extra.saturating_sub(missed)))?;
                }
            } else {
                found.add_end(start - own.start, exon == 0, &blocks[..block])?;
                (found.blocks, found.exons) = (BySide::both(block), BySide::both(exon));
            }
            (last, shared) = (Some((block, exon, end)), shared + (end - start));
        }
        block += usize::from(own.end <= other.end);
        exon += usize::from(other.end <= own.end);
    }
    let (block, exon, reached) = last.filter(|_| 2 * shared >= length)?;
    found.add_end(blocks[block].end - reached, exon + 1 == exons.len(), &blocks[block + 1..])?;
    let [[first_block, _], [first_exon, _]] = [found.blocks, found.exons].map(BySide::into_array);
    Some(Comparison {
        ends: BySide::new(blocks[first_block].start, blocks[block].end - 1),
        blocks: BySide::new(first_block, block),
        exons: BySide::new(first_exon, exon),
        ..found
    })
}
