//! Levels under a prior that lets each be 0, by expectation propagation.
//!
//! The likelihood is taken as Gaussian in the expected counts, and each level's prior as a Gaussian *site*. In turn,
//! each site is set so that the level's mean and variance are those under its true prior.

pub mod gold;
mod prior;

use nalgebra::{DMatrix, DVector};

pub use self::prior::{Grid, Prior, Standing};
use self::prior::{Likelihood, Moments};
use super::Problem;
use crate::knob::knob;

pub struct Posterior<'a> {
    problem: &'a Problem,
    /// Per level; `None` for one that stands alone.
    families: &'a [Option<u32>],
    /// How many times less the counts say than Poisson counts would.
    dispersion: f64,
    /// Per level: the mean of its expected count, its site's precision and that times the site's mean.
    pub means: Vec<f64>,
    sites: Vec<[f64; 2]>,
    pub moments: Vec<Moments>,
    pub cases: Vec<Option<(Grid, Standing)>>,
    pub variances: Vec<f64>,
    live: Vec<usize>,
}

impl<'a> Posterior<'a> {
    /// Starts from the maximum of the likelihood.
    pub fn new(problem: &'a Problem, families: &'a [Option<u32>], levels: &[f64], dispersion: f64) -> Self {
        let size = levels.len();
        let mut fed = vec![false; size];
        problem.members.iter().for_each(|&member| fed[member as usize] = true);
        let counts = levels.iter().zip(&problem.exposures).map(|(level, exposure)| level * exposure);
        let means: Vec<f64> =
            counts.zip(&fed).map(|(count, &fed)| if fed { count + knob("start", 0.2) } else { 0.0 }).collect();
        let sites = means.iter().map(|mean| [1.0, *mean].map(|it| it / (knob("site0", 2.0) + mean).powi(2))).collect();
        let live = (0..size).filter(|&level| fed[level]).collect();
        let (moments, cases) = (vec![Moments::default(); size], vec![None; size]);
        Self { problem, families, dispersion, means, sites, moments, cases, variances: vec![0.0; size], live }
    }

    /// The gradient and information in the live expected counts at their means, and the sums of their cubed pulls.
    fn derivatives(&self) -> (DVector<f64>, DMatrix<f64>, Vec<f64>) {
        let (size, exposures) = (self.live.len(), &self.problem.exposures);
        let mut slots = vec![usize::MAX; exposures.len()];
        self.live.iter().enumerate().for_each(|(slot, &level)| slots[level] = slot);
        let (mut gradient, mut information) = (DVector::from_element(size, -1.0), DMatrix::zeros(size, size));
        let (mut cubes, mut present) = (vec![0.0; size], Vec::new());
        for (count, members, weights) in self.problem.rows() {
            present.clear();
            let mut mean = 0.0;
            for (&member, weight) in
                members.iter().zip(weights).filter(|(member, _)| slots[**member as usize] != usize::MAX)
            {
                let weight = weight / exposures[member as usize];
                mean += weight * self.means[member as usize];
                present.push((slots[member as usize], weight));
            }
            present.iter_mut().for_each(|(_, pull)| *pull /= mean);
            for (index, &(slot, pull)) in present.iter().enumerate() {
                gradient[slot] += count * pull;
                cubes[slot] += count * pull * pull * pull;
                let mut column = information.column_mut(slot);
                present[index..].iter().for_each(|&(other, also)| column[other] += count * pull * also);
            }
        }
        information.fill_upper_triangle_with_lower_triangle();
        (gradient, information, cubes)
    }

    /// Expands the likelihood about the present means and updates the sites. Levels whose chance of being above 0 is
    /// under `least_chance` are dropped for good. With `selected`, the rest are taken to be above 0.
    pub fn refine(&mut self, prior: &Prior, least_chances: &[f64], selected: bool) {
        let (mut gradient, mut precision, cubes) = self.derivatives();
        let centre: Vec<f64> = self.live.iter().map(|&level| self.means[level]).collect();
        // How far each count can fall before the rows that lean on it most are left empty.
        let room: Vec<f64> = (0..centre.len())
            .map(|slot| (precision[(slot, slot)] / cubes[slot].max(1e-300)).max(centre[slot]))
            .collect();
        gradient /= self.dispersion;
        precision /= self.dispersion;
        for (slot, &level) in self.live.iter().enumerate() {
            precision[(slot, slot)] = precision[(slot, slot)] * (1.0 + 1e-10) + self.sites[level][0];
            gradient[slot] += self.sites[level][1] - self.sites[level][0] * centre[slot];
        }
        let Some(factor) = precision.cholesky() else { return };
        let mut covariance = factor.inverse();
        let mut shifts = &covariance * gradient;
        let limit = 1.2 * self.problem.counts.iter().sum::<f64>() + 8.0;
        let mut family_sums = vec![(0, 0.0); self.families.iter().flatten().max().map_or(0, |&last| last as usize + 1)];
        for (level, family) in self.families.iter().enumerate() {
            if let Some(family) = family {
                let (members, sum) = &mut family_sums[*family as usize];
                (*members, *sum) = (*members + 1, *sum + self.means[level] / self.problem.exposures[level]);
            }
        }

        for &least_chance in least_chances {
            for (slot, &level) in self.live.iter().enumerate() {
                if self.means[level] == 0.0 {
                    continue;
                }
                let ([old_precision, old_pull], exposure) = (self.sites[level], self.problem.exposures[level]);
                let (variance, old_slope) = (covariance[(slot, slot)], old_pull - old_precision * centre[slot]);
                let curvature = (1.0 / variance - old_precision).max(1e-9 / variance);
                let slope = shifts[slot] / variance - old_slope;
                let room = room[slot]
                    .max(knob("far", 2.0) * slope / curvature)
                    .min(limit * knob("roomlim", 10.0))
                    .max(centre[slot]);
                let likelihood = Likelihood {
                    power: curvature * room * room,
                    offset: room - centre[slot],
                    rate: (curvature * room - slope).max(0.01 / limit),
                    limit,
                };
                let own = self.means[level] / exposure;
                let (members, sum) = self.families[level].map_or((1, own), |family| family_sums[family as usize]);
                let standing = Standing {
                    siblings: members - 1,
                    others: if knob("goth", 0.0) > 0.0 { sum * knob("goth", 0.0) } else { (sum - own).max(0.0) },
                    exposure,
                };
                let grid = likelihood.grid();
                let mut slabs = prior.slabs(standing);
                if self.families[level].is_none() {
                    slabs[1].median *= knob("premed", 0.02);
                }
                let moments = grid.posterior(slabs);
                self.cases[level] = Some((grid, standing));
                self.moments[level] = moments;
                let drop = least_chance > 0.0
                    && moments.sampled
                        < least_chance
                            * (1.0
                                - (knob("hedge", 0.0) * (own / sum).min((self.means[level] - 2.0).max(0.0) / 50.0))
                                    .min(knob("hmax", 0.5)));
                let present = if selected { 1.0 } else { moments.present };
                let (mean, spread) = if drop {
                    (0.0, 1e-6)
                } else {
                    let mean = (present * moments.mean).max(1e-3);
                    (mean, (present * (moments.variance + (1.0 - present) * moments.mean * moments.mean)).max(1e-4))
                };
                let mut new_precision = (1.0 / spread - curvature).max(knob("taumin", 0.1) / spread);
                let mut new_slope = (mean - centre[slot]) * (curvature + new_precision) - slope;
                if !drop {
                    let keep = knob("damp", 0.5);
                    new_precision = keep * old_precision + (1.0 - keep) * new_precision;
                    new_slope = keep * old_slope + (1.0 - keep) * new_slope;
                }
                self.sites[level] = [new_precision, new_slope + new_precision * centre[slot]];
                if let Some(family) = self.families[level] {
                    family_sums[family as usize].1 += mean / exposure - own;
                }
                (self.means[level], self.variances[level]) = (mean, spread);

                let column = covariance.column(slot).into_owned();
                let gained = new_precision - old_precision;
                let divisor = (1.0 + gained * variance).max(1e-9);
                shifts.axpy((new_slope - old_slope - gained * shifts[slot]) / divisor, &column, 1.0);
                covariance.ger(-gained / divisor, &column, &column, 1.0);
            }
        }
        self.live.retain(|&level| self.means[level] > 0.0);
    }

    /// Shares out each row's count by the means. `fallback` levels decide where all its members were dropped.
    pub fn allocate(&self, fallback: &[f64]) -> Vec<f64> {
        let exposures = &self.problem.exposures;
        let levels: Vec<f64> =
            (0..exposures.len()).map(|level| self.means[level] / exposures[level] + 1e-20 * fallback[level]).collect();
        let mut counts = vec![0.0; levels.len()];
        for (count, members, weights) in self.problem.rows() {
            let rates = members
                .iter()
                .zip(weights)
                .map(|(&member, weight)| (member as usize, weight * levels[member as usize]));
            let scale = count / rates.clone().map(|(_, rate)| rate).sum::<f64>();
            rates.for_each(|(level, rate)| counts[level] += rate * scale);
        }
        counts
    }
}
