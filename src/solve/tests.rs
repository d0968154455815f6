use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::*;

fn problem(exposures: &[f64], rows: &[(f64, &[(u32, f64)])]) -> Problem {
    let mut problem = Problem { exposures: exposures.to_vec(), ..Problem::default() };
    rows.iter().for_each(|&(count, entries)| problem.push(count, entries.iter().copied()));
    problem
}

/// Adds a gene. Some have weights of 1 alone, and so twins and dependent levels; some have near twins.
fn add_gene(problem: &mut Problem, random: &mut Random, levels: usize, rows: usize) {
    let first = problem.exposures.len();
    let (fill, spread) = (random.random_range(0.2..0.95), [0.0, 1e-3, 1.0, 10.0][random.random_range(0..4)]);
    let depth = 10f64.powf(random.random_range(-2.0..4.0));
    let truth: Vec<f64> = (0..levels).map(|_| depth * random.random::<f64>().powi(6)).collect();
    problem.exposures.resize(first + levels, 1e-3);
    for _ in 0..rows {
        let (mut entries, mut mean) = (Vec::new(), 0.0);
        for (index, level) in truth.iter().enumerate() {
            if random.random_bool(fill) {
                let weight = (-spread * random.random::<f64>()).exp();
                problem.exposures[first + index] += weight;
                mean += weight * level;
                entries.push(((first + index) as u32, weight));
            }
        }
        let noise = random.random_range(-1.5..1.5) * f64::sqrt(mean);
        problem.push((mean + noise + random.random::<f64>()).floor(), entries);
    }
}

fn random_problem(random: &mut Random) -> Problem {
    let mut problem = Problem::default();
    for _ in 0..random.random_range(1..3) {
        let (levels, rows) = (random.random_range(1..30), random.random_range(1..80));
        add_gene(&mut problem, random, levels, rows);
    }
    problem
}

fn solved(problem: &Problem) -> Vec<f64> {
    let mut levels = vec![1.0; problem.exposures.len()];
    maximise(problem, &mut levels);
    levels
}

fn means(problem: &Problem, levels: &[f64]) -> Vec<f64> {
    let rows = problem.rows();
    rows.map(|(_, members, weights)| members.iter().zip(weights).map(|(&i, w)| w * levels[i as usize]).sum()).collect()
}

fn log_likelihood(problem: &Problem, levels: &[f64]) -> f64 {
    let gain: f64 = problem.counts.iter().zip(means(problem, levels)).map(|(count, mean)| count * mean.ln()).sum();
    gain - problem.exposures.iter().zip(levels).map(|(exposure, level)| exposure * level).sum::<f64>()
}

#[test]
fn a_solver_that_stops_at_its_limit_says_so() {
    let problem = problem(&[3.0, 7.0], &[(10.0, &[(0, 1.0), (1, 0.3)]), (31.0, &[(0, 0.7), (1, 2.0)])]);
    assert!(maximise(&problem, &mut [1.0; 2]));
    assert!(!maximise_within(&problem, &mut [1.0; 2], -1.0));
}

#[test]
fn the_gradient_and_the_information_match_finite_differences() {
    let random = &mut Random::seed_from_u64(9);
    for _ in 0..20 {
        let problem = random_problem(random);
        let levels: Vec<f64> = problem.exposures.iter().map(|_| random.random_range(1.0..50.0)).collect();
        let all = Vec::from_iter(0..levels.len());
        let (slopes, curvatures) = (gradient(&problem, &levels), information(&problem, &levels, &all));
        for level in 0..levels.len() {
            let [down, up] = [-1e-3, 1e-3].map(|step| {
                let mut moved = levels.clone();
                moved[level] += step;
                (log_likelihood(&problem, &moved), gradient(&problem, &moved))
            });
            let is_near = |found: f64, difference: f64| (found - difference / 2e-3).abs() < 1e-4 * (1.0 + found.abs());
            assert!(is_near(slopes[level], up.0 - down.0));
            assert!(all.iter().all(|&other| is_near(curvatures[(other, level)], down.1[other] - up.1[other])));
        }
    }
}

fn plain_em(problem: &Problem, rounds: usize) -> Vec<f64> {
    let mut levels = vec![1.0; problem.exposures.len()];
    for _ in 0..rounds {
        let mut next = vec![0.0; levels.len()];
        for ((count, members, weights), mean) in problem.rows().zip(means(problem, &levels)) {
            for (level, weight) in members.iter().map(|&level| level as usize).zip(weights) {
                next[level] += count * weight * levels[level] / mean / problem.exposures[level];
            }
        }
        levels = next;
    }
    levels
}

#[track_caller]
fn assert_optimal(problem: &Problem, levels: &[f64], tolerance: f64) {
    for ((gradient, exposure), &level) in gradient(problem, levels).iter().zip(&problem.exposures).zip(levels) {
        let slope = gradient / exposure;
        assert!(level >= 0.0 && slope <= tolerance && (level == 0.0 || slope >= -tolerance), "{slope} at {level}");
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * (1.0 + b.abs()));
    assert!(near, "{found:?} is not {expected:?}");
}

#[test]
fn exp_and_ln_have_nine_digits() {
    let mut random = Random::seed_from_u64(5);
    for _ in 0..100_000 {
        let x = random.random_range(-700.0..700.0) * 10f64.powi(-random.random_range(0..12));
        assert!((exp(x) / x.exp() - 1.0).abs() < 1e-9, "{x}");
        assert!((ln(x.exp()) - x.exp().ln()).abs() <= 1e-9 * x.abs(), "{x}");
    }
    assert_eq!([exp(0.0), ln(1.0)], [1.0, 0.0]);
    assert!(exp(f64::NEG_INFINITY) < 1e-300 && ln(0.0) < -700.0);
}

#[test]
fn an_inverse_undoes_its_matrix() {
    let mut random = Random::seed_from_u64(6);
    for size in 1..20 {
        let root = nalgebra::DMatrix::from_fn(size, size + 2, |_, _| random.random_range(-1.0..1.0));
        let matrix = &root * root.transpose();
        assert!((inverse(&matrix).unwrap() * &matrix).is_identity(1e-9));
        assert!(inverse(&-matrix).is_none());
    }
}

#[test]
fn closed_forms() {
    assert_near(&solved(&problem(&[4.0, 2.0], &[(10.0, &[(0, 3.0)])])), &[2.5, 0.0], 1e-12);
    // A long isoform has exons of 100 and 50 nt; a short one has only the first.
    let nested = |own| problem(&[150.0, 100.0], &[(500.0, &[(0, 100.0), (1, 100.0)]), (own, &[(0, 50.0)])]);
    assert_near(&solved(&nested(100.0)), &[2.0, 3.0], 1e-9);
    assert_near(&solved(&nested(400.0)), &[6.0, 0.0], 1e-9);
    assert_near(&solved(&nested(0.0)), &[0.0, 5.0], 1e-9);
}

#[test]
fn twins_share_their_count_evenly() {
    let twins = problem(&[1.0, 2.0, 3.0, 1.0], &[(60.0, &[(0, 0.1), (2, 0.3)]), (8.0, &[(1, 1.0)])]);
    let mut levels = [9.0, 0.0, 0.0, 5.0];
    maximise(&twins, &mut levels);
    assert_near(&levels, &[30.0, 4.0, 10.0, 0.0], 1e-12);
    assert_eq!(Columns::new(&twins).groups, [0, 1, 0, 3]);
}

#[test]
fn optimality_conditions_hold_from_any_start() {
    let mut random = Random::seed_from_u64(1);
    for _ in 0..2000 {
        let problem = random_problem(&mut random);
        let starts = [0.0, 0.0, 1e-200, 1e-9, 1.0, 1e9, f64::NAN];
        let mut levels: Vec<f64> = problem.exposures.iter().map(|_| starts[random.random_range(0..7)]).collect();
        const ROUGH: f64 = 1e-4;
        maximise_within(&problem, &mut levels, ROUGH);
        assert_optimal(&problem, &levels, 1.01 * ROUGH);
        maximise(&problem, &mut levels);
        assert_optimal(&problem, &levels, 1.01 * EXACT);
        assert_optimal(&problem, &solved(&problem), 1.01 * EXACT);
    }
}

#[test]
fn plain_em_agrees_and_never_does_better() {
    let mut random = Random::seed_from_u64(2);
    for _ in 0..40 {
        let mut problem = Problem::default();
        add_gene(&mut problem, &mut random, 4, 40);
        let (ours, theirs) = (solved(&problem), plain_em(&problem, 5000));
        assert!(log_likelihood(&problem, &ours) >= log_likelihood(&problem, &theirs) - 1e-7);
        assert_near(&ours, &theirs, 1e-2);
    }
}

#[test]
fn thousands_of_tied_levels_are_solved() {
    let (mut random, mut tied) = (Random::seed_from_u64(3), Problem::default());
    (0..500).for_each(|_| add_gene(&mut tied, &mut random, 10, 40));
    for _ in 0..3000 {
        let members = [random.random_range(0..2500), random.random_range(2500..5000)];
        tied.push(f64::from(random.random_range(1..20)), members.map(|level| (level, 1e-3)));
    }
    assert_optimal(&tied, &solved(&tied), 1.01 * EXACT);
}

#[test]
fn a_gene_of_many_blocks_is_solved() {
    for seed in 0..4 {
        let mut gene = Problem::default();
        add_gene(&mut gene, &mut Random::seed_from_u64(seed), 600, 600);
        assert_optimal(&gene, &solved(&gene), 1.01 * EXACT);
    }
}

#[test]
fn information_is_the_fall_of_the_gradient() {
    let mut problem = Problem::default();
    add_gene(&mut problem, &mut Random::seed_from_u64(4), 3, 30);
    let (before, after) = (gradient(&problem, &[1.0, 2.0, 3.0]), gradient(&problem, &[1.0, 2.0, 3.000001]));
    let matrix = information(&problem, &[1.0, 2.0, 3.0], &[2, 0]);
    assert!(matrix[(0, 0)] > 0.0);
    assert_near(&[matrix[(0, 0)], matrix[(1, 0)]], &[2, 0].map(|level| (before[level] - after[level]) * 1e6), 1e-4);
}
