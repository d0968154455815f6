//! The log-likelihood's slope and curvature at given levels.

use nalgebra::DMatrix;

use super::problem::Problem;

/// A row's mean at given levels.
pub fn mean(members: &[u32], weights: &[f64], levels: &[f64]) -> f64 {
    members.iter().zip(weights).map(|(&member, weight)| weight * levels[member as usize]).sum()
}

/// Per level: `Σ_rows count · weight / mean − exposure`. No row's mean may be 0.
pub fn gradient(problem: &Problem, levels: &[f64]) -> Vec<f64> {
    let mut gradient: Vec<f64> = problem.exposures.iter().map(|exposure| -exposure).collect();
    for (count, members, weights) in problem.rows() {
        let ratio = count / mean(members, weights, levels);
        for (&member, weight) in members.iter().zip(weights) {
            gradient[member as usize] += ratio * weight;
        }
    }
    gradient
}

/// Per level: its part of the rows' counts.
pub fn allocate(problem: &Problem, levels: &[f64]) -> Vec<f64> {
    let mut counts = vec![0.0; levels.len()];
    for (count, members, weights) in problem.rows() {
        let ratio = count / mean(members, weights, levels).max(f64::MIN_POSITIVE);
        for (&member, weight) in members.iter().zip(weights) {
            counts[member as usize] += ratio * (weight * levels[member as usize]);
        }
    }
    // The traces that keep rows from being empty are no counts.
    counts.iter_mut().filter(|count| **count < 1e-9).for_each(|count| *count = 0.0);
    counts
}

/// The observed information among the `chosen` levels: `Σ_rows count · weight_i · weight_k / mean²`.
pub fn information(problem: &Problem, levels: &[f64], chosen: &[usize]) -> DMatrix<f64> {
    let mut slots = vec![None; levels.len()];
    for (slot, &level) in chosen.iter().enumerate() {
        slots[level] = Some(slot);
    }
    let mut matrix = DMatrix::zeros(chosen.len(), chosen.len());
    let mut present = Vec::new();
    for (count, members, weights) in problem.rows() {
        let scale = count.sqrt() / mean(members, weights, levels);
        let entries = members.iter().zip(weights);
        present.clear();
        present.extend(entries.filter_map(|(&member, weight)| Some((slots[member as usize]?, weight * scale))));
        for &(column, left) in &present {
            for &(row, right) in &present {
                matrix[(row, column)] += left * right;
            }
        }
    }
    matrix
}
