//! Rounds a fragment's place as far as no isoform that it fits can tell the difference.

use super::index::Match;
use crate::data::{Seen, Site};
use crate::reference::grid::{LENGTH_STEP, NEAR_TIP, Segment, TRIM, Zone};
use crate::reference::{BySide, Direction, End, Opposites, Position, Side, Strand};

/// One place of a fragment, exactly.
#[derive(Clone, Copy)]
pub struct Exact {
    pub contig: u32,
    pub direction: Direction,
    pub seen: Seen,
    pub unspliced: bool,
    pub ends: BySide<Position>,
    pub segments: BySide<Segment>,
}

impl Exact {
    fn genomic_length(&self) -> i32 {
        (self.ends[Side::Right] - self.ends[Side::Left] + 1 + 2 * TRIM) as i32
    }

    /// Its length on each thing that it fits.
    pub fn lengths(&self, matches: &[Match]) -> impl Iterator<Item = i32> + Clone {
        matches.iter().map(|fit| fit.length).chain(self.unspliced.then(|| self.genomic_length()))
    }

    /// The rounded site. With `by_cell` it keeps the cells of both ends, for fragments that `cell` rows leave out.
    pub fn site(&self, matches: &[Match], lengths_differ: bool, by_cell: bool) -> Site {
        let (first, lengths_differ) =
            (self.lengths(matches).next().unwrap_or(0), lengths_differ && self.seen == Seen::Both);
        // A pair's anchor is its 3' end, which tells whether an isoform may stop short of its annotated end.
        let anchor = |strand| match strand {
            Strand::Unknown => Side::second_if(self.direction == Direction::Reverse),
            strand => strand.side(End::Three),
        };
        let ends = BySide::from_fn(|side| {
            let is_anchor = self.seen != Seen::Both || matches.iter().any(|fit| anchor(fit.strand) == side);
            let matters = || by_cell || lengths_differ || matches.iter().any(|fit| fit.to_tip[side] < NEAR_TIP);
            (self.seen.shows(side) && (is_anchor || matters()))
                .then(|| self.typical_end(side, matches, by_cell, is_anchor))
        });
        let length = if lengths_differ { first / LENGTH_STEP * LENGTH_STEP + LENGTH_STEP / 2 } else { 0 };
        let Self { contig, direction, seen, unspliced, .. } = *self;
        Site { contig, direction, seen, unspliced, ends, length: length as u16 }
    }

    /// The middle of the positions that are in the same zone as this end on every isoform.
    fn typical_end(&self, side: Side, matches: &[Match], by_cell: bool, is_anchor: bool) -> Position {
        let (position, segment) = (self.ends[side], self.segments[side]);
        let span = match (by_cell || !segment.exonic, is_anchor) {
            (true, _) => segment.cells().around(position),
            (false, true) => segment.stretches().around(position),
            (false, false) => segment.span,
        };
        let mut zone = Zone::new(position, side, span);
        for fit in matches {
            zone.narrow(fit.to_tip[side], (self.seen != Seen::Both).then(|| fit.to_tip[side.opposite()] + fit.length));
        }
        zone.middle()
    }
}

pub fn differ(mut lengths: impl Iterator<Item = i32>) -> bool {
    lengths.next().is_some_and(|first| lengths.any(|length| length != first))
}
