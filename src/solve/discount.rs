//! Counts that are noisier than Poisson counts, as fewer Poisson counts.

use super::derivatives::mean;
use super::problem::Problem;

impl Problem {
    /// The problem with each count divided by `dispersion(members, weights)`, and the same maximum `levels`.
    pub fn discounted(&self, levels: &[f64], dispersion: impl Fn(&[u32], &[f64]) -> f64) -> Self {
        let (mut discounted, mut pulls) = (self.clone(), vec![[f64::MIN_POSITIVE; 2]; levels.len()]);
        for ((count, members, weights), kept) in self.rows().zip(&mut discounted.counts) {
            let mean = mean(members, weights, levels);
            *kept = count / dispersion(members, weights);
            let ratios = [count / mean, *kept / mean];
            for (&member, weight) in members.iter().zip(weights) {
                let pull = &mut pulls[member as usize];
                *pull = [pull[0] + weight * ratios[0], pull[1] + weight * ratios[1]];
            }
        }
        // What a level at 0 lacks lies where coverage is thinner than in its rows, so it is discounted half as much.
        for (exposure, [all, kept]) in discounted.exposures.iter_mut().zip(pulls) {
            *exposure = kept + (*exposure - all).max(0.0) * (kept / all).sqrt();
        }
        discounted
    }
}
