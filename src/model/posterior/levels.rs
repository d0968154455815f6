//! The posterior of one problem's levels.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::marginal::Grid;
use super::prior::{Prior, Role, Standing};
use super::propagation::{Component, Level};
use super::trust::Trust;
use super::twins::Twins;
use super::uncertainty::Uncertainty;
use crate::data::{Extras, Share, Usage};
use crate::model::assumptions::prior::LEAST_CHANCE;
use crate::solve::{Columns, Partition, Problem};

/// Passes before levels are dropped, while the bar for that rises, and while the prior is learned.
const PASSES: usize = 2;
const STAGES: u8 = 2;
const LEARNING_PASSES: usize = 3;
/// The prior is learned from levels that would have this many counts if they matched their siblings.
const TELLING_COUNT: f64 = 50.0;
/// It is learned from deep genes, so a typical one has only a share of their median level. The slab is wide either way.
const TYPICAL_SHARE: f64 = 0.5;

/// What the prior must know of a level.
#[derive(Clone, Copy)]
pub struct Molecule {
    pub role: Role,
    pub gene: Option<usize>,
    /// The other isoforms of its gene.
    pub siblings: u32,
    /// Nothing without a pool, or where that does not know the gene.
    pub usage: Option<Usage>,
}

pub struct Posterior {
    twins: Twins,
    components: Vec<Component>,
    /// Of each expressed gene, at the maximum of the likelihood.
    gene_levels: Vec<f64>,
    /// The levels of expressed genes that have no row left, as they are plainly 0.
    absent: Vec<Standing>,
}

impl Posterior {
    /// `levels` maximise the problem's likelihood.
    pub fn new(problem: &Problem, levels: &[f64], molecules: &[Molecule]) -> Self {
        let (mut columns, size) = (Columns::new(problem), levels.len());
        let twins = Twins::new(problem, std::mem::take(&mut columns.groups), levels, usages_within(molecules));
        let (fed, mut partition) = (Vec::from_iter((0..size).map(|level| columns.is_fed(level))), Partition::new(size));
        partition.join_rows(problem);
        // Per level: the first of its gene.
        let (mut firsts, mut heads, mut gene_levels) = (FxHashMap::default(), vec![None; size], vec![0.0; size]);
        for level in (0..size).filter(|&level| fed[level]) {
            let Some(gene) = molecules[level].gene else { continue };
            let head = *heads[level].insert(*firsts.entry(gene).or_insert(level));
            partition.join([level as u32, head as u32].into_iter(), usize::MAX);
            gene_levels[head] += levels[level];
        }
        let absent = (0..size).filter(|&level| !fed[level]).filter_map(|level| {
            let Molecule { role, gene, siblings, .. } = molecules[level];
            Some(Standing {
                role,
                siblings,
                others: gene_levels[*firsts.get(&gene?)?],
                exposure: problem.exposures[level],
                ..Standing::default()
            })
        });
        let absent = absent.collect();

        // Per set: its component. Per leader: that, and its slot there. Per gene: the slot of its first leader.
        let (mut homes, mut slots, mut gene_slots) = (vec![None; size], vec![None; size], vec![None; size]);
        let mut components = Vec::<Component>::new();
        for level in (0..size).filter(|&level| fed[level] && twins.leaders[level] == level) {
            let home = *homes[partition.set_of(level as u32) as usize].get_or_insert(components.len());
            components.resize_with(components.len().max(home + 1), Component::default);
            let (_, slot) = *slots[level].insert((home, components[home].levels.len()));
            let Molecule { role, siblings, .. } = molecules[level];
            let standing = Standing {
                role,
                siblings,
                others: heads[level].map_or(0.0, |head| gene_levels[head] / f64::from(siblings + 1)),
                exposure: problem.exposures[level],
                own: levels[level],
                usage: twins.usages[level],
            };
            let gene = heads[level].map(|head| *gene_slots[head].get_or_insert(slot));
            components[home].levels.push(Level::new(level, standing, gene, twins.most_likely[level]));
        }
        for (count, members, _) in problem.rows() {
            slots[twins.leaders[members[0] as usize]].inspect(|&(home, _)| components[home].count += count);
        }
        let is_alone = |home: usize| components[home].levels.len() == 1;
        let parts = columns.panels.split(components.len(), |level| slots[level].filter(|it| !is_alone(it.0)));
        components.iter_mut().zip(parts).for_each(|(component, rows)| component.rows = rows);
        gene_levels.retain(|&level| level > 0.0);
        components.retain(|component| component.levels.len() > 1);
        Self { twins, components, gene_levels, absent }
    }

    /// By empirical Bayes. The general prior is learned without a pool's help.
    pub fn learn_prior(sample: &mut [Self]) -> Prior {
        let mut levels: Vec<f64> = sample.iter().flat_map(|posterior| &posterior.gene_levels).copied().collect();
        levels.sort_by(f64::total_cmp);
        let mut prior = Prior::vague(levels.get(levels.len() / 2).map_or(1.0, |level| level * TYPICAL_SHARE));
        let absent =
            sample.iter().flat_map(|posterior| &posterior.absent).filter(|it| it.others * it.exposure >= TELLING_COUNT);
        let absent: Vec<_> = absent.map(|&standing| (Grid::ZERO, standing)).collect();
        for _ in 0..LEARNING_PASSES {
            let components = sample.par_iter_mut().flat_map_iter(|posterior| &mut posterior.components);
            let cases = components.flat_map_iter(|component| {
                component.pass(&prior, &[0.0; 2]);
                let is_telling = |level: &&Level| {
                    let own = if level.standing.role == Role::Isoform { 0.0 } else { level.mean };
                    level.gene.is_some() && level.standing.others * level.standing.exposure + own >= TELLING_COUNT
                };
                component.levels.iter().filter(is_telling).map(|level| (level.marginal.grid(), level.standing))
            });
            prior = prior.learn(&cases.chain(absent.par_iter().copied()).collect::<Vec<_>>());
        }
        let levels = sample.iter().flat_map(|posterior| &posterior.components).flat_map(|it| &it.levels);
        let pooled: Vec<_> = levels.filter(|level| level.standing.usage.is_some()).collect();
        let ratios = pooled.par_iter().map(|level| prior.pool_over_general(level.marginal, level.standing));
        prior.with(Trust::learn(&ratios.collect::<Vec<_>>()))
    }

    /// The means of the levels that are kept, and the uncertainty if `extras` need it.
    ///
    /// With a pool, that comes from the posterior which `alone` makes, under the general prior: a test of groups
    /// would take the pool's help for precision.
    pub fn conclude(
        mut self,
        prior: &Prior,
        extras: Extras,
        alone: impl FnOnce() -> Self,
    ) -> (Vec<f64>, Option<Uncertainty>) {
        self.refine(prior);
        self.select(prior);
        let levels = self.means();
        let uncertainty = (extras.details || extras.replicates > 0).then(|| {
            let mut open = if prior.is_pooled() { alone() } else { self };
            // Dropped levels would hide the doubt about what to drop.
            open.components.iter_mut().for_each(Component::reopen);
            open.refine(&prior.with(Trust::default()));
            Uncertainty::new(open.twins, &open.components, &levels)
        });
        (levels, uncertainty)
    }

    fn refine(&mut self, prior: &Prior) {
        for component in &mut self.components {
            (0..PASSES).for_each(|_| component.pass(prior, &[0.0; 2]));
        }
    }

    /// Drops the levels that probably gave no count, the least likely first, so that their twins are kept.
    fn select(&mut self, prior: &Prior) {
        for component in &mut self.components {
            for stage in 0..STAGES {
                if component.has_doubtful() {
                    let bar = |sweep| LEAST_CHANCE * f64::from(2 * stage + sweep) / f64::from(2 * STAGES);
                    component.pass(prior, &[1, 2].map(bar));
                }
            }
            if component.has_dropped {
                component.pass(prior, &[0.0]);
            }
        }
    }

    /// In place of [`Self::conclude`]: each level's share of its gene. `counts` are the levels' expected fragments.
    pub fn shares(mut self, prior: &Prior, molecules: &[Molecule], counts: &[f64]) -> Vec<Share> {
        self.refine(prior);
        let (levels, mut genes) = (self.means(), FxHashMap::<_, (f64, f64)>::default());
        for ((molecule, level), count) in molecules.iter().zip(&levels).zip(counts) {
            let (total, fragments) = genes.entry(molecule.gene).or_insert((f64::MIN_POSITIVE, 0.0));
            (*total, *fragments) = (*total + level, *fragments + count);
        }
        // Per leader: the variance of its twins' joint share, and the chance that that is above 0.
        let mut doubts: Vec<_> = levels.iter().map(|&level| (0.0, f64::from(level > 0.0))).collect();
        for component in &self.components {
            for (block, covariance) in &component.blocks {
                let at = |slot: usize| &component.levels[block[slot] as usize];
                let between = |a, b| covariance.at(a, b) / (at(a).standing.exposure * at(b).standing.exposure);
                let siblings = |slot| (0..block.len()).filter(move |&other| at(other).gene == at(slot).gene);
                let with_gene: Vec<f64> = (0..block.len()).map(|a| siblings(a).map(|b| between(a, b)).sum()).collect();
                for slot in 0..block.len() {
                    let (level, of_gene) = (at(slot), siblings(slot).map(|it| with_gene[it]).sum::<f64>());
                    let total = genes[&molecules[level.index].gene].0;
                    let share = level.mean / level.standing.exposure / total;
                    let variance = between(slot, slot) - 2.0 * share * with_gene[slot] + share * share * of_gene;
                    doubts[level.index] = ((variance / total / total).clamp(0.0, 0.25), level.presence);
                }
            }
        }
        let share = |((molecule, level), &leader): ((&Molecule, &f64), &usize)| {
            let ((total, fragments), (variance, presence)) = (genes[&molecule.gene], doubts[leader]);
            let variance = variance / self.twins.sizes[leader].powi(2);
            Share { mean: level / total, variance, presence, usual_presence: prior.presence(), fragments }
        };
        molecules.iter().zip(&levels).zip(&self.twins.leaders).map(share).collect()
    }

    fn means(&self) -> Vec<f64> {
        self.twins.levels(
            self.components.iter().flat_map(|component| &component.levels).map(|level| (level.index, level.mean)),
        )
    }
}

/// The usages as shares of the molecules at hand, which may be only a part of a gene.
fn usages_within(molecules: &[Molecule]) -> Vec<Option<Usage>> {
    let mut totals = FxHashMap::<_, f32>::default();
    for Molecule { gene, usage, .. } in molecules {
        usage.inspect(|usage| *totals.entry(gene).or_default() += usage.mean());
    }
    let within = |Molecule { gene, usage, .. }: &Molecule| {
        let (usage, total) = (usage.as_ref()?, totals[gene]);
        (total > 0.0).then(|| Usage { share: usage.share / total, ..*usage })
    };
    molecules.iter().map(within).collect()
}
