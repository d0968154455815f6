//! Rounds a fragment's place as far as no isoform that it fits can tell the difference.

use super::index::Match;
use crate::data::{Seen, Site};
use crate::reference::Position;
use crate::reference::loci::{NEAR_TIP, Pieces, Segment, TIP_ZONES, TRIM};

/// Away from the tips, the global curve hardly changes over this distance.
const STRETCH: u32 = 512;
/// Well below the spread of any library's fragment lengths.
const LENGTH_STEP: i32 = 16;
/// A single read's chance depends on the room that it leaves its fragment, counted in these steps up to a limit.
const ROOM_STEP: i32 = 48;
const AMPLE_ROOM: i32 = 16 * ROOM_STEP;

/// One place of a fragment, exactly. Arrays are `[left, right]`.
#[derive(Clone, Copy)]
pub struct Exact {
    pub contig: u32,
    pub reverse: bool,
    pub seen: Seen,
    pub unspliced: bool,
    pub ends: [Position; 2],
    pub segments: [Segment; 2],
}

impl Exact {
    pub fn genomic_length(&self) -> i32 {
        (self.ends[1] - self.ends[0] + 1 + 2 * TRIM) as i32
    }

    /// The rounded site. With `by_cell` it keeps the cells of both ends, for fragments that `cell` rows leave out.
    pub fn site(&self, matches: &[Match], by_cell: bool) -> Site {
        let first = matches.first().map_or(0, |first| first.length);
        let lengths_differ = self.seen == Seen::Both
            && (matches.iter().any(|other| other.length != first)
                || (self.unspliced && first != 0 && first != self.genomic_length()));
        let anchor = match self.seen {
            Seen::Both => usize::from(self.reverse),
            Seen::Left => 0,
            Seen::Right => 1,
        };
        let ends = [0, 1].map(|side| {
            let matters = || by_cell || lengths_differ || matches.iter().any(|fit| fit.to_tip[side] < NEAR_TIP);
            (side == anchor || (self.seen == Seen::Both && matters()))
                .then(|| self.typical_end(side, matches, by_cell, side == anchor))
        });
        let length = if lengths_differ { first / LENGTH_STEP * LENGTH_STEP + LENGTH_STEP / 2 } else { 0 };
        let Self { contig, reverse, seen, unspliced, .. } = *self;
        Site { contig, reverse, seen, unspliced, ends, length: length as u16 }
    }

    /// The middle of the positions that are in the same zone as this end on every isoform.
    fn typical_end(&self, side: usize, matches: &[Match], by_cell: bool, is_anchor: bool) -> Position {
        let (position, segment) = (self.ends[side], self.segments[side]);
        let piece = |pieces: Pieces| pieces.piece(pieces.index_of(position));
        let span = match (by_cell || !segment.exonic, is_anchor) {
            (true, _) => piece(segment.cells()),
            (false, true) => piece(Pieces::new(segment.span, STRETCH)),
            (false, false) => segment.span,
        };
        // How far the end may move away from the fragment's middle, and towards it.
        let slack = [position - span.start, span.end - 1 - position].map(|bases| bases as i32);
        let (mut outwards, mut inwards) = (slack[side], slack[1 - side]);
        for fit in matches {
            let to_tip = fit.to_tip[side];
            if to_tip >= NEAR_TIP {
                outwards = outwards.min(to_tip - NEAR_TIP);
            } else {
                let zone = TIP_ZONES.partition_point(|&border| border <= to_tip);
                outwards = outwards.min(to_tip - TIP_ZONES[zone - 1]);
                inwards = inwards.min(TIP_ZONES[zone] - 1 - to_tip);
            }
            if self.seen != Seen::Both {
                let room = fit.to_tip[1 - side] + fit.length;
                inwards = inwards.min(if room < AMPLE_ROOM { room % ROOM_STEP } else { room - AMPLE_ROOM });
                if room < AMPLE_ROOM {
                    outwards = outwards.min(ROOM_STEP - 1 - room % ROOM_STEP);
                }
            }
        }
        let step_in = (inwards - outwards).div_euclid(2);
        Position(position.0.wrapping_add_signed(if side == 0 { step_in } else { -step_in }))
    }
}
