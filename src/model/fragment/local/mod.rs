//! Fits a locus's local curves: a tilt per gene, and weights for the left and right ends in each cell.

pub mod spread;
pub mod weights;

use self::spread::Spread;
use super::locus::fit::{Fit, ROUGH, SKETCHY};
use super::locus::rates::{TILT_REACH, step_of};
use super::tables::{Tables, distance_of};
use crate::reference::Strand;
use crate::solve::maximise_within;

/// Only the deepest loci take this many; more changed no error on real reads.
const ROUNDS: usize = 12;
/// A locus has settled when a round moves its counts by this share of their Poisson noise, or gains this little.
const SETTLED: f64 = 0.03;
const SLIGHT_GAIN: f64 = 2.0;

/// A gene's tilt without shrinkage, and the precision of that.
pub struct RawTilt {
    pub tilt: f64,
    pub precision: f64,
}

/// Per expected end in a cell, once its weight has moved: the residual, and the share of information that is left.
#[derive(Clone, Copy, Default)]
struct LeftOver {
    residual: f32,
    information: f32,
}

impl Fit<'_> {
    /// Fits curves and levels in turn, until the counts move by far less than their sampling noise.
    pub fn settle(&mut self, tables: &Tables, spread: &Spread) {
        self.solve(tables, SKETCHY);
        self.prune();
        maximise_within(&self.problem, &mut self.levels, ROUGH);
        let enough = SETTLED * self.problem.counts.iter().sum::<f64>().sqrt();
        for round in 1..=ROUNDS {
            let (before, (_, gain)) = (self.counts(), self.step(spread));
            if round == ROUNDS || gain < SLIGHT_GAIN {
                break;
            }
            self.solve(tables, ROUGH);
            let moved: f64 = self.counts().iter().zip(before).map(|(now, before)| (now - before).abs()).sum();
            if moved < enough && round > 1 {
                break;
            }
        }
    }

    /// Moves the curves towards their best at the present levels. Also returns about twice the gain in log-likelihood.
    pub fn step(&mut self, spread: &Spread) -> (Vec<RawTilt>, f64) {
        let (left_over, mut gain) = self.step_cells(spread);
        let (layout, mut raw) = (&self.rates.layout, Vec::new());
        let mut tracks: Vec<usize> = (0..layout.tracks.len()).collect();
        tracks.sort_by_key(|&track| layout.tracks[track].gene);
        for gene in tracks.chunk_by(|&a, &b| layout.tracks[a].gene == layout.tracks[b].gene) {
            let told = gene
                .iter()
                .filter(|&&track| self.levels[track] > 0.0 && layout.tracks[track].strand != Strand::Unknown);
            let told = told.map(|&track| self.tilt_evidence(track, &left_over));
            let [score, precision] = told.fold([0.0; 2], |sum, one| [sum[0] + one[0], sum[1] + one[1]]);
            let tilt = self.rates.tilts[gene[0]];
            raw.push(RawTilt { tilt: tilt + score / precision.max(1e-9), precision });
            // Newton's step is good for changes of less than two-fold per kb.
            let change = ((score * spread.tilt - tilt) / (precision * spread.tilt + 1.0)).clamp(-0.5, 0.5);
            // More than three standard deviations is a wrong annotation, not decay.
            let most = 3.0 * spread.tilt.sqrt();
            let change = (tilt + change).clamp(-most, most) - tilt;
            gain += change * change * precision;
            gene.iter().for_each(|&track| self.rates.tilts[track] = tilt + change);
        }
        (raw, gain)
    }

    /// Moves each weight towards `(x + k) / (μ + k)`.
    fn step_cells(&mut self, spread: &Spread) -> (Vec<[LeftOver; 2]>, f64) {
        let (expected, cells) = (self.rates.expected_ends(&self.levels), &self.rates.layout.cells);
        let coupling = if self.rates.protocol.paired { 1.0 } else { 0.0 };
        let (mut left_over, mut gain) = (vec![[LeftOver::default(); 2]; expected.len()], 0.0);
        for (slot, weights) in self.rates.local.iter_mut().enumerate() {
            let strength = 1.0 / spread.of_cell(cells.widths[slot], cells.exonic[slot]);
            for side in (0..2).filter(|&side| expected[slot][side] > 1e-20) {
                let (seen, mean, weight) = (cells.ends[slot][side], expected[slot][side], &mut weights[side]);
                let prior = strength * *weight;
                let wanted = (seen + strength) / (mean + prior);
                // The weights of a pair's other end answer to the same fragments, so each takes only a power of the
                // step. This ratio is close to that power, and bounded.
                let power = (mean + prior) / (mean + prior + coupling * mean);
                let factor = ((1.0 + power) * wanted + 1.0 - power) / ((1.0 - power) * wanted + 1.0 + power);
                *weight *= factor;
                gain += f64::from(mean * (factor - 1.0).powi(2));
                let information = prior / (prior + (1.0 + coupling) * mean);
                let residual = if information > 0.9 { (seen - mean) * information } else { strength * (*weight - 1.0) };
                left_over[slot][side] = LeftOver { residual: residual / mean, information };
            }
        }
        (left_over, gain)
    }

    /// The score and the information that one isoform, with a free level, gives its gene's tilt.
    fn tilt_evidence(&self, track: usize, left_over: &[[LeftOver; 2]]) -> [f64; 2] {
        let (sides, protocol) = (self.rates.layout.tracks[track].sides(), self.rates.protocol);
        let (mut residuals, mut moments) = ([0.0; 2], [0.0; 3]);
        self.rates.track_ends(track, |piece, _, ends| {
            for (end, to_middle) in [-0.5, 0.5].into_iter().enumerate() {
                let distance = (distance_of(step_of(piece.from)) + to_middle * protocol.mean_length).min(TILT_REACH);
                let LeftOver { residual, information } = left_over[piece.slot as usize][sides[end]];
                let (residual, information) = (f64::from(residual * ends[end]), f64::from(information * ends[end]));
                residuals = [residuals[0] + residual, residuals[1] + residual * distance];
                let first = information * distance;
                moments = [moments[0] + information, moments[1] + first, moments[2] + first * distance];
            }
        });
        let (centre, scale) = (moments[1] / moments[0].max(1e-30), self.levels[track] / protocol.ends_per_fragment());
        [
            (residuals[1] - centre * residuals[0]) * scale / 1e3,
            (moments[2] - centre * moments[1]).max(0.0) * scale / 1e6,
        ]
    }
}
