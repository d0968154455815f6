//! Moves a read's junctions onto annotated ones that lie close by.

use crate::alignment::Read;
use crate::reference::Span;

/// A gap that was written as a deletion, and is no annotated intron, is a deletion if it is shorter than this. From
/// here on variant callers too no longer speak of an indel.
pub const LONGEST_INDEL: u32 = 50;

/// How far a read's intron may be from an annotated one, in bases.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// At either end.
    pub shift: u32,
    /// In length.
    pub stretch: u32,
}

impl Tolerance {
    /// Where the bases before an intron repeat those at its end, it aligns as well shifted, and only an aligner that
    /// looks for GT and AG picks the right spot. A stretch comes of a small indel; one of 3 is a real splice site.
    pub const SHORT_READS: Self = Self { shift: 15, stretch: 2 };
}

/// Annotated introns, in order.
pub struct Junctions(Box<[Span]>);

impl FromIterator<Span> for Junctions {
    fn from_iter<I: IntoIterator<Item = Span>>(introns: I) -> Self {
        let mut introns = Vec::from_iter(introns);
        introns.sort_unstable();
        introns.dedup();
        Self(introns.into())
    }
}

/// The gaps between ascending blocks or exons.
pub fn gaps(blocks: &[Span]) -> impl Iterator<Item = Span> {
    blocks.windows(2).map(|pair| Span { start: pair[0].end, end: pair[1].start })
}

impl Junctions {
    /// Replaces `blocks` by the read's, with each gap moved to the nearest intron. Returns whether any has changed.
    pub fn snap(&self, read: &Read, tolerance: Tolerance, blocks: &mut Vec<Span>) -> bool {
        blocks.clear();
        let mut open = read.blocks[0];
        for (gap, next) in gaps(read.blocks).zip(&read.blocks[1..]) {
            let intron = self.nearest(gap, tolerance).filter(|it| open.start < it.start && it.end < next.end);
            if intron.is_none() && read.has_deletions && gap.length() < LONGEST_INDEL {
                open.end = next.end;
            } else {
                let intron = intron.unwrap_or(gap);
                blocks.push(Span { end: intron.start, ..open });
                open = Span { start: intron.end, ..*next };
            }
        }
        blocks.push(open);
        blocks != read.blocks
    }

    /// The nearest in length, and then in position. Where two are as near, neither is meant.
    fn nearest(&self, gap: Span, Tolerance { shift, stretch }: Tolerance) -> Option<Span> {
        let first = self.0.partition_point(|intron| intron.start < gap.start.saturating_sub(shift));
        let close = self.0[first..].iter().take_while(|intron| intron.start.saturating_sub(shift) <= gap.start);
        let distances = close.filter_map(|&intron| {
            let (start, end) = (intron.start.0.abs_diff(gap.start.0), intron.end.0.abs_diff(gap.end.0));
            let length = intron.length().abs_diff(gap.length());
            (end <= shift && length <= stretch).then(|| ((length, start + end), intron))
        });
        let (least, intron) = distances.clone().min()?;
        (distances.filter(|(distance, _)| *distance == least).count() == 1).then_some(intron)
    }
}
