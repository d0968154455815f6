//! The GC content of the fragments that end in each cell, from the reads alone.

use crate::data::FragmentCounts;
use crate::model::fragment::protocol::Protocol;

/// The weight of neighbours falls by e over this many exonic bases, so they decide mainly in empty cells.
const REACH: f32 = 15.0;
/// The library's mean counts as this many fragments in exons, and so decides only far from any.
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

    fn mean(self, usual: f32, prior: f32) -> f32 {
        ((self.percent + prior * usual) / (self.fragments + prior)).min(100.0)
    }
}

/// The mean over all fragments; `None` where about a percent of them or more had no bases.
pub fn library_mean(counts: &FragmentCounts) -> Option<f64> {
    let (percent, ends) = counts.cells.iter().fold((0.0, 0.0), |(percent, ends), cell| {
        let here: f64 = cell.ends.as_flattened().iter().map(|&ends| f64::from(ends)).sum();
        (percent + cell.gc[0] as f64 + cell.gc[1] as f64, ends + here)
    });
    (100.0 * (counts.without_bases as f64) < ends).then(|| percent / ends)
}

/// Per cell, for `[left, right]` ends. Exonic cells borrow from their exonic neighbours.
pub fn percentages(
    totals: &[[Total; 2]],
    widths: &[f32],
    exonic: &[bool],
    usual: f32,
    protocol: &Protocol,
) -> Vec<[f32; 2]> {
    let own = |cell: usize| if protocol.paired { totals[cell] } else { [totals[cell][0].plus(totals[cell][1]); 2] };
    let exons: Vec<usize> = (0..totals.len()).filter(|&cell| exonic[cell]).collect();
    let fades: Vec<f32> =
        exons.windows(2).map(|pair| (-0.5 * (widths[pair[0]] + widths[pair[1]]) / REACH).exp()).collect();
    // What reaches each cell from its left and from its right.
    let mut reaching = vec![[[Total::default(); 2]; 2]; totals.len()];
    for (step, back) in (0..fades.len()).zip((0..fades.len()).rev()) {
        for (way, (from, to, fade)) in
            [(step, step + 1, fades[step]), (back + 1, back, fades[back])].into_iter().enumerate()
        {
            let (before, own) = (reaching[exons[from]][way], own(exons[from]));
            reaching[exons[to]][way] = [0, 1].map(|side| before[side].plus(own[side]).times(fade));
        }
    }
    let sums = reaching
        .iter()
        .enumerate()
        .map(|(cell, [left, right])| [0, 1].map(|side| left[side].plus(right[side]).plus(own(cell)[side])));
    let mean = |(sums, &exonic): ([Total; 2], &bool)| sums.map(|sum| sum.mean(usual, if exonic { PRIOR } else { 1.0 }));
    let mut percentages: Vec<[f32; 2]> = sums.zip(exonic).map(mean).collect();
    if !protocol.paired {
        // A single read shows a part of its fragment. The rest lies over the cells on its far side.
        let reach = 0.5 * protocol.mean_length as f32;
        let mut ahead = [Total::default(); 2];
        for (&from_right, &from_left) in exons.iter().rev().zip(&exons) {
            for (side, cell) in [from_right, from_left].into_iter().enumerate() {
                let fade = (-0.5 * widths[cell] / reach).exp();
                let half = Total { percent: percentages[cell][side], fragments: 1.0 }.times(1.0 - fade);
                let at_middle = ahead[side].times(fade).plus(half);
                percentages[cell][side] = at_middle.mean(usual, PRIOR);
                ahead[side] = at_middle.times(fade).plus(half);
            }
        }
    }
    percentages
}
