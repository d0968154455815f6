//! How far to trust the levels: standard errors, groups and inferential replicates.
//!
//! A replicate draws levels from the posterior, shares the fragments out by them, and draws each isoform's count anew,
//! as sequencing the library again would.

use std::f64::consts::{SQRT_2, TAU};

use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Distribution, Exp1, Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::propagation::Component;
use super::twins::Twins;
use crate::data::{Estimate, Extras};
use crate::model::assumptions::prior::MISFIT;
use crate::solve::{Partition, Symmetric};

/// Enough to tell a standard error to a tenth. The Poisson part of it is exact.
const DETAIL_DRAWS: usize = 64;
const CENTRE_STEPS: usize = 6;
/// Two levels are grouped where they trade counts almost one for one, by more than this share of their sum.
const TRADED: f64 = 0.2;

/// The posterior as a Gaussian in the expected counts of each block.
pub struct Uncertainty {
    twins: Twins,
    blocks: Vec<Block>,
}

struct Block {
    /// Each level's index in the problem, and its mean.
    levels: Vec<(usize, f64)>,
    /// What their draws scatter about, before those below 0 are raised to it: for the means, and for the estimates.
    about_means: Vec<f64>,
    about_estimates: Vec<f64>,
    covariance: DMatrix<f64>,
    /// The lower Cholesky factor of that of the draws.
    factor: DMatrix<f64>,
}

/// The centre of a Gaussian that has this mean once it is cut off at 0. A level that is probably absent, and else large, then
/// has mostly draws of 0.
fn centre(mean: f64, deviation: f64) -> f64 {
    let wanted = mean / deviation;
    // By Newton's method on the logarithm, which is concave.
    let improve = |at: f64, _| {
        let above = 0.5 * libm::erfc(-at / SQRT_2);
        let found = at * above + libm::exp(-0.5 * at * at) / TAU.sqrt();
        (at - libm::log(found / wanted) * found / above).max(-6.0)
    };
    if wanted < 4.0 { deviation * (0..CENTRE_STEPS).fold(wanted, improve) } else { mean }
}

impl Uncertainty {
    /// `estimates` are all levels, after dropping or with a pool.
    pub(super) fn new(twins: Twins, components: &[Component], estimates: &[f64]) -> Self {
        let block = |component: &Component, (slots, covariance): &(Vec<u32>, Symmetric)| {
            let (levels, covariance) =
                (slots.iter().map(|&slot| &component.levels[slot as usize]), &covariance.whole());
            let (levels, widened) = (Vec::from_iter(levels.map(|it| (it.index, it.mean))), covariance * MISFIT);
            let centres = |count: &dyn Fn(&(usize, f64)) -> f64| {
                let deviations = widened.diagonal().map(f64::sqrt);
                levels.iter().zip(&deviations).map(|(level, &deviation)| centre(count(level), deviation)).collect()
            };
            Block {
                about_means: centres(&|&(_, mean)| mean),
                about_estimates: centres(&|&(index, _)| twins.count_at(index, estimates[index]).max(1e-3)),
                factor: widened.cholesky().map_or_else(|| covariance * 0.0, |factor| factor.unpack()),
                covariance: covariance.clone(),
                levels,
            }
        };
        let blocks = components.iter().flat_map(|it| it.blocks.iter().map(move |own| block(it, own))).collect();
        Self { twins, blocks }
    }

    /// Half the draws are about the estimates, so that the replicates hold them.
    fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        let counts = self.blocks.iter().flat_map(|Block { levels, about_means, about_estimates, factor, .. }| {
            let centres = if random.random() { about_means } else { about_estimates };
            let noise = factor * DVector::<f64>::from_fn(factor.nrows(), |_, _| StandardNormal.sample(random));
            levels.iter().enumerate().map(move |(slot, &(index, _))| (index, centres[slot] + noise[slot]))
        });
        let (Twins { leaders, sizes, parts, .. }, mut levels) = (&self.twins, self.twins.levels(counts));
        // Between exact twins any split is as likely as another, but for what a pool says.
        let twins = (0..levels.len()).filter(|&level| sizes[leaders[level]] > 1.0);
        let (shares, mut sums) =
            (twins.map(|level| (level, Exp1.sample(random))).collect::<Vec<(_, f64)>>(), vec![0.0; levels.len()]);
        shares.iter().for_each(|&(level, share)| sums[leaders[level]] += share * parts[level]);
        shares.iter().for_each(|&(level, share)| levels[level] *= share / sums[leaders[level]]);
        levels
    }

    /// Per level: the lowest one that the counts cannot tell from it, itself included.
    pub fn groups(&self) -> Vec<usize> {
        let (leaders, mut partition) = (&self.twins.leaders, Partition::new(self.twins.leaders.len()));
        for Block { levels, covariance, .. } in &self.blocks {
            for (a, b) in (0..levels.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let traded = -covariance[(a, b)];
                let is_large = traded > (TRADED * (levels[a].1 + levels[b].1)).powi(2);
                if is_large && traded * traded > 0.5 * covariance[(a, a)] * covariance[(b, b)] {
                    partition.join([a, b].map(|slot| levels[slot].0 as u32).into_iter(), usize::MAX);
                }
            }
        }
        leaders.iter().map(|&leader| partition.set_of(leader as u32) as usize).collect()
    }
}

/// Draws of some isoforms' counts.
pub struct Draws<'a> {
    pub uncertainty: &'a Uncertainty,
    /// Each isoform's fragments at given levels.
    pub shared_out: &'a dyn Fn(&[f64]) -> Vec<f64>,
    /// Gives them a seed of their own, whatever thread takes them.
    pub first_isoform: usize,
}

impl Draws<'_> {
    /// Fills in the replicates and the standard errors.
    pub fn fill_in(&self, estimates: &mut [Estimate], extras: Extras) {
        let random = |seed: u64| Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ self.first_isoform as u64);
        let draw = |random: &mut Xoshiro256PlusPlus| (self.shared_out)(&self.uncertainty.draw(random));
        let replicating = &mut random(extras.seed);
        for replicate in 0..extras.replicates {
            for (estimate, mean) in estimates.iter_mut().zip(draw(replicating)) {
                estimate.replicates[replicate] =
                    Poisson::new(mean).map_or(0.0, |poisson| poisson.sample(replicating) as f32);
            }
        }
        if extras.details {
            let (detailing, mut variances) = (&mut random(u64::MAX), vec![0.0; estimates.len()]);
            for _ in 0..DETAIL_DRAWS {
                for ((variance, estimate), mean) in variances.iter_mut().zip(&*estimates).zip(draw(detailing)) {
                    *variance += (mean + (mean - estimate.count).powi(2)) / DETAIL_DRAWS as f64;
                }
            }
            let details = estimates.iter_mut().filter_map(|estimate| estimate.details.as_mut());
            details.zip(variances).for_each(|(details, variance)| details.standard_error = variance.sqrt());
        }
    }
}
