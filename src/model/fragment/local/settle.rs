//! Fits a cluster's local curves, in turn with its levels.

use super::spread::Spread;
use crate::model::assumptions::local::TILT_REACH;
use crate::model::fragment::locus::fit::{Fit, ROUGH};
use crate::model::fragment::tables::{Tables, distance_of, step_of};
use crate::reference::{ByEnd, BySide, End, Opposites, Side, Strand};
use crate::solve::maximise_within;

/// Only the deepest loci take this many; more changed no error on real reads.
const ROUNDS: usize = 12;
/// A cluster has settled when a round moves its counts by this share of their Poisson noise, or gains this little.
const SETTLED: f64 = 0.15;
const SLIGHT_GAIN: f64 = 2.0;
/// Newton's step is good for changes of less than two-fold per kb.
const LONGEST_TILT_STEP: f64 = 0.5;
/// A tilt of more standard deviations is a wrong annotation, not decay.
const MOST_DEVIATIONS: f64 = 3.0;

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

/// Goes on from a coarse solution until the counts move by far less than their sampling noise.
pub fn settle(fit: &mut Fit, tables: &Tables, spread: &Spread) {
    maximise_within(&fit.problem, &mut fit.levels, ROUGH);
    let enough = SETTLED * fit.problem.counts.iter().sum::<f64>().sqrt();
    for round in 1..=ROUNDS {
        let (before, (_, gain)) = (fit.counts(), step(fit, spread));
        if round == ROUNDS || gain < SLIGHT_GAIN {
            break;
        }
        fit.solve(tables, ROUGH);
        let moved: f64 = fit.counts().iter().zip(before).map(|(now, before)| (now - before).abs()).sum();
        if moved < enough && round > 1 {
            break;
        }
    }
}

/// Moves the curves towards their best at the present levels. Also returns about twice the gain in log-likelihood.
pub fn step(fit: &mut Fit, spread: &Spread) -> (Vec<RawTilt>, f64) {
    let (left_over, mut gain) = step_cells(fit, spread);
    let (all, mut raw) = (&fit.rates.layout.molecules.tracks, Vec::new());
    // A gene with loci far apart has a tilt in each.
    let gene_of = |track: usize| (all[track].member, all[track].gene);
    let mut tracks: Vec<usize> = (0..all.len()).collect();
    tracks.sort_by_key(|&track| gene_of(track));
    for gene in tracks.chunk_by(|&a, &b| gene_of(a) == gene_of(b)) {
        let told = gene.iter().filter(|&&track| fit.levels[track] > 0.0 && all[track].strand != Strand::Unknown);
        let told = told.map(|&track| tilt_evidence(fit, track, &left_over));
        let (score, precision) = told.fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let (score, precision) = (score / (1.0 + spread.copies), precision / (1.0 + spread.copies));
        let tilt = fit.rates.tilts[gene[0]];
        raw.push(RawTilt { tilt: tilt + score / precision.max(1e-9), precision });
        let change = (score * spread.tilt - tilt) / (precision * spread.tilt + 1.0);
        let most = MOST_DEVIATIONS * spread.tilt.sqrt();
        let change = (tilt + change.clamp(-LONGEST_TILT_STEP, LONGEST_TILT_STEP)).clamp(-most, most) - tilt;
        gain += change * change * precision;
        gene.iter().for_each(|&track| fit.rates.tilts[track] = tilt + change);
    }
    (raw, gain)
}

/// Moves each weight towards `(x + k) / (μ + k)`.
fn step_cells(fit: &mut Fit, spread: &Spread) -> (Vec<BySide<LeftOver>>, f64) {
    let (expected, cells) = (fit.rates.expected_ends(&fit.levels), &fit.rates.layout.cells);
    let coupling = if fit.rates.protocol.paired { 1.0 } else { 0.0 };
    let (mut left_over, mut gain) = (vec![BySide::default(); expected.len()], 0.0);
    let total = |by_cell: &[BySide<f32>]| by_cell.iter().map(|ends| f64::from(ends.sum())).sum::<f64>();
    let usually_shared = (total(&cells.shared) / (total(&cells.ends) + 1e-9)) as f32;
    for (cell, weights) in fit.rates.local.iter_mut().enumerate().filter(|(cell, _)| cells.exonic[*cell]) {
        let strength = (1.0 + spread.copies as f32) / spread.of_cell(cells.width(cell));
        for side in Side::BOTH.into_iter().filter(|&side| expected[cell][side] > 1e-20) {
            // A weight cancels within a class only if the class has one place, so multi-mapped ends have no say.
            let (ends, shared, weight) = (cells.ends[cell][side], cells.shared[cell][side], &mut weights[side]);
            let unique = 1.0 - (shared + usually_shared) / (ends + 1.0);
            let (seen, mean) = (ends - shared, expected[cell][side] * unique);
            let strength = strength / unique.max(1e-3);
            let prior = strength * *weight;
            let wanted = (seen + strength) / (mean + prior);
            // The weights of a pair's other end answer to the same fragments, so each takes only a power of the step.
            // This ratio is close to that power, and bounded.
            let power = (mean + prior) / (mean + prior + coupling * mean);
            let factor = ((1.0 + power) * wanted + 1.0 - power) / ((1.0 - power) * wanted + 1.0 + power);
            *weight *= factor;
            gain += f64::from(mean * (factor - 1.0).powi(2));
            let information = prior / (prior + (1.0 + coupling) * mean);
            let residual = if information > 0.9 {
                (ends - expected[cell][side]) * information
            } else {
                strength * (*weight - 1.0)
            };
            left_over[cell][side] = LeftOver { residual: residual / expected[cell][side], information };
        }
    }
    (left_over, gain / (1.0 + spread.copies))
}

/// The score and the information that one isoform, with a free level, gives its gene's tilt.
fn tilt_evidence(fit: &Fit, track: usize, left_over: &[BySide<LeftOver>]) -> (f64, f64) {
    let (strand, protocol) = (fit.rates.layout.molecules.tracks[track].strand, fit.rates.protocol);
    let to_middle = ByEnd::new(-0.5, 0.5).map(|half| half * protocol.mean_length);
    // Sums of the residuals and of the information, and their moments in the distance.
    let (mut residuals, mut residual_moment) = (0.0, 0.0);
    let (mut informations, mut first_moment, mut second_moment) = (0.0, 0.0, 0.0);
    fit.rates.track_ends(track, |piece, _, ends| {
        for end in End::BOTH {
            let distance = (f64::from(distance_of(step_of(piece.from))) + to_middle[end]).min(TILT_REACH);
            let LeftOver { residual, information } = left_over[piece.cell as usize][strand.side(end)];
            let (residual, information) = (f64::from(residual * ends[end]), f64::from(information * ends[end]));
            residuals += residual;
            residual_moment += residual * distance;
            informations += information;
            first_moment += information * distance;
            second_moment += information * distance * distance;
        }
    });
    let (centre, scale) = (first_moment / informations.max(1e-30), fit.levels[track] / protocol.seen_ends());
    (
        (residual_moment - centre * residuals) * scale / 1e3,
        (second_moment - centre * first_moment).max(0.0) * scale / 1e6,
    )
}
