//! Sweeps and Newton steps, until the coordinate search would move nothing.

use std::cell::RefCell;

use super::columns::Columns;
use super::coordinate::coordinate_search;
use super::dense::vectorised;
use super::lanes::{HEIGHT, Lanes, Sum};
use super::newton::Newton;
use super::partition::Partition;
use super::problem::Problem;

/// The tolerance for results.
pub const EXACT: f64 = 1e-10;

/// The most levels in a Newton step. More are taken block by block, so that the work is not cubic.
const BLOCK: usize = 128;
/// Where blocks have not settled after `PATIENCE` rounds, up to `AFFORDABLE` active levels get whole steps.
const PATIENCE: usize = 10;
const AFFORDABLE: usize = 2048;
/// Ends a crawl. Levels that fit one block need about five rounds.
const ROUNDS: usize = 500;

/// Moves `levels` to the maximum of the likelihood. Any start will do; a near one saves time. Returns false if it stopped
/// at its limit of rounds.
///
/// Levels that the data cannot tell apart (see [`Columns::groups`]) get equal expected counts.
pub fn maximise(problem: &Problem, levels: &mut [f64]) -> bool {
    maximise_within(problem, levels, EXACT)
}

/// As [`maximise`], until each gradient over its exposure is within `tolerance` of 0, or below it at level 0.
pub fn maximise_within(problem: &Problem, levels: &mut [f64], tolerance: f64) -> bool {
    thread_local!(static ASCENT: RefCell<Ascent> = RefCell::default());
    assert_eq!(levels.len(), problem.exposures.len());
    ASCENT.with_borrow_mut(|ascent| ascent.maximise(problem, levels, tolerance))
}

/// Working memory, kept from call to call. No value carries over.
#[derive(Default)]
struct Ascent {
    columns: Columns,
    newton: Newton,
    /// Per level: the size of the group that it leads. And those that lead one, and feed a row.
    group_sizes: Vec<f64>,
    leaders: Vec<u32>,
    /// Per panel.
    means: Vec<Lanes>,
    /// Per level: `Σ count · weight / mean`, and how far it is from the optimality conditions.
    pulls: Vec<Sum>,
    violations: Vec<f64>,
    /// The levels that are above 0 or want to be.
    active: Vec<u32>,
}

impl Ascent {
    fn maximise(&mut self, problem: &Problem, levels: &mut [f64], tolerance: f64) -> bool {
        self.columns.load(problem);
        self.means.resize(self.columns.panels.len(), Lanes::default());
        self.violations.resize(levels.len(), 0.0);

        // From here on levels are expected counts, and a group's lowest level holds its total.
        self.leaders.clear();
        self.group_sizes.clear();
        self.group_sizes.resize(levels.len(), 0.0);
        for (level, &leader) in self.columns.groups.iter().enumerate() {
            let count = std::mem::take(&mut levels[level]) * problem.exposures[level];
            self.group_sizes[leader] += 1.0;
            if self.columns.is_fed(level) {
                levels[leader] += if count.is_normal() { count.max(0.0) } else { 0.0 };
                self.leaders.extend((leader == level).then_some(level as u32));
            }
        }
        let has_settled = vectorised(
            #[inline(always)]
            || self.climb(problem, levels, tolerance),
        );
        for (level, &leader) in self.columns.groups.iter().enumerate().rev() {
            levels[level] = levels[leader] / (self.group_sizes[leader] * problem.exposures[level]);
        }
        has_settled
    }

    #[inline(always)]
    fn climb(&mut self, problem: &Problem, levels: &mut [f64], tolerance: f64) -> bool {
        self.start(problem, levels);
        let mut newton_suffices = false;
        for round in 0..ROUNDS {
            if self.check(levels) <= tolerance {
                return true;
            }
            if !newton_suffices {
                self.sweep(levels, tolerance);
            }
            let is_whole = self.active.len() <= if round < PATIENCE { BLOCK } else { AFFORDABLE };
            newton_suffices = is_whole && self.newton.step(&self.columns, &self.active, levels, &mut self.means);
            if !is_whole {
                self.step_by_block(problem, levels, tolerance);
            }
        }
        false
    }

    /// Scales the start to the total count, which the maximum has too, and sees that every row has a mean.
    #[inline(always)]
    fn start(&mut self, problem: &Problem, levels: &mut [f64]) {
        let (total, sum): (f64, f64) = (problem.counts.iter().sum(), levels.iter().sum());
        for &level in &self.leaders {
            let share = if sum > 0.0 { levels[level as usize] / sum } else { 1.0 / self.leaders.len() as f64 };
            levels[level as usize] = if share > f64::EPSILON { share * total } else { 0.0 };
        }
        if self.leaders.iter().all(|&level| levels[level as usize] > 0.0) {
            return;
        }
        for (panel, means) in self.means.iter_mut().enumerate() {
            *means = self.columns.panels.means(panel, levels);
        }
        for row in (0..problem.counts.len()).filter(|row| self.means[row / HEIGHT].0[row % HEIGHT] == 0.0) {
            let feeders = &problem.members[problem.entries(row)];
            for &level in feeders {
                levels[self.columns.groups[level as usize]] += problem.counts[row] / feeders.len() as f64;
            }
        }
    }

    /// Tests the optimality conditions on fresh means, and finds the active levels. Returns the worst violation.
    #[inline(always)]
    fn check(&mut self, levels: &[f64]) -> f64 {
        let panels = &self.columns.panels;
        self.pulls.clear();
        self.pulls.resize(levels.len(), Sum::default());
        for (panel, means) in self.means.iter_mut().enumerate() {
            *means = panels.means(panel, levels);
            let ratios = panels.counts[panel] / *means;
            for (&level, &weights) in panels.strips(panel) {
                self.pulls[level as usize] += weights * ratios;
            }
        }
        self.active.clear();
        let mut worst = 0.0;
        for &level in &self.leaders {
            let gradient = self.pulls[level as usize].total() - 1.0;
            if levels[level as usize] > 0.0 || gradient > 0.0 {
                self.active.push(level);
                self.violations[level as usize] = gradient.abs();
                worst = gradient.abs().max(worst);
            }
        }
        worst
    }

    /// One coordinate search for each unsettled level. Those that end at 0 are no longer active.
    #[inline(always)]
    fn sweep(&mut self, levels: &mut [f64], tolerance: f64) {
        for level in self.active.iter().map(|&level| level as usize) {
            if self.violations[level] > tolerance {
                // The other levels are about to move, so more precision would be wasted.
                let enough = (0.1 * self.violations[level].min(1.0)).max(0.5 * tolerance);
                levels[level] = coordinate_search(&self.columns, level, &mut self.means, levels[level], enough);
            }
        }
        self.active.retain(|&level| levels[level as usize] > 0.0);
    }

    /// Newton steps within blocks of the levels that the heaviest rows tie together, which are mostly genes.
    fn step_by_block(&mut self, problem: &Problem, levels: &mut [f64], tolerance: f64) {
        let Self { columns, newton, means, violations, active, .. } = self;
        let (mut partition, mut rows) = (Partition::new(levels.len()), Vec::from_iter(0..problem.counts.len()));
        rows.sort_by(|&a, &b| problem.counts[b].total_cmp(&problem.counts[a]));
        for row in rows {
            let members = problem.members[problem.entries(row)].iter().copied();
            partition.join(members.filter(|&level| levels[level as usize] > 0.0), BLOCK / 2);
        }
        let blocks = Vec::from_iter((0..levels.len() as u32).map(|level| partition.set_of(level)));
        let mut step = |block: &[u32]| {
            vectorised(
                #[inline(always)]
                || newton.step(columns, block, levels, means),
            )
        };
        active.sort_by_key(|&level| blocks[level as usize]);
        for block in active.chunk_by(|&a, &b| blocks[a as usize] == blocks[b as usize]) {
            if block.iter().any(|&level| violations[level as usize] > tolerance) {
                step(block);
            }
        }
        // Near twins in different blocks would crawl, and they are the ones that stay unsettled.
        active.sort_by(|&a, &b| violations[b as usize].total_cmp(&violations[a as usize]));
        active[..BLOCK].sort_unstable();
        step(&active[..BLOCK]);
    }
}
