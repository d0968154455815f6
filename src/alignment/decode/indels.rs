//! Indels beside the junctions of long reads. An aligner would rather write one and use a splice site that it knows or
//! likes, than use the read's own a few bases away.

use smallvec::SmallVec;

use crate::reference::{Position, Side, Span};

/// So few bases between an indel and a junction fit anywhere.
const NEAR: u64 = 10;
/// Shorter ones are the sequencer's usual errors, and no two splice sites lie closer.
const SHORTEST: i64 = 3;

/// All lengths are of deletions less insertions.
#[derive(Default)]
pub struct Indels {
    /// Those that follow one another closely, and where the last ends.
    run: i64,
    run_end: u64,
    /// Those near the start of the present block.
    leading: i64,
    /// Each with its block and side.
    found: SmallVec<(usize, Side, i64), 2>,
}

impl Indels {
    /// One from `from` to `to`, in the block that begins at `start`.
    #[inline(always)]
    pub fn add(&mut self, length: i64, start: u64, [from, to]: [u64; 2]) {
        if from - start <= NEAR {
            self.leading += length;
        } else {
            (self.run, self.run_end) = (length + if from - self.run_end <= NEAR { self.run } else { 0 }, to);
        }
    }

    #[inline(always)]
    pub fn close(&mut self, block: usize, end: u64) {
        let trailing = if end - self.run_end <= NEAR { self.run } else { 0 };
        for (side, length) in [(Side::Left, self.leading), (Side::Right, trailing)] {
            if length.abs() >= SHORTEST {
                self.found.push((block, side, length));
            }
        }
        (self.run, self.leading) = (0, 0);
    }

    /// Moves the junctions to where the read's own length puts them. Says whether it moved any.
    pub fn move_junctions(&self, blocks: &mut [Span]) -> bool {
        let mut has_moved = false;
        for &(block, side, length) in &self.found {
            let left = if side == Side::Left { block.wrapping_sub(1) } else { block };
            let Some([before, after, ..]) = blocks.get_mut(left..) else { continue };
            let (border, moved, room) = match side {
                Side::Left => (after.start.0, length, before.end.0 + 1..after.end.0),
                Side::Right => (before.end.0, -length, before.start.0 + 1..after.start.0),
            };
            if let Ok(border) = u32::try_from(i64::from(border) + moved)
                && room.contains(&border)
            {
                *(if side == Side::Left { &mut after.start } else { &mut before.end }) = Position(border);
                has_moved = true;
            }
        }
        has_moved
    }
}
