//! A problem laid out for vector instructions, in units of expected counts, where every exposure is 1.
//!
//! Neighbouring rows have mostly the same levels. So a *panel* of them is dense: it has a *strip* of weights for each level
//! that feeds any of its rows.

use std::ops::Range;

use super::dense::vectorised;
use super::lanes::{HEIGHT, Lanes};
use super::problem::Problem;

#[derive(Default)]
pub struct Panels {
    /// Per panel. Rows past the last have a count of 0.
    pub(super) counts: Vec<Lanes>,
    ends: Vec<u32>,
    /// Per strip; the levels ascend within a panel.
    pub(super) levels: Vec<u32>,
    pub(super) weights: Vec<Lanes>,
    /// The panel in the making: each level's strip, and a bit for each that has one. All are 0 between panels.
    by_level: Vec<Lanes>,
    feeders: Vec<u64>,
}

impl Panels {
    pub(super) fn load(&mut self, problem: &Problem) {
        let Self { counts, ends, levels, weights, by_level, feeders } = self;
        let panels = problem.counts.len().div_ceil(HEIGHT);
        counts.clear();
        ends.clear();
        levels.clear();
        weights.clear();
        counts.reserve(panels);
        ends.reserve(panels);
        levels.reserve(problem.members.len() / 3);
        weights.reserve(levels.capacity());
        by_level.resize(problem.exposures.len(), Lanes::default());
        feeders.resize(problem.exposures.len().div_ceil(64), 0);
        let mut rows = problem.rows();
        vectorised(
            #[inline(always)]
            || {
                for _ in 0..panels {
                    let mut lanes = Lanes::default();
                    for (lane, (count, members, weights)) in (0..HEIGHT).zip(&mut rows) {
                        lanes.0[lane] = count;
                        for (&member, &weight) in members.iter().zip(weights) {
                            by_level[member as usize].0[lane] = weight;
                            feeders[member as usize / 64] |= 1 << (member % 64);
                        }
                    }
                    for (word, first) in feeders.iter_mut().zip((0..).step_by(64)) {
                        let mut bits = std::mem::take(word);
                        while bits != 0 {
                            let level = first + bits.trailing_zeros() as usize;
                            levels.push(level as u32);
                            weights.push(std::mem::take(&mut by_level[level]) * problem.exposures[level].recip());
                            bits &= bits - 1;
                        }
                    }
                    counts.push(lanes);
                    ends.push(levels.len() as u32);
                }
            },
        );
    }

    /// So many problems of their own. `home` gives a level's problem and its index there, in the same order.
    pub fn split(&self, parts: usize, home: impl Fn(usize) -> Option<(usize, usize)>) -> Vec<Self> {
        let (mut split, mut last_panels) = (Vec::from_iter((0..parts).map(|_| Self::default())), vec![None; parts]);
        for panel in 0..self.len() {
            for (&level, &weights) in self.strips(panel) {
                let Some((home, level)) = home(level as usize) else { continue };
                let part = &mut split[home];
                if part.levels.is_empty() {
                    part.levels.reserve(self.levels.len() / parts);
                    part.weights.reserve(self.levels.len() / parts);
                }
                if last_panels[home].replace(panel) == Some(panel) {
                    part.ends.pop();
                } else {
                    part.counts.push(self.counts[panel]);
                }
                part.levels.push(level as u32);
                part.weights.push(weights);
                part.ends.push(part.levels.len() as u32);
            }
        }
        split
    }

    pub(super) fn len(&self) -> usize {
        self.counts.len()
    }

    #[inline(always)]
    pub(super) fn strips_of(&self, panel: usize) -> Range<usize> {
        panel.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[panel] as usize
    }

    #[inline(always)]
    pub(super) fn strips(&self, panel: usize) -> impl Iterator<Item = (&u32, &Lanes)> {
        let strips = self.strips_of(panel);
        self.levels[strips.clone()].iter().zip(&self.weights[strips])
    }

    /// Rows past the last have 1, which spares all divisions a test.
    #[inline(always)]
    pub(super) fn means(&self, panel: usize, levels: &[f64]) -> Lanes {
        let mut means = self.counts[panel].map(|count| if count > 0.0 { 0.0 } else { 1.0 });
        for (&level, &weights) in self.strips(panel) {
            means = means + weights * levels[level as usize];
        }
        means
    }
}
