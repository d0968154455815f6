//! Panels seen level by level, and the levels that they cannot tell apart.

use super::dense::vectorised;
use super::lanes::{HEIGHT, Lanes, Sum};
use super::panels::Panels;
use super::problem::Problem;

/// Weights that differ by less than this share of their size differ by rounding alone.
const ROUNDING: f64 = 1e-11;

#[derive(Default)]
pub struct Columns {
    pub panels: Panels,
    starts: Vec<u32>,
    /// A panel, and the level's strip there.
    strips: Vec<(u32, u32)>,
    /// Per level: the lowest index among the levels that the data cannot tell from it, itself included.
    ///
    /// Such levels have the same weight per exposure in every row. A level without rows stands alone.
    pub groups: Vec<usize>,
    sums: Vec<Sum>,
    fingerprints: Vec<(f64, usize)>,
}

impl Columns {
    pub fn new(problem: &Problem) -> Self {
        let mut columns = Self::default();
        columns.load(problem);
        columns
    }

    pub(super) fn load(&mut self, problem: &Problem) {
        self.panels.load(problem);
        // Each start is first kept one place late, where it serves as its column's cursor.
        self.starts.clear();
        self.starts.resize(problem.exposures.len() + 2, 0);
        for &level in &self.panels.levels {
            self.starts[level as usize + 2] += 1;
        }
        for level in 2..self.starts.len() {
            self.starts[level] += self.starts[level - 1];
        }
        self.strips.resize(self.panels.levels.len(), (0, 0));
        self.sums.clear();
        self.sums.resize(problem.exposures.len(), Sum::default());
        vectorised(
            #[inline(always)]
            || {
                for panel in 0..self.panels.len() {
                    let factors = scattered(panel);
                    for ((&level, &weights), strip) in self.panels.strips(panel).zip(self.panels.strips_of(panel)) {
                        let cursor = &mut self.starts[level as usize + 1];
                        self.strips[*cursor as usize] = (panel as u32, strip as u32);
                        *cursor += 1;
                        self.sums[level as usize] += weights * factors;
                    }
                }
            },
        );
        self.find_groups(problem.exposures.len());
    }

    /// Whether a level feeds any row.
    pub fn is_fed(&self, level: usize) -> bool {
        self.starts[level] < self.starts[level + 1]
    }

    /// The panels that a level feeds, with its weights there.
    #[inline(always)]
    pub(super) fn of(&self, level: usize) -> impl ExactSizeIterator<Item = (usize, Lanes)> {
        let strips = &self.strips[self.starts[level] as usize..self.starts[level + 1] as usize];
        strips.iter().map(
            #[inline(always)]
            |&(panel, strip)| (panel as usize, self.panels.weights[strip as usize]),
        )
    }

    fn find_groups(&mut self, levels: usize) {
        let mut sorted = std::mem::take(&mut self.fingerprints);
        sorted.clear();
        sorted.extend((0..levels).filter(|&level| self.is_fed(level)).map(|level| (self.sums[level].total(), level)));
        sorted.sort_unstable_by_key(|fingerprint| fingerprint.0.to_bits());
        self.groups.clear();
        self.groups.extend(0..levels);
        for alike in sorted.chunk_by_mut(|a, b| close(a.0, b.0)).filter(|alike| alike.len() > 1) {
            alike.sort_unstable_by_key(|&(_, level)| level);
            for (index, &(_, level)) in alike.iter().enumerate() {
                let earlier = alike[..index].iter().map(|&(_, other)| other);
                let mut leaders = earlier.filter(|&other| self.groups[other] == other);
                self.groups[level] = leaders.find(|&other| self.are_same(other, level)).unwrap_or(level);
            }
        }
        self.fingerprints = sorted;
    }

    fn are_same(&self, one: usize, other: usize) -> bool {
        let same = |((a, Lanes(ones)), (b, Lanes(others)))| a == b && (0..HEIGHT).all(|it| close(ones[it], others[it]));
        self.of(one).len() == self.of(other).len() && self.of(one).zip(self.of(other)).all(same)
    }
}

/// A factor for each row. Summed with them, equal columns get close fingerprints, and others almost never do.
#[inline(always)]
fn scattered(panel: usize) -> Lanes {
    let mut factors = Lanes::default();
    for (lane, factor) in factors.0.iter_mut().enumerate() {
        let row = (panel * HEIGHT + lane + 1) as u32;
        *factor = ((row.wrapping_mul(0x9E37_79B9).rotate_left(15).wrapping_mul(0x85EB_CA6B) >> 1) as i32).into();
    }
    factors
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a
}
