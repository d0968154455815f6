//! What a level is likely to be before its own counts are seen.

use std::cell::LazyCell;
use std::f64::consts::PI;

use rayon::prelude::*;

use super::marginal::{Grid, Marginal, Slab, Slabs};
use super::trust::Trust;
use crate::data::{Field, Learnable, Learned, Usage};
use crate::model::assumptions::prior::*;

const ROUNDS: usize = 10;

/// What a level stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// An isoform as annotated; and one that also has early ends, and so tells nothing of how many are absent.
    Isoform,
    Shortened,
    /// An isoform with an early 3' end: one that only the coverage shows, and one that is another isoform's.
    NovelEnd,
    BorrowedEnd,
    /// Unspliced RNA or DNA.
    #[default]
    Background,
}

/// How the levels of one gene relate in this library. A level is 0, or follows its siblings, or leads the gene.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prior {
    /// The chance that a level that does not lead is above 0.
    presence: f64,
    /// Its median as a share of its siblings' mean level, and the scale of its logarithm.
    share: f64,
    scale: f64,
    /// A typical gene's level.
    typical: f64,
    /// The chances that an expressed isoform uses an early end of each kind.
    novel_end: f64,
    borrowed_end: f64,
    /// Not among its fields: see [`Self::get_or_learn`].
    trust: Trust,
}

impl Learnable for Prior {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        const CHANCE: std::ops::RangeInclusive<f64> = 1e-3..=0.999;
        [
            ("prior_presence".into(), CHANCE, &mut self.presence),
            ("prior_share".into(), 1e-4..=1e4, &mut self.share),
            ("prior_scale".into(), LEAST_SCALE..=10.0, &mut self.scale),
            ("prior_level".into(), 1e-12..=1e12, &mut self.typical),
            ("prior_novel_end".into(), CHANCE, &mut self.novel_end),
            ("prior_borrowed_end".into(), CHANCE, &mut self.borrowed_end),
        ]
    }
}

/// Where a level stands in its gene.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub role: Role,
    /// The gene's other isoforms, and the sum of its other levels.
    pub siblings: u32,
    pub others: f64,
    pub exposure: f64,
    /// Its own level, and what the study says of it.
    pub own: f64,
    pub usage: Option<Usage>,
}

/// What cases say of the prior.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// The cases that do not lead, and those that follow.
    cases: f64,
    following: f64,
    /// Over the latter: the logarithm of the level over the slab's median, and its square.
    logs: f64,
    squares: f64,
    /// The chance of being above 0: after the counts, and before them if every isoform used every early end.
    present: f64,
    possible: f64,
}

impl Sums {
    fn plus(self, other: &Self) -> Self {
        Self {
            cases: self.cases + other.cases,
            following: self.following + other.following,
            logs: self.logs + other.logs,
            squares: self.squares + other.squares,
            present: self.present + other.present,
            possible: self.possible + other.possible,
        }
    }
}

fn variance_of(scale: f64) -> f64 {
    (scale * PI).powi(2) / 3.0
}

impl Prior {
    pub fn vague(typical: f64) -> Self {
        let (novel_end, borrowed_end) = (VAGUE_NOVEL_END, VAGUE_BORROWED_END);
        Self {
            presence: VAGUE_PRESENCE,
            share: VAGUE_SHARE,
            scale: 1.0,
            typical,
            novel_end,
            borrowed_end,
            trust: Trust::default(),
        }
    }

    /// What `learned` holds of a value that has a prior `within` it. The rest is learned, with the trust in a pool if
    /// the library `has_pool`.
    pub fn get_or_learn<T: Learnable + Copy>(
        learned: &mut Learned,
        has_pool: bool,
        within: fn(&mut T) -> &mut Self,
        learn: impl FnOnce() -> T,
    ) -> T {
        let fresh = LazyCell::new(learn);
        let mut value = learned.get_or_learn(|| *fresh);
        if has_pool {
            within(&mut value).trust = learned.get_or_learn(|| within(&mut { *fresh }).trust);
        }
        value
    }

    pub fn is_pooled(&self) -> bool {
        self.trust.0 > 0.0
    }

    pub(super) fn with(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }

    pub(super) fn presence(&self) -> f64 {
        self.presence
    }

    /// For levels that are all this many times as large.
    pub fn scaled(self, factor: f64) -> Self {
        Self { typical: self.typical * factor, ..self }
    }

    fn end_chance(&self, role: Role) -> f64 {
        match role {
            Role::NovelEnd => self.novel_end,
            Role::BorrowedEnd => self.borrowed_end,
            _ => 1.0,
        }
    }

    /// For the expected count.
    pub fn slabs(&self, standing: Standing) -> Slabs {
        let general = self.general_slabs(standing);
        let Trust(trust) = self.trust;
        let Some(Usage { presence, share, spread }) = standing.usage.filter(|_| trust > 0.0) else {
            return Slabs { general, pooled: None };
        };
        let pooled = Slab {
            weight: trust * f64::from(presence),
            median: (f64::from(share) * (standing.own + standing.others) * standing.exposure).max(1e-12),
            scale: (f64::from(spread) / variance_of(1.0).sqrt()).max(0.01),
        };
        Slabs {
            general: general.map(|slab| Slab { weight: (1.0 - trust) * slab.weight, ..slab }),
            pooled: Some(pooled),
        }
    }

    /// How much likelier a level's counts are under the pool alone than under the general prior alone.
    pub(super) fn pool_over_general(&self, marginal: Marginal, standing: Standing) -> f64 {
        let [pooled, general] = [1.0, 0.0].map(|trust| marginal.evidence(self.with(Trust(trust)).slabs(standing)));
        Some(pooled / general).filter(|ratio| ratio.is_finite()).unwrap_or(1.0)
    }

    fn general_slabs(&self, Standing { role, siblings, others, exposure, .. }: Standing) -> [Slab; 2] {
        let typical = self.typical * if role == Role::Background { BACKGROUND } else { 1.0 };
        let (siblings, chance) = (f64::from(siblings), self.end_chance(role));
        let leading = GENE_PRESENCE / (siblings + 1.0);
        let has_siblings = siblings > 0.0 || !matches!(role, Role::Isoform | Role::Background);
        let following = (1.0 - leading) * self.presence * f64::from(has_siblings);
        let usual = self.share * others / siblings.max(1.0);
        [
            Slab { weight: chance * following, median: (usual * exposure).max(1e-12), scale: self.scale },
            Slab {
                weight: chance * leading,
                median: (typical.max(LEAD * others) * exposure).max(1e-12),
                scale: GENE_SCALE,
            },
        ]
    }

    /// Improves the prior by EM on what the counts say of many levels. Few of them leave it vague.
    pub fn learn(mut self, cases: &[(Grid, Standing)]) -> Self {
        let vague = Self::vague(self.typical);
        for _ in 0..ROUNDS {
            let found: Vec<_> = cases.par_iter().map(|(grid, standing)| self.explain(grid, *standing)).collect();
            let sum = |role, start: Sums| {
                cases.iter().zip(&found).filter(|it| it.0.1.role == role).map(|it| it.1).fold(start, Sums::plus)
            };
            let chance = |role| {
                let sums = sum(role, Sums::default());
                ((sums.present + VAGUE_CASES * vague.end_chance(role)) / (sums.possible + VAGUE_CASES)).min(1.0)
            };
            (self.novel_end, self.borrowed_end) = (chance(Role::NovelEnd), chance(Role::BorrowedEnd));
            let offset = (vague.share / self.share).ln();
            let start = Sums {
                cases: VAGUE_CASES / vague.presence,
                following: VAGUE_CASES,
                logs: VAGUE_CASES * offset,
                squares: VAGUE_CASES * (offset * offset + variance_of(vague.scale)),
                ..Sums::default()
            };
            let sums = sum(Role::Isoform, start);
            let shift = sums.logs / sums.following;
            self.presence = sums.following / sums.cases;
            self.share *= shift.exp();
            self.scale = ((sums.squares / sums.following - shift * shift) / variance_of(1.0)).sqrt().max(LEAST_SCALE);
        }
        self
    }

    fn explain(&self, grid: &Grid, standing: Standing) -> Sums {
        let slabs = self.general_slabs(standing);
        let [(below, masses), (leading_below, leading)] = slabs.map(|slab| grid.masses(slab));
        let weight = slabs[0].weight + slabs[1].weight;
        let low = grid.low - slabs[0].median.ln();
        let deep = low.min(0.0) - self.scale;
        let (mut following, mut logs, mut squares) =
            (below, below * deep, below * (deep * deep + self.scale * self.scale));
        for (mass, point) in masses.into_iter().zip(0..) {
            let log = low + (f64::from(point) + 0.5) * grid.step;
            (following, logs, squares) = (following + mass, logs + mass * log, squares + mass * log * log);
        }
        let (absent, leading) = ((1.0 - weight) * grid.at_zero, leading_below + leading.iter().sum::<f64>());
        let total = absent + following + leading + 1e-300;
        Sums {
            cases: (absent + following) / total,
            following: following / total,
            logs: logs / total,
            squares: squares / total,
            present: (following + leading) / total,
            possible: weight / self.end_chance(standing.role),
        }
    }
}
