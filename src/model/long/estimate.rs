//! With the global curve held: each gene's decay, and each isoform's estimate.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::curves::Curves;
use super::fit::Fit;
use super::layout::{Layout, Member, Rna};
use super::library::{Cluster, Library};
use super::{depths, fates};
use crate::data::{
    Depth, Details, Estimate, Extras, Field, Form, GeneFates, GlobalCurve, Learnable, Learned, LocalAxis, LocalCurve,
    Pool, Share, Solution, Usage,
};
use crate::model::assumptions::long::{VAGUE_DECAY_SPREAD, VAGUE_GENES};
use crate::model::assumptions::surprises::SAME_END;
use crate::model::interface::{Local, Solver, within_gene};
use crate::model::posterior::{Draws, Molecule, Posterior, Prior, Role};
use crate::reference::{End, Genes, Position, Span, Strand};
use crate::solve::{Problem, allocate, maximise_within};

/// The tolerance of the maximum that the posterior starts from.
const FINE: f64 = 1e-4;
/// A gene tells of the spread of decays from this many expected breaks on.
const TELLING_BREAKS: f64 = 10.0;

/// The standard deviation of the genes' decays.
#[derive(Clone, Copy, Default)]
struct DecaySpread(f64);

impl Learnable for DecaySpread {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        [("decay_spread".into(), 0.01..=2.0, &mut self.0)]
    }
}

/// A library under a global curve.
pub struct Fitter<'a> {
    library: &'a Library<'a>,
    curves: Curves,
    spread: DecaySpread,
    prior: Prior,
}

/// A cluster at the maximum of its likelihood.
struct Solved {
    fit: Fit,
    problem: Problem,
    levels: Vec<f64>,
    is_unsettled: bool,
}

/// One cluster's part of the solution.
#[derive(Default)]
struct Part {
    estimates: Vec<(usize, Estimate)>,
    fates: BTreeMap<usize, GeneFates>,
    depths: Vec<(usize, Depth)>,
    shares: Vec<(Form, Share)>,
}

impl Solved {
    fn molecules(&self, genes: &Genes, pool: Option<&Pool>) -> Vec<Molecule> {
        let Layout { rnas, genes: members, .. } = &self.fit.layout;
        let pool_of = |gene: &Member| pool.filter(|pool| pool.knows(&genes.genes[gene.gene].isoforms));
        let pools: Vec<_> = members.iter().map(pool_of).collect();
        let molecule = |rna: &Rna| match rna.isoform {
            Some(isoform) => Molecule {
                role: Role::Isoform,
                gene: Some(rna.gene),
                siblings: members[rna.gene].isoforms - 1,
                // Reads show their own 3' ends, so an isoform stands for all its forms.
                usage: pools[rna.gene]
                    .map(|pool| pool.of_isoform(isoform).iter().map(|it| it.1).fold(Usage::default(), Usage::with)),
            },
            None => Molecule { role: Role::Background, gene: None, siblings: 0, usage: None },
        };
        rnas.iter().map(molecule).collect()
    }

    fn posterior(&self, genes: &Genes, pool: Option<&Pool>) -> Posterior {
        Posterior::new(&self.problem, &self.levels, &self.molecules(genes, pool))
    }
}

impl<'a> Fitter<'a> {
    /// Takes what `learned` holds, and adds the rest to it.
    pub fn new(library: &'a Library, global: &GlobalCurve, learned: &mut Learned) -> Self {
        let (spread, prior) = Default::default();
        let mut fitter = Self { library, curves: Curves::new(global), spread, prior };
        fitter.spread = learned.get_or_learn(|| fitter.learn_spread());
        let learn = || {
            let sample = library.sample().into_par_iter();
            Posterior::learn_prior(&mut Vec::from_par_iter(
                sample.map(|it| fitter.maximise(it, Local::Fitted).posterior(library.genes, library.pool)),
            ))
        };
        let prior = Prior::get_or_learn(learned, library.pool.is_some(), |prior| prior, learn);
        Self { prior, ..fitter }
    }

    fn start(&self, cluster: &Cluster) -> Fit {
        Fit::new(Layout::new(self.library, cluster), &self.curves)
    }

    /// By how much more the genes' breaks vary than chance would have them.
    fn learn_spread(&self) -> DecaySpread {
        let breaks = self.library.sample().into_par_iter().flat_map_iter(|cluster| {
            let mut fit = self.start(cluster);
            fit.fit_decays(VAGUE_DECAY_SPREAD);
            fit.breaks().into_iter().filter(|&(_, usual)| usual >= TELLING_BREAKS)
        });
        let excess: Vec<_> = breaks.map(|(seen, usual)| (seen / usual - 1.0).powi(2).min(4.0) - 1.0 / usual).collect();
        let variance = excess.iter().sum::<f64>() + VAGUE_GENES * VAGUE_DECAY_SPREAD.powi(2);
        DecaySpread((variance.max(0.0) / (excess.len() as f64 + VAGUE_GENES)).sqrt())
    }

    /// Where a gene's decay stands in its local curve.
    fn place(&self, member: &Member) -> Position {
        self.library.counts.loci.loci[member.locus].span.start
    }

    /// The same whether the local curves were stored or are fitted now.
    fn maximise(&self, cluster: &Cluster, local: Local) -> Solved {
        let mut fit = self.start(cluster);
        let given = |curves: &[LocalCurve], member: &Member| {
            let at = |place| curves[member.gene].weights.iter().find(|it| (it.0, it.1) == (LocalAxis::Decay, place));
            at(self.place(member)).or(at(Position(0))).map_or(1.0, |weight| weight.2)
        };
        let decays: Vec<f32> = match local {
            Local::Given(curves) => fit.layout.genes.iter().map(|member| given(curves, member)).collect(),
            Local::Flat => vec![1.0; fit.layout.genes.len()],
            Local::Fitted => fit.fit_decays(self.spread.0),
        };
        fit.restart(&decays);
        fit.settle(&self.curves);
        let (problem, mut levels) = (fit.problem(), fit.reads.clone());
        Solved { is_unsettled: !maximise_within(&problem, &mut levels, FINE), fit, problem, levels }
    }

    fn blank(&self, isoform: usize, extras: Extras) -> Estimate {
        Estimate {
            effective_length: self.library.genes.isoforms[isoform].length().into(),
            details: extras.details.then(|| Details { group: isoform, ..Details::default() }.into()),
            replicates: vec![0.0; extras.replicates].into(),
            ..Estimate::default()
        }
    }

    fn estimate(&self, cluster: &Cluster, local: Local, extras: Extras) -> Part {
        let solved = self.maximise(cluster, local);
        let (genes, pool) = (self.library.genes, self.library.pool.filter(|_| self.prior.is_pooled()));
        let posterior = solved.posterior(genes, pool);
        if extras.shares {
            let shares = posterior.shares(&self.prior, &solved.molecules(genes, None), &solved.levels);
            let forms =
                solved.fit.layout.rnas.iter().map_while(|rna| Some(Form { isoform: rna.isoform? as u32, cut: 0 }));
            let shares = forms.zip(shares).filter(|(_, share)| share.fragments > 0.0).collect();
            return Part { shares, ..Part::default() };
        }
        let (levels, uncertainty) = posterior.conclude(&self.prior, extras, || solved.posterior(genes, pool));
        let Solved { mut fit, problem, is_unsettled, .. } = solved;
        let isoforms: Vec<usize> = fit.layout.rnas.iter().filter_map(|rna| rna.isoform).collect();
        let counts = allocate(&problem, &levels);
        let estimate = |(&isoform, &count)| Estimate { count, is_unsettled, ..self.blank(isoform, extras) };
        let (mut estimates, mut part) = (Vec::from_iter(isoforms.iter().zip(&counts).map(estimate)), Part::default());
        if extras.details || extras.fates || extras.depths {
            fit.share_by(&levels);
        }
        if let Some(uncertainty) = uncertainty {
            let shared_out = |levels: &[f64]| allocate(&problem, levels);
            Draws { uncertainty: &uncertainty, shared_out: &shared_out, first_isoform: isoforms[0] }
                .fill_in(&mut estimates, extras);
            if extras.details {
                self.add_details(&fit, &uncertainty.groups(), &mut estimates);
            }
        }
        if extras.fates {
            part.fates = fates::of_genes(self.library, cluster, &fit);
        }
        if extras.depths {
            part.depths = depths::of_cluster(self.library, cluster, &fit, &self.curves);
        }
        Part { estimates: isoforms.into_iter().zip(estimates).collect(), ..part }
    }

    fn add_details(&self, fit: &Fit, groups: &[usize], estimates: &mut [Estimate]) {
        let Layout { rnas, rows, entries, .. } = &fit.layout;
        // A read is unique to the one isoform that it fits best: with the fewest flaws, and without overrunning it.
        let mut unique = vec![0.0; rnas.len()];
        for row in rows {
            let fitting = entries[row.entries.clone()].iter().filter(|entry| entry.step > 0);
            let merits = fitting.map(|entry| (entry.rna, (entry.chance, !entry.overruns())));
            let best = merits.clone().map(|it| it.1).reduce(|best, merit| if merit > best { merit } else { best });
            let mut fitting = merits.filter(|it| Some(it.1) == best);
            if let (Some((rna, _)), None) = (fitting.next(), fitting.next()) {
                unique[rna as usize] += row.count;
            }
        }
        let mut ends = vec![BTreeMap::<i32, f64>::new(); estimates.len()];
        for (entry, _, reads) in fit.shares().filter(|it| it.2 > 0.0) {
            *ends[entry.rna as usize].entry(entry.lacks[End::Three]).or_default() += reads;
        }
        for (rna, estimate) in estimates.iter_mut().enumerate() {
            let (Some(details), Some(isoform)) = (&mut estimate.details, rnas[rna].isoform) else { continue };
            details.group = rnas[groups[rna]].isoform.map_or(isoform, |group| group.min(isoform));
            details.unique = unique[rna];
            details.end_in_use = self.end_in_use(isoform, &ends[rna]).filter(|_| estimate.count > 0.0);
        }
    }

    /// The commonest of an isoform's 3' ends, and the share of its reads that end at that site.
    fn end_in_use(&self, isoform: usize, ends: &BTreeMap<i32, f64>) -> Option<(Position, f64)> {
        let reach = SAME_END as i32 / 2;
        let (&lacks, _) = ends.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
        let share = ends.range(lacks - reach..=lacks + reach).map(|it| it.1).sum::<f64>() / ends.values().sum::<f64>();
        let own = &self.library.genes.isoforms[isoform];
        let is_reverse = self.library.genes.strand_of(isoform) == Strand::Reverse;
        let mut before = if is_reverse { i64::from(lacks) } else { i64::from(own.length()) - 1 - i64::from(lacks) };
        let (last, inner) = own.exons.split_last()?;
        let holds = |exon: &&Span| {
            before < exon.length().into() || {
                before -= i64::from(exon.length());
                false
            }
        };
        let exon = inner.iter().find(holds).unwrap_or(last);
        Some((Position((i64::from(exon.start.0) + before).max(0) as u32), share))
    }
}

impl Solver for Fitter<'_> {
    fn fit_local(&self) -> Vec<LocalCurve> {
        let expressed = self.library.clusters.par_iter().with_max_len(16).filter(|cluster| cluster.reads > 0);
        let decays = expressed.flat_map_iter(|cluster| {
            let mut fit = self.start(cluster);
            fit.fit_decays(self.spread.0).into_iter().zip(fit.layout.genes).filter(|&(decay, _)| decay != 1.0)
        });
        let mut curves = vec![LocalCurve::default(); self.library.genes.genes.len()];
        for (decay, member) in decays.collect::<Vec<_>>() {
            curves[member.gene].weights.push((LocalAxis::Decay, self.place(&member), decay));
        }
        curves.iter_mut().for_each(|curve| curve.weights.sort_unstable_by_key(|weight| weight.1));
        curves
    }

    fn solve(&self, local: Local, genes: Option<&[usize]>, extras: Extras) -> Solution {
        let library = self.library;
        let mut wanted = vec![genes.is_none(); library.clusters.len()];
        for &isoform in genes.into_iter().flatten().flat_map(|&gene| &library.genes.genes[gene].isoforms) {
            wanted[library.cluster_of[library.counts.loci.home_of(isoform)] as usize] = true;
        }
        let clusters = library.clusters.par_iter().zip(wanted).with_max_len(16);
        let clusters =
            clusters.filter(|(cluster, wanted)| *wanted && (cluster.reads > 0 || extras.fates || extras.depths));
        let parts: Vec<_> = clusters.map(|(cluster, _)| self.estimate(cluster, local, extras)).collect();
        let mut solution = Solution::default();
        solution.estimates.extend((0..library.genes.isoforms.len()).map(|isoform| self.blank(isoform, extras)));
        solution.fates.resize(if extras.fates { library.genes.genes.len() } else { 0 }, GeneFates::default());
        for Part { estimates, fates, depths, shares } in parts {
            estimates.into_iter().for_each(|(isoform, estimate)| solution.estimates[isoform] = estimate);
            fates.into_iter().for_each(|(gene, part)| solution.fates[gene].add(part));
            solution.depths.extend(depths);
            solution.shares.extend(shares);
        }
        solution
    }

    fn depths(&self, local: Local, index: usize) -> (Vec<Depth>, &'static str) {
        let depths = self.solve(local, Some(&[index]), Extras { depths: true, ..Extras::default() }).depths;
        (within_gene(self.library.genes, index, depths), "reads")
    }

    fn uncorrected(&self) -> Box<dyn Solver + '_> {
        Box::new(Self { curves: Curves::default(), ..*self })
    }

    fn unspliced_share(&self) -> Option<f64> {
        let expressed = self.library.clusters.par_iter().filter(|cluster| cluster.reads > 0);
        let reads = expressed.map(|cluster| {
            let mut fit = self.start(cluster);
            fit.fit_decays(self.spread.0);
            (fit.reads[fit.layout.isoforms..].iter().sum::<f64>(), fit.reads.iter().sum::<f64>())
        });
        let (unspliced, all) =
            reads.collect::<Vec<_>>().iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        Some(unspliced / all.max(f64::MIN_POSITIVE))
    }

    fn library_size(&self, estimates: &[Estimate]) -> f64 {
        estimates.iter().map(|estimate| estimate.count).sum()
    }
}
