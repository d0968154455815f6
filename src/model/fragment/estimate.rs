//! With the curves held: each isoform's fragments and effective length.

use rayon::prelude::*;

use super::Library;
use super::local::Fit;
use super::tables::Tables;
use crate::bias::{GlobalCurve, LocalCurve};
use crate::knob::knob;
use crate::model::{Details, Estimate, Extras};
use crate::solve::Problem;
use crate::solve::posterior::{Posterior, Prior};

/// Per molecule: the first track of its gene. Unspliced RNAs stand alone.
fn families(fit: &Fit) -> Vec<Option<u32>> {
    let layout = &fit.rates.layout;
    let first = |gene| layout.tracks.iter().position(|track| track.gene == gene).map(|at| at as u32);
    layout.tracks.iter().map(|track| first(track.gene)).chain(layout.unspliced.iter().map(|_| None)).collect()
}

fn noise(fit: &Fit) -> [f64; 2] {
    let (expected, cells) = (fit.rates.expected_ends(&fit.levels), &fit.rates.layout.cells);
    let mut sums = [0.0; 2];
    for slot in (0..expected.len()).filter(|slot| cells.exonic[slot % cells.len()]) {
        for side in 0..2 {
            let weight = f64::from(fit.rates.local[slot][side]);
            let mean = f64::from(expected[slot][side]) / weight;
            let w = 1.0 / (1.0 + mean / 20.0);
            sums[0] += w * (f64::from(cells.ends[slot][side]) - mean) * (weight - 1.0);
            sums[1] += w * mean / f64::from(cells.span(slot % cells.len()).length());
        }
    }
    sums
}

fn discounted(fit: &Fit, noise: f64) -> Problem {
    let (problem, layout) = (&fit.rates.problem, &fit.rates.layout);
    let lengths =
        layout.tracks.iter().map(|track| track.length).chain(layout.unspliced.iter().map(|it| it.span.length()));
    let depths: Vec<f64> = fit.counts().iter().zip(lengths).map(|(count, length)| count / f64::from(length)).collect();
    let mut result = problem.clone();
    let mut pulls = vec![[1e-300; 2]; depths.len()];
    for ((count, members, weights), kept) in problem.rows().zip(&mut result.counts) {
        let depth: f64 = members.iter().map(|&member| depths[member as usize]).sum();
        let mean: f64 = members.iter().zip(weights).map(|(&member, weight)| weight * fit.levels[member as usize]).sum();
        *kept = count / (1.0 + noise * depth);
        for (&member, weight) in members.iter().zip(weights) {
            let pull = &mut pulls[member as usize];
            *pull = [pull[0] + count * weight / mean, pull[1] + *kept * weight / mean];
        }
    }
    for (exposure, [all, kept]) in result.exposures.iter_mut().zip(pulls) {
        *exposure = kept + (*exposure - all).max(0.0) * (kept / all).powf(knob("zpow", 0.5));
    }
    result
}

impl Library<'_> {
    fn learn_prior(&self, tables: &Tables, local: &[LocalCurve]) -> (Prior, f64) {
        let fits: Vec<Fit> = self.sample(false).par_iter().map(|&locus| self.solved(locus, tables, local)).collect();
        let mut tops: Vec<f64> = fits.iter().map(|fit| fit.levels.iter().sum::<f64>()).collect();
        tops.sort_by(f64::total_cmp);
        let mut prior = Prior::vague(tops.get(tops.len() / 2).map_or(1.0, |top| top * knob("typ", 0.5)));
        let families: Vec<_> = fits.iter().map(families).collect();
        let sums = fits.iter().map(noise).fold([0.0, 1e-9], |a, b| [a[0] + b[0], a[1] + b[1]]);
        let noise = knob("phi", 3.0) * (sums[0] / sums[1]).max(0.0);
        let problems: Vec<_> = fits.iter().map(|fit| discounted(fit, noise)).collect();
        let mut posteriors: Vec<_> =
            (0..fits.len()).map(|i| Posterior::new(&problems[i], &families[i], &fits[i].levels, 1.0)).collect();
        for _ in 0..knob("learn", 4.0) as usize {
            posteriors
                .par_iter_mut()
                .for_each(|posterior| posterior.refine(&prior, &[0.0; 2], knob("sel0", 0.0) > 0.0));
            let cases = posteriors.iter().flat_map(|posterior| posterior.cases.iter().flatten().copied());
            let cases: Vec<_> = cases.filter(|(_, standing)| standing.others * standing.exposure > 20.0).collect();
            prior = prior.learn(&cases);
        }
        if knob("v", 0.0) > 0.0 {
            eprintln!("{prior:.3?} noise {noise}");
        }
        (prior, noise)
    }

    /// One estimate for each isoform.
    pub fn estimate(&self, global: &GlobalCurve, local: &[LocalCurve], extras: Extras) -> Vec<Estimate> {
        let tables = Tables::new(global, &self.protocol);
        let (prior, noise) = self.learn_prior(&tables, local);
        let solved = (0..self.parts.len()).into_par_iter().flat_map_iter(|locus| {
            let mut fit = self.solved(locus, &tables, local);
            let mut counts = fit.counts();
            let mut variances = counts.clone();
            let (families, problem) = (families(&fit), discounted(&fit, noise));
            let mut levels = fit.levels.clone();
            if knob("gold", 0.0) > 0.0 {
                let counts = crate::solve::posterior::gold::gold(&problem, &families, &fit.levels, &prior, 1.0);
                levels = counts.iter().zip(&problem.exposures).map(|(a, b)| a / b).collect();
            } else if knob("ep", 1.0) > 0.0 && counts.len() < 200 {
                let mut posterior = Posterior::new(&problem, &families, &fit.levels, 1.0);
                let sel0 = knob("sel0", 0.0) > 0.0;
                for _ in 0..knob("outer", 2.0) as usize {
                    posterior.refine(&prior, &[0.0; 2], sel0);
                }
                variances.clone_from(&posterior.variances);
                let least = knob("least", 0.6);
                let stages = knob("stages", 4.0);
                for stage in 0..stages as usize {
                    posterior.refine(
                        &prior,
                        &[1.0, 2.0].map(|at| least * (2.0 * stage as f64 + at) / (2.0 * stages)),
                        sel0,
                    );
                }
                posterior.refine(&prior, &[0.0; 2], knob("selected", 1.0) > 0.0);
                levels = posterior.means.iter().zip(&problem.exposures).map(|(a, b)| a / b).collect();
            }
            let held = &fit.rates.problem;
            for (level, most_likely) in levels.iter_mut().zip(&fit.levels) {
                *level += 1e-20 * most_likely;
            }
            let pulls = crate::solve::gradient(held, &levels);
            counts = (0..levels.len()).map(|i| levels[i] * (pulls[i] + held.exposures[i]).max(0.0)).collect();
            fit.rates.floor = 1.0;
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
