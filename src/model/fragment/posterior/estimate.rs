//! Each isoform's estimate.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::fitter::{Fitter, Solved};
use super::silent::SilentLengths;
use super::{depths, fates};
use crate::data::{Depth, Details, Estimate, Extras, Form, GeneFates, Share, Solution};
use crate::model::assumptions::pool::UNSHARED_NOISE;
use crate::model::fragment::library::Cluster;
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::molecules::Track;
use crate::model::fragment::locus::rows::{Row, Source};
use crate::model::interface::Local;
use crate::model::posterior::Draws;
use crate::reference::grid::TIP_ZONES;
use crate::reference::{End, Opposites};
use crate::solve::allocate;

/// One cluster's part of the solution.
#[derive(Default)]
struct Part {
    /// In the order of its isoforms.
    estimates: Vec<Estimate>,
    fates: BTreeMap<usize, GeneFates>,
    depths: Vec<(usize, Depth)>,
    shares: Vec<(Form, Share)>,
}

impl Fitter<'_> {
    /// With `genes`, only the estimates of their clusters are filled in.
    pub fn estimate(&self, local: Local, genes: Option<&[usize]>, extras: Extras) -> Solution {
        let library = self.library;
        let mut wanted = vec![genes.is_none(); library.clusters.len()];
        for &isoform in genes.into_iter().flatten().flat_map(|&gene| &library.genes.genes[gene].isoforms) {
            wanted[library.cluster_of[library.loci.home_of(isoform)] as usize] = true;
        }
        let clusters = library.clusters.par_iter().zip(wanted).with_max_len(16).filter(|(_, wanted)| *wanted);
        let solved: Vec<_> =
            clusters.map(|(cluster, _)| (cluster, self.estimate_cluster(cluster, local, extras))).collect();
        let blank = Estimate { effective_length: 1.0, ..Estimate::default() };
        let mut solution = Solution {
            estimates: vec![blank; if extras.shares { 0 } else { library.genes.isoforms.len() }],
            ..Solution::default()
        };
        solution.fates.resize(if extras.fates { library.genes.genes.len() } else { 0 }, GeneFates::default());
        for (cluster, Part { estimates, fates, depths, shares }) in solved {
            library
                .isoforms(cluster)
                .zip(estimates)
                .for_each(|(isoform, estimate)| solution.estimates[isoform] = estimate);
            fates.into_iter().for_each(|(gene, part)| solution.fates[gene].add(part));
            solution.depths.extend(depths);
            solution.shares.extend(shares);
        }
        fates::scale_junctions(&mut solution.fates);
        solution
    }

    /// Along the clusters of a gene, each with its contig.
    pub fn depths_around(&self, local: Local, gene: usize) -> Vec<(usize, Depth)> {
        let library = self.library;
        let homes = library.genes.genes[gene].isoforms.iter().map(|&it| library.cluster_of[library.loci.home_of(it)]);
        let parts = BTreeSet::from_iter(homes).into_iter().map(|cluster| {
            let mut part = Part::default();
            let solved = self.solve(&library.clusters[cluster as usize], local, false);
            self.fill_in(solved, Extras { depths: true, ..Extras::default() }, &mut part);
            part
        });
        parts.flat_map(|part| part.depths).collect()
    }

    fn estimate_cluster(&self, cluster: &Cluster, local: Local, extras: Extras) -> Part {
        let genes = self.library.genes;
        let blank = |isoform| Estimate {
            details: extras.details.then(|| Details { group: isoform, ..Details::default() }.into()),
            replicates: vec![0.0; extras.replicates].into(),
            ..Estimate::default()
        };
        let mut part = Part::default();
        if !extras.shares {
            part.estimates = self.library.isoforms(cluster).map(blank).collect();
        }
        if cluster.fragments > 0.0 || extras.fates || extras.depths {
            self.fill_in(self.solve(cluster, local, extras.fates), extras, &mut part);
        }
        for (estimate, isoform) in part.estimates.iter_mut().zip(self.library.isoforms(cluster)) {
            if estimate.count == 0.0 {
                let silent = self.silent.get_or_init(|| SilentLengths::new(self.library, &self.tables));
                estimate.effective_length =
                    silent.of(&self.tables, genes.isoforms[isoform].length(), genes.strand_of(isoform));
            }
            estimate.effective_length = (estimate.effective_length * self.levels.length_scale).max(1.0);
        }
        part
    }

    fn fill_in(&self, solved: Solved, extras: Extras, part: &mut Part) {
        let is_pooled = self.levels.prior.is_pooled();
        let has_usages = is_pooled && solved.fit.rates.layout.molecules.tracks.iter().any(|it| it.usage.is_some());
        let noise = if extras.shares || has_usages { UNSHARED_NOISE } else { 1.0 };
        let posterior = self.posterior(&solved.fit, noise, is_pooled);
        if extras.shares {
            let shares =
                posterior.shares(&self.levels.prior, &Self::molecules(&solved.fit, false), &solved.fit.counts());
            let forms = solved.fit.rates.layout.molecules.tracks.iter().map(Track::form);
            part.shares = forms.zip(shares).filter(|(_, share)| share.fragments > 0.0).collect();
            return;
        }
        let (levels, uncertainty) =
            posterior.conclude(&self.levels.prior, extras, || self.posterior(&solved.fit, 1.0, true));
        if extras.fates {
            part.fates = fates::of_genes(self.library, &solved, &levels);
        }
        if extras.depths {
            part.depths = depths::of_cluster(self.library, &solved.fit, &levels);
        }
        let (mut fit, estimates) = (solved.fit, &mut part.estimates);
        let (counts, towers) = (allocate(&fit.problem, &levels), allocate(&fit.towers, &levels));
        let lengths =
            self.plain_lengths(&mut fit, &Vec::from_iter(counts.iter().zip(&towers).map(|(a, b)| a + b > 0.0)));

        let molecules = &fit.rates.layout.molecules;
        let tracks_of = |track: usize| [track].into_iter().chain(molecules.tracks[track].shortened.clone());
        let by_isoform = |counts: &[f64], track| tracks_of(track).map(|track| counts[track]).sum::<f64>();
        let level = |track: usize| counts[track] / lengths[track];
        for (track, estimate) in estimates.iter_mut().enumerate() {
            estimate.is_unsettled = solved.is_unsettled;
            estimate.count = by_isoform(&counts, track) + by_isoform(&towers, track);
            estimate.effective_length = estimate.count / tracks_of(track).map(level).sum::<f64>().max(1e-30);
        }
        let Some(uncertainty) = uncertainty else { return };

        let shared_out = |levels: &[f64]| {
            let (counts, towers) = (allocate(&fit.problem, levels), allocate(&fit.towers, levels));
            (0..molecules.annotated).map(|track| by_isoform(&counts, track) + by_isoform(&towers, track)).collect()
        };
        let draws =
            Draws { uncertainty: &uncertainty, shared_out: &shared_out, first_isoform: molecules.tracks[0].isoform };
        draws.fill_in(estimates, extras);
        if extras.details {
            let (groups, unique) = (uncertainty.groups(), unique_counts(&fit));
            for (track, details) in estimates.iter_mut().filter_map(|it| it.details.as_mut()).enumerate() {
                let main = tracks_of(track).rev().max_by(|&a, &b| level(a).total_cmp(&level(b))).unwrap_or(track);
                let (own, total) = (&molecules.tracks[main], tracks_of(track).map(level).sum::<f64>());
                details.group = molecules.tracks.get(groups[main]).unwrap_or(own).isoform.min(own.isoform);
                details.unique = unique[track];
                details.tower = by_isoform(&towers, track);
                details.end_in_use = (total > 0.0)
                    .then(|| (own.three_prime_end(&self.library.genes.isoforms[own.isoform]), level(main) / total));
            }
        }
    }
}

/// Per annotated track: the uniquely placed fragments that fit no other. One that they overrun, or that lies on the other
/// strand, counts only if all do.
fn unique_counts(fit: &Fit) -> Vec<f64> {
    let (molecules, rows) = (&fit.rates.layout.molecules, &fit.rates.layout.rows);
    let sole = |row: &Row| {
        let fitting = rows.entries_of(row).iter().filter_map(|entry| {
            let track = molecules.tracks[..molecules.annotated].get(entry.molecule as usize)?;
            let is_inside =
                End::BOTH.iter().all(|&end| track.to_edge(end, entry.offsets[end]) as i32 + TIP_ZONES[0] >= 0);
            Some((entry.molecule as usize, (!entry.leaks, is_inside)))
        });
        let best = fitting.clone().map(|(_, merit)| merit).max()?;
        let mut fitting = fitting.filter(|&(_, merit)| merit == best);
        fitting.next().filter(|_| fitting.next().is_none()).map(|(track, _)| track)
    };
    let mut unique = vec![0.0; molecules.annotated];
    for row in rows.rows.iter().filter(|row| matches!(row.source, Source::Unique { .. })) {
        sole(row).inspect(|&track| unique[track] += row.count);
    }
    unique
}
