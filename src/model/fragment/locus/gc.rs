//! The GC content of the fragments that end in each cell, from the reads alone.

use crate::model::fragment::protocol::Protocol;
use crate::reference::{BySide, Opposites, Side};

/// The weight of neighbours falls by e over this many exonic bases, so they decide mainly in empty cells.
const REACH: f32 = 15.0;
/// The library's mean counts as this many fragments, and so decides only far from any.
const PRIOR: f32 = 1e-3;

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub percent: f32,
    pub fragments: f32,
}

impl Total {
    fn plus(self, other: Self) -> Self {
        Self { percent: self.percent + other.percent, fragments: self.fragments + other.fragments }
    }

    fn times(self, factor: f32) -> Self {
        Self { percent: self.percent * factor, fragments: self.fragments * factor }
    }

    fn mean(self, usual: f32) -> f32 {
        ((self.percent + PRIOR * usual) / (self.fragments + PRIOR)).min(100.0)
    }
}

/// Per exonic cell of a locus, in the genome's order. Cells borrow from their neighbours.
pub fn percentages(totals: &[BySide<Total>], widths: &[f32], usual: f32, protocol: &Protocol) -> Vec<BySide<f32>> {
    let own = |cell: usize| match protocol.paired {
        true => totals[cell],
        false => BySide::both(totals[cell][Side::Left].plus(totals[cell][Side::Right])),
    };
    // Neighbouring cells mostly have one width.
    let mut last = (0.0, 0.0);
    let mut fade = |width: f32, reach: f32| {
        if width / reach != last.0 {
            last = (width / reach, (-0.5 * width / reach).exp());
        }
        last.1
    };
    let halves: Vec<f32> = widths.iter().map(|&width| fade(width, REACH)).collect();
    // What reaches a cell's middle from one side, passed on from cell to cell.
    let pass = |reaching: &mut BySide<Total>, cell: usize| {
        let arrived = reaching.map(|total| total.times(halves[cell]));
        *reaching = arrived.zip(own(cell), |arrived, own| arrived.plus(own).times(halves[cell]));
        Some(arrived)
    };
    let from_right: Vec<_> = (0..totals.len()).rev().scan(BySide::default(), pass).collect();
    let sums = (0..totals.len()).scan(BySide::default(), pass).zip(from_right.into_iter().rev()).enumerate();
    let mean = |(cell, (left, right)): (usize, (BySide<Total>, _))| {
        left.zip(right, Total::plus).zip(own(cell), |others, own| others.plus(own).mean(usual))
    };
    let mut percentages: Vec<_> = sums.map(mean).collect();
    if !protocol.paired {
        // A single read shows a part of its fragment. The rest lies over the cells on its far side.
        for side in Side::BOTH {
            let mut ahead = Total::default();
            for step in 0..widths.len() {
                let cell = if side == Side::Left { widths.len() - 1 - step } else { step };
                let fade = fade(widths[cell], 0.5 * protocol.mean_length as f32);
                let half = Total { percent: percentages[cell][side], fragments: 1.0 }.times(1.0 - fade);
                let at_middle = ahead.times(fade).plus(half);
                percentages[cell][side] = at_middle.mean(usual);
                ahead = at_middle.times(fade).plus(half);
            }
        }
    }
    percentages
}
