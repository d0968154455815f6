//! What a count may be before it tells of something that the model does not know. The excess is then set aside.

use crate::model::assumptions::surprises::{PLAUSIBLE_CLUMP, PLAUSIBLE_DEVIATIONS, PLAUSIBLE_FOLD};

pub fn plausible(mean: f64) -> f64 {
    PLAUSIBLE_FOLD * mean + PLAUSIBLE_DEVIATIONS * mean.sqrt()
}

/// The same for a count that PCR may have multiplied.
pub fn plausible_with_copies(mean: f64) -> f64 {
    plausible(mean) + PLAUSIBLE_CLUMP
}

/// The most fragments on the wrong strand that a share of `leak` and the `dna` explain, beside `right` ones.
pub fn plausible_leak(right: f64, leak: f64, dna: f64) -> f64 {
    let room = 1.0 - PLAUSIBLE_FOLD * leak;
    if room <= 0.0 {
        return f64::INFINITY;
    }
    // The root of `wrong = plausible(mean)`, where `mean = leak · (right + wrong) + dna`.
    let half = 0.5 * PLAUSIBLE_DEVIATIONS * leak;
    let deviation = (half + (half * half + room * (leak * right + dna)).sqrt()) / room;
    plausible(deviation * deviation).floor()
}

/// The count per window of an even background. `counts` are those of the windows that hold any, out of `windows`.
///
/// It rises from the median until no further window is plausible, so piles do not count however many fragments they have.
pub fn even_density(counts: &mut [f32], windows: f64) -> f64 {
    counts.sort_unstable_by(f32::total_cmp);
    let empty = (windows - counts.len() as f64).max(0.0);
    let median =
        Some(0.5 * (windows - 1.0) - empty).filter(|rank| *rank >= 0.0).and_then(|rank| counts.get(rank as usize));
    let (mut density, mut sum, mut taken) = (median.map_or(0.0, |&count| f64::from(count)), 0.0, 0);
    loop {
        let limit = plausible_with_copies(density);
        let more = counts[taken..].partition_point(|&count| f64::from(count) <= limit);
        if more == 0 {
            return density;
        }
        sum += counts[taken..][..more].iter().map(|&count| f64::from(count)).sum::<f64>();
        taken += more;
        density = sum / (empty + taken as f64);
    }
}
