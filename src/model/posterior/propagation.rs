//! Expectation propagation in one component.
//!
//! The likelihood is taken as Gaussian in the expected counts, and each level's prior as a Gaussian *site*. In turn,
//! each site is set so that the level's mean and variance are those under its true prior.

use nalgebra::{DMatrix, DVector};

use super::Kin;
use super::marginal::Marginal;
use super::prior::{Prior, Standing};
use crate::solve::Problem;

/// The share of its old value that a site keeps. Near-identical levels make undamped sites swing.
const DAMPING: f64 = 0.5;

pub struct Level {
    /// Its index in the whole problem.
    pub index: usize,
    pub exposure: f64,
    /// Its family is an index into the component's levels.
    pub kin: Option<Kin>,
    /// Of its expected count; 0 once it is dropped.
    pub mean: f64,
    pub seen: (Marginal, Standing),
    /// Its site's precision, and that times the site's mean.
    site: [f64; 2],
}

impl Level {
    /// Starts just off the maximum of the likelihood, with a site about as wide as the count itself.
    pub fn new(index: usize, exposure: f64, kin: Option<Kin>, count: f64) -> Self {
        let mean = count + 0.2;
        let precision = (2.0 + mean).powi(-2);
        Self { index, exposure, kin, mean, seen: Default::default(), site: [precision, precision * mean] }
    }
}

#[derive(Default)]
pub struct Component {
    pub levels: Vec<Level>,
    /// In expected counts: its exposures would all be 1.
    pub rows: Problem,
    /// After the last expansion, among the levels that were not yet dropped then.
    pub covariance: DMatrix<f64>,
}

/// The likelihood about the present means.
struct Expansion {
    gradient: DVector<f64>,
    information: DMatrix<f64>,
    /// How far each count can fall before the rows that lean on it most are left empty.
    room: Vec<f64>,
}

impl Component {
    fn expand(&self, live: &[usize]) -> Expansion {
        let size = live.len();
        let mut slots = vec![usize::MAX; self.levels.len()];
        live.iter().enumerate().for_each(|(slot, &level)| slots[level] = slot);
        let (mut gradient, mut information) = (DVector::from_element(size, -1.0), DMatrix::zeros(size, size));
        let (mut cubes, mut present) = (vec![0.0; size], Vec::with_capacity(size));
        for (count, members, weights) in self.rows.rows() {
            present.clear();
            let mut mean = 0.0;
            for (&member, &weight) in members.iter().zip(weights).filter(|(member, _)| slots[**member as usize] < size)
            {
                mean += weight * self.levels[member as usize].mean;
                present.push((slots[member as usize], weight));
            }
            let inverse = mean.recip();
            for (index, &(slot, weight)) in present.iter().enumerate() {
                let pull = weight * inverse;
                gradient[slot] += count * pull;
                cubes[slot] += count * pull * pull * pull;
                let (column, scale) = (&mut information.as_mut_slice()[slot * size..][..size], count * pull * inverse);
                present[index..].iter().for_each(|&(other, weight)| column[other] += scale * weight);
            }
        }
        // A row's members come in any order, so each half of the matrix holds part of the sums.
        let diagonal = information.diagonal();
        information += information.transpose();
        information.set_diagonal(&diagonal);
        Expansion {
            gradient,
            information,
            room: diagonal.iter().zip(cubes).map(|(two, three)| two / three.max(1e-300)).collect(),
        }
    }

    /// Expands the likelihood, and sweeps the sites once for each of `least_chances`. A level whose chance of having
    /// given a count is below that is dropped for good. With `selected`, all others are taken to be above 0.
    pub fn refine(&mut self, prior: &Prior, least_chances: &[f64], selected: bool) {
        let live: Vec<usize> = (0..self.levels.len()).filter(|&level| self.levels[level].mean > 0.0).collect();
        let Expansion { mut gradient, information: mut precision, room } = self.expand(&live);
        let centre: Vec<f64> = live.iter().map(|&level| self.levels[level].mean).collect();
        for (slot, &level) in live.iter().enumerate() {
            let [site, pull] = self.levels[level].site;
            precision[(slot, slot)] = precision[(slot, slot)] * (1.0 + 1e-10) + site;
            gradient[slot] += pull - site * centre[slot];
        }
        let Some(factor) = precision.cholesky() else { return };
        let mut covariance = factor.inverse();
        let (mut shifts, mut column) = (&covariance * &gradient, gradient);
        let limit = 1.2 * self.rows.counts.iter().sum::<f64>() + 8.0;
        let mut families = vec![0.0; self.levels.len()];
        for level in &self.levels {
            level.kin.inspect(|kin| families[kin.family as usize] += level.mean / level.exposure);
        }

        for &least_chance in least_chances {
            for (slot, &level) in live.iter().enumerate() {
                let level = &mut self.levels[level];
                if level.mean == 0.0 {
                    continue;
                }
                // Without its own site, the level sees this curvature and slope at the centre.
                let (variance, old) =
                    (covariance[(slot, slot)], [level.site[0], level.site[1] - level.site[0] * centre[slot]]);
                let (curvature, slope) =
                    ((1.0 / variance - old[0]).max(1e-9 / variance), shifts[slot] / variance - old[1]);
                // A logarithm of that shape. One that is to peak far off must be nearly a parabola.
                let room = room[slot].max(2.0 * slope / curvature).min(10.0 * limit).max(centre[slot]);
                let rate = (curvature * room - slope).max(0.01 / limit);
                let marginal = Marginal { power: curvature * room * room, offset: room - centre[slot], rate, limit };
                let own = level.mean / level.exposure;
                let family = level.kin.map_or(own, |kin| families[kin.family as usize]).max(own);
                let standing = Standing {
                    siblings: level.kin.map(|kin| kin.siblings),
                    others: family - own,
                    exposure: level.exposure,
                };
                let moments = marginal.posterior(prior.slabs(standing));
                level.seen = (marginal, standing);

                let dropped = moments.sampled < least_chance;
                let present = if selected { 1.0 } else { moments.present };
                let spread = present * (moments.variance + (1.0 - present) * moments.mean * moments.mean);
                let (mean, spread, kept) = if dropped {
                    (0.0, 1e-6, 0.0)
                } else {
                    ((present * moments.mean).max(1e-3), spread.max(1e-4), DAMPING)
                };
                let site = (1.0 / spread - curvature).max(0.1 / spread);
                let new = [site, (mean - centre[slot]) * (curvature + site) - slope];
                let change = [0, 1].map(|part| (1.0 - kept) * (new[part] - old[part]));
                level.site = [old[0] + change[0], old[1] + change[1] + (old[0] + change[0]) * centre[slot]];
                level.mean = mean;
                level.kin.inspect(|kin| families[kin.family as usize] += mean / level.exposure - own);

                column.copy_from(&covariance.column(slot));
                let divisor = (1.0 + change[0] * variance).max(1e-9);
                shifts.axpy((change[1] - change[0] * shifts[slot]) / divisor, &column, 1.0);
                covariance.ger(-change[0] / divisor, &column, &column, 1.0);
            }
        }
        self.covariance = covariance;
    }
}
