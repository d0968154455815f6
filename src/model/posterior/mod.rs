//! Levels under a prior that lets each be 0: which of them to drop, the means of the rest, and their uncertainty.

mod discount;
mod marginal;
mod prior;
mod propagation;

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand_distr::{Distribution, Exp1, StandardNormal};

pub use self::marginal::Grid;
pub use self::prior::{Prior, Standing};
use self::propagation::{Component, Level};
use crate::solve::{Partition, Problem, groups};

/// The work is cubic in a component's levels. Larger ones stay at the maximum of the likelihood.
const MOST_LEVELS: usize = 300;
/// Reporting a level that gave no count errs wholly, as does dropping one that gave some; but a level that is rightly
/// kept still errs by about a third. So keeping pays from this chance on.
const LEAST_CHANCE: f64 = 0.6;
/// The bar rises to that in this many expansions.
const STAGES: u8 = 3;

/// Levels of one family, such as a gene's isoforms, are alike in size.
#[derive(Clone, Copy)]
pub struct Kin {
    /// The index of a level that stands for the family.
    pub family: u32,
    pub siblings: u32,
}

pub struct Posterior {
    exposures: Vec<f64>,
    /// Per level: the lowest one that the counts cannot tell from it, which stands for them all; and their number.
    leaders: Vec<usize>,
    sizes: Vec<f64>,
    /// Per leader: the expected count at the maximum.
    most_likely: Vec<f64>,
    components: Vec<Component>,
}

/// The posterior as a Gaussian in each component's expected counts.
pub struct Uncertainty<'a> {
    posterior: &'a Posterior,
    /// Each component's lower Cholesky factor.
    factors: Vec<DMatrix<f64>>,
}

impl Posterior {
    /// `levels` maximise the problem's likelihood.
    pub fn new(problem: &Problem, levels: &[f64], kin: &[Option<Kin>]) -> Self {
        let (leaders, size) = (groups(problem), levels.len());
        let (mut sizes, mut most_likely, mut fed) = (vec![0.0; size], vec![0.0; size], vec![false; size]);
        let mut partition = Partition::default();
        partition.reset(size);
        for (_, members, _) in problem.rows() {
            partition.join(members.iter().copied(), usize::MAX);
            members.iter().for_each(|&member| fed[member as usize] = true);
        }
        for (level, &leader) in leaders.iter().enumerate() {
            sizes[leader] += 1.0;
            most_likely[leader] += levels[level] * problem.exposures[level];
            kin[level]
                .filter(|_| fed[level])
                .inspect(|kin| partition.join([level as u32, kin.family].into_iter(), usize::MAX));
        }

        // Per set: its component. Per leader: its slot there. Per family: the slot of its first leader.
        let (mut homes, mut slots, mut firsts) = (vec![None; size], vec![None; size], vec![None; size]);
        let mut components = Vec::<Component>::new();
        for level in (0..size).filter(|&level| fed[level] && leaders[level] == level) {
            let home = *homes[partition.set_of(level as u32) as usize].get_or_insert(components.len());
            components.resize_with(components.len().max(home + 1), Component::default);
            let slot = *slots[level].insert(components[home].levels.len() as u32);
            let kin = kin[level].map(|kin| Kin { family: *firsts[kin.family as usize].get_or_insert(slot), ..kin });
            components[home].levels.push(Level::new(level, problem.exposures[level], kin, most_likely[level]));
        }
        for (count, members, weights) in problem.rows() {
            let entries = members.iter().zip(weights);
            let entries = entries.filter_map(|(&level, weight)| {
                Some((slots[level as usize]?, weight / problem.exposures[level as usize]))
            });
            homes[partition.set_of(members[0]) as usize].inspect(|&home| components[home].rows.push(count, entries));
        }
        components.retain(|component| (2..=MOST_LEVELS).contains(&component.levels.len()));
        Self { exposures: problem.exposures.clone(), leaders, sizes, most_likely, components }
    }

    /// One more round of expectation propagation.
    pub fn refine(&mut self, prior: &Prior) {
        self.components.iter_mut().for_each(|component| component.refine(prior, &[0.0; 2], false));
    }

    /// Drops the levels that probably gave no count, the least likely first, so that their twins are kept.
    pub fn select(&mut self, prior: &Prior) {
        for component in &mut self.components {
            for stage in 0..STAGES {
                let chances = [1, 2].map(|sweep| LEAST_CHANCE * f64::from(2 * stage + sweep) / f64::from(2 * STAGES));
                component.refine(prior, &chances, false);
            }
            component.refine(prior, &[0.0; 2], true);
        }
    }

    /// What the last round saw of each level that would have at least `count` if it matched its family.
    pub fn cases(&self, count: f64) -> impl Iterator<Item = (Grid, Standing)> {
        let seen = self.components.iter().flat_map(|component| &component.levels).map(|level| level.seen);
        let deep = seen.filter(move |(_, standing)| standing.others * standing.exposure >= count);
        deep.map(|(marginal, standing)| (marginal.grid(), standing))
    }

    pub fn levels(&self) -> Vec<f64> {
        let means = self.components.iter().flat_map(|component| &component.levels);
        self.levels_from(means.map(|level| (level.index, level.mean)))
    }

    /// Shares leaders' counts evenly. Every level that the maximum needs keeps a trace, so that no row is left empty.
    fn levels_from(&self, counts: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut totals = self.most_likely.clone();
        counts.for_each(|(level, count)| totals[level] = count.max(1e-20 * totals[level]));
        let level = |(&leader, exposure): (&usize, &f64)| totals[leader] / (self.sizes[leader] * exposure);
        self.leaders.iter().zip(&self.exposures).map(level).collect()
    }

    /// Take it before [`Self::select`], which would hide the doubt about what to drop.
    pub fn uncertainty(&self) -> Uncertainty<'_> {
        let factor = |component: &Component| {
            let size = component.levels.len();
            let factor = component.covariance.clone().cholesky().map(|factor| factor.unpack());
            factor.filter(|factor| factor.nrows() == size).unwrap_or_else(|| DMatrix::zeros(size, size))
        };
        Uncertainty { posterior: self, factors: self.components.iter().map(factor).collect() }
    }
}

impl Uncertainty<'_> {
    pub fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        let counts = self.posterior.components.iter().zip(&self.factors).flat_map(|(component, factor)| {
            let noise = factor * DVector::<f64>::from_fn(factor.nrows(), |_, _| StandardNormal.sample(random));
            component.levels.iter().enumerate().map(move |(slot, level)| (level.index, level.mean + noise[slot]))
        });
        let (Posterior { leaders, sizes, .. }, mut levels) = (self.posterior, self.posterior.levels_from(counts));
        // Between exact twins any split is as likely as another.
        let twins = (0..levels.len()).filter(|&level| sizes[leaders[level]] > 1.0);
        let (shares, mut sums) =
            (twins.map(|level| (level, Exp1.sample(random))).collect::<Vec<(_, f64)>>(), vec![0.0; levels.len()]);
        shares.iter().for_each(|&(level, share)| sums[leaders[level]] += share);
        shares.iter().for_each(|&(level, share)| levels[level] *= share * sizes[leaders[level]] / sums[leaders[level]]);
        levels
    }

    /// Per level: the lowest one that the counts cannot tell from it, itself included. Besides exact twins, these are
    /// pairs that trade their counts almost one for one, by more than a fifth of their sum.
    pub fn groups(&self) -> Vec<usize> {
        let (leaders, mut partition) = (&self.posterior.leaders, Partition::default());
        partition.reset(leaders.len());
        for Component { levels, covariance, .. } in &self.posterior.components {
            for (a, b) in (0..covariance.nrows()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let traded = -covariance[(a, b)];
                let is_large = traded > (0.2 * (levels[a].mean + levels[b].mean)).powi(2);
                if is_large && traded * traded > 0.5 * covariance[(a, a)] * covariance[(b, b)] {
                    partition.join([a, b].map(|slot| levels[slot].index as u32).into_iter(), usize::MAX);
                }
            }
        }
        leaders.iter().map(|&leader| partition.set_of(leader as u32) as usize).collect()
    }
}
