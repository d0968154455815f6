//! Clips read ends that an aligner forced onto the genome, where `=` and `X` in the CIGAR show that.
//!
//! BBMap aligns from end to end, so it runs a read on into an intron where others clip it. We keep the best local
//! alignment, by the scores of bwa mem.

use noodles_sam::alignment::record::cigar::op::Kind;

const MISMATCH: i64 = 4;
const GAP: i64 = 6;
const CLIP: i64 = 5;

/// A point of an alignment.
#[derive(Clone, Copy, Default)]
struct Point {
    /// Of all before it.
    score: i64,
    position: u64,
}

#[derive(Default)]
pub struct Ends {
    score: i64,
    lowest: Point,
    /// The two ends of the best stretch of `=`, `X` and gaps.
    best: Option<(Point, Point)>,
}

impl Ends {
    /// `end` is the position after the operation.
    #[inline(always)]
    pub fn add(&mut self, kind: Kind, length: u64, end: u64) {
        self.score += match kind {
            Kind::Match | Kind::SequenceMatch => length as i64,
            Kind::SequenceMismatch => -MISMATCH * length as i64,
            Kind::Insertion => -GAP - length as i64,
            // It may be an intron, so its length costs nothing.
            Kind::Deletion | Kind::Skip => -GAP,
            Kind::SoftClip | Kind::HardClip | Kind::Pad => 0,
        };
        let here = Point { score: self.score, position: end };
        if here.score < self.lowest.score {
            self.lowest = here;
        } else if (kind == Kind::SequenceMatch || self.best.is_some())
            && self.best.is_none_or(|(from, to)| here.score - self.lowest.score > to.score - from.score)
        {
            self.best = Some((self.lowest, here));
        }
    }

    /// The positions to keep, unless that is all.
    #[inline(always)]
    pub fn kept(&self) -> Option<std::ops::Range<u64>> {
        let (from, to) = self.best?;
        let start = if from.score < -CLIP { from.position } else { 0 };
        let end = if to.score - self.score > CLIP { to.position } else { u64::MAX };
        Some(start..end).filter(|kept| !kept.is_empty() && *kept != (0..u64::MAX))
    }
}
