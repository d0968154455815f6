//! Fits a locus's local curves: a tilt per gene, and weights for the left and right ends in each cell.

use rayon::prelude::*;

use super::Library;
use super::layout::Layout;
use super::rates::{Rates, TILT_REACH};
use super::tables::{STEP, Tables, distance_of};
use crate::genes::Strand;
use crate::knob::knob;
use crate::solve::{ROUGH, maximise_within};

/// How far genes stray from the global curve in this library: the variances of the local curves' priors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    /// Of an exonic cell's weight, whatever its width, and times its width; and of an intronic cell's.
    pub cells: [f64; 3],
    /// Of the logarithm of a gene's factor per kb.
    pub tilt: f64,
}

impl Spread {
    pub fn of_cell(&self, width: u32, exonic: bool) -> f64 {
        (if exonic { self.cells[0] } else { self.cells[2] } + self.cells[1] / f64::from(width)).clamp(1e-6, 2.0)
    }
}

pub struct Fit<'a> {
    pub rates: Rates<'a>,
    pub levels: Vec<f64>,
    /// Per gene: its tilt without shrinkage, and that estimate's precision.
    raw_tilts: Vec<[f64; 2]>,
}

impl<'a> Fit<'a> {
    pub fn new(library: &'a Library, locus: usize, tables: &Tables) -> Self {
        let rates = Rates::new(Layout::new(library, locus), &library.protocol, tables);
        Self { levels: vec![0.0; rates.layout.molecules()], rates, raw_tilts: Vec::new() }
    }

    pub fn solve(&mut self, tables: &Tables, tolerance: f64) {
        let before = self.rates.problem.exposures.clone();
        self.rates.update(tables);
        let levels = self.levels.iter_mut().zip(before).zip(&self.rates.problem.exposures);
        levels.for_each(|((level, old), new)| *level *= old / new);
        maximise_within(&self.rates.problem, &mut self.levels, tolerance);
    }

    /// Per molecule: its expected fragments.
    pub fn counts(&self) -> Vec<f64> {
        self.levels.iter().zip(&self.rates.problem.exposures).map(|(level, exposure)| level * exposure).collect()
    }

    /// Moves the curves towards their best at the present levels.
    pub fn step(&mut self, spread: &Spread) {
        let rates = &mut self.rates;
        let (expected, cells) = (rates.expected_ends(&self.levels), &rates.layout.cells);
        let coupling = if rates.protocol.paired { 1.0 } else { 0.0 };
        // Per slot and side: the residual that the new weight leaves, and the share of information, per expected end.
        let mut left_over = vec![[[0.0f32; 2]; 2]; expected.len()];
        let mut local = rates.local.clone();
        for (slot, weights) in local.iter_mut().enumerate() {
            let cell = slot % cells.len();
            let strength = (1.0 / spread.of_cell(cells.span(cell).length(), cells.exonic[cell])) as f32;
            for side in (0..2).filter(|&side| expected[slot][side] > 0.0) {
                let (mean, weight) = (expected[slot][side], &mut weights[side]);
                let prior = strength * *weight;
                // The weights of a pair's other end answer to the same fragments, so each takes part of the step.
                let wanted = (cells.ends[slot][side] + strength) / (mean + prior);
                *weight *= wanted.powf(1.0 / (1.0 + coupling * mean / (mean + prior)));
                let kept = prior / (prior + (1.0 + coupling) * mean);
                let residual = if kept > 0.99 { cells.ends[slot][side] - mean } else { strength * (*weight - 1.0) };
                left_over[slot][side] = [residual / mean, kept];
            }
        }

        let layout = &rates.layout;
        let mut genes: Vec<(usize, [f64; 2], f64)> = Vec::new();
        for (index, track) in layout.tracks.iter().enumerate() {
            let (mut residuals, mut moments) = ([0.0; 2], [0.0; 3]);
            if self.levels[index] > 0.0 && track.strand != Strand::Unknown {
                rates.track_ends(index, |piece, ends| {
                    let piece = layout.pieces[piece];
                    for (end, side) in track.sides().into_iter().enumerate() {
                        let shift = rates.protocol.mean_length * (end as f64 - 0.5);
                        let distance = (distance_of((piece.from / STEP) as usize) + shift).min(TILT_REACH) / 1000.0;
                        let [residual, kept] =
                            left_over[piece.slot as usize][side].map(|share| f64::from(share * ends[end]));
                        residuals = [residuals[0] + residual, residuals[1] + residual * distance];
                        moments =
                            [moments[0] + kept, moments[1] + kept * distance, moments[2] + kept * distance * distance];
                    }
                });
            }
            let (centre, scale) =
                (moments[1] / moments[0].max(1e-30), self.levels[index] / (1.0 + f64::from(coupling)));
            let found = [residuals[1] - centre * residuals[0], moments[2] - centre * moments[1]].map(|sum| sum * scale);
            match genes.iter_mut().rfind(|gene| gene.0 == track.gene) {
                Some((_, sums, _)) => *sums = [sums[0] + found[0], sums[1] + found[1]],
                None => genes.push((track.gene, found, rates.tilts[index])),
            }
        }
        self.raw_tilts.clear();
        for (_, [score, information], tilt) in &mut genes {
            self.raw_tilts.push([*tilt + *score / information.max(1e-9), *information]);
            *tilt += ((*score * spread.tilt - *tilt) / (*information * spread.tilt + 1.0)).clamp(-0.5, 0.5);
        }
        for (tilt, track) in rates.tilts.iter_mut().zip(&layout.tracks) {
            *tilt = genes.iter().rfind(|gene| gene.0 == track.gene).map_or(0.0, |gene| gene.2);
        }
        rates.local = local;
    }

    pub fn settle(&mut self, tables: &Tables, spread: &Spread) {
        for _ in 0..knob("rounds", 12.0) as usize {
            self.solve(tables, 100.0 * ROUGH);
            self.step(spread);
        }
    }

    /// The cells that are deep enough to tell their spread: observed and expected ends, width, and whether exonic.
    fn witnesses(&self) -> Vec<(f64, f64, u32, bool)> {
        let (expected, cells) = (self.rates.expected_ends(&self.levels), &self.rates.layout.cells);
        let sides = (0..expected.len()).flat_map(|slot| [(slot, 0), (slot, 1)]);
        let witnesses = sides.map(|(slot, side)| {
            let (mean, cell) = (expected[slot][side] / self.rates.local[slot][side], slot % cells.len());
            (f64::from(cells.ends[slot][side]), f64::from(mean), cells.span(cell).length(), cells.exonic[cell])
        });
        witnesses.filter(|witness| witness.1 > 2.0).collect()
    }
}

/// The best of a geometric ladder of values, climbing from the middle out. `fit` is taken to have one peak.
fn best_of(low: f64, high: f64, fit: impl Fn(f64) -> f64) -> f64 {
    let (mut at, mut stride) = ((low * high).sqrt(), (high / low).powf(0.25));
    let mut best = fit(at);
    for _ in 0..6 {
        for trial in [at / stride, at * stride] {
            let value = fit(trial);
            if value > best {
                (at, best) = (trial, value);
                break;
            }
        }
        stride = stride.sqrt();
    }
    at
}

/// Learns the spread by marginal likelihood on a sample of loci.
pub fn learn_spread(library: &Library, tables: &Tables) -> Spread {
    let mut fits: Vec<Fit> = library.sample(true).par_iter().map(|&locus| Fit::new(library, locus, tables)).collect();
    let mut spread = Spread::default();
    for _ in 0..knob("srounds", 5.0) as usize {
        let witnesses = fits.par_iter_mut().flat_map_iter(|fit| {
            fit.solve(tables, 100.0 * ROUGH);
            fit.witnesses()
        });
        let witnesses: Vec<_> = witnesses.collect();
        let witnesses: Vec<_> = witnesses.iter().step_by(witnesses.len() / 8000 + 1).collect();
        for (part, high) in [(1, 100.0), (0, 2.0), (2, 2.0)] {
            spread.cells[part] = best_of(high * 1e-5, high, |variance| {
                let mut trial = spread;
                trial.cells[part] = variance;
                let counted = witnesses.iter().filter(|witness| witness.3 == (part < 2));
                let likelihood = counted.map(|&&(seen, mean, width, exonic)| {
                    let strength = 1.0 / trial.of_cell(width, exonic);
                    libm::lgamma(seen + strength)
                        - libm::lgamma(strength)
                        - strength * (mean / strength).ln_1p()
                        - seen * (mean + strength).ln()
                });
                likelihood.sum::<f64>() - 20.0 * variance / high
            });
        }
        fits.par_iter_mut().for_each(|fit| fit.step(&spread));
        let tilts: Vec<_> = fits.iter().flat_map(|fit| &fit.raw_tilts).filter(|tilt| tilt[1] > 2.0).collect();
        let fit = |variance: f64| {
            // Student's t: a few genes with wrong annotations must not loosen all others.
            let likelihood = |[tilt, precision]: [f64; 2]| {
                let variance = variance + 1.0 / precision;
                -0.5 * variance.ln() - 3.0 * (tilt * tilt / variance / 5.0).ln_1p()
            };
            tilts.iter().map(|&&tilt| likelihood(tilt)).sum::<f64>() - 20.0 * variance
        };
        let best = best_of(1e-5, 0.5, fit);
        spread.tilt = if fit(best) - fit(0.0) > knob("tiltsig", 4.0) { best * knob("tiltx", 1.0) } else { 0.0 };
    }
    spread.cells = spread.cells.map(|v| v * knob("cellx", 1.0));
    spread.cells[0] += knob("cell0", 0.0);
    if knob("v", 0.0) > 0.0 {
        eprintln!("{spread:.4?}");
    }
    spread
}
