//! Learns how far a library's genes stray from its global curve, and so how far local curves are trusted.

use rayon::prelude::*;

use super::RawTilt;
use crate::model::fragment::Library;
use crate::model::fragment::locus::fit::{Fit, ROUGH};
use crate::model::fragment::tables::Tables;

const ROUNDS: usize = 4;
/// Enough cells to tell three variances to a few percent.
const WITNESSES: usize = 5000;
/// The gain in log-likelihood that tilts must bring. A tilt moves TPM far, so one from chance is costly.
const TILT_EVIDENCE: f64 = 4.0;
/// A tilt is a gene's own rate of decay, which cannot be negative. So its standard deviation is at most this share of the
/// library's rate, and a library without decay has no tilts.
const DECAY_VARIATION: f64 = 0.5;

/// The variances of the local curves' priors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    /// Of a cell's weight: the part that falls with its width, times that; and the rest, in exons and in introns.
    cells: [f32; 3],
    /// Of the logarithm of a gene's factor per kb.
    pub tilt: f64,
}

/// One side of a cell that is deep enough to show its noise.
struct Witness {
    seen: f64,
    /// Without the cell's own weight.
    mean: f64,
    width: f32,
    exonic: bool,
}

impl Spread {
    pub fn of_cell(&self, width: f32, exonic: bool) -> f32 {
        (self.cells[0] / width + if exonic { self.cells[1] } else { self.cells[2] }).clamp(1e-6, 2.0)
    }

    /// By marginal likelihood, on a sample of loci.
    pub fn learn(library: &Library, tables: &Tables) -> Self {
        let mut fits: Vec<Fit> =
            library.sample(true).par_iter().map(|&locus| Fit::new(library, locus, tables)).collect();
        let mut spread = Self::default();
        for _ in 0..ROUNDS {
            let witnesses = fits.par_iter_mut().flat_map_iter(|fit| {
                fit.solve(tables, ROUGH);
                fit.prune();
                witnesses(fit)
            });
            spread.learn_cells(witnesses.collect());
            let tilts = fits.par_iter_mut().flat_map_iter(|fit| fit.step(&spread).0);
            spread.learn_tilt(&tilts.filter(|raw| raw.precision > 2.0).collect::<Vec<_>>());
            spread.tilt = spread.tilt.min((DECAY_VARIATION * tables.decay()).powi(2));
        }
        spread
    }

    fn learn_cells(&mut self, mut witnesses: Vec<Witness>) {
        // Thinned in an order that does not depend on where in the genome they lie.
        witnesses
            .par_sort_by(|a, b| (a.width, a.seen, a.mean).partial_cmp(&(b.width, b.seen, b.mean)).expect("finite"));
        let witnesses: Vec<_> = witnesses.iter().step_by(witnesses.len() / WITNESSES + 1).collect();
        for (part, most) in [100.0, 2.0, 2.0].into_iter().enumerate() {
            self.cells[part] = best_below(most, |variance| {
                let mut trial = *self;
                trial.cells[part] = variance as f32;
                let negative_binomial = |&&Witness { seen, mean, width, exonic }: &&Witness| {
                    let k = 1.0 / f64::from(trial.of_cell(width, exonic));
                    libm::lgamma(seen + k) - libm::lgamma(k) - k * (mean / k).ln_1p() - seen * (mean + k).ln()
                };
                let part = |witnesses: &[&Witness]| {
                    witnesses.iter().filter(|it| it.exonic == (part < 2)).map(negative_binomial).sum()
                };
                // The last term keeps a variance near 0 where there are no witnesses.
                witnesses.par_chunks(500).map(part).collect::<Vec<f64>>().iter().sum::<f64>() - 20.0 * variance / most
            }) as f32;
        }
    }

    fn learn_tilt(&mut self, tilts: &[RawTilt]) {
        // Student's t with five degrees of freedom: a few genes with wrong annotations must not loosen all others.
        let fit = |variance: f64| {
            let likelihood = |&RawTilt { tilt, precision }: &RawTilt| {
                let variance = variance + 1.0 / precision;
                -0.5 * variance.ln() - 3.0 * (tilt * tilt / variance / 5.0).ln_1p()
            };
            tilts.iter().map(likelihood).sum::<f64>()
        };
        let best = best_below(0.5, fit);
        self.tilt = if fit(best) - fit(0.0) > TILT_EVIDENCE && tilts.len() >= crate::model::fragment::FEWEST_GENES {
            best
        } else {
            0.0
        };
    }
}

fn witnesses(fit: &Fit) -> Vec<Witness> {
    let (expected, cells) = (fit.rates.expected_ends(&fit.levels), &fit.rates.layout.cells);
    let sides = (0..expected.len()).flat_map(|slot| [(slot, 0), (slot, 1)]);
    let witnesses = sides.map(|(slot, side)| Witness {
        seen: cells.ends[slot][side].into(),
        mean: (expected[slot][side] / fit.rates.local[slot][side]).into(),
        width: cells.widths[slot],
        exonic: cells.exonic[slot],
    });
    witnesses.filter(|witness| witness.mean > 2.0 && witness.mean.is_finite()).collect()
}

/// The peak of `fit` within five orders of magnitude below `most`, to a tenth.
fn best_below(most: f64, fit: impl Fn(f64) -> f64) -> f64 {
    let (mut at, mut stride) = (most * 10f64.powf(-2.5), 10f64.powf(1.25));
    let mut best = fit(at);
    for _ in 0..6 {
        if let Some(better) =
            [at / stride, at * stride].into_iter().map(|trial| (trial, fit(trial))).find(|it| it.1 > best)
        {
            (at, best) = better;
        }
        stride = stride.sqrt();
    }
    at
}
