//! Levels that the counts cannot tell apart. The lowest of them leads, and stands for them all.

use crate::solve::{Problem, groups};

#[derive(Clone)]
pub struct Twins {
    exposures: Vec<f64>,
    /// Per level.
    pub leaders: Vec<usize>,
    /// Per leader: their number, and their expected count at the maximum of the likelihood.
    pub sizes: Vec<f64>,
    pub most_likely: Vec<f64>,
}

impl Twins {
    pub fn new(problem: &Problem, levels: &[f64]) -> Self {
        let (leaders, mut sizes, mut most_likely) = (groups(problem), vec![0.0; levels.len()], vec![0.0; levels.len()]);
        for (level, &leader) in leaders.iter().enumerate() {
            sizes[leader] += 1.0;
            most_likely[leader] += levels[level] * problem.exposures[level];
        }
        Self { exposures: problem.exposures.clone(), leaders, sizes, most_likely }
    }

    /// Shares leaders' counts evenly. Every level that the maximum needs keeps a trace, so that no row is left empty.
    pub fn levels(&self, counts: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut totals = self.most_likely.clone();
        counts.for_each(|(level, count)| totals[level] = count.max(1e-20 * totals[level]));
        let level = |(&leader, exposure): (&usize, &f64)| totals[leader] / (self.sizes[leader] * exposure);
        self.leaders.iter().zip(&self.exposures).map(level).collect()
    }
}
