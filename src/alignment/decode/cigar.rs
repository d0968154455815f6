//! CIGAR operations to aligned blocks.

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use noodles_sam::alignment::record::cigar::Op;
use noodles_sam::alignment::record::cigar::op::Kind;
use noodles_sam::record::Cigar;

use super::ends::Ends;
use super::indels::Indels;
use crate::reference::{Position, Span};

/// BBMap writes introns as deletions. The shortest introns, those of ciliates, have 15 bases.
const SHORTEST_INTRON: u64 = 15;

/// The ends of longer reads are noisy by nature, and left as they were aligned.
const LONGEST_CLIPPED: u64 = 600;

/// In a read of up to this many bases, an indel is more likely the sample's than the aligner's.
const LONGEST_EXACT: u64 = 300;

/// What a CIGAR says beside its blocks.
#[derive(Default)]
pub struct Shape {
    /// Of the read, with those that are soft-clipped.
    pub bases: u64,
    /// Soft or hard.
    pub clipped: u64,
    pub has_skips: bool,
    /// Some of the gaps between its blocks were written as deletions, or in part as indels.
    pub has_deletions: bool,
}

/// Appends the stretches of genome between skips and long deletions to `blocks`.
#[inline(always)]
pub fn walk<I>(cigar: impl Fn() -> I, start: Position, blocks: &mut Vec<Span>) -> Result<Shape>
where
    I: Iterator<Item = Result<Op>>,
{
    #[inline(never)]
    fn again(cigar: impl Iterator<Item = Result<Op>>, start: Position, blocks: &mut Vec<Span>) -> Result<Shape> {
        walk_with::<true>(cigar, start, blocks).map(Option::unwrap_or_default)
    }
    let first = blocks.len();
    if let Some(shape) = walk_with::<false>(cigar(), start, blocks)? {
        return Ok(shape);
    }
    blocks.truncate(first);
    again(cigar(), start, blocks)
}

pub fn walk_text(cigar: &[u8], start: Position, blocks: &mut Vec<Span>) -> Result<Shape> {
    let cigar = Cigar::new(cigar);
    walk(|| operations(&cigar), start, blocks)
}

/// Without `EDITS` it gives up at an indel, `=` or `X`. Most reads have none, and are spared the bookkeeping.
#[inline(always)]
fn walk_with<const EDITS: bool>(
    cigar: impl Iterator<Item = Result<Op>>,
    start: Position,
    blocks: &mut Vec<Span>,
) -> Result<Option<Shape>> {
    let (mut shape, mut ends, first) = (Shape::default(), Ends::default(), blocks.len());
    let (mut start, mut end) = (u64::from(start.0), u64::from(start.0));
    let mut indels = Indels::default();
    let mut close = |start: u64, end: u64, indels: &mut Indels| {
        if start < end {
            if EDITS {
                indels.close(blocks.len() - first, end);
            }
            blocks.push(Span::new(start as u32, end as u32));
        }
    };
    for operation in cigar {
        let operation = operation?;
        let (kind, length) = (operation.kind(), operation.len().min(u32::MAX as usize) as u64);
        match kind {
            Kind::Insertion | Kind::Deletion | Kind::SequenceMatch | Kind::SequenceMismatch if !EDITS => {
                return Ok(None);
            }
            Kind::Match | Kind::SequenceMatch | Kind::SequenceMismatch => {
                (end, shape.bases) = (end + length, shape.bases + length);
            }
            Kind::Deletion if length < SHORTEST_INTRON => {
                indels.add(length as i64, start, [end, end + length]);
                end += length;
            }
            Kind::Skip | Kind::Deletion if length > 0 => {
                close(start, end, &mut indels);
                (start, end) = (end + length, end + length);
                shape.has_skips |= kind == Kind::Skip;
                shape.has_deletions |= kind == Kind::Deletion;
            }
            Kind::Insertion => {
                indels.add(-(length as i64), start, [end; 2]);
                shape.bases += length;
            }
            Kind::SoftClip => (shape.bases, shape.clipped) = (shape.bases + length, shape.clipped + length),
            Kind::HardClip => shape.clipped += length,
            Kind::Skip | Kind::Deletion | Kind::Pad => {}
        }
        if EDITS && shape.bases <= LONGEST_CLIPPED {
            ends.add(kind, length, end);
        }
    }
    ensure!(end < u64::from(Position::MAX.0), "CIGAR runs past position {}, the limit", Position::MAX.0 - 1);
    close(start, end, &mut indels);
    shape.has_deletions |= EDITS && shape.bases > LONGEST_EXACT && indels.move_junctions(&mut blocks[first..]);
    if let Some(kept) = ends.kept().filter(|_| shape.bases <= LONGEST_CLIPPED) {
        clip(blocks, first, Span::new(kept.start as u32, kept.end.min(end) as u32));
    }
    Ok(Some(shape))
}

/// Cuts the blocks from `first` on down to a span.
#[inline(never)]
fn clip(blocks: &mut Vec<Span>, first: usize, kept: Span) {
    blocks
        .extract_if(first.., |block| {
            *block = Span { start: block.start.max(kept.start), end: block.end.min(kept.end) };
            block.start >= block.end
        })
        .for_each(drop);
}

/// The operations of a CIGAR in text.
#[inline(always)]
pub fn operations<'a>(cigar: &'a Cigar) -> impl Iterator<Item = Result<Op>> + 'a {
    let text: &[u8] = cigar.as_ref();
    let fault = move || format!("CIGAR {:?} is malformed", text[..text.len().min(60)].as_bstr());
    cigar.iter().map(move |operation| operation.ok().with_context(fault))
}
