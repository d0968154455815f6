//! Coordinate binary search: the best value of one level while the others are held.

use super::columns::Entry;

/// More halvings than this cannot narrow a bracket of doubles to any purpose.
const HALVINGS: usize = 100;

/// Moves a level to the zero of its gradient, or to 0, and updates the rows' `means`. Returns the new level.
///
/// The gradient `Σ count · weight / mean − 1` falls as the level rises, so its sign tells which side of the bracket
/// to keep. The next trial is Newton's where that lies inside the bracket, and else the middle.
pub fn coordinate_search(column: &[Entry], counts: &[f64], means: &mut [f64], start: f64, tolerance: f64) -> f64 {
    let mean_at = |mean: f64, weight: f64, level: f64| (mean - weight * start).max(0.0) + weight * level;
    let (mut low, mut high) = (None, f64::INFINITY);
    let mut level = start;
    for _ in 0..HALVINGS {
        let (mut pull, mut curvature, mut total) = (0.0, 0.0, 0.0);
        for &(row, weight) in column {
            let (count, share) = (counts[row as usize], weight / mean_at(means[row as usize], weight, level));
            pull += count * share;
            curvature += count * share * share;
            total += count;
        }
        if (pull - 1.0).abs() <= tolerance || (level == 0.0 && pull < 1.0) {
            break;
        }
        if pull > 1.0 {
            low = Some(level);
            // A level cannot explain more than all the counts of its rows.
            high = high.min(2.0 * total);
        } else {
            high = level;
        }
        // Newton's step on 1 / pull, which is nearly straight.
        let newton = level + pull * (pull - 1.0) / curvature;
        level = match low {
            None if newton <= 0.0 => 0.0,
            _ if newton > low.unwrap_or(0.0) && newton < high => newton,
            _ => 0.5 * (low.unwrap_or(0.0) + high),
        };
    }
    for &(row, weight) in column {
        means[row as usize] = mean_at(means[row as usize], weight, level);
    }
    level
}
