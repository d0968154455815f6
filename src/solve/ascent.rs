//! Sweeps and Newton steps, component by component, until the coordinate search would move nothing.

use std::cell::RefCell;

use super::columns::{Columns, sum_over};
use super::coordinate::coordinate_search;
use super::newton::Newton;
use super::partition::{Partition, by_set};
use super::problem::Problem;

/// The tolerance for results.
pub const EXACT: f64 = 1e-10;

/// The most levels in a Newton step. Larger components take them block by block, and so are not cubic.
const BLOCK: usize = 128;
/// Where blocks have not settled a component after `PATIENCE` rounds, it gets whole steps if its active levels times
/// its rows or levels, the size of the dense matrices, are at most `AFFORDABLE`.
const PATIENCE: usize = 10;
const AFFORDABLE: usize = 1 << 22;
/// Ends a crawl. A component that fits one block needs about five rounds.
const ROUNDS: usize = 500;

/// Moves `levels` to the maximum of the likelihood. Any start will do; a near one saves time. Returns false if it stopped
/// at its limit of rounds.
///
/// Levels that the data cannot tell apart (see [`super::groups`]) get equal expected counts.
pub fn maximise(problem: &Problem, levels: &mut [f64]) -> bool {
    maximise_within(problem, levels, EXACT)
}

/// As [`maximise`], until each gradient over its exposure is within `tolerance` of 0, or below it at level 0.
pub fn maximise_within(problem: &Problem, levels: &mut [f64], tolerance: f64) -> bool {
    thread_local!(static SOLVER: RefCell<Solver> = RefCell::default());
    assert_eq!(levels.len(), problem.exposures.len());
    SOLVER.with_borrow_mut(|solver| solver.maximise(problem, levels, tolerance))
}

/// Working memory, kept from call to call. No value carries over.
#[derive(Default)]
struct Solver {
    ascent: Ascent,
    /// Per level: its component, and the size of the group that it leads.
    components: Vec<u32>,
    group_sizes: Vec<f64>,
    leaders: Vec<u32>,
    rows: Vec<u32>,
}

impl Solver {
    fn maximise(&mut self, problem: &Problem, levels: &mut [f64], tolerance: f64) -> bool {
        let Self { ascent, components, group_sizes, leaders, rows } = self;
        ascent.load(problem);
        components.clear();
        components.extend((0..levels.len() as u32).map(|level| ascent.partition.set_of(level)));

        // From here on levels are expected counts, and a group's lowest level holds its total.
        leaders.clear();
        group_sizes.clear();
        group_sizes.resize(levels.len(), 0.0);
        for (level, &leader) in ascent.columns.groups.iter().enumerate() {
            let count = std::mem::take(&mut levels[level]) * problem.exposures[level];
            group_sizes[leader] += 1.0;
            if !ascent.columns.of(level).is_empty() {
                levels[leader] += if count.is_normal() { count.max(0.0) } else { 0.0 };
                leaders.extend((leader == level).then_some(level as u32));
            }
        }

        rows.clear();
        rows.extend(0..problem.counts.len() as u32);
        let rows = by_set(rows, |row| components[problem.members[problem.entries(row as usize).start] as usize]);
        let mut has_settled = true;
        for (members, rows) in by_set(leaders, |level| components[level as usize]).zip(rows) {
            has_settled &= ascent.climb(problem, members, rows, levels, tolerance);
        }

        for (level, &leader) in ascent.columns.groups.iter().enumerate().rev() {
            levels[level] = levels[leader] / (group_sizes[leader] * problem.exposures[level]);
        }
        has_settled
    }
}

#[derive(Default)]
struct Ascent {
    columns: Columns,
    partition: Partition,
    newton: Newton,
    /// Per row: its mean, and its count over that.
    means: Vec<f64>,
    ratios: Vec<f64>,
    /// Per level: how far it is from the optimality conditions.
    violations: Vec<f64>,
    /// The levels that are above 0 or want to be.
    active: Vec<u32>,
    /// Per level: its block in a large component.
    blocks: Vec<u32>,
}

impl Ascent {
    fn load(&mut self, problem: &Problem) {
        self.columns.load(problem);
        self.partition.reset(problem.exposures.len());
        self.partition.join_rows(problem);
        self.means.resize(problem.counts.len(), 0.0);
        self.ratios.resize(problem.counts.len(), 0.0);
        self.violations.resize(problem.exposures.len(), 0.0);
        self.blocks.resize(problem.exposures.len(), 0);
    }

    /// Solves one component.
    fn climb(
        &mut self,
        problem: &Problem,
        members: &[u32],
        rows: &mut [u32],
        levels: &mut [f64],
        tolerance: f64,
    ) -> bool {
        let total: f64 = rows.iter().map(|&row| problem.counts[row as usize]).sum();
        if let &[only] = members {
            levels[only as usize] = total;
            return true;
        }
        self.start(problem, members, rows, levels, total);
        let mut newton_suffices = false;
        for round in 0..ROUNDS {
            let worst = self.check(problem, members, rows, levels);
            if worst <= tolerance {
                return true;
            }
            if !newton_suffices {
                self.sweep(problem, levels, tolerance);
            }
            let size = self.active.len();
            newton_suffices = if size <= BLOCK || (round >= PATIENCE && size * size.max(rows.len()) <= AFFORDABLE) {
                self.newton.step(&self.columns, &problem.counts, &self.active, levels, &mut self.means)
            } else {
                self.step_by_block(problem, rows, levels, tolerance);
                false
            };
        }
        false
    }

    /// Scales the start to the total count, which the maximum has too, and sees that every row has a mean.
    fn start(&mut self, problem: &Problem, members: &[u32], rows: &[u32], levels: &mut [f64], total: f64) {
        let sum: f64 = members.iter().map(|&level| levels[level as usize]).sum();
        for &level in members {
            let share = if sum > 0.0 { levels[level as usize] / sum } else { 1.0 / members.len() as f64 };
            levels[level as usize] = if share > f64::EPSILON { share * total } else { 0.0 };
        }
        self.find_means(members, rows, levels);
        for &row in rows.iter().filter(|&&row| self.means[row as usize] == 0.0) {
            let feeders = &problem.members[problem.entries(row as usize)];
            for &level in feeders {
                levels[self.columns.groups[level as usize]] += problem.counts[row as usize] / feeders.len() as f64;
            }
        }
    }

    fn find_means(&mut self, members: &[u32], rows: &[u32], levels: &[f64]) {
        rows.iter().for_each(|&row| self.means[row as usize] = 0.0);
        for &level in members.iter().filter(|&&level| levels[level as usize] > 0.0) {
            for &(row, weight) in self.columns.of(level as usize) {
                self.means[row as usize] += weight * levels[level as usize];
            }
        }
    }

    /// Tests the optimality conditions on fresh means, and finds the active levels. Returns the worst violation.
    fn check(&mut self, problem: &Problem, members: &[u32], rows: &[u32], levels: &[f64]) -> f64 {
        self.find_means(members, rows, levels);
        for &row in rows {
            self.ratios[row as usize] = problem.counts[row as usize] / self.means[row as usize];
        }
        self.active.clear();
        let mut worst = 0.0;
        for &level in members {
            let gradient = sum_over(self.columns.of(level as usize), |row| self.ratios[row as usize]) - 1.0;
            if levels[level as usize] > 0.0 || gradient > 0.0 {
                self.active.push(level);
                self.violations[level as usize] = gradient.abs();
                worst = gradient.abs().max(worst);
            }
        }
        worst
    }

    /// One coordinate search for each unsettled level. Those that end at 0 are no longer active.
    fn sweep(&mut self, problem: &Problem, levels: &mut [f64], tolerance: f64) {
        for level in self.active.iter().map(|&level| level as usize) {
            if self.violations[level] > tolerance {
                // The other levels are about to move, so more precision would be wasted.
                let enough = (0.1 * self.violations[level].min(1.0)).max(0.5 * tolerance);
                let column = self.columns.of(level);
                levels[level] = coordinate_search(column, &problem.counts, &mut self.means, levels[level], enough);
            }
        }
        self.active.retain(|&level| levels[level as usize] > 0.0);
    }

    /// Newton steps within blocks of the levels that the heaviest rows tie together, which are mostly genes.
    fn step_by_block(&mut self, problem: &Problem, rows: &mut [u32], levels: &mut [f64], tolerance: f64) {
        let Self { columns, partition, newton, means, violations, active, blocks, .. } = self;
        active.iter().for_each(|&level| partition.isolate(level));
        rows.sort_by(|&a, &b| problem.counts[b as usize].total_cmp(&problem.counts[a as usize]));
        for &row in &*rows {
            let members = problem.members[problem.entries(row as usize)].iter().copied();
            partition.join(members.filter(|&level| levels[level as usize] > 0.0), BLOCK / 2);
        }
        active.iter().for_each(|&level| blocks[level as usize] = partition.set_of(level));
        active.sort_unstable();
        for block in by_set(active, |level| blocks[level as usize]) {
            if block.iter().any(|&level| violations[level as usize] > tolerance) {
                newton.step(columns, &problem.counts, block, levels, means);
            }
        }
        // Near twins in different blocks would crawl, and they are the ones that stay unsettled.
        active.sort_by(|&a, &b| violations[b as usize].total_cmp(&violations[a as usize]));
        newton.step(columns, &problem.counts, &active[..BLOCK], levels, means);
    }
}
