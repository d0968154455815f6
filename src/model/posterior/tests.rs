//! The approximate posterior against quadrature.

use super::marginal::{Marginal, Slab, Slabs};
use super::prior::Standing;
use super::{Draws, Molecule, Posterior, Prior, Role};
use crate::data::{Estimate, Extras};
use crate::solve::{Problem, maximise};

/// A prior as counts and their chances: 0, and a fine geometric grid up to 10,000.
fn points(slabs: [Slab; 2]) -> Vec<(f64, f64)> {
    let below = |count: f64| slabs.iter().map(|it| it.weight / (1.0 + (it.median / count).powf(1.0 / it.scale))).sum();
    let border = |index: f64| 1e-4 * 1e8f64.powf(index / 1000.0);
    let grid = (0..1000).map(f64::from).map(|index| {
        let [from, to]: [f64; 2] = [index, index + 1.0].map(border).map(below);
        (border(index + 0.5), to - from)
    });
    [(0.0, 1.0 - slabs[0].weight - slabs[1].weight), (1e-5, below(1e-4))].into_iter().chain(grid).collect()
}

/// The chance of being above 0, the mean and the standard deviation, from counts and the logarithms of their masses.
fn moments(masses: &[(f64, f64)]) -> [f64; 3] {
    let top = masses.iter().map(|it| it.1).fold(f64::MIN, f64::max);
    let sum = |of: fn(f64) -> f64| masses.iter().map(|&(count, log)| of(count) * (log - top).exp()).sum::<f64>();
    let [present, mean, square] =
        [sum(|it| f64::from(it > 0.0)), sum(|it| it), sum(|it| it * it)].map(|it| it / sum(|_| 1.0));
    [present, mean, (square - mean * mean).sqrt()]
}

#[test]
fn one_levels_moments_match_quadrature() {
    let slabs = [Slab { weight: 0.5, median: 20.0, scale: 1.0 }, Slab { weight: 0.2, median: 300.0, scale: 1.4 }];
    // So many fragments, where others explain `offset`: from none, over a doubtful excess, to a plain one.
    for (power, offset) in
        [(0.0, 5.0), (3.0, 0.0), (20.0, 30.0), (36.0, 30.0), (45.0, 30.0), (90.0, 30.0), (900.0, 30.0)]
    {
        let log = |(count, chance): (f64, f64)| (count, chance.ln() + power * (count + offset).ln() - count);
        let [present, mean, deviation] = moments(&Vec::from_iter(points(slabs).into_iter().map(log)));
        let found = Marginal { power, offset, rate: 1.0, limit: 1e4 }.posterior(Slabs { general: slabs, pooled: None });
        let spread = found.present * (found.variance + (1.0 - found.present) * found.mean * found.mean);
        let errors =
            [found.present - present, (found.present * found.mean - mean) / deviation, spread.sqrt() / deviation - 1.0];
        assert!(
            errors.iter().zip([0.005, 0.03, 0.12]).all(|(error, most)| error.abs() < most),
            "{power} {offset}: {errors:?}"
        );
    }
}

/// Two isoforms give these shares of their fragments to a class of their own, and the rest to a common one.
const OWN: [f64; 2] = [0.3, 0.1];

/// Each isoform is a gene's only one, so that the priors are independent and the exact posterior is a double sum.
fn exact(prior: &Prior, [first, second, common]: [f64; 3]) -> [[f64; 3]; 2] {
    let points = points(prior.slabs(Standing { role: Role::Isoform, exposure: 1.0, ..Standing::default() }).general);
    let term = |count: f64, mean: f64| if count > 0.0 { count * mean.ln() - mean } else { -mean };
    let own = |count, share| Vec::from_iter(points.iter().map(|it| (it.0, it.1.ln() + term(count, share * it.0))));
    let (ones, others) = (own(first, OWN[0]), own(second, OWN[1]));
    let joint = ones
        .iter()
        .flat_map(|a| others.iter().map(move |b| (a, b)))
        .map(|(a, b)| ([a.0, b.0], a.1 + b.1 + term(common, (1.0 - OWN[0]) * a.0 + (1.0 - OWN[1]) * b.0)));
    let joint: Vec<_> = joint.collect();
    [0, 1].map(|level| moments(&Vec::from_iter(joint.iter().map(|(counts, log)| (counts[level], *log)))))
}

fn approximate([first, second, common]: [f64; 3]) -> Posterior {
    let (mut problem, mut levels) = (Problem { exposures: vec![1.0; 2], ..Problem::default() }, [1.0; 2]);
    problem.push(first, [(0, OWN[0])]);
    problem.push(second, [(1, OWN[1])]);
    problem.push(common, [(0, 1.0 - OWN[0]), (1, 1.0 - OWN[1])]);
    maximise(&problem, &mut levels);
    let molecules = [0, 1].map(|gene| Molecule { role: Role::Isoform, gene: Some(gene), siblings: 0, usage: None });
    Posterior::new(&problem, &levels, &molecules)
}

#[test]
fn two_isoforms_have_the_means_and_deviations_of_quadrature() {
    let prior = Prior::vague(100.0);
    for counts in [[6.0, 3.0, 40.0], [30.0, 2.0, 90.0], [30.0, 10.0, 160.0], [3.0, 30.0, 280.0], [150.0, 20.0, 700.0]] {
        let extras = Extras { replicates: 4000, ..Extras::default() };
        let (levels, uncertainty) = approximate(counts).conclude(&prior, extras, || unreachable!());
        let mut estimates = vec![Estimate { replicates: vec![0.0; 4000].into(), ..Estimate::default() }; 2];
        let draws = Draws { uncertainty: &uncertainty.unwrap(), shared_out: &<[f64]>::to_vec, first_isoform: 0 };
        draws.fill_in(&mut estimates, extras);
        for (([_, mean, deviation], level), estimate) in exact(&prior, counts).into_iter().zip(levels).zip(estimates) {
            // A replicate adds Poisson noise to the level's own.
            let [_, _, spread] = moments(&Vec::from_iter(estimate.replicates.iter().map(|&it| (it.into(), 0.0))));
            let errors = [(level - mean) / deviation, spread / (deviation * deviation + mean).sqrt() - 1.0];
            assert!(errors[0].abs() < 0.5 && errors[1].abs() < 0.2, "{counts:?}: {errors:?}");
        }
    }
}

#[test]
fn an_isoform_without_fragments_of_its_own_is_dropped_where_quadrature_finds_it_absent() {
    let (prior, mut outcomes) = (Prior::vague(100.0), Vec::new());
    for common in [50.0, 70.0, 80.0, 90.0, 100.0, 120.0, 140.0, 170.0, 200.0, 300.0] {
        let counts = [30.0, 0.0, common];
        let (present, level) = (
            exact(&prior, counts)[1][0],
            approximate(counts).conclude(&prior, Extras::default(), || unreachable!()).0[1],
        );
        if !(0.3..0.8).contains(&present) {
            assert_eq!(level > 0.01, present > 0.5, "{common}: {level} at a chance of {present}");
            outcomes.push(level > 0.01);
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
