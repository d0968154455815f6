//! What a level is likely to be before its own counts are seen, and after.

use crate::knob::knob;

/// A logistic distribution of the logarithm.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    pub weight: f64,
    pub median: f64,
    pub scale: f64,
}

/// What the counts say of one expected count `x`, all others summed out:
/// the log-likelihood `power · ln(x + offset) − rate · x`, for `x` up to `limit`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Likelihood {
    pub power: f64,
    pub offset: f64,
    pub rate: f64,
    pub limit: f64,
}

const POINTS: usize = 12;

/// A likelihood on a geometric grid that holds nearly all of it.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The logarithms of the lowest border and of the ratio between borders.
    low: f64,
    step: f64,
    /// At 0, below the grid, and in each interval.
    at_zero: f64,
    below: f64,
    values: [f64; POINTS],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    /// The chance of being above 0, and the mean and variance if so.
    pub present: f64,
    pub sampled: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Likelihood {
    pub fn grid(self) -> Grid {
        let Self { power, offset, rate, limit } = self;
        let (peak, spread) = (power / rate - offset, (power + 1.0).sqrt() / rate);
        let mut high = peak.max(0.0) + 4.0 * spread;
        if peak < 0.0 {
            high = high.min(7.0 / (rate - power / offset));
        }
        let high = high.min(limit);
        let peak = peak.clamp(0.0, high);
        let low = (peak - 4.0 * spread).clamp(high / 100.0, high * 0.999);
        let step = (high / low).ln() / POINTS as f64;
        let top = peak + offset + 1e-9;
        let value = |x: f64| (power * ((x + offset) / top).ln() - rate * (x - peak)).min(50.0).exp();
        let (ratio, mut x) = (step.exp(), low * (-0.5 * step).exp());
        let values = [(); POINTS].map(|()| {
            x *= ratio;
            value(x)
        });
        Grid {
            low: low.ln(),
            step,
            at_zero: if offset > 0.0 { value(0.0) } else { 0.0 },
            below: value(0.5 * low),
            values,
        }
    }
}

impl Grid {
    /// The posterior mass that a slab has below the grid, and in each interval.
    fn masses(&self, slab: Slab) -> (f64, [f64; POINTS]) {
        let mut odds = ((slab.median.ln() - self.low) / slab.scale).clamp(-30.0, 300.0).exp();
        let ratio = (-self.step / slab.scale).exp();
        let below = slab.weight * self.below / (1.0 + odds);
        let masses = self.values.map(|value| {
            let before = odds;
            odds *= ratio;
            slab.weight * value * before * (1.0 - ratio) / ((1.0 + before) * (1.0 + odds))
        });
        (below, masses)
    }

    /// The prior's weight that is in neither slab is at 0.
    pub fn posterior(&self, slabs: [Slab; 2]) -> Moments {
        let [(below, masses), (also_below, also)] = slabs.map(|slab| self.masses(slab));
        let (ratio, mut x) = (self.step.exp(), (self.low - 0.5 * self.step).exp());
        let (below, least) = (below + also_below + 1e-300, 0.4 * x);
        let mut sums = [below, below * least, 2.0 * below * least * least];
        for (one, other) in masses.iter().zip(also) {
            x *= ratio;
            let mass = one + other;
            sums = [sums[0] + mass, sums[1] + mass * x, sums[2] + mass * x * x];
        }
        let (mean, absent) = (sums[1] / sums[0], (1.0 - slabs[0].weight - slabs[1].weight) * self.at_zero);
        let variance = (sums[2] / sums[0] - mean * mean).max((0.3 * self.step * mean).powi(2));
        // An expected count above 0 may still give no fragment: about as often as it lies below ln 2.
        let silent: f64 =
            slabs.iter().map(|slab| slab.weight / (1.0 + (slab.median / 0.6).powf(1.0 / slab.scale))).sum();
        let sampled = 1.0 - (absent + silent * self.at_zero) / (sums[0] + absent);
        Moments { present: sums[0] / (sums[0] + absent), sampled, mean, variance }
    }
}

/// How the levels of one family relate in this library. A level is 0, or follows its siblings, or leads the family.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The chance that a level that does not lead is above 0.
    pub presence: f64,
    /// Its median as a share of its siblings' mean level, and the scale of its logarithm.
    pub share: f64,
    pub scale: f64,
    /// A typical family's level.
    pub typical: f64,
}

/// Where a level stands in its family.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub siblings: usize,
    /// The sum of their levels.
    pub others: f64,
    pub exposure: f64,
}

impl Prior {
    pub fn vague(typical: f64) -> Self {
        Self { presence: knob("pres", 0.5), share: 0.5, scale: 1.0, typical }
    }

    /// For the expected count: the slab of following and that of leading.
    pub fn slabs(&self, Standing { siblings, others, exposure }: Standing) -> [Slab; 2] {
        let leading = knob("lead", 0.6) / (siblings + 1) as f64;
        let following = if siblings > 0 { (1.0 - leading) * self.presence } else { 0.0 };
        let usual = self.share * others / (siblings.max(1) as f64).powf(knob("gamma", 1.0));
        [
            Slab { weight: following, median: (usual * exposure).max(1e-12), scale: self.scale },
            Slab { weight: leading, median: self.typical * exposure, scale: knob("leadscale", 1.4) },
        ]
    }

    /// Improves the prior by EM on what the counts say of many levels. Few of them leave it vague.
    pub fn learn(mut self, cases: &[(Grid, Standing)]) -> Self {
        const VAGUE_CASES: f64 = 5.0;
        let vague = Self::vague(self.typical);
        for _ in 0..knob("priorits", 15.0) as usize {
            // The cases that do not lead; those that follow, and their logarithms' first two moments about the median.
            let offset = (vague.share / self.share).ln();
            let variance_of = |scale: f64| (scale * std::f64::consts::PI).powi(2) / 3.0;
            let mut sums = [1.0 / vague.presence, 1.0, offset, offset * offset + variance_of(vague.scale)]
                .map(|sum| sum * VAGUE_CASES);
            for (grid, standing) in cases {
                let slabs = self.slabs(*standing);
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
                sums.iter_mut().zip(found).for_each(|(sum, found)| *sum += found / total);
            }
            let shift = sums[2] / sums[1];
            self.presence = sums[1] / sums[0];
            self.share *= shift.exp();
            self.scale = ((sums[3] / sums[1] - shift * shift) / variance_of(1.0)).sqrt().max(knob("minscale", 0.3));
        }
        self
    }
}
