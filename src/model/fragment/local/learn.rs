//! Learns the spread from a sample of clusters.

use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;

use super::settle::{RawTilt, step};
use super::spread::Spread;
use crate::model::assumptions::local::{DECAY_VARIATION, TILT_EVIDENCE};
use crate::model::fragment::global::SIMPLE;
use crate::model::fragment::library::Library;
use crate::model::fragment::locus::fit::{Fit, ROUGH};
use crate::model::fragment::tables::Tables;
use crate::reference::{Opposites, Side};

const ROUNDS: usize = 2;
const SCORING_STEPS: usize = 3;
/// A residual counts as at most this many standard deviations.
const MOST_DEVIATIONS: f64 = 4.0;
/// A cell that expects fewer ends shows next to nothing of its noise.
const LEAST_MEAN: f64 = 1.0;
/// A gene tells of tilts from this precision on: a standard error of two-fold per kb.
const LEAST_PRECISION: f64 = 2.0;

/// One side of a cell.
#[derive(Clone, Copy)]
struct Observation {
    width: f32,
    seen: f64,
    /// Without the cell's own weight.
    mean: f64,
}

pub fn learn_spread(library: &Library, tables: &Tables) -> Spread {
    let mut fits: Vec<Fit> =
        library.sample(SIMPLE).par_iter().map(|cluster| Fit::new(library, cluster, tables)).collect();
    let mut spread = Spread::default();
    for _ in 0..ROUNDS {
        let observations = fits.par_iter_mut().map(|fit| {
            fit.solve(tables, ROUGH);
            fit.prune();
            observations(fit)
        });
        learn_cells(&mut spread, &observations.collect::<Vec<_>>());
        let tilts = fits.par_iter_mut().flat_map_iter(|fit| step(fit, &spread).0);
        let variance = tilt_variance(&tilts.filter(|raw| raw.precision > LEAST_PRECISION).collect::<Vec<_>>());
        spread.tilt = variance.min((DECAY_VARIATION * tables.decay()).powi(2));
    }
    spread
}

fn observations(fit: &Fit) -> Vec<Observation> {
    let (expected, cells) = (fit.rates.expected_ends(&fit.levels), &fit.rates.layout.cells);
    let sides =
        (0..cells.len()).filter(|&cell| cells.exonic[cell]).flat_map(|cell| Side::BOTH.map(|side| (cell, side)));
    let observations = sides.map(|(cell, side)| Observation {
        seen: cells.ends[cell][side].into(),
        mean: (expected[cell][side] / fit.rates.local[cell][side]).into(),
        width: cells.width(cell),
    });
    observations.filter(|observation| observation.mean > LEAST_MEAN && observation.mean.is_finite()).collect()
}

/// Regresses the squared residuals on the three terms of the variance, each weighed by the last fit.
fn learn_cells(spread: &mut Spread, observations: &[Vec<Observation>]) {
    for _ in 0..SCORING_STEPS {
        let sums = observations.par_iter().map(|observations| {
            let (mut information, mut pull) = (Matrix3::zeros(), Vector3::zeros());
            for &Observation { seen, mean, width } in observations {
                let terms = Vector3::new(mean, mean * mean / f64::from(width), mean * mean);
                let variance = (1.0 + spread.copies) * mean + f64::from(spread.of_cell(width)) * mean * mean;
                // No cell is known better than to a tenth: a few deep ones must not decide alone.
                let weight = (variance + (0.1 * mean).powi(2)).powi(-2);
                // Nor must those that no isoform explains.
                let square = (seen - mean).powi(2).min(MOST_DEVIATIONS.powi(2) * variance);
                information += terms * terms.transpose() * weight;
                pull += terms * ((square - mean) * weight);
            }
            (information, pull)
        });
        let (information, pull) = sums
            .collect::<Vec<_>>()
            .iter()
            .fold((Matrix3::identity(), Vector3::zeros()), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        // Least squares without negative terms, one term at a time.
        let mut terms = Vector3::new(spread.copies, spread.fine, spread.coarse);
        for term in (0..3).cycle().take(300) {
            terms[term] = (terms[term]
                + (pull[term] - information.column(term).dot(&terms)) / information[(term, term)])
                .max(0.0);
        }
        [spread.copies, spread.fine, spread.coarse] = terms.into();
    }
}

fn tilt_variance(tilts: &[RawTilt]) -> f64 {
    // Student's t with five degrees of freedom: a few genes with wrong annotations must not loosen all others.
    let fit = |variance: f64| {
        let likelihood = |&RawTilt { tilt, precision }: &RawTilt| {
            let variance = variance + 1.0 / precision;
            -0.5 * variance.ln() - 3.0 * (tilt * tilt / variance / 5.0).ln_1p()
        };
        tilts.iter().map(likelihood).sum::<f64>()
    };
    let best = best_below(0.5, fit);
    if fit(best) - fit(0.0) > TILT_EVIDENCE { best } else { 0.0 }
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
