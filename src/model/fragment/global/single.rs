//! The fragment lengths of single reads, which show only in how far the reads keep from the ends of isoforms.

use rayon::prelude::*;

use super::profile::Ends;
use crate::data::{Axis, GlobalCurve};
use crate::model::assumptions::protocol::{PRIOR_READS, SHORT_LENGTH_EVIDENCE, SHORT_LENGTHS, USUAL_LENGTH};
use crate::model::fragment::locus::fit::{Fit, ROUGH};
use crate::model::fragment::protocol::Protocol;
use crate::model::fragment::protocol::lengths::gamma_density;
use crate::model::fragment::tables::Tables;

/// While choosing among means, ends may be this ragged, so that stray reads do not decide.
const RAGGED: f64 = 0.05;
const CLUSTERS: usize = 60;

pub struct MeanLength {
    start: f64,
    mean: f64,
}

impl MeanLength {
    /// The best of a few means, by the likelihood of some loci without any bias.
    pub fn choose(fits: &mut [Fit], protocol: &Protocol) -> Self {
        let mut likelihood = |mean: f64| {
            let ragged = vec![(-1.0, RAGGED), (0.0, 1.0)];
            let axes = [
                (Axis::Five, ragged.clone()),
                (Axis::Three, ragged),
                (Axis::Length, Self { start: mean, mean }.knots()),
            ];
            let tables = Tables::new(&GlobalCurve { axes: axes.into() }, protocol);
            let each = fits.par_iter_mut().take(CLUSTERS).map(|fit| {
                fit.set_global(&tables);
                fit.solve(&tables, ROUGH);
                fit.log_likelihood()
            });
            each.collect::<Vec<_>>().iter().sum::<f64>()
        };
        let to_beat = (likelihood(USUAL_LENGTH) + SHORT_LENGTH_EVIDENCE).max(likelihood(0.7 * USUAL_LENGTH));
        let better = |best: (f64, f64), trial: (f64, f64)| if trial.0 > best.0 { trial } else { best };
        let mean =
            SHORT_LENGTHS.map(|mean| (likelihood(mean), mean)).into_iter().fold((to_beat, USUAL_LENGTH), better).1;
        Self { start: mean, mean }
    }

    /// Of the offsets that leave a fragment twice the mean length or less, a mean length's worth holds no read.
    pub fn step(&mut self, Ends { observed, expected }: Ends) {
        let change = (expected - observed - PRIOR_READS * (self.mean / self.start).ln()) / (expected + PRIOR_READS);
        self.mean = (self.mean * change.clamp(-0.4, 0.4).exp()).clamp(20.0, 600.0);
    }

    /// The `length` axis: a gamma distribution, from where it starts to where it has died away.
    pub fn knots(&self) -> Vec<(f64, f64)> {
        let lengths = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 25, 35]
            .map(|tenths| (self.mean * f64::from(tenths) / 10.0).round());
        lengths.map(|length| (length, gamma_density(length / self.mean))).to_vec()
    }
}
