//! How far to trust one gene's estimates, with the curves held.

use nalgebra::DVector;
use rand::SeedableRng;
use rand_distr::{Distribution, Poisson};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::data::{Details, Extras};
use crate::solve::{Columns, Problem, gradient, information, maximise_within};

/// The most isoforms whose errors are worked out jointly, which takes cubic time.
const JOINT: usize = 500;
/// The solver's tolerance for replicates, which are kept in single precision.
const REPLICATE_TOLERANCE: f64 = 1e-6;

/// `isoforms` gives each level's index in the annotation.
pub fn details(problem: &Problem, levels: &[f64], isoforms: &[usize]) -> Vec<Details> {
    let groups = Columns::new(problem).groups;
    let mut lowest = isoforms.to_vec();
    groups.iter().zip(isoforms).for_each(|(&group, &isoform)| lowest[group] = lowest[group].min(isoform));
    let mut unique = vec![0.0; levels.len()];
    for (count, members, _) in problem.rows().filter(|(_, members, _)| members.len() == 1) {
        unique[members[0] as usize] += count;
    }
    let columns = unique.into_iter().zip(standard_errors(problem, levels)).zip(groups);
    columns
        .map(|((unique, standard_error), group)| Details {
            unique,
            standard_error,
            group: lowest[group],
            ..Details::default()
        })
        .collect()
}

/// The errors of the expected counts, from the inverse of the observed information.
///
/// Two terms keep that finite. A level at 0 has the precision of the exponential that its gradient describes. And
/// the split of a gene's count is no less certain than a uniform one between two isoforms, of variance `total² / 12`.
fn standard_errors(problem: &Problem, levels: &[f64]) -> Vec<f64> {
    let total: f64 = problem.counts.iter().sum();
    if total == 0.0 {
        return vec![0.0; levels.len()];
    }
    let gradient = gradient(problem, levels);
    let at_zero = |level: usize| (gradient[level] / problem.exposures[level]).powi(2);
    let split = 6.0 / (total * total);
    // These stand for the isoforms past `JOINT`, and where rounding spoils the matrix.
    let alone = |level: usize| (levels[level] * problem.exposures[level] + 1.0 / (at_zero(level) + split)).sqrt();
    let mut errors: Vec<f64> = (0..levels.len()).map(alone).collect();

    let mut chosen: Vec<usize> = (0..levels.len()).collect();
    chosen.sort_by(|&a, &b| levels[b].total_cmp(&levels[a]));
    chosen.truncate(JOINT);
    let mut precision = information(problem, levels, &chosen).map_with_location(|row, column, value| {
        value / (problem.exposures[chosen[row]] * problem.exposures[chosen[column]]) - split / chosen.len() as f64
    });
    let diagonal = DVector::from_iterator(chosen.len(), chosen.iter().map(|&level| split + at_zero(level)));
    precision.set_diagonal(&(precision.diagonal() + diagonal));
    if let Some(covariance) = precision.cholesky().map(|factor| factor.inverse()) {
        chosen.iter().enumerate().for_each(|(slot, &level)| errors[level] = covariance[(slot, slot)].sqrt());
    }
    errors
}

/// Per level: its expected counts when each row's count is drawn again from a Poisson with that mean.
///
/// Each gene has its own random numbers, so the threads do not matter.
pub fn bootstrap(problem: &Problem, levels: &[f64], extras: Extras, gene: usize) -> Vec<Vec<f32>> {
    let mut counts = vec![vec![0.0; extras.replicates]; levels.len()];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(extras.seed.rotate_left(32) ^ gene as u64);
    let poisson = |&count: &f64| Poisson::new(count.min(Poisson::<f64>::MAX_LAMBDA)).expect("counts are positive");
    let sources: Vec<_> = problem.counts.iter().map(poisson).collect();
    let (mut drawn, mut refitted) = (Problem::default(), levels.to_vec());
    for replicate in 0..if sources.is_empty() { 0 } else { extras.replicates } {
        drawn.clear();
        drawn.exposures.extend_from_slice(&problem.exposures);
        for ((_, members, weights), source) in problem.rows().zip(&sources) {
            drawn.push(source.sample(&mut random), members.iter().copied().zip(weights.iter().copied()));
        }
        refitted.copy_from_slice(levels);
        maximise_within(&drawn, &mut refitted, REPLICATE_TOLERANCE);
        for ((counts, level), exposure) in counts.iter_mut().zip(&refitted).zip(&problem.exposures) {
            counts[replicate] = (level * exposure) as f32;
        }
    }
    counts
}
