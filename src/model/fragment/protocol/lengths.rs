//! The lengths of a library's fragments.

use crate::data::{Field, Learnable, interpolate};
use crate::model::assumptions::protocol::{LENGTH_SHAPE, PRIOR_PAIRS};
use crate::reference::grid::LONGEST_FRAGMENT;

const KNOT_STEP: usize = 8;
/// Isoforms longer than this leave all fragments about the same room.
pub const AMPLE_ROOM: usize = 8 * LONGEST_FRAGMENT;

/// The chance of every eighth length, but for a constant factor.
pub struct LengthKnots(Vec<f64>);

impl Default for LengthKnots {
    fn default() -> Self {
        Self(vec![0.0; LONGEST_FRAGMENT / KNOT_STEP])
    }
}

impl Learnable for LengthKnots {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        self.0
            .iter_mut()
            .enumerate()
            .map(|(knot, it)| (format!("length_{:04}", knot * KNOT_STEP).into(), 0.0..=1.0, it))
    }
}

impl LengthKnots {
    /// Smooths the `observed` pairs, and undoes the preference of short isoforms for short fragments. `by_room` has the
    /// fragments by the length of the longest isoform that they fit.
    pub fn learn(observed: &[u64], by_room: &[f64], prior: &[f64]) -> Self {
        let observed = || (0..LONGEST_FRAGMENT).zip(observed).map(|(length, &count)| (length as f64, count as f64));
        let pairs: f64 = observed().map(|(_, count)| count).sum();
        let mean = observed().map(|(length, count)| length * count).sum::<f64>() / pairs.max(1.0);
        let squares: f64 = observed().map(|(length, count)| (length - mean).powi(2) * count).sum();
        let spread = ((squares + PRIOR_PAIRS * mean * mean / LENGTH_SHAPE) / (pairs + PRIOR_PAIRS)).sqrt();
        // Silverman's rule, but no sharper than the knots.
        let width = (1.06 * spread * pairs.max(1.0).powf(-0.2)).max(0.75 * KNOT_STEP as f64);
        let smoothed = |at: usize| {
            let near = observed().filter(|(length, _)| (at as f64 - length).abs() < 5.0 * width);
            let near = near.map(|(length, count)| count * (-0.5 * ((at as f64 - length) / width).powi(2)).exp());
            prior[at] * PRIOR_PAIRS + near.sum::<f64>() / (width * std::f64::consts::TAU.sqrt())
        };
        // Per length: the starts that it has on the library's isoforms, each weighed by its fragments per start.
        let (mut density, mut starts, mut knots) = (0.0, 0.0, Self::default());
        let fragments: f64 = by_room.iter().sum();
        for (room, count) in by_room.iter().enumerate().rev() {
            density += count / (room as f64 - mean).max(spread).max(1.0);
            starts += density;
            if room < LONGEST_FRAGMENT && room % KNOT_STEP == 0 {
                knots.0[room / KNOT_STEP] = smoothed(room) / starts.max(0.3 * fragments).max(1.0);
            }
        }
        let peak = knots.0.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        Self(knots.0.iter().map(|chance| chance / peak).collect())
    }

    pub fn chances(&self) -> Vec<f64> {
        let knots: Vec<_> = self.0.iter().enumerate().map(|(knot, &it)| ((knot * KNOT_STEP) as f64, it)).collect();
        chances(|length| interpolate(&knots, length as f64))
    }
}

/// The shape of fragment lengths, by length over their mean; 1 at the mean.
pub fn gamma_density(relative: f64) -> f64 {
    ((LENGTH_SHAPE - 1.0) * relative.ln() - LENGTH_SHAPE * (relative - 1.0)).exp()
}

/// The chance of each length, in proportion to `weight`.
pub fn chances(weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let weights: Vec<f64> = (0..LONGEST_FRAGMENT).map(weight).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

pub fn mean_of(chances: &[f64]) -> f64 {
    chances.iter().zip(0..).map(|(chance, length)| chance * f64::from(length)).sum()
}
