//! The regression's score and information against finite differences of the likelihood that the rates imply.

use nalgebra::DVector;

use super::evidence::{Findings, Round};
use super::profile::Profile;
use super::regression::{AXES, Evidence, Regression, TAIL, VALUES};
use crate::data::GlobalCurve;
use crate::model::assumptions::global::AMPLE_FOR_BODY;
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::tables::Tables;
use crate::model::fragment::tests::{Lone, expected_ends};
use crate::reference::grid::NEAR_TIP;

/// `values` are the logarithms of the weights at all knots.
fn tables(fit: &Fit, values: &DVector<f64>) -> Tables {
    let (flat, mut values) = (Regression::new(), values.iter());
    let axes = AXES.map(|knots| {
        (knots.axis, flat.weights(knots).iter().zip(values.by_ref()).map(|(at, it)| (at.0, it.exp())).collect())
    });
    Tables::new(&GlobalCurve { axes: axes.into() }, fit.rates.protocol)
}

/// For each axis, a slow wave along its knots.
fn directions() -> Vec<DVector<f64>> {
    let mut first = 0;
    let wave = |knots| {
        let size = Regression::new().weights(knots).len();
        first += size;
        let own = first - size..first;
        DVector::from_fn(
            VALUES,
            |value, _| if own.contains(&value) { (0.5 * (value - own.start) as f64).cos() } else { 0.0 },
        )
    };
    AXES.map(wave).into()
}

#[test]
fn the_score_and_the_information_match_finite_differences() {
    for lone in Lone::all(4000) {
        lone.with_fit(1000, |fit| {
            let sides = lone.sides(fit);
            for &(cell, side, distance, _) in &sides {
                fit.rates.layout.cells.gc[cell][side] = 50.0 + 18.0 * (distance / 900.0).cos() as f32;
            }
            // The tips are no part of the regression.
            let body: Vec<_> = sides.into_iter().filter(|side| side.3 > NEAR_TIP.into()).collect();
            let means = |fit: &mut Fit, values: &DVector<f64>| {
                let ends = expected_ends(fit, &tables(fit, values));
                DVector::from_iterator(body.len(), body.iter().map(|&(cell, side, ..)| ends[cell][side]))
            };
            let directions = directions();
            let here = 0.2 * &directions[0];
            for direction in &directions {
                // Counts that ask for a step in this direction.
                let counts = means(fit, &(&here + 0.2 * direction));
                let mut likelihood = |step: f64| {
                    let means = means(fit, &(&here + step * direction));
                    counts.dot(&means.map(f64::ln)) - counts.sum() * means.sum().ln()
                };
                let [down, middle, up] = [-0.1, 0.0, 0.1].map(&mut likelihood);
                let (slope, curvature) = ((up - down) / 0.2, (2.0 * middle - up - down) / 0.01);

                let total = means(fit, &here).sum();
                body.iter()
                    .zip(&counts)
                    .for_each(|(it, &count)| fit.rates.layout.cells.ends[it.0][it.1] = count as f32);
                (fit.levels[0], fit.problem.exposures[0]) = (counts.sum() / total, 1000.0);
                fit.sources.clear();
                let (tables, mut findings) = (&tables(fit, &here), Findings::default());
                findings.add_cluster(fit, Round { tables, cramped_apart: false, usual_misfit: f64::INFINITY });
                let Evidence { score, information, .. } = findings.smooth;
                let purity = Profile::new(fit, 0, &fit.rates.expected_ends(&fit.levels), tables, false).purity;
                let discount = (fit.rates.protocol.seen_ends() + counts.sum() / AMPLE_FOR_BODY) / purity;
                let ratios = [score.dot(direction) / slope, direction.dot(&(information * direction)) / curvature];
                let ratios = ratios.map(|ratio| ratio * discount);
                assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.1), "{lone:?}: {ratios:?}");
            }
        });
    }
}

#[test]
fn a_step_takes_a_shape_that_the_evidence_bears_out_and_no_other() {
    let knots = Regression::new().weights(TAIL);
    let decay = DVector::from_fn(VALUES, |value, _| knots.get(value).map_or(0.0, |knot| -0.3 * knot.0 / 1000.0));
    // The information on each value, and the share of the decay that should then be taken.
    for (information, share) in [(1e4, 1.0), (1e-3, 0.0)] {
        let mut evidence = Evidence { score: information * &decay, isoforms: 100, ..Evidence::default() };
        evidence.information.fill_diagonal(information);
        let mut regression = Regression::new();
        regression.step(&evidence);
        let weights = AXES.into_iter().flat_map(|knots| regression.weights(knots));
        let values = DVector::from_iterator(VALUES, weights.map(|(_, weight)| weight.ln()));
        assert!((&values - share * &decay).amax() < 0.01, "{information}: {values}");
    }
}
