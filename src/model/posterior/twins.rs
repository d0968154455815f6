//! Levels that the counts cannot tell apart. The lowest of them leads, and stands for them all.

use crate::data::Usage;
use crate::solve::Problem;

/// A twin that the study lacks still gets this much of a share, in case all do.
const LEAST_SHARE: f64 = 1e-9;

pub struct Twins {
    /// Per level: its leader, its part of that one's count, and its level for each of those counts.
    pub leaders: Vec<usize>,
    pub parts: Vec<f64>,
    per_count: Vec<f64>,
    /// Per leader: their number, their expected count at the maximum of the likelihood, and their joint usage.
    pub sizes: Vec<f64>,
    pub most_likely: Vec<f64>,
    pub usages: Vec<Option<Usage>>,
}

impl Twins {
    /// Twins of which the study knows all are split as it says, and others evenly.
    pub fn new(problem: &Problem, leaders: Vec<usize>, levels: &[f64], own: Vec<Option<Usage>>) -> Self {
        let (mut sizes, mut most_likely, mut usages) = (vec![0.0; levels.len()], vec![0.0; levels.len()], own.clone());
        for (level, &leader) in leaders.iter().enumerate() {
            sizes[leader] += 1.0;
            most_likely[leader] += levels[level] * problem.exposures[level];
            if leader != level {
                let scale = (problem.exposures[level] / problem.exposures[leader]) as f32;
                usages[leader] =
                    usages[leader].zip(own[level]).map(|(a, b)| a.with(Usage { share: b.share * scale, ..b }));
            }
        }
        let weight = |level: usize| match usages[leaders[level]].and(own[level]) {
            Some(usage) => (f64::from(usage.mean()) + LEAST_SHARE) * problem.exposures[level],
            None => 1.0,
        };
        let mut totals = vec![0.0; levels.len()];
        leaders.iter().enumerate().for_each(|(level, &leader)| totals[leader] += weight(level));
        let parts: Vec<f64> = (0..levels.len()).map(|level| weight(level) / totals[leaders[level]]).collect();
        let per_count = parts.iter().zip(&problem.exposures).map(|(part, exposure)| part / exposure).collect();
        Self { leaders, parts, per_count, sizes, most_likely, usages }
    }

    /// The count of a leader that has this level.
    pub fn count_at(&self, leader: usize, level: f64) -> f64 {
        level / self.per_count[leader]
    }

    /// Shares out leaders' counts. Every level that the maximum needs keeps a trace, so that no row is left empty.
    pub fn levels(&self, counts: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut totals = self.most_likely.clone();
        counts.for_each(|(level, count)| totals[level] = count.max(1e-20 * totals[level]));
        self.leaders.iter().zip(&self.per_count).map(|(&leader, per_count)| totals[leader] * per_count).collect()
    }
}
