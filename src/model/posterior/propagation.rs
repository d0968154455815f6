//! Expectation propagation in one component.
//!
//! The likelihood is taken as Gaussian in the expected counts, and each level's prior as a Gaussian *site*. In turn,
//! each site is set so that the level's mean and variance are those under its true prior.

use std::cell::RefCell;

use super::marginal::Marginal;
use super::prior::{Prior, Role, Standing};
use crate::model::assumptions::prior::{LEAST_CHANCE, MUCH_AT_STAKE};
use crate::solve::{Expansion, Panels, Symmetric, add_multiple, vectorised};

/// The share of its old moments that a level keeps. Near-identical levels swing without it.
const DAMPING: f64 = 0.4;
/// A site has at least this share of its level's precision, which keeps the Gaussian proper.
const LEAST_SITE: f64 = 0.1;
/// A level starts this many counts above 0, where the likelihood can be expanded.
const NEAR_ZERO: f64 = 0.2;
/// The work is cubic in the levels that are taken together, so more than this go block by block.
const BLOCK: usize = 512;

pub struct Level {
    /// Its index in the whole problem.
    pub index: usize,
    /// Its `others` are those of the last sweep.
    pub standing: Standing,
    /// The component's first level of the same gene.
    pub gene: Option<usize>,
    /// Of its expected count; 0 once it is dropped.
    pub mean: f64,
    /// What the counts said of it in the last sweep.
    pub marginal: Marginal,
    /// The chance of being above 0, and of having given a count.
    pub presence: f64,
    sampled: f64,
    site: Site,
}

/// A Gaussian factor: its precision, and that times its mean.
#[derive(Clone, Copy)]
struct Site {
    precision: f64,
    pull: f64,
}

impl Level {
    /// Starts just off the maximum of the likelihood, with a site wide enough for it to take a sibling's place.
    pub fn new(index: usize, standing: Standing, gene: Option<usize>, count: f64) -> Self {
        let mean = count + NEAR_ZERO;
        let precision = (2.0 + mean + 0.5 * standing.others * standing.exposure).powi(-2);
        Self {
            index,
            standing,
            gene,
            mean,
            marginal: Marginal::default(),
            presence: 1.0,
            sampled: 1.0,
            site: Site { precision, pull: precision * mean },
        }
    }
}

#[derive(Default)]
pub struct Component {
    pub levels: Vec<Level>,
    pub rows: Panels,
    /// That of all its rows.
    pub count: f64,
    /// After the last pass: each block's levels, and their covariance.
    pub blocks: Vec<(Vec<u32>, Symmetric)>,
    /// That pass dropped a level.
    pub has_dropped: bool,
}

impl Component {
    /// Takes the dropped levels in again.
    pub fn reopen(&mut self) {
        self.levels.iter_mut().filter(|level| level.mean == 0.0).for_each(|level| level.mean = NEAR_ZERO);
    }

    /// Whether a level is left that may yet be dropped.
    pub fn has_doubtful(&self) -> bool {
        let is_doubtful = |level: &Level| level.standing.role != Role::Background && level.sampled < LEAST_CHANCE;
        self.levels.iter().any(|level| level.mean > 0.0 && is_doubtful(level))
    }

    /// Expands the likelihood anew, and sweeps the sites once for each of `least_chances`. A level whose chance of having
    /// given a count is below that is dropped for good.
    pub fn pass(&mut self, prior: &Prior, least_chances: &[f64]) {
        thread_local!(static EXPANSION: RefCell<Expansion> = RefCell::default());
        let live: Vec<u32> = (0..self.levels.len() as u32).filter(|&it| self.levels[it as usize].mean > 0.0).collect();
        let mut spare = std::mem::take(&mut self.blocks);
        self.has_dropped = false;
        for block in live.chunks(live.len().div_ceil(live.len().div_ceil(BLOCK).max(1)).max(1)) {
            let (_, mut covariance) = spare.pop().unwrap_or_default();
            let is_proper = EXPANSION.with_borrow_mut(|expansion| {
                expansion.about(&self.rows, &Vec::from_iter(self.levels.iter().map(|level| level.mean)), block);
                vectorised(
                    #[inline(always)]
                    || self.pass_block(block, expansion, &mut covariance, prior, least_chances),
                )
            });
            self.blocks.extend(is_proper.then(|| (block.to_vec(), covariance)));
        }
    }

    /// Returns false if rounding has left the block without a covariance.
    #[inline(always)]
    fn pass_block(
        &mut self,
        block: &[u32],
        expansion: &Expansion,
        covariance: &mut Symmetric,
        prior: &Prior,
        least_chances: &[f64],
    ) -> bool {
        let centre: Vec<f64> = block.iter().map(|&level| self.levels[level as usize].mean).collect();
        // It starts as the precision.
        covariance.fill(block.len(), |slot| expansion.information(slot));
        let gradient = block.iter().enumerate().map(|(slot, &level)| {
            let (site, precision) = (self.levels[level as usize].site, covariance.diagonal(slot));
            *precision = *precision * (1.0 + 1e-10) + site.precision;
            expansion.slope(slot) + site.pull - site.precision * centre[slot]
        });
        let gradient: Vec<f64> = gradient.collect();
        if !covariance.invert() {
            return false;
        }
        let (mut shifts, limit) = (covariance.times(&gradient), 1.2 * self.count + 8.0);
        let mut genes = vec![0.0; self.levels.len()];
        for level in &self.levels {
            level.gene.inspect(|&gene| genes[gene] += level.mean / level.standing.exposure);
        }

        for (least_chance, (slot, &level)) in
            least_chances.iter().flat_map(|chance| block.iter().enumerate().map(move |it| (chance, it)))
        {
            let level = &mut self.levels[level as usize];
            if level.mean == 0.0 {
                continue;
            }
            // From here on a site's pull is about the centre. Without its own, the level sees this curvature and slope.
            let old = Site { pull: level.site.pull - level.site.precision * centre[slot], ..level.site };
            let variance = *covariance.diagonal(slot);
            let (curvature, slope) =
                ((1.0 / variance - old.precision).max(1e-9 / variance), shifts[slot] / variance - old.pull);
            // A logarithm of that shape. One that is to peak far off must be nearly a parabola.
            let room = expansion.room(slot).max(2.0 * slope / curvature).min(10.0 * limit).max(centre[slot]);
            let rate = (curvature * room - slope).max(0.01 / limit);
            level.marginal = Marginal { power: curvature * room * room, offset: room - centre[slot], rate, limit };
            let own = level.mean / level.standing.exposure;
            level.standing.own = own;
            level.standing.others = level.gene.map_or(0.0, |gene| (genes[gene] - own).max(0.0));
            let moments = level.marginal.posterior(prior.slabs(level.standing));

            let present = moments.present;
            (level.presence, level.sampled) = (present, moments.sampled);
            // Where much would be lost by a wrong guess, a level must be the less likely to be dropped.
            let bar = least_chance / (1.0 + present * moments.mean / MUCH_AT_STAKE);
            let (mean, spread, damping) = match level.standing.role != Role::Background && moments.sampled < bar {
                true => (0.0, 1e-6, 0.0),
                false => {
                    let spread = present * (moments.variance + (1.0 - present) * moments.mean * moments.mean);
                    ((present * moments.mean).max(1e-3), spread.max(1e-4), DAMPING)
                }
            };
            // Damped in the level's own mean and variance: a tight site could only loosen slowly in its precision.
            let spread = (curvature + (1.0 / spread - curvature).max(LEAST_SITE / spread)).recip();
            let (shift, spread) = (
                mean - centre[slot] + damping * (shifts[slot] - mean + centre[slot]),
                spread + damping * (variance - spread),
            );
            let precision = (1.0 / spread - curvature).max(0.1 * LEAST_SITE / spread);
            let change =
                Site { precision: precision - old.precision, pull: shift * (curvature + precision) - slope - old.pull };
            let precision = old.precision + change.precision;
            level.site = Site { precision, pull: old.pull + change.pull + precision * centre[slot] };
            level.mean = mean;
            self.has_dropped |= mean == 0.0;
            level.gene.inspect(|&gene| genes[gene] += mean / level.standing.exposure - own);

            let divisor = (1.0 + change.precision * variance).max(1e-9);
            let step = (change.pull - change.precision * shifts[slot]) / divisor;
            add_multiple(&mut shifts, step, covariance.take_column(slot));
            covariance.add_outer(-change.precision / divisor);
        }
        true
    }
}
