//! A cluster's likelihood under the present curves, and the levels at its maximum.

use std::num::NonZeroU32;

use super::layout::Layout;
use super::rates::Rates;
use super::rows::Entry;
use super::towers::{self, Tower};
use crate::model::assumptions::surprises::DNA_STRENGTH;
use crate::model::fragment::library::{Cluster, Library};
use crate::model::fragment::tables::{STEP, Tables, step_of};
use crate::reference::{ByEnd, End, Offset, Opposites, Side};
use crate::solve::{Problem, gradient, maximise_within, mean};

/// The solver's tolerance for levels that only feed the next round of a fit.
pub const ROUGH: f64 = 1e-3;
/// Its tolerance for telling which molecules to prune.
pub const COARSE: f64 = 0.1;
/// The likelihood takes just enough of the length floor to keep it finite. All of it would bias the curves.
const FLOOR_SHARE: f64 = 0.02;
/// A molecule at 0 that lacks this share of its fragments can have had about six, and the prior would hardly keep it.
const LACKING: f64 = 0.15;

const TOWER_ROUNDS: usize = 3;

/// An entry's weight, as far as the local curves leave it alone, and where [`Rates`] has the rest.
#[derive(Clone, Copy)]
struct Term {
    base: f32,
    along: Along,
    end_cells: Option<NonZeroU32>,
}

#[derive(Clone, Copy)]
enum Along {
    Background,
    /// The steps of both ends.
    Pair(ByEnd<u32>),
    /// The room that a single read leaves counts steeply near a tip, so it lies between a step and the next.
    Single {
        end: End,
        step: u32,
        beyond: f32,
    },
}

pub struct Fit<'a> {
    pub rates: Rates<'a>,
    pub problem: Problem,
    /// The layout's row for each of the problem's, until [`Self::prune`]. After them come the rows that hold DNA near
    /// the library's density.
    pub sources: Vec<usize>,
    terms: Vec<Term>,
    /// Per molecule.
    pub levels: Vec<f64>,
    pub live: Vec<bool>,
    /// The fragments of towers. They are shared out by the levels, and have no say in them.
    pub towers: Problem,
}

impl<'a> Fit<'a> {
    pub fn new(library: &'a Library, cluster: &Cluster, tables: &Tables) -> Self {
        let layout = Layout::new(library, cluster);
        let (molecules, rows) = (&layout.molecules, &layout.rows);
        let mut problem = Problem { exposures: vec![1.0; molecules.len()], ..Problem::default() };
        let sources: Vec<usize> = (0..rows.rows.len())
            .filter(|&row| rows.rows[row].count > 0.0 && !rows.rows[row].entries.is_empty())
            .collect();
        problem.members.reserve(rows.entries.len() + molecules.members.len());
        for row in sources.iter().map(|&row| &rows.rows[row]) {
            problem.members.extend(rows.entries_of(row).iter().map(|entry| entry.molecule));
            problem.counts.push(row.count);
            problem.ends.push(problem.members.len() as u32);
        }
        let mut live = vec![false; molecules.len()];
        problem.members.iter().for_each(|&molecule| live[molecule as usize] = true);
        for dna in (molecules.tracks.len()..molecules.len()).filter(|&it| live[it] && molecules.gene_of(it).is_none()) {
            problem.members.push(dna as u32);
            problem.counts.push(DNA_STRENGTH);
            problem.ends.push(problem.members.len() as u32);
        }
        let (levels, towers) = (vec![0.0; molecules.len()], Problem::default());
        let rates = Rates::new(layout, &library.protocol, tables);
        let mut fit = Self { rates, problem, sources, terms: Vec::new(), levels, live, towers };
        fit.weigh_tips(tables);
        fit
    }

    /// Only before [`Self::prune`].
    pub fn set_global(&mut self, tables: &Tables) {
        self.rates.set_global(tables);
        self.weigh_tips(tables);
    }

    fn weigh_tips(&mut self, tables: &Tables) {
        let Layout { molecules, rows, .. } = &self.rates.layout;
        let term = |entry @ &Entry { end_cells, .. }: &Entry| {
            let Some(track) = molecules.tracks.get(entry.molecule as usize) else {
                return Term { base: entry.chance, along: Along::Background, end_cells };
            };
            let tip = |end| tables.tips(track.strand)[end].at(track.to_edge(end, entry.offsets[end]));
            let Some(end) = entry.only else {
                let steps = entry.offsets.map(|offset| (track.steps.start + step_of(offset)) as u32);
                return Term {
                    base: entry.chance * tip(End::Five) * tip(End::Three),
                    along: Along::Pair(steps),
                    end_cells,
                };
            };
            let offset = entry.offsets[end].0.saturating_sub(STEP / 2).min((track.steps.len() as u32 - 1) * STEP - 1);
            let (step, beyond) =
                (track.steps.start + step_of(Offset(offset)), ((offset % STEP) as f32 + 0.5) / STEP as f32);
            Term { base: entry.chance * tip(end), along: Along::Single { end, step: step as u32, beyond }, end_cells }
        };
        self.terms.clear();
        self.terms.reserve(self.problem.members.len());
        self.sources.iter().for_each(|&row| self.terms.extend(rows.entries_of(&rows.rows[row]).iter().map(term)));
        self.terms.resize(self.problem.members.len(), Term { base: 1.0, along: Along::Background, end_cells: None });
    }

    /// Takes up the present curves, and solves from the last counts. Returns whether the solver settled.
    pub fn solve(&mut self, tables: &Tables, tolerance: f64) -> bool {
        let counts = self.counts();
        self.rates.effective_lengths(tables, &self.live, FLOOR_SHARE, &mut self.problem.exposures);
        let Rates { smooth, marginal, cell_weights, layout, protocol, .. } = &self.rates;
        for (molecule, background) in (layout.molecules.tracks.len()..).zip(&layout.molecules.backgrounds) {
            if self.live[molecule] && background.gene.is_none() {
                self.problem.exposures[molecule] *=
                    1.0 + DNA_STRENGTH / (protocol.dna() * f64::from(background.span.length()));
            }
        }
        let weight = |&Term { base, along, end_cells }: &Term| {
            let along = match along {
                Along::Background => 1.0,
                Along::Pair(steps) => {
                    f64::from(smooth[End::Five][steps[End::Five] as usize])
                        * f64::from(smooth[End::Three][steps[End::Three] as usize])
                }
                Along::Single { end, step, beyond } => {
                    let (at, next) = (marginal[end][step as usize], marginal[end][step as usize + 1]);
                    f64::from(at + beyond * (next - at))
                }
            };
            let by_cells = end_cells.map_or(1.0, |index| {
                let cells = layout.rows.end_cells[index.get() as usize - 1];
                Side::BOTH.into_iter().filter_map(|side| Some(cell_weights[cells[side]? as usize][side])).product()
            });
            (f64::from(base) * along * f64::from(by_cells)).clamp(1e-60, 1e60)
        };
        self.problem.weights.clear();
        self.problem.weights.extend(self.terms.iter().map(weight));
        self.levels = counts.iter().zip(&self.problem.exposures).map(|(count, exposure)| count / exposure).collect();
        maximise_within(&self.problem, &mut self.levels, tolerance)
    }

    /// Per molecule: its expected fragments.
    pub fn counts(&self) -> Vec<f64> {
        self.levels.iter().zip(&self.problem.exposures).map(|(level, exposure)| level * exposure).collect()
    }

    /// At the maximum, and but for a constant.
    pub fn log_likelihood(&self) -> f64 {
        self.problem.rows().map(|(count, members, weights)| count * mean(members, weights, &self.levels).ln()).sum()
    }

    /// Moves the excess of towers out of the likelihood. Only before [`Self::prune`].
    pub fn set_towers_aside(&mut self, tables: &Tables, variance: impl Fn(f32) -> f32) {
        let mut expected = self.rates.expected_ends(&self.levels);
        let towers = towers::find(&self.rates.layout, &expected, tables.mean_length, variance);
        // The towers have bent the levels, and so what is expected in their place.
        for _ in 0..if towers.is_empty() { 0 } else { TOWER_ROUNDS } {
            self.towers.clear();
            for same in towers.chunk_by(|a, b| a.row == b.row) {
                let (cells, mut excess) = (&mut self.rates.layout.cells, 0.0f64);
                for &Tower { cell, side, ends, .. } in same {
                    cells.ends[cell][side] = cells.shared[cell][side] + expected[cell][side];
                    excess = excess.max(ends - f64::from(expected[cell][side]));
                }
                let Some(row) = same[0].row.and_then(|row| self.sources.binary_search(&row).ok()) else { continue };
                let count = self.rates.layout.rows.rows[self.sources[row]].count;
                self.problem.counts[row] = (count - excess).max(count.min(1.0));
                let entries =
                    self.problem.entries(row).map(|entry| (self.problem.members[entry], self.problem.weights[entry]));
                self.towers.push(count - self.problem.counts[row], entries);
            }
            self.solve(tables, COARSE);
            expected = self.rates.expected_ends(&self.levels);
        }
    }

    /// Gives up the molecules at 0 that lack much of the fragments that they would need, and joins the rows that this
    /// leaves with one molecule. Most annotated isoforms go here.
    pub fn prune(&mut self) {
        let slopes = gradient(&self.problem, &self.levels);
        for (molecule, live) in self.live.iter_mut().enumerate() {
            // In a study, a level that most samples have may lack fragments by chance.
            let is_usual = self
                .rates
                .layout
                .molecules
                .tracks
                .get(molecule)
                .and_then(|it| it.usage)
                .is_some_and(|it| it.presence > 0.5);
            *live &= is_usual
                || self.levels[molecule] > 0.0
                || slopes[molecule] > -LACKING * self.problem.exposures[molecule];
        }
        self.problem.keep_levels(&self.live, &mut self.terms);
        self.sources.clear();
    }
}
