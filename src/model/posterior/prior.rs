//! What a level is likely to be before its own counts are seen.

use std::f64::consts::PI;

use rayon::prelude::*;

use super::marginal::{Grid, Slab};

/// The chance that a family has a level above 0 at all.
const FAMILY_PRESENCE: f64 = 0.6;
/// Families' levels spread over about four orders of magnitude.
const FAMILY_SCALE: f64 = 1.4;
/// A level outside any family is background, which is typically this share of a family's.
const BACKGROUND: f64 = 0.02;
/// A level that leads is typically this many times its siblings together, or more.
const LEAD: f64 = 3.0;
/// The vague prior counts as this many cases.
const VAGUE_CASES: f64 = 3.0;
/// However alike a library's siblings are, the prior allows for about two-fold differences.
const LEAST_SCALE: f64 = 0.3;
const ROUNDS: usize = 10;

/// How the levels of one family relate in this library. A level is 0, or follows its siblings, or leads the family.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The chance that a level that does not lead is above 0.
    presence: f64,
    /// Its median as a share of its siblings' mean level, and the scale of its logarithm.
    share: f64,
    scale: f64,
    /// A typical family's level.
    typical: f64,
}

/// Where a level stands in its family.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// `None` outside any family.
    pub siblings: Option<u32>,
    /// The sum of their levels.
    pub others: f64,
    pub exposure: f64,
}

impl Prior {
    /// Until a library shows that many of its annotated levels are 0, they get the benefit of the doubt.
    pub fn vague(typical: f64) -> Self {
        Self { presence: 0.75, share: 0.5, scale: 1.0, typical }
    }

    /// For the expected count: the slab of following and that of leading.
    pub fn slabs(&self, Standing { siblings, others, exposure }: Standing) -> [Slab; 2] {
        let typical = self.typical * if siblings.is_some() { 1.0 } else { BACKGROUND };
        let siblings = f64::from(siblings.unwrap_or(0));
        let leading = FAMILY_PRESENCE / (siblings + 1.0);
        let following = (1.0 - leading) * self.presence * siblings.min(1.0);
        let usual = self.share * others / siblings.max(1.0);
        [
            Slab { weight: following, median: (usual * exposure).max(1e-12), scale: self.scale },
            Slab { weight: leading, median: (typical.max(LEAD * others) * exposure).max(1e-12), scale: FAMILY_SCALE },
        ]
    }

    /// Improves the prior by EM on what the counts say of many levels. Few of them leave it vague.
    pub fn learn(mut self, cases: &[(Grid, Standing)]) -> Self {
        let (vague, variance_of) = (Self::vague(self.typical), |scale: f64| (scale * PI).powi(2) / 3.0);
        for _ in 0..ROUNDS {
            // The cases that do not lead; those that follow, and their logarithms' first two moments about the median.
            let offset = (vague.share / self.share).ln();
            let mut sums = [1.0 / vague.presence, 1.0, offset, offset * offset + variance_of(vague.scale)]
                .map(|sum| sum * VAGUE_CASES);
            let found: Vec<_> = cases.par_iter().map(|(grid, standing)| self.explain(grid, *standing)).collect();
            found.iter().for_each(|found| sums.iter_mut().zip(found).for_each(|(sum, found)| *sum += found));
            let shift = sums[2] / sums[1];
            self.presence = sums[1] / sums[0];
            self.share *= shift.exp();
            self.scale = ((sums[3] / sums[1] - shift * shift) / variance_of(1.0)).sqrt().max(LEAST_SCALE);
        }
        self
    }

    /// One case's part of the sums of [`Self::learn`].
    fn explain(&self, grid: &Grid, standing: Standing) -> [f64; 4] {
        let slabs = self.slabs(standing);
        let [(below, masses), (leading_below, leading)] = slabs.map(|slab| grid.masses(slab));
        let absent = (1.0 - slabs[0].weight - slabs[1].weight) * grid.at_zero;
        let low = grid.low - slabs[0].median.ln();
        let deep = low.min(0.0) - self.scale;
        let mut found = [absent + below, below, below * deep, below * (deep * deep + self.scale * self.scale)];
        for (mass, point) in masses.into_iter().zip(0..) {
            let log = low + (f64::from(point) + 0.5) * grid.step;
            found = [found[0] + mass, found[1] + mass, found[2] + mass * log, found[3] + mass * log * log];
        }
        let total = found[0] + leading_below + leading.iter().sum::<f64>() + 1e-300;
        found.map(|found| found / total)
    }
}
