//! One locus's likelihood under the present curves, and the levels at its maximum.

use super::layout::{Layout, seen_end};
use super::rates::{Rates, step_of};
use crate::model::fragment::Library;
use crate::model::fragment::tables::{STEP, Tables};
use crate::solve::{Problem, gradient, maximise_within, mean};

/// Enough for levels that only feed the next round of a fit.
pub const ROUGH: f64 = 1e-3;
/// Enough to tell which molecules to prune.
pub const SKETCHY: f64 = 0.03;
/// The likelihood takes just enough of the length floor to keep it finite. All of it would bias the curves.
const FLOOR_SHARE: f64 = 0.02;
/// A molecule at 0 that lacks this share of its fragments can have had about three, and no prior would keep it.
const LACKING: f64 = 0.3;

/// An entry's weight is `base` times two values of [`Rates::along`]: their product, or for a single read a blend.
#[derive(Clone, Copy)]
struct Term {
    base: f32,
    along: [u32; 2],
    /// The second value's share; NaN for the product.
    blend: f32,
}

pub struct Fit<'a> {
    pub rates: Rates<'a>,
    /// Its rows are the layout's until [`Self::prune`].
    pub problem: Problem,
    terms: Vec<Term>,
    /// Per molecule.
    pub levels: Vec<f64>,
    pub live: Vec<bool>,
}

impl<'a> Fit<'a> {
    pub fn new(library: &'a Library, locus: usize, tables: &Tables) -> Self {
        let rates = Rates::new(Layout::new(library, locus), &library.protocol, tables);
        let (terms, levels, live) = Default::default();
        let mut fit = Self { rates, problem: Problem::default(), terms, levels, live };
        fit.restart(tables);
        fit
    }

    /// Forgets the levels and the pruning.
    pub fn restart(&mut self, tables: &Tables) {
        let layout = &self.rates.layout;
        self.problem = Problem { exposures: vec![1.0; layout.molecules()], ..Problem::default() };
        self.problem.counts.extend(layout.rows.iter().map(|row| row.count));
        self.problem.ends.extend(layout.rows.iter().map(|row| row.entries.end as u32));
        self.problem.members.extend(layout.entries.iter().map(|entry| entry.molecule));
        self.levels = vec![0.0; layout.molecules()];
        self.live = vec![false; layout.molecules()];
        self.problem.members.iter().for_each(|&molecule| self.live[molecule as usize] = true);
        self.weigh_tips(tables);
    }

    /// Only before [`Self::prune`].
    pub fn set_global(&mut self, tables: &Tables) {
        self.rates.set_global(tables);
        self.weigh_tips(tables);
    }

    fn weigh_tips(&mut self, tables: &Tables) {
        let Layout { tracks, rows, entries, steps: all, .. } = &self.rates.layout;
        let one = 4 * *all as u32;
        self.terms.clear();
        self.terms.reserve(entries.len());
        for row in rows {
            self.terms.extend(entries[row.entries.clone()].iter().map(|entry| {
                let Some(track) = tracks.get(entry.molecule as usize) else {
                    return Term { base: entry.chance, along: [one; 2], blend: 0.0 };
                };
                let [five, three] = tables.tips(track.strand);
                let tips = [five.at(track.places() - 1 - entry.places[0]), three.at(entry.places[1])];
                let steps = entry.places.map(|place| (track.steps.start + step_of(place)) as u32);
                match seen_end(row.seen, track) {
                    None => Term {
                        base: entry.chance * tips[0] * tips[1],
                        along: [steps[0], *all as u32 + steps[1]],
                        blend: f32::NAN,
                    },
                    Some(end) => {
                        // The room that a read leaves counts steeply near a tip, so a step is too coarse for it.
                        let place = entry.places[end].saturating_sub(STEP / 2);
                        let steps = [0, 1].map(|next| (step_of(place) + next).min(track.steps.len() - 1));
                        let along = steps.map(|step| ((2 + end) * all + track.steps.start + step) as u32);
                        Term {
                            base: entry.chance * tips[end],
                            along,
                            blend: ((place % STEP) as f32 + 0.5) / STEP as f32,
                        }
                    }
                }
            }));
        }
    }

    /// Takes up the present curves, and solves from the last counts.
    pub fn solve(&mut self, tables: &Tables, tolerance: f64) {
        let counts = self.counts();
        self.rates.effective_lengths(tables, &self.live, FLOOR_SHARE, &mut self.problem.exposures);
        let weight = |&Term { base, along, blend }: &Term| {
            let [one, other] = along.map(|index| f64::from(self.rates.along[index as usize]));
            let along = if blend.is_nan() { one * other } else { one + f64::from(blend) * (other - one) };
            (f64::from(base) * along).clamp(1e-60, 1e60)
        };
        self.problem.weights.clear();
        self.problem.weights.extend(self.terms.iter().map(weight));
        self.levels = counts.iter().zip(&self.problem.exposures).map(|(count, exposure)| count / exposure).collect();
        maximise_within(&self.problem, &mut self.levels, tolerance);
    }

    /// Per molecule: its expected fragments.
    pub fn counts(&self) -> Vec<f64> {
        self.levels.iter().zip(&self.problem.exposures).map(|(level, exposure)| level * exposure).collect()
    }

    /// At the maximum, and but for a constant.
    pub fn log_likelihood(&self) -> f64 {
        self.problem.rows().map(|(count, members, weights)| count * mean(members, weights, &self.levels).ln()).sum()
    }

    /// Gives up the molecules at 0 that lack much of the fragments that they would need, and joins the rows that this
    /// leaves with one molecule. Most annotated isoforms go here.
    pub fn prune(&mut self) {
        let (slopes, Problem { exposures, counts, ends, members, weights }) =
            (gradient(&self.problem, &self.levels), &mut self.problem);
        for (molecule, live) in self.live.iter_mut().enumerate() {
            *live &= self.levels[molecule] > 0.0 || slopes[molecule] > -LACKING * exposures[molecule];
        }
        let mut lone_rows = vec![None; exposures.len()];
        let (mut start, mut rows, mut kept) = (0, 0, 0);
        for row in 0..counts.len() {
            let first = kept;
            for entry in std::mem::replace(&mut start, ends[row] as usize)..ends[row] as usize {
                (members[kept], weights[kept], self.terms[kept]) = (members[entry], weights[entry], self.terms[entry]);
                kept += usize::from(self.live[members[entry] as usize]);
            }
            let target = if kept == first + 1 { *lone_rows[members[first] as usize].get_or_insert(rows) } else { rows };
            if target == rows {
                (counts[rows], ends[rows]) = (counts[row], kept as u32);
                rows += 1;
            } else {
                counts[target] += counts[row];
                kept = first;
            }
        }
        counts.truncate(rows);
        ends.truncate(rows);
        members.truncate(kept);
        weights.truncate(kept);
        self.terms.truncate(kept);
    }
}
