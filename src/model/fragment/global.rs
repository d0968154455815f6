//! Fits the global curve on a sample of loci, in turn with their levels.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::Library;
use super::layout::{CLEAR_OF_TIP, Layout};
use super::rates::{Rates, seen_end};
use super::regression::{AXES, Evidence, Regression, VALUES, between_knots};
use super::tables::{OVERRUN, STEP, Tables};
use crate::bias::{Axis, GlobalCurve, rounded};
use crate::genes::Strand;
use crate::knob::knob;
use crate::loci::{FLANK, TIP_ZONES, TRIM};
use crate::solve::{ROUGH, maximise_within};

const ZONES: usize = TIP_ZONES.len() - 1;
/// Fewer isoforms than this cannot tell a library's bias from their own.
const FEWEST_ISOFORMS: usize = 10;
/// An isoform with fewer fragments says too little to be worth the time.
const FEWEST_FRAGMENTS: f64 = 4.0;

struct Findings {
    smooth: Evidence,
    /// By `[5', 3']` end and zone: observed and expected ends.
    tips: [[[f64; 2]; ZONES]; 2],
    isoforms: usize,
}

impl Findings {
    fn none() -> Self {
        Self { smooth: Evidence::none(), tips: [[[0.0; 2]; ZONES]; 2], isoforms: 0 }
    }

    fn add(mut self, other: &Self) -> Self {
        self.smooth.add(&other.smooth);
        let tips = self.tips.as_flattened_mut().as_flattened_mut().iter_mut();
        tips.zip(other.tips.as_flattened().as_flattened()).for_each(|(sum, part)| *sum += part);
        self.isoforms += other.isoforms;
        self
    }
}

pub fn fit(library: &Library) -> GlobalCurve {
    let (protocol, mut regression) = (&library.protocol, Regression::new());
    let prior: [f64; ZONES] = std::array::from_fn(|zone| if TIP_ZONES[zone] < 0 { OVERRUN } else { 1.0 });
    let mut tips = [prior; 2];
    let mut curve = assemble(&regression, &tips);
    let tables = Tables::new(&curve, protocol);
    let start = |&locus: &usize| {
        let layout = Layout::new(library, locus);
        (vec![0.0; layout.molecules()], Rates::new(layout, protocol, &tables))
    };
    let mut loci: Vec<_> = library.sample(true).par_iter().map(start).collect();
    for round in 0..knob("grounds", 10.0) as usize {
        let tables = Tables::new(&curve, protocol);
        let findings = loci.par_iter_mut().map(|(levels, rates)| {
            let before = rates.problem.exposures.clone();
            rates.set_global(&tables);
            rates.update(&tables);
            levels
                .iter_mut()
                .zip(before)
                .zip(&rates.problem.exposures)
                .for_each(|((level, old), new)| *level *= old / new);
            maximise_within(&rates.problem, levels, ROUGH * 100.0);
            examine(rates, levels, &tables)
        });
        let findings = findings.collect::<Vec<_>>().iter().fold(Findings::none(), Findings::add);
        if findings.isoforms < FEWEST_ISOFORMS && round == 0 {
            break;
        }
        let _ = regression.step(&findings.smooth);
        for (tips, found) in tips.iter_mut().zip(findings.tips) {
            let mut above = 1.0;
            for (zone, [observed, expected]) in found.into_iter().enumerate().rev() {
                // Each zone leans on the next one inwards, but for the step at the isoform's end.
                let prior = if TIP_ZONES[zone + 1] == 0 { OVERRUN } else { above };
                let strength = if TIP_ZONES[zone] < 0 { knob("kover", 0.3) / prior.sqrt() } else { knob("ktip", 10.0) };
                tips[zone] = (observed + strength * prior) / (expected / tips[zone] + strength);
                above = tips[zone];
            }
        }
        curve = assemble(&regression, &tips);
    }
    if knob("v", 0.0) > 0.0 {
        for (axis, knots) in &curve.axes {
            eprintln!("{axis:?} {}", knots.iter().map(|k| format!("{}:{:.3}", k.0, k.1)).collect::<Vec<_>>().join(" "));
        }
    }
    curve
}

/// The tip zones are steps, so each has a knot at either end.
fn assemble(regression: &Regression, tips: &[[f64; ZONES]; 2]) -> GlobalCurve {
    let axes = AXES.iter().enumerate().map(|(index, &(axis, _))| {
        let mut knots = regression.weights(index);
        if let Axis::Five | Axis::Three = axis {
            let zones = TIP_ZONES.windows(2).zip(tips[usize::from(axis == Axis::Three)]);
            let near =
                zones.flat_map(|(zone, weight)| [zone[0], zone[1] - 1].map(|at| (f64::from(at), weight * knots[0].1)));
            knots = near.chain(knots.iter().copied()).collect();
            knots.dedup();
        }
        (axis, knots.into_iter().map(|(knot, weight)| (knot, rounded(weight))).collect())
    });
    GlobalCurve { axes: axes.collect() }
}

/// What one locus says about the curve. A cell's ends are shared among its isoforms as they are expected.
fn examine(rates: &Rates, levels: &[f64], tables: &Tables) -> Findings {
    let (layout, mut findings) = (&rates.layout, Findings::none());
    let expected = rates.expected_ends(levels);
    let mut trust = vec![0.0; layout.tracks.len()];
    let mut points = Vec::new();
    for (index, track) in layout.tracks.iter().enumerate() {
        let fragments = levels[index] * rates.problem.exposures[index];
        if fragments < FEWEST_FRAGMENTS || track.strand == Strand::Unknown {
            continue;
        }
        // By grid step and end: expected ends, observed ones, and their summed GC.
        points.clear();
        points.resize(track.steps.len(), [[0.0f64; 3]; 2]);
        let (mut own, mut all, mut near) = (0.0, 0.0, [[0.0; ZONES]; 2]);
        rates.track_ends(index, |number, ends| {
            let (piece, sides) = (layout.pieces[number], track.sides());
            let slot = piece.slot as usize;
            for end in (0..2).filter(|&end| ends[end] > 0.0) {
                let mean = f64::from(ends[end]) * levels[index];
                let share = (mean / f64::from(expected[slot][sides[end]]).max(1e-30)).min(1.0);
                (own, all) = (own + mean * share, all + mean);
                let (from, to) = if end == 0 {
                    (track.places() - piece.to, track.places() - piece.from)
                } else {
                    (piece.from, piece.to)
                };
                if from >= CLEAR_OF_TIP {
                    let gc = layout.cells.gc.get(slot % layout.cells.len()).map_or(50.0, |gc| gc[sides[end]]);
                    let point = &mut points[(piece.from / STEP) as usize][end];
                    let observed = share * f64::from(layout.cells.ends[slot][sides[end]]);
                    *point = [point[0] + mean, point[1] + observed, point[2] + mean * f64::from(gc)];
                    continue;
                }
                for (zone, borders) in TIP_ZONES.windows(2).enumerate() {
                    let (low, high) =
                        (from.max((borders[0] - TIP_ZONES[0]) as u32), to.min((borders[1] - TIP_ZONES[0]) as u32));
                    if low < high {
                        near[end][zone] +=
                            mean * f64::from(tables.tips(track.strand)[end].sum(low, high) / rates.masses[number][end]);
                    }
                }
            }
        });
        let purity = own / all.max(1e-30);
        trust[index] = purity.powf(knob("tippure", 1.0)) / (1.0 + fragments / knob("tipcap", 1000.0));
        for (found, near) in findings.tips.iter_mut().zip(near) {
            found.iter_mut().zip(near).for_each(|(found, mean)| found[1] += trust[index] * mean);
        }
        findings.isoforms += 1;
        if purity > knob("minpure", 0.2) {
            add_isoform(&mut findings.smooth, rates, track.length, &points, purity);
        }
    }

    for (row, (count, members, weights)) in layout.rows.iter().zip(rates.problem.rows()) {
        let rate = |(&member, weight): (&u32, &f64)| weight * levels[member as usize];
        let mean: f64 = members.iter().zip(weights).map(rate).sum();
        for (entry, rate) in layout.entries[row.entries.clone()].iter().zip(members.iter().zip(weights).map(rate)) {
            let Some(track) = layout.tracks.get(entry.molecule as usize).filter(|_| rate > 0.0) else { continue };
            for (end, place) in [track.places() - 1 - entry.places[0], entry.places[1]].into_iter().enumerate() {
                if place < CLEAR_OF_TIP && seen_end(row.seen, track).is_none_or(|seen| seen == end) {
                    let zone = TIP_ZONES.partition_point(|&border| border <= place as i32 + TIP_ZONES[0]) - 1;
                    findings.tips[end][zone][0] += trust[entry.molecule as usize] * count * rate / mean;
                }
            }
        }
    }
    findings
}

/// Adds an isoform to the regression, with a free level of its own.
fn add_isoform(evidence: &mut Evidence, rates: &Rates, length: u32, points: &[[[f64; 3]; 2]], purity: f64) {
    let total = |kind: usize| points.as_flattened().iter().map(|point| point[kind]).sum::<f64>();
    let (expected, observed) = (total(0), total(1));
    if observed < 1.0 || expected <= 0.0 {
        return;
    }
    let (length, apart) = (f64::from(length), rates.protocol.mean_length);
    let (mut score, mut sums) = (DVector::zeros(VALUES), DVector::zeros(VALUES));
    let mut tenths = [[0.0; 2]; 10];
    let mut terms = Vec::with_capacity(2 * points.len());
    for (step, ends) in points.iter().enumerate() {
        for (end, &[mean, seen, gc]) in ends.iter().enumerate().filter(|(_, point)| point[0] > 0.0) {
            // The distances of a typical fragment's two ends from the isoform's 3' end.
            let here = (step as f64 + 0.5) * f64::from(STEP) - f64::from(FLANK);
            let (five, three) = if end == 0 {
                (here, (here - apart).max(0.25 * here.min(apart)))
            } else {
                ((here + apart).min(length - 0.25 * (length - here).min(apart)), here)
            };
            let middle = 0.5 * (five + three);
            let at = [
                middle,
                10.5 - 10.0 * middle / length,
                length - five - f64::from(TRIM),
                three - f64::from(TRIM),
                gc / mean,
            ];
            let features: [_; 5] = std::array::from_fn(|axis| between_knots(axis, at[axis]));
            let mean = mean * observed / expected;
            for &(value, weight) in features.as_flattened() {
                score[value] += (seen - mean) * weight;
                sums[value] += mean * weight;
            }
            let tenth = &mut tenths[((10.0 * middle / length) as usize).min(9)];
            *tenth = [tenth[0] + mean, tenth[1] + seen];
            terms.push((mean, features));
        }
    }
    // A pair's two ends are one observation. Isoforms that stray from the curve, or are deep enough to, count less.
    let per_end = if rates.protocol.paired { 0.5 } else { 1.0 };
    let misfit = per_end * tenths.iter().map(|[mean, seen]| (seen - mean).powi(2) / (mean + 0.5)).sum::<f64>() / 9.0;
    let trust = per_end * purity.powf(knob("pure", 2.0))
        / (1.0 + per_end * observed / knob("cap", 200.0)).max(misfit * knob("misfit", 0.5));
    let information: &mut DMatrix<f64> = &mut evidence.information;
    for (mean, features) in terms {
        for &(column, left) in features.as_flattened() {
            let mut column = information.column_mut(column);
            features.as_flattened().iter().for_each(|&(row, right)| column[row] += trust * mean * left * right);
        }
    }
    information.ger(-trust / observed, &sums, &sums, 1.0);
    evidence.score.axpy(trust, &score, 1.0);
    evidence.scatter.ger(trust * trust, &score, &score, 1.0);
}
