//! How far to trust a locus's estimates: details and inferential replicates.
//!
//! A replicate draws levels from the posterior, shares the fragments out by them, and draws each isoform's count anew,
//! as sequencing the library again would.

use rand::SeedableRng;
use rand_distr::{Distribution, Poisson};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::allocate;
use crate::data::{Details, Estimate, Extras};
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::layout::{Layout, Row};
use crate::model::posterior::Posterior;
use crate::reference::loci::TIP_ZONES;

/// Enough to tell a standard error to a tenth. The Poisson part of it is exact.
const DETAIL_DRAWS: usize = 64;

/// Per isoform of the locus.
pub struct Doubts {
    /// The mean and the mean square of the fragments that the draws gave it.
    details: Vec<(Details, [f64; 2])>,
    replicates: Vec<Vec<f32>>,
}

impl Doubts {
    pub fn new(fit: &Fit, posterior: &Posterior, extras: Extras) -> Self {
        let (layout, uncertainty) = (&fit.rates.layout, posterior.uncertainty());
        // A seed of its own for each locus and purpose, whatever thread takes it.
        let random =
            |seed: u64| Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ layout.tracks[0].isoform as u64);
        let draw = |random: &mut Xoshiro256PlusPlus| allocate(&fit.problem, &uncertainty.draw(random));

        let mut replicates = vec![vec![0.0; extras.replicates]; layout.tracks.len()];
        let replicating = &mut random(extras.seed);
        for replicate in 0..extras.replicates {
            for (counts, mean) in replicates.iter_mut().zip(draw(replicating)) {
                counts[replicate] = Poisson::new(mean).map_or(0.0, |poisson| poisson.sample(replicating) as f32);
            }
        }

        let mut details = Vec::new();
        if extras.details {
            let groups = layout.tracks.iter().zip(uncertainty.groups());
            details.extend(
                groups.map(|(_, group)| {
                    (Details { group: layout.tracks[group].isoform, ..Details::default() }, [0.0; 2])
                }),
            );
            for row in layout.rows.iter().filter(|row| !row.shared) {
                sole_isoform(layout, row).inspect(|&track| details[track].0.unique += row.count);
            }
            let detailing = &mut random(u64::MAX);
            for _ in 0..DETAIL_DRAWS {
                for ((_, moments), count) in details.iter_mut().zip(draw(detailing)) {
                    *moments =
                        [moments[0] + count / DETAIL_DRAWS as f64, moments[1] + count * count / DETAIL_DRAWS as f64];
                }
            }
        }
        Self { details, replicates }
    }

    pub fn fill_in(self, estimates: &mut [Estimate]) {
        for (estimate, (details, [mean, square])) in estimates.iter_mut().zip(self.details) {
            let variance = mean + (square - mean * mean).max(0.0) + (mean - estimate.count).powi(2);
            estimate.details = Some(Details { standard_error: variance.sqrt(), ..details });
        }
        estimates.iter_mut().zip(self.replicates).for_each(|(estimate, replicates)| estimate.replicates = replicates);
    }
}

/// The only isoform that a row fits. One that the fragments overrun counts only if they overrun all.
fn sole_isoform(layout: &Layout, row: &Row) -> Option<usize> {
    let fitting = layout.entries[row.entries.clone()].iter().filter_map(|entry| {
        let track = layout.tracks.get(entry.molecule as usize)?;
        let from_flank = (track.places() - 1 - entry.places[0]).min(entry.places[1]);
        Some((entry.molecule as usize, from_flank as i32 + TIP_ZONES[0] >= 0))
    });
    let any_inside = fitting.clone().any(|(_, inside)| inside);
    let mut fitting = fitting.filter(|&(_, inside)| inside == any_inside);
    fitting.next().filter(|_| fitting.next().is_none()).map(|(track, _)| track)
}
