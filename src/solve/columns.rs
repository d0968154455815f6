//! A problem seen level by level, in units of expected counts, where every exposure is 1.

use super::problem::Problem;

/// Weights that differ by less than this share of their size differ by rounding alone.
const ROUNDING: f64 = 1e-11;

/// A row that a level feeds, and the level's weight there over its exposure.
pub type Entry = (u32, f64);

#[derive(Default)]
pub struct Columns {
    starts: Vec<u32>,
    entries: Vec<Entry>,
    /// Per level: the lowest level with the same column.
    pub groups: Vec<usize>,
    fingerprints: Vec<(f64, usize)>,
}

/// Per level: the lowest index among the levels that the data cannot tell from it, itself included.
///
/// Such levels have the same weight per exposure in every row. A level without rows stands alone.
pub fn groups(problem: &Problem) -> Vec<usize> {
    let mut columns = Columns::default();
    columns.load(problem);
    columns.groups
}

impl Columns {
    pub fn load(&mut self, problem: &Problem) {
        // Each start is first kept one place late, where it serves as its column's cursor.
        self.starts.clear();
        self.starts.resize(problem.exposures.len() + 2, 0);
        for &member in &problem.members {
            self.starts[member as usize + 2] += 1;
        }
        for level in 2..self.starts.len() {
            self.starts[level] += self.starts[level - 1];
        }
        self.entries.resize(self.entries.len().max(problem.members.len()), (0, 0.0));
        for (row, (_, members, weights)) in problem.rows().enumerate() {
            for (&member, weight) in members.iter().zip(weights) {
                let cursor = &mut self.starts[member as usize + 1];
                self.entries[*cursor as usize] = (row as u32, weight / problem.exposures[member as usize]);
                *cursor += 1;
            }
        }
        self.find_groups(problem.exposures.len());
    }

    #[inline]
    pub fn of(&self, level: usize) -> &[Entry] {
        &self.entries[self.starts[level] as usize..self.starts[level + 1] as usize]
    }

    fn find_groups(&mut self, levels: usize) {
        let mut sorted = std::mem::take(&mut self.fingerprints);
        sorted.clear();
        let fed = (0..levels).filter(|&level| !self.of(level).is_empty());
        sorted.extend(fed.map(|level| (fingerprint(self.of(level)), level)));
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.groups.clear();
        self.groups.extend(0..levels);
        for alike in sorted.chunk_by_mut(|a, b| close(a.0, b.0)).filter(|alike| alike.len() > 1) {
            alike.sort_unstable_by_key(|&(_, level)| level);
            for (index, &(_, level)) in alike.iter().enumerate() {
                let earlier = alike[..index].iter().map(|&(_, other)| other);
                let mut leaders = earlier.filter(|&other| self.groups[other] == other);
                self.groups[level] = leaders.find(|&other| same(self.of(other), self.of(level))).unwrap_or(level);
            }
        }
        self.fingerprints = sorted;
    }
}

/// A sum with scattered factors: equal columns get close ones, and others almost never do.
fn fingerprint(column: &[Entry]) -> f64 {
    let factor = |row: u32| f64::from((row + 1).wrapping_mul(0x9E37_79B9).rotate_left(15).wrapping_mul(0x85EB_CA6B));
    sum_over(column, factor)
}

/// Each weight times its row's factor, in two sums whose additions overlap.
#[inline(always)]
pub fn sum_over(column: &[Entry], factor: impl Fn(u32) -> f64) -> f64 {
    let (pairs, rest) = column.as_chunks();
    let first = rest.first().map_or(0.0, |&(row, weight)| weight * factor(row));
    let (even, odd) =
        pairs.iter().fold((first, 0.0), |sums, [a, b]| (sums.0 + a.1 * factor(a.0), sums.1 + b.1 * factor(b.0)));
    even + odd
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a
}

fn same(a: &[Entry], b: &[Entry]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && close(a.1, b.1))
}
