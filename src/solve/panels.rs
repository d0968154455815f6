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
}

impl Panels {
    pub fn new(problem: &Problem) -> Self {
        let mut panels = Self::default();
        panels.load(problem);
        panels
    }

    pub(super) fn load(&mut self, problem: &Problem) {
        let Self { counts, ends, levels, weights } = self;
        let panels = problem.counts.len().div_ceil(HEIGHT);
        (counts.clear(), ends.clear(), levels.clear(), weights.clear());
        (counts.reserve(panels), ends.reserve(panels), levels.reserve(problem.members.len() / 3));
        weights.reserve(levels.capacity());
        // Per level: the last panel that it feeds, counted from 1, and its strip there.
        let mut places = vec![(0, 0); problem.exposures.len()];
        let (mut feeders, mut start) = (vec![0; places.len() + 1], 0);
        vectorised(
            #[inline(always)]
            || {
                for (panel, (rows, own)) in (1..).zip(problem.ends.chunks(HEIGHT).zip(problem.counts.chunks(HEIGHT))) {
                    let (mut found, first) = (0, levels.len());
                    // Without a branch, since whether a level is new cannot be foreseen.
                    for &member in &problem.members[start..rows[rows.len() - 1] as usize] {
                        feeders[found] = member;
                        found += usize::from(std::mem::replace(&mut places[member as usize].0, panel) != panel);
                    }
                    feeders[..found].sort_unstable();
                    feeders[..found].iter().zip(0u32..).for_each(|(&level, strip)| places[level as usize].1 = strip);
                    levels.extend_from_slice(&feeders[..found]);
                    weights.resize(levels.len(), Lanes::default());
                    let (strips, mut lanes) = (&mut weights[first..], Lanes::default());
                    for (lane, (&end, &count)) in (0..HEIGHT).zip(rows.iter().zip(own)) {
                        let entries = std::mem::replace(&mut start, end as usize)..end as usize;
                        for (&member, &weight) in problem.members[entries.clone()].iter().zip(&problem.weights[entries]) {
                            strips[places[member as usize].1 as usize].0[lane] = weight;
                        }
                        lanes.0[lane] = count;
                    }
                    counts.push(lanes);
                    ends.push(levels.len() as u32);
                }
                for (strip, &level) in weights.iter_mut().zip(&*levels) {
                    *strip = *strip * problem.exposures[level as usize].recip();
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
                    (part.levels.reserve(self.levels.len() / parts), part.weights.reserve(self.levels.len() / parts));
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
