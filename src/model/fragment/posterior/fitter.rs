//! Brings a cluster to the maximum of its likelihood, and learns from a sample of them what levels to expect.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::silent::SilentLengths;
use crate::data::{Field, GlobalCurve, Learnable, Learned, LocalAxis, LocalWeight};
use crate::model::fragment::library::{Cluster, Library};
use crate::model::fragment::local::{Spread, learn_spread, settle, weights};
use crate::model::fragment::locus::fit::{COARSE, Fit};
use crate::model::fragment::tables::Tables;
use crate::model::interface::Local;
use crate::model::posterior::{Molecule, Posterior, Prior, Role};
use crate::reference::BySide;
use crate::solve::Problem;

/// The tolerance of the maximum that the posterior starts from.
const FINE: f64 = 1e-4;
/// The prior is learned from clusters of up to this many isoforms.
const MODERATE: usize = 48;
/// The unspliced share of a whole genome is taken from about this many clusters.
const SHARE_CLUSTERS: usize = 2000;

/// What a sample of solved clusters tells.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    pub prior: Prior,
    /// The curves have no scale of their own. This one gives the fragments, on the whole, the lengths of no bias.
    pub length_scale: f64,
}

impl Learnable for Levels {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        self.prior.fields().into_iter().chain([("length_scale".into(), 1e-12..=1e12, &mut self.length_scale)])
    }
}

/// A library under a global curve.
pub struct Fitter<'a> {
    pub library: &'a Library<'a>,
    pub tables: Tables,
    pub spread: Spread,
    pub levels: Levels,
    pub(super) silent: OnceLock<SilentLengths>,
}

/// A cluster at the maximum of its likelihood.
pub struct Solved<'a> {
    pub fit: Fit<'a>,
    /// Where asked for: the problem before pruning.
    pub whole: Option<Problem>,
    pub is_unsettled: bool,
}

impl<'a> Fitter<'a> {
    /// Takes what `learned` holds, and adds the rest to it.
    pub fn new(library: &'a Library, global: &GlobalCurve, learned: &mut Learned) -> Self {
        let tables = Tables::new(global, &library.protocol);
        let spread = learned.get_or_learn(|| learn_spread(library, &tables));
        let fitter = Self { library, tables, spread, levels: Levels::default(), silent: OnceLock::new() };
        let levels = Prior::get_or_learn(
            learned,
            library.pool.is_some(),
            |it: &mut Levels| &mut it.prior,
            || fitter.learn_levels(),
        );
        Self { levels, ..fitter }
    }

    /// The same under a flat global curve, whose lengths need no scale.
    pub fn flattened(&self) -> Self {
        let levels = Levels { prior: self.levels.prior.scaled(1.0 / self.levels.length_scale), length_scale: 1.0 };
        Self {
            tables: Tables::new(&GlobalCurve::default(), &self.library.protocol),
            levels,
            silent: OnceLock::new(),
            ..*self
        }
    }

    /// From the maximum of the likelihood in some of the clusters.
    pub fn unspliced_share(&self) -> f64 {
        let clusters = self.library.clusters.par_iter().step_by(self.library.clusters.len() / SHARE_CLUSTERS + 1);
        let counts = clusters.filter(|cluster| !self.library.counts.by_locus[cluster.loci[0] as usize].is_empty()).map(
            |cluster| {
                let mut fit = Fit::new(self.library, cluster, &self.tables);
                fit.solve(&self.tables, COARSE);
                let (molecules, counts) = (&fit.rates.layout.molecules, fit.counts());
                let of_genes = |molecules_from: usize| {
                    (molecules_from..counts.len())
                        .filter(|&it| molecules.gene_of(it).is_some())
                        .map(|it| counts[it])
                        .sum::<f64>()
                };
                (of_genes(molecules.tracks.len()), of_genes(0))
            },
        );
        let (unspliced, all) =
            counts.collect::<Vec<_>>().iter().fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        unspliced / all.max(f64::MIN_POSITIVE)
    }

    /// What all ways to a solution start from, so that they give the same bytes.
    fn start(&self, cluster: &Cluster, local: Local, keep_whole: bool) -> Solved<'a> {
        let mut fit = Fit::new(self.library, cluster, &self.tables);
        // Our own curves are too mild to change what is pruned. A user's, by exon, need not be.
        if let Local::Given(curves) = local {
            let by_exon = |gene: usize| curves[gene].weights.first().is_some_and(|weight| weight.0 == LocalAxis::Exon);
            if fit.rates.layout.molecules.tracks.iter().any(|track| by_exon(track.gene)) {
                weights::apply(&mut fit.rates, self.library.genes, |gene| &curves[gene].weights);
            }
        }
        fit.solve(&self.tables, COARSE);
        fit.set_towers_aside(&self.tables, |width| self.spread.of_cell(width));
        let whole = keep_whole.then(|| fit.problem.clone());
        fit.prune();
        Solved { fit, whole, is_unsettled: false }
    }

    /// By gene.
    pub fn fit_local(&self, cluster: &Cluster) -> Vec<(usize, LocalWeight)> {
        let mut fit = self.start(cluster, Local::Fitted, false).fit;
        settle(&mut fit, &self.tables, &self.spread);
        weights::of(&fit)
    }

    /// The same whether the local curves were stored or are fitted now.
    pub fn solve(&self, cluster: &Cluster, local: Local, keep_whole: bool) -> Solved<'a> {
        let (Solved { mut fit, whole, .. }, genes) = (self.start(cluster, local, keep_whole), self.library.genes);
        match local {
            Local::Given(curves) => weights::apply(&mut fit.rates, genes, |gene| &curves[gene].weights),
            Local::Flat => {}
            Local::Fitted if !cluster.shows_curves() => {}
            Local::Fitted => {
                let start = (fit.levels.clone(), fit.problem.exposures.clone());
                settle(&mut fit, &self.tables, &self.spread);
                let (owners, fitted): (Vec<_>, Vec<_>) = weights::of(&fit).into_iter().unzip();
                let before = |gene| owners.partition_point(|&owner| owner < gene);
                weights::apply(&mut fit.rates, genes, |gene| &fitted[before(gene)..before(gene + 1)]);
                (fit.levels, fit.problem.exposures) = start;
            }
        }
        Solved { is_unsettled: !fit.solve(&self.tables, FINE), fit, whole }
    }

    /// What the prior must know of each molecule.
    pub fn molecules(fit: &Fit, is_pooled: bool) -> Vec<Molecule> {
        let molecules = &fit.rates.layout.molecules;
        let mut isoforms = FxHashMap::<usize, u32>::default();
        molecules.tracks[..molecules.annotated].iter().for_each(|track| *isoforms.entry(track.gene).or_default() += 1);
        let mature = molecules.tracks.iter().map(|track| {
            let role = if track.shortened.is_empty() { track.role } else { Role::Shortened };
            Molecule {
                role,
                gene: Some(track.gene),
                siblings: isoforms[&track.gene] - 1,
                usage: track.usage.filter(|_| is_pooled),
            }
        });
        let background = Molecule { role: Role::Background, gene: None, siblings: 0, usage: None };
        mature.chain(molecules.backgrounds.iter().map(|_| background)).collect()
    }

    /// Counts are discounted for this share of the `noise` that the spread of the cells stands for.
    pub fn posterior(&self, fit: &Fit, noise: f64, is_pooled: bool) -> Posterior {
        let molecules = &fit.rates.layout.molecules;
        let lengths = molecules.tracks.iter().map(|track| track.length);
        let lengths = lengths.chain(molecules.backgrounds.iter().map(|it| it.span.length()));
        let depths: Vec<f64> =
            fit.counts().iter().zip(lengths).map(|(count, length)| count / f64::from(length)).collect();
        let dispersion = |members: &[u32], weights: &[f64]| {
            // A molecule that barely fits, as by a leak, adds as little to the depth.
            let enough = 0.1 * weights.iter().copied().fold(0.0, f64::max);
            let depths = members
                .iter()
                .zip(weights)
                .map(|(&member, weight)| depths[member as usize] * (weight / enough).min(1.0));
            self.spread.dispersion(depths.sum::<f64>() * noise)
        };
        Posterior::new(&fit.problem.discounted(&fit.levels, dispersion), &fit.levels, &Self::molecules(fit, is_pooled))
    }

    /// Of the `wanted` tracks, as the table gives them but for their scale. Cell weights help to split a gene's
    /// fragments, but add only noise to its TPM, so this leaves the fit without them.
    pub fn plain_lengths(&self, fit: &mut Fit, wanted: &[bool]) -> Vec<f64> {
        let mut lengths = vec![1.0; fit.rates.layout.molecules.tracks.len()];
        fit.rates.local.fill(BySide::both(1.0));
        fit.rates.effective_lengths(&self.tables, wanted, 1.0, &mut lengths);
        lengths
    }

    fn learn_levels(&self) -> Levels {
        let sample = self.library.sample(MODERATE);
        let solved = sample.par_iter().map(|cluster| {
            let mut fit = self.solve(cluster, Local::Fitted, false).fit;
            let (posterior, counts) = (self.posterior(&fit, 1.0, true), fit.counts());
            let lengths = self.plain_lengths(&mut fit, &Vec::from_iter(counts.iter().map(|&count| count > 0.0)));
            let tracks = fit.rates.layout.molecules.tracks.iter().zip(lengths).zip(counts);
            let logs = tracks
                .map(|((track, length), count)| (count, count * (self.tables.flat_length(track.length) / length).ln()));
            (posterior, logs.fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1)))
        });
        let (mut posteriors, logs): (Vec<_>, Vec<_>) = solved.unzip();
        let (fragments, logs) = logs.iter().fold((1e-9, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        Levels { prior: Posterior::learn_prior(&mut posteriors), length_scale: (logs / fragments).exp() }
    }
}
