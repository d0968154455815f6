//! Coordinate binary search: the best value of one level while the others are held.

use super::columns::Columns;
use super::lanes::{Lanes, Sum};

/// More halvings than this cannot narrow a bracket of doubles to any purpose.
const HALVINGS: usize = 100;

/// Moves a level to the zero of its gradient, or to 0, and updates the rows' `means`. Returns the new level.
///
/// The gradient `Σ count · weight / mean − 1` falls as the level rises, so its sign tells which side of the bracket
/// to keep. The next trial is Newton's where that lies inside the bracket, and else the middle.
#[inline(always)]
pub fn coordinate_search(columns: &Columns, index: usize, means: &mut [Lanes], start: f64, tolerance: f64) -> f64 {
    let (mut low, mut high) = (None, f64::INFINITY);
    let mut level = start;
    for _ in 0..HALVINGS {
        let [mut pull, mut curvature, mut total] = [Sum::default(); 3];
        for (panel, weights) in columns.of(index) {
            let (counts, shares) = (columns.panels.counts[panel], weights / moved(means[panel], weights, start, level));
            pull += counts * shares;
            curvature += counts * shares * shares;
            total += counts * weights.map(|weight| if weight > 0.0 { 1.0 } else { 0.0 });
        }
        let (pull, curvature, total) = (pull.finish(), curvature.finish(), total.finish());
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
    for (panel, weights) in columns.of(index) {
        means[panel] = moved(means[panel], weights, start, level);
    }
    level
}

#[inline(always)]
fn moved(means: Lanes, weights: Lanes, from: f64, to: f64) -> Lanes {
    (means - weights * from).positive() + weights * to
}
