//! What the counts say of one expected count, all others summed out, and what follows from that and a prior.

use nalgebra::Vector3;

use crate::solve::{exp, ln, vectorised};

/// A slab is integrated this many scales to either side.
const SLAB_REACH: f64 = 7.0;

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
pub struct Slabs {
    /// That of following its siblings, and that of leading them.
    pub general: [Slab; 2],
    /// That of being as in the study.
    pub pooled: Option<Slab>,
}

#[derive(Clone, Copy, Debug, Default)]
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
    /// That ratio itself, and the middle of the first interval.
    ratio: f64,
    first: f64,
    /// The likelihood at 0, below the grid, and in each interval.
    pub at_zero: f64,
    below: f64,
    values: [f64; POINTS],
}

impl Marginal {
    fn peak_and_spread(self) -> (f64, f64) {
        (self.power / self.rate - self.offset, (self.power + 1.0).sqrt() / self.rate)
    }

    /// The logarithm's range that holds nearly all of it.
    fn bounds(self) -> (f64, f64) {
        let (Self { power, offset, rate, limit }, (peak, spread)) = (self, self.peak_and_spread());
        let mut high = (peak.max(0.0) + 4.0 * spread).min(limit);
        if peak < 0.0 {
            high = high.min(7.0 / (rate - power / offset));
        }
        ((peak.max(0.0).min(high) - 4.0 * spread).max(high / 100.0).min(high * 0.999), high)
    }

    pub fn grid(self) -> Grid {
        let (low, high) = self.bounds();
        self.grid_over(low, high)
    }

    /// A grid for a slab that may be much narrower than the likelihood.
    pub fn grid_for(self, slab: Slab) -> Grid {
        let ((low, high), reach) = (self.bounds(), (SLAB_REACH * slab.scale).exp());
        let low = if low > high / 99.0 { low } else { low.min(slab.median / reach.sqrt()) };
        let (from, to) = (low.max(slab.median / reach), high.min(slab.median * reach));
        if from < to { self.grid_over(from, to) } else { self.grid_over(low, high) }
    }

    fn grid_over(self, low: f64, high: f64) -> Grid {
        let Self { power, offset, rate, limit } = self;
        let (peak, step) = (self.peak_and_spread().0.clamp(0.0, limit), (high / low).ln() / POINTS as f64);
        let top = peak + offset + 1e-9;
        let (ratio, mut points) = (step.exp(), [0.0; POINTS + 2]);
        points[0] = low * ratio.sqrt();
        (1..POINTS).for_each(|point| points[point] = points[point - 1] * ratio);
        points[POINTS] = 0.5 * low;
        // By value: the compiler could not tell that references do not overlap.
        let values = vectorised(
            #[inline(always)]
            move || {
                let mut values = points;
                for x in &mut values {
                    let log = power * ln((*x + offset) * top.recip()) - rate * (*x - peak);
                    *x = exp(if log < 50.0 { log } else { 50.0 });
                }
                values
            },
        );
        let [values @ .., below, at_zero] = values;
        Grid {
            low: low.ln(),
            step,
            ratio,
            first: points[0],
            at_zero: if offset > 0.0 { at_zero } else { 0.0 },
            below,
            values,
        }
    }

    /// The posterior mass above 0, with its moments, and at 0.
    fn masses(self, grid: &Grid, Slabs { general, pooled }: Slabs) -> (Vector3<f64>, f64) {
        let sums = grid.sums(&general) + pooled.map_or(Vector3::zeros(), |slab| self.grid_for(slab).sums(&[slab]));
        (sums, (1.0 - general.iter().chain(&pooled).map(|slab| slab.weight).sum::<f64>()) * grid.at_zero)
    }

    /// The chance of the counts, but for a factor that no prior changes.
    pub fn evidence(self, slabs: Slabs) -> f64 {
        let (sums, absent) = self.masses(&self.grid(), slabs);
        sums.x + absent
    }

    pub fn posterior(self, slabs @ Slabs { general, pooled }: Slabs) -> Moments {
        let (peak, spread) = self.peak_and_spread();
        if peak > 8.0 * spread && peak < self.limit && pooled.is_none() {
            // No prior matters here, so take the one that is flat in the logarithm.
            let mean = peak + 1.0 / self.rate - spread * spread / peak;
            return Moments { present: 1.0, sampled: 1.0, mean, variance: spread * spread };
        }
        let grid = self.grid();
        let ((sums, absent), slabs) = (self.masses(&grid, slabs), || general.iter().chain(&pooled));
        let mean = sums.y / sums.x;
        let least = if pooled.is_some() { 0.02 * mean.min(spread) } else { 0.3 * grid.step * mean };
        let variance = (sums.z / sums.x - mean * mean).max(least * least);
        // An expected count above 0 gives nothing about as often as it lies below the geometric mean of Exp(1).
        let silent = |slab: &Slab| slab.weight / (1.0 + (slab.median / 0.56).powf(1.0 / slab.scale));
        let silent: f64 = slabs().filter(|slab| slab.weight > 0.0).map(silent).sum();
        let all = sums.x + absent;
        Moments { present: sums.x / all, sampled: (sums.x - silent * grid.at_zero).max(0.0) / all, mean, variance }
    }
}

impl Grid {
    /// Of a level that is surely 0.
    pub const ZERO: Self =
        Self { low: 0.0, step: 1.0, ratio: 1.0, first: 0.0, at_zero: 1.0, below: 0.0, values: [0.0; POINTS] };

    /// The slabs' posterior mass, and that times the expected count and its square.
    fn sums(&self, slabs: &[Slab]) -> Vector3<f64> {
        let (ratio, start) = (self.ratio, self.first / self.ratio);
        let below_grid = Vector3::new(1.0, 0.4 * start, 0.32 * start * start);
        let mut sums = below_grid * 1e-300;
        // A background follows no sibling.
        for &slab in slabs.iter().filter(|slab| slab.weight > 0.0) {
            let ((below, masses), mut x) = (self.masses(slab), start);
            sums += below_grid * below;
            for mass in masses {
                x *= ratio;
                sums += Vector3::new(1.0, x, x * x) * mass;
            }
        }
        sums
    }

    /// The posterior mass that a slab has below the grid, and in each interval.
    #[inline(always)]
    pub fn masses(&self, slab: Slab) -> (f64, [f64; POINTS]) {
        let mut odds = [((slab.median.ln() - self.low) / slab.scale).clamp(-30.0, 300.0).exp(); POINTS + 1];
        let ratio = (-self.step / slab.scale).exp();
        (0..POINTS).for_each(|point| odds[point + 1] = odds[point] * ratio);
        let (mut masses, scale) = (self.values, slab.weight * (1.0 - ratio));
        for point in 0..POINTS {
            masses[point] *= scale * odds[point] / ((1.0 + odds[point]) * (1.0 + odds[point + 1]));
        }
        (slab.weight * self.below / (1.0 + odds[0]), masses)
    }
}
