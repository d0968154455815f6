//! With the curves held: each isoform's fragments and effective length.

use rayon::prelude::*;

use super::Library;
use super::local::Fit;
use super::tables::Tables;
use crate::bias::{GlobalCurve, LocalCurve};
use crate::loci::knob;
use crate::model::{Details, Estimate, Extras};
use crate::solve::posterior::{Posterior, Prior};

/// Per molecule: the first track of its gene. Unspliced RNAs stand alone.
fn families(fit: &Fit) -> Vec<Option<u32>> {
    let layout = &fit.rates.layout;
    let first = |gene| layout.tracks.iter().position(|track| track.gene == gene).map(|at| at as u32);
    layout.tracks.iter().map(|track| first(track.gene)).chain(layout.unspliced.iter().map(|_| None)).collect()
}

fn dispersion(fit: &Fit) -> f64 {
    let weights = fit.rates.local.as_flattened().iter().zip(fit.rates.layout.cells.ends.as_flattened());
    let (misfit, cells) = weights
        .fold((0.0, 1.0), |(a, b), (&u, &x)| (a + f64::from(x * (u - 1.0).powi(2) / u), b + f64::from(x.min(1.0))));
    knob("phi0", 1.0) + (knob("phi", 0.0) * misfit / cells).powf(knob("phipow", 1.0))
}

impl Library<'_> {
    fn learn_prior(&self, tables: &Tables, local: &[LocalCurve]) -> Prior {
        let fits: Vec<Fit> = self.sample(false).par_iter().map(|&locus| self.solved(locus, tables, local)).collect();
        let mut tops: Vec<f64> = fits.iter().map(|fit| fit.levels.iter().sum::<f64>()).collect();
        tops.sort_by(f64::total_cmp);
        let mut prior = Prior::vague(tops.get(tops.len() / 2).map_or(1.0, |top| top * knob("typ", 0.5)));
        let families: Vec<_> = fits.iter().map(families).collect();
        let mut posteriors: Vec<_> = (fits.iter().zip(&families))
            .map(|(fit, families)| Posterior::new(&fit.rates.problem, families, &fit.levels, dispersion(fit)))
            .collect();
        for _ in 0..knob("learn", 4.0) as usize {
            posteriors.par_iter_mut().for_each(|posterior| posterior.refine(&prior, 2, 0.0, false));
            let cases = posteriors.iter().flat_map(|posterior| posterior.cases.iter().flatten().copied());
            let cases: Vec<_> = cases.filter(|(_, standing)| standing.others * standing.exposure > 20.0).collect();
            prior = prior.learn(&cases);
        }
        if knob("v", 0.0) > 0.0 {
            eprintln!("{prior:.3?}");
        }
        prior
    }

    /// One estimate for each isoform.
    pub fn estimate(&self, global: &GlobalCurve, local: &[LocalCurve], extras: Extras) -> Vec<Estimate> {
        let tables = Tables::new(global, &self.protocol);
        let prior = self.learn_prior(&tables, local);
        let solved = (0..self.parts.len()).into_par_iter().flat_map_iter(|locus| {
            let mut fit = self.solved(locus, &tables, local);
            let mut counts = fit.counts();
            let mut variances = counts.clone();
            if knob("ep", 1.0) > 0.0 && counts.len() < 200 {
                let families = families(&fit);
                let mut posterior = Posterior::new(&fit.rates.problem, &families, &fit.levels, dispersion(&fit));
                let sweeps = knob("sweeps", 2.0) as usize;
                for _ in 0..knob("outer", 3.0) as usize {
                    posterior.refine(&prior, sweeps, 0.0, false);
                }
                variances.clone_from(&posterior.variances);
                let least = knob("least", 0.5);
                posterior.refine(&prior, sweeps, least * 0.5, false);
                posterior.refine(&prior, sweeps, least, false);
                posterior.refine(&prior, sweeps, 0.0, knob("selected", 0.0) > 0.0);
                counts = posterior.allocate(&fit.levels);
            }
            let plain = knob("plain", 1.0) as f32;
            fit.rates.local.as_flattened_mut().iter_mut().for_each(|weight| *weight = weight.powf(1.0 - plain));
            fit.rates.update_lengths(&tables);
            let tracks = fit.rates.layout.tracks.iter().enumerate();
            let estimates = tracks.map(|(index, track)| {
                let details = Details { unique: 0.0, standard_error: variances[index].sqrt(), group: track.isoform };
                let (count, effective_length) = (counts[index], fit.rates.problem.exposures[index]);
                let replicates = vec![count as f32; extras.replicates];
                (
                    track.isoform,
                    Estimate { count, effective_length, details: extras.details.then_some(details), replicates },
                )
            });
            estimates.collect::<Vec<_>>()
        });
        let mut estimates = vec![Estimate::default(); self.genes.isoforms.len()];
        for (isoform, estimate) in solved.collect::<Vec<_>>() {
            estimates[isoform] = estimate;
        }
        // The curves have no scale of their own. This one leaves the library as many molecules as no bias would.
        let flat = |(estimate, isoform): (&Estimate, &crate::genes::Isoform)| {
            estimate.count / self.protocol.flat_length(isoform.length())
        };
        let flat: f64 = estimates.iter().zip(&self.genes.isoforms).filter(|pair| pair.0.count > 0.0).map(flat).sum();
        let molecules: f64 = estimates.iter().map(|estimate| estimate.count / estimate.effective_length).sum();
        let scale = if flat > 0.0 { molecules / flat } else { 1.0 };
        estimates
            .iter_mut()
            .for_each(|estimate| estimate.effective_length = (estimate.effective_length * scale).max(1.0));
        estimates
    }
}
