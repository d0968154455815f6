//! What the counts say of one expected count, all others summed out, and what follows from that and a prior.

/// The log-likelihood `power · ln(x + offset) − rate · x`, for `x` up to `limit`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marginal {
    pub power: f64,
    pub offset: f64,
    pub rate: f64,
    pub limit: f64,
}

/// A part of a prior, in which the logarithm is logistic. The weight that is in no slab is at 0.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    pub weight: f64,
    pub median: f64,
    pub scale: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Moments {
    /// The chance of being above 0, and of having given at least one count.
    pub present: f64,
    pub sampled: f64,
    /// If above 0.
    pub mean: f64,
    pub variance: f64,
}

pub const POINTS: usize = 10;

/// A marginal on a geometric grid that holds nearly all of it.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The logarithms of the lowest border and of the ratio between borders.
    pub low: f64,
    pub step: f64,
    /// The likelihood at 0, below the grid, and in each interval.
    pub at_zero: f64,
    below: f64,
    values: [f64; POINTS],
}

impl Marginal {
    fn peak_and_spread(self) -> (f64, f64) {
        (self.power / self.rate - self.offset, (self.power + 1.0).sqrt() / self.rate)
    }

    pub fn grid(self) -> Grid {
        let (Self { power, offset, rate, limit }, (peak, spread)) = (self, self.peak_and_spread());
        let mut high = (peak.max(0.0) + 4.0 * spread).min(limit);
        if peak < 0.0 {
            high = high.min(7.0 / (rate - power / offset));
        }
        let peak = peak.max(0.0).min(high);
        let low = (peak - 4.0 * spread).max(high / 100.0).min(high * 0.999);
        let step = (high / low).ln() / POINTS as f64;
        let top = peak + offset + 1e-9;
        let value = |x: f64| (power * ((x + offset) / top).ln() - rate * (x - peak)).min(50.0).exp();
        let (ratio, mut x) = (step.exp(), low * (-0.5 * step).exp());
        let values = std::array::from_fn(|_| {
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

    pub fn posterior(self, slabs: [Slab; 2]) -> Moments {
        let (peak, spread) = self.peak_and_spread();
        if peak > 8.0 * spread && peak < self.limit {
            // No prior matters here, so take the one that is flat in the logarithm.
            let mean = peak + 1.0 / self.rate - spread * spread / peak;
            return Moments { present: 1.0, sampled: 1.0, mean, variance: spread * spread };
        }
        let grid = self.grid();
        let [(below, masses), (also_below, also)] = slabs.map(|slab| grid.masses(slab));
        let (ratio, mut x) = (grid.step.exp(), (grid.low - 0.5 * grid.step).exp());
        let (below, least) = (below + also_below + 1e-300, 0.4 * x);
        let mut sums = [below, below * least, 2.0 * below * least * least];
        for (one, other) in masses.iter().zip(also) {
            x *= ratio;
            let mass = one + other;
            sums = [sums[0] + mass, sums[1] + mass * x, sums[2] + mass * x * x];
        }
        let (mean, absent) = (sums[1] / sums[0], (1.0 - slabs[0].weight - slabs[1].weight) * grid.at_zero);
        let variance = (sums[2] / sums[0] - mean * mean).max((0.3 * grid.step * mean).powi(2));
        // An expected count above 0 gives nothing about as often as it lies below the geometric mean of Exp(1).
        let silent: f64 =
            slabs.iter().map(|slab| slab.weight / (1.0 + (slab.median / 0.56).powf(1.0 / slab.scale))).sum();
        let all = sums[0] + absent;
        Moments { present: sums[0] / all, sampled: (sums[0] - silent * grid.at_zero).max(0.0) / all, mean, variance }
    }
}

impl Grid {
    /// Of a level that is surely 0.
    pub const ZERO: Self = Self { low: 0.0, step: 1.0, at_zero: 1.0, below: 0.0, values: [0.0; POINTS] };

    /// The posterior mass that a slab has below the grid, and in each interval.
    pub fn masses(&self, slab: Slab) -> (f64, [f64; POINTS]) {
        let mut odds = ((slab.median.ln() - self.low) / slab.scale).clamp(-30.0, 300.0).exp();
        let ratio = (-self.step / slab.scale).exp();
        let below = slab.weight * self.below / (1.0 + odds);
        let masses = std::array::from_fn(|point| {
            let before = odds;
            odds *= ratio;
            slab.weight * self.values[point] * before * (1.0 - ratio) / ((1.0 + before) * (1.0 + odds))
        });
        (below, masses)
    }
}
