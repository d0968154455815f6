//! Rounds a fragment's place as far as no isoform that it fits can tell the difference.

use std::hint::select_unpredictable;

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
    pub summary: Summary,
}

/// What a place's matches have in common, and what its rounding depends on.
#[derive(Clone, Copy)]
pub struct Summary {
    /// The least and the most, on the isoforms.
    pub lengths: [i32; 2],
    /// The nearest on each side.
    to_tip: BySide<i32>,
    /// A bit for each [`Strand`].
    strands: u8,
}

impl Summary {
    pub const EMPTY: Self = Self { lengths: [i32::MAX, i32::MIN], to_tip: BySide::both(i32::MAX), strands: 0 };

    #[inline(always)]
    pub fn add(&mut self, fit: &Match) {
        self.lengths = widest(self.lengths, [fit.length; 2]);
        self.to_tip = self.to_tip.zip(fit.to_tip, i32::min);
        self.strands |= 1 << fit.strand as u8;
    }
}

/// The least and the most of two ranges of lengths.
#[inline(always)]
pub fn widest(one: [i32; 2], other: [i32; 2]) -> [i32; 2] {
    [one[0].min(other[0]), one[1].max(other[1])]
}

impl Exact {
    fn genomic_length(&self) -> i32 {
        (self.ends[Side::Right] - self.ends[Side::Left] + 1 + 2 * TRIM) as i32
    }

    /// Its least and its most on all that it fits.
    #[inline(always)]
    pub fn lengths(&self) -> [i32; 2] {
        let on_isoforms = self.summary.lengths;
        select_unpredictable(self.unspliced, widest(on_isoforms, [self.genomic_length(); 2]), on_isoforms)
    }

    /// The rounded site, for a fragment that has these `lengths` in all its places. With `by_cell` it keeps the cells of
    /// both ends, for fragments that `cell` rows leave out.
    #[inline(always)]
    pub fn site(&self, matches: &[Match], [least, most]: [i32; 2], by_cell: bool) -> Site {
        let Self { contig, direction, seen, unspliced, summary, .. } = *self;
        let lengths_differ = (least < most) & (seen == Seen::Both);
        // A pair's anchor is its 3' end, which tells whether an isoform may stop short of its annotated end.
        let has = |strand: Strand| summary.strands >> strand as u8 & 1 == 1;
        let unknown = Side::second_if(direction == Direction::Reverse);
        let mut ends = BySide::both(None);
        for side in Side::BOTH {
            let strand = if Strand::Forward.side(End::Three) == side { Strand::Forward } else { Strand::Reverse };
            let is_anchor = (seen != Seen::Both) | has(strand) | (has(Strand::Unknown) & (unknown == side));
            if seen.shows(side) && (is_anchor | by_cell | lengths_differ | (summary.to_tip[side] < NEAR_TIP)) {
                ends[side] = Some(self.typical_end(side, matches, by_cell, is_anchor));
            }
        }
        let first = matches.first().map_or_else(|| self.genomic_length(), |fit| fit.length);
        let length = if lengths_differ { first / LENGTH_STEP * LENGTH_STEP + LENGTH_STEP / 2 } else { 0 };
        Site { contig, direction, seen, unspliced, ends, length: length as u16 }
    }

    /// The middle of the positions that are in the same zone as this end on every isoform.
    #[inline(always)]
    fn typical_end(&self, side: Side, matches: &[Match], by_cell: bool, is_anchor: bool) -> Position {
        let (position, segment) = (self.ends[side], self.segments[side]);
        let span = match (by_cell || !segment.exonic, is_anchor) {
            (true, _) => segment.cells().around(position),
            (false, true) => segment.stretches().around(position),
            (false, false) => segment.span,
        };
        let mut zone = Zone::new(position, side, span);
        if self.seen == Seen::Both && self.summary.to_tip[side] >= NEAR_TIP {
            // Clear of all tips, only the nearest counts.
            zone.narrow(self.summary.to_tip[side], None);
        } else {
            for fit in matches {
                let room = (self.seen != Seen::Both).then(|| fit.to_tip[side.opposite()] + fit.length);
                zone.narrow(fit.to_tip[side], room);
            }
        }
        zone.middle()
    }
}
