//! Sets of levels that rows tie together.

use super::problem::Problem;

/// Disjoint sets, each named by its lowest member.
pub struct Partition {
    parents: Vec<u32>,
    sizes: Vec<u32>,
}

impl Partition {
    /// Each level is a set of its own.
    pub fn new(levels: usize) -> Self {
        Self { parents: (0..levels as u32).collect(), sizes: vec![1; levels] }
    }

    pub fn set_of(&mut self, mut level: u32) -> u32 {
        while self.parents[level as usize] != level {
            let above = self.parents[self.parents[level as usize] as usize];
            self.parents[level as usize] = above;
            level = above;
        }
        level
    }

    /// Joins the levels of each row.
    pub fn join_rows(&mut self, problem: &Problem) {
        let mut last: &[u32] = &[];
        for (_, members, _) in problem.rows() {
            // Most rows have the levels of the one before.
            if !members.iter().eq(std::mem::replace(&mut last, members)) {
                self.join(members.iter().copied(), usize::MAX);
            }
        }
    }

    /// Joins the levels' sets in turn, as far as none grows past `limit`.
    pub fn join(&mut self, mut levels: impl Iterator<Item = u32>, limit: usize) {
        let Some(first) = levels.next() else { return };
        let mut set = self.set_of(first);
        for level in levels {
            if self.parents[level as usize] == set {
                continue;
            }
            let other = self.set_of(level);
            let size = self.sizes[set as usize] + self.sizes[other as usize];
            if other == set || size as usize > limit {
                set = other;
                continue;
            }
            self.parents[set.max(other) as usize] = set.min(other);
            set = set.min(other);
            self.sizes[set as usize] = size;
        }
    }
}
