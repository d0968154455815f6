//! A tilt's score and information against finite differences of the likelihood.

use super::Spread;
use super::settle::step;
use crate::data::GlobalCurve;
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::tables::Tables;
use crate::model::fragment::tests::{Lone, expected_ends};
use crate::reference::BySide;

const STEP: f64 = 0.03;

/// The tilt's score and information at 0, over the slope and the curvature of `likelihood(counts, means at level 1)`.
fn ratios(lone: Lone, spread: Spread, likelihood: impl Fn(&[f64], &[f64]) -> f64) -> [f64; 2] {
    let mut ratios = [f64::NAN; 2];
    lone.with_fit(1000, |fit| {
        let (sides, tables) = (lone.sides(fit), Tables::new(&GlobalCurve::default(), fit.rates.protocol));
        let means = |fit: &mut Fit, tilt: f64| {
            fit.rates.tilts[0] = tilt;
            let ends = expected_ends(fit, &tables);
            Vec::from_iter(sides.iter().map(|&(cell, side, ..)| ends[cell][side]))
        };
        let counts: Vec<f64> = means(fit, -0.1).iter().map(|mean| 2.0 * mean).collect();
        let [down, up, middle] = [-STEP, STEP, 0.0].map(|tilt| likelihood(&counts, &means(fit, tilt)));

        fit.rates.layout.cells.ends.fill(BySide::both(0.0));
        sides.iter().zip(&counts).for_each(|(it, &count)| fit.rates.layout.cells.ends[it.0][it.1] = count as f32);
        // The cell weights and the level settle. With no spread of tilts, the tilt stays at 0.
        let mut round = || {
            fit.levels[0] = counts.iter().sum::<f64>() / means(fit, 0.0).iter().sum::<f64>();
            step(fit, &spread).0.remove(0)
        };
        let raw = (0..100).map(|_| round()).reduce(|_, last| last).unwrap();
        // Both ends of a pair tell of one fragment.
        let [score, information] = [raw.tilt, 1.0].map(|it| it * raw.precision * fit.rates.protocol.seen_ends());
        ratios = [score * 2.0 * STEP / (up - down), information * STEP * STEP / (2.0 * middle - up - down)];
    });
    ratios
}

/// With the level at its best.
fn poisson(counts: &[f64], means: &[f64]) -> f64 {
    let total: f64 = means.iter().sum();
    counts.iter().zip(means).map(|(count, mean)| count * (mean / total).ln()).sum()
}

#[test]
fn with_even_cells_a_tilt_follows_the_poisson_likelihood() {
    for lone in [1500, 4000].into_iter().flat_map(Lone::all) {
        let ratios = ratios(lone, Spread::default(), poisson);
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.03), "{lone:?}: {ratios:?}");
    }
}

/// Gamma weights make the counts of single reads negative binomial.
#[test]
fn with_noisy_cells_a_tilt_follows_the_negative_binomial_likelihood() {
    const SHAPE: f64 = 5.0;
    let likelihood = |counts: &[f64], means: &[f64]| {
        let cells = || counts.iter().zip(means);
        let better = |level: f64, _| {
            let weighted = cells().map(|(count, mean)| mean * (count + SHAPE) / (level * mean + SHAPE));
            counts.iter().sum::<f64>() / weighted.sum::<f64>()
        };
        let level = (0..200).fold(1.0, better);
        cells().map(|(count, mean)| count * (level * mean).ln() - (count + SHAPE) * (level * mean + SHAPE).ln()).sum()
    };
    for lone in Lone::all(4000).filter(|lone| !lone.paired) {
        let ratios = ratios(lone, Spread { coarse: 1.0 / SHAPE, ..Spread::default() }, likelihood);
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.03), "{lone:?}: {ratios:?}");
    }
}
