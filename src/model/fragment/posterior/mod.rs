//! Each isoform's fragments and effective length, with the curves held.

mod silent;
mod uncertainty;

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::silent::SilentLengths;
use self::uncertainty::Doubts;
use super::Library;
use super::local::spread::Spread;
use super::local::weights;
use super::locus::fit::{Fit, SKETCHY};
use super::tables::Tables;
use crate::data::{Details, Estimate, Extras, GlobalCurve, LocalCurve};
use crate::model::posterior::{Kin, Posterior, Prior};
use crate::solve::{Problem, gradient, maximise_within};

/// The prior is learned from isoforms that would have this many fragments if they matched their siblings.
const TELLING_COUNT: f64 = 20.0;
/// A cell's noise tells in full up to about this many ends, so that the deepest genes do not decide alone.
const TELLING_ENDS: f64 = 20.0;
/// A row's count has the noise of two ends, and each end's is shared with about the cells on either side.
const SHARED_NOISE: f64 = 2.0 * 3.0;
/// The sample is of deep loci, so a typical gene has only a share of their median level. The prior is wide either way.
const TYPICAL_SHARE: f64 = 0.5;
/// Rounds of expectation propagation: while the prior is learned, and before isoforms are dropped.
const LEARNING_ROUNDS: usize = 3;
const ROUNDS: usize = 2;
/// The tolerance of the maximum that the posterior starts from.
const FINE: f64 = 1e-5;

/// Where the local curves come from.
pub(super) enum Local<'a> {
    Given(&'a [LocalCurve]),
    /// Each locus is fitted when it is solved, which saves laying it out twice and holding all curves.
    Fitted(Spread),
}

/// What a sample of loci says of the library.
struct Beliefs {
    prior: Prior,
    /// A row's counts vary by `1 + noise · fragments per base` times their mean.
    noise: f64,
}

impl Library<'_> {
    /// One estimate for each isoform. Without `local` curves it fits those of [`Self::fit_local`].
    pub fn estimate(&self, global: &GlobalCurve, local: Option<&[LocalCurve]>, extras: Extras) -> Vec<Estimate> {
        let tables = Tables::new(global, &self.protocol);
        let local = local.map_or_else(|| Local::Fitted(Spread::learn(self, &tables)), Local::Given);
        let beliefs = self.learn(&tables, &local);
        let solved =
            self.expressed().map(|locus| (locus, self.estimate_locus(locus, &tables, &local, &beliefs, extras)));
        let mut estimates = vec![Estimate::default(); self.genes.isoforms.len()];
        for (locus, solved) in solved.collect::<Vec<_>>() {
            let isoforms = self.loci.loci[locus].isoforms.iter();
            isoforms.zip(solved).for_each(|(&isoform, estimate)| estimates[isoform as usize] = estimate);
        }
        let silent = SilentLengths::new(self, &tables);
        estimates.par_iter_mut().enumerate().filter(|(_, it)| it.effective_length == 0.0).for_each(
            |(isoform, estimate)| {
                estimate.effective_length = silent.of(self.genes.isoforms[isoform].length(), self.strand_of(isoform));
                estimate.details = extras.details.then(|| Details { group: isoform, ..Details::default() });
                estimate.replicates = vec![0.0; extras.replicates];
            },
        );

        // The curves have no scale of their own. This one gives the fragments, on the whole, the lengths of no bias.
        let (mut logs, mut fragments) = (0.0, 0.0);
        for (estimate, isoform) in
            estimates.iter().zip(&self.genes.isoforms).filter(|(estimate, _)| estimate.count > 0.0)
        {
            logs += estimate.count * (tables.flat_length(isoform.length()) / estimate.effective_length).ln();
            fragments += estimate.count;
        }
        let scale = (logs / fragments.max(1e-9)).exp();
        estimates
            .iter_mut()
            .for_each(|estimate| estimate.effective_length = (estimate.effective_length * scale).max(1.0));
        estimates
    }

    /// A locus near the maximum of its likelihood, the same whether its curves were stored or are fitted now.
    pub(super) fn solved(&self, locus: usize, tables: &Tables, local: &Local) -> Fit<'_> {
        let mut fit = Fit::new(self, locus, tables);
        match local {
            Local::Given(curves) => weights::apply(&mut fit.rates, self.genes, |gene| &curves[gene].weights),
            Local::Fitted(spread) => {
                fit.settle(tables, spread);
                let curves: FxHashMap<_, _> = weights::curves(&fit).into_iter().collect();
                weights::apply(&mut fit.rates, self.genes, |gene| {
                    curves.get(&gene).map_or(&[], |curve| &curve.weights)
                });
                fit.restart(tables);
            }
        }
        fit.solve(tables, SKETCHY);
        fit
    }

    fn learn(&self, tables: &Tables, local: &Local) -> Beliefs {
        let fits: Vec<Fit> = self.sample(false).par_iter().map(|&locus| self.solved(locus, tables, local)).collect();
        let [excess, depth] =
            fits.iter().map(cell_noise).fold([0.0, 1e-9], |sum, one| [sum[0] + one[0], sum[1] + one[1]]);
        let noise = SHARED_NOISE * (excess / depth).max(0.0);
        let mut totals: Vec<f64> = fits.iter().flat_map(gene_levels).collect();
        totals.sort_by(f64::total_cmp);
        let mut prior = Prior::vague(totals.get(totals.len() / 2).map_or(1.0, |total| total * TYPICAL_SHARE));
        let mut posteriors: Vec<Posterior> = fits.into_par_iter().map(|fit| posterior(&fit, noise)).collect();
        for _ in 0..LEARNING_ROUNDS {
            let cases = posteriors.par_iter_mut().flat_map_iter(|posterior| {
                posterior.refine(&prior);
                posterior.cases(TELLING_COUNT).collect::<Vec<_>>()
            });
            prior = prior.learn(&cases.collect::<Vec<_>>());
        }
        Beliefs { prior, noise }
    }

    fn estimate_locus(
        &self,
        locus: usize,
        tables: &Tables,
        local: &Local,
        beliefs: &Beliefs,
        extras: Extras,
    ) -> Vec<Estimate> {
        let mut fit = self.solved(locus, tables, local);
        fit.prune();
        maximise_within(&fit.problem, &mut fit.levels, FINE);
        let mut posterior = posterior(&fit, beliefs.noise);
        (0..ROUNDS).for_each(|_| posterior.refine(&beliefs.prior));
        let doubts = (extras.details || extras.replicates > 0).then(|| Doubts::new(&fit, &posterior, extras));
        posterior.select(&beliefs.prior);
        let counts = allocate(&fit.problem, &posterior.levels());

        // Cell weights help to split a gene's fragments, but add only noise to its TPM.
        let tracks = fit.rates.layout.tracks.len();
        let mut lengths = vec![0.0; tracks];
        fit.rates.local.fill([1.0; 2]);
        fit.rates.effective_lengths(tables, &vec![true; tracks], 1.0, &mut lengths);
        let estimate = |(count, effective_length)| Estimate { count, effective_length, ..Estimate::default() };
        let mut estimates: Vec<Estimate> = counts.into_iter().zip(lengths).map(estimate).collect();
        if let Some(doubts) = doubts {
            doubts.fill_in(&mut estimates);
        }
        estimates
    }
}

/// Shares out each row's fragments by the levels.
pub(super) fn allocate(problem: &Problem, levels: &[f64]) -> Vec<f64> {
    let pulls = gradient(problem, levels).into_iter().zip(&problem.exposures).map(|(slope, exposure)| slope + exposure);
    // The traces that keep rows from being empty are no fragments.
    pulls.zip(levels).map(|(pull, level)| pull * level).map(|count| if count > 1e-9 { count } else { 0.0 }).collect()
}

/// The levels of a locus's expressed genes.
fn gene_levels(fit: &Fit) -> Vec<f64> {
    let mut genes = BTreeMap::new();
    for (track, &level) in fit.rates.layout.tracks.iter().zip(&fit.levels).filter(|(_, level)| **level > 0.0) {
        *genes.entry(track.gene).or_default() += level;
    }
    genes.into_values().collect()
}

fn posterior(fit: &Fit, noise: f64) -> Posterior {
    let layout = &fit.rates.layout;
    let mut genes = FxHashMap::default();
    for (track, family) in layout.tracks.iter().zip(0..) {
        genes.entry(track.gene).and_modify(|kin: &mut Kin| kin.siblings += 1).or_insert(Kin { family, siblings: 0 });
    }
    let mut kin: Vec<_> = layout.tracks.iter().map(|track| Some(genes[&track.gene])).collect();
    kin.resize(layout.molecules(), None);
    let lengths =
        layout.tracks.iter().map(|track| track.length).chain(layout.unspliced.iter().map(|it| it.span.length()));
    let depths: Vec<f64> = fit.counts().iter().zip(lengths).map(|(count, length)| count / f64::from(length)).collect();
    let dispersion = |members: &[u32]| 1.0 + noise * members.iter().map(|&member| depths[member as usize]).sum::<f64>();
    Posterior::new(&fit.problem.discounted(&fit.levels, dispersion), &fit.levels, &kin)
}

/// The variance beyond Poisson's that the cell weights stand for, and the ends per base. Their ratio is the noise.
fn cell_noise(fit: &Fit) -> [f64; 2] {
    let (expected, cells) = (fit.rates.expected_ends(&fit.levels), &fit.rates.layout.cells);
    let sides = (0..expected.len()).filter(|&slot| cells.exonic[slot]).flat_map(|slot| [(slot, 0), (slot, 1)]);
    let sides = sides.filter(|&(slot, side)| expected[slot][side] > fit.rates.local[slot][side]);
    sides.fold([0.0; 2], |[excess, depth], (slot, side)| {
        let weight = f64::from(fit.rates.local[slot][side]);
        let mean = f64::from(expected[slot][side]) / weight;
        let trust = 1.0 / (1.0 + mean / TELLING_ENDS);
        // A few cells that no isoform explains would outweigh all others, so they count as fourfold at most.
        let (residual, stray) =
            ((f64::from(cells.ends[slot][side]) - mean).min(3.0 * mean + 3.0), weight.min(4.0) - 1.0);
        [excess + trust * residual * stray, depth + trust * mean / f64::from(cells.widths[slot])]
    })
}
