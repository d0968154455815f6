//! A global curve and the fragment lengths, tabulated for quick look-up.

use std::collections::BTreeMap;

use super::protocol::Protocol;
use super::protocol::lengths::{chances, mean_of};
use crate::data::{Axis, GlobalCurve, LEAST_WEIGHT, interpolate};
use crate::model::assumptions::global::OVERRUN;
use crate::model::assumptions::protocol::SEQUENCED_WHOLE;
use crate::reference::grid::{FLANK, TIP_ZONES, TRIM};
use crate::reference::{ByEnd, End, Offset, Strand};

/// Isoforms are convolved with the fragment lengths on a grid of this step, in nt.
pub const STEP: u32 = 32;
/// The `five` and `three` axes are constant beyond this distance.
pub const FAR_TIP: i32 = 768;
/// So many steps fill a vector register.
pub const LANES: usize = 8;
const RELATIVE_STEPS: usize = 128;
const TAIL_STEP: f64 = 16.0;
const TAIL_STEPS: usize = 2048;

/// The weights of fragment ends by their distance from the outer edge of a flank.
pub struct Tip {
    weights: Vec<f32>,
    /// The sum of the weights before each.
    totals: Vec<f64>,
}

impl Tip {
    fn new(weight: impl Fn(f64) -> f64) -> Self {
        let weights: Vec<f32> = (TIP_ZONES[0]..=FAR_TIP).map(|distance| weight(distance.into()) as f32).collect();
        let totals =
            weights.iter().scan(0.0, |total, &weight| Some(std::mem::replace(total, *total + f64::from(weight))));
        Self { totals: totals.collect(), weights }
    }

    #[inline]
    pub fn at(&self, distance: u32) -> f32 {
        self.weights[(distance as usize).min(self.weights.len() - 1)]
    }

    /// The summed weights of `from..to`.
    #[inline]
    pub fn sum(&self, from: u32, to: u32) -> f32 {
        let last = self.weights.len() - 1;
        if from as usize >= last {
            return self.weights[last] * (to - from) as f32;
        }
        let inside = (to as usize).min(last);
        (self.totals[inside] - self.totals[from as usize]) as f32 + self.weights[last] * (to as usize - inside) as f32
    }
}

pub struct Tables {
    tips: ByEnd<Tip>,
    /// Their mean, for isoforms without a strand.
    either_tip: Tip,
    /// Square roots, as either end of a fragment carries half of these axes. By distance, and by relative position.
    tail: Vec<f32>,
    relative: Vec<f32>,
    /// By GC percent: the factor for each sequenced end.
    pub gc: Option<Vec<f32>>,
    /// The chance per base of a fragment's other end, `first_tap` and more steps away.
    pub taps: Vec<f32>,
    pub first_tap: usize,
    pub mean_length: f64,
    /// How far fragments reach past both ends of an isoform together, in bases of full weight.
    overrun: u32,
    /// By an isoform's length: the starts that a fragment has on it, on average.
    starts: Vec<f64>,
    /// Likewise: [`Self::length_floor`].
    floors: Vec<f64>,
}

impl Tables {
    pub fn new(curve: &GlobalCurve, protocol: &Protocol) -> Self {
        let knots = |axis| curve.axes.get(&axis).filter(|knots| !knots.is_empty());
        // Only an axis's shape matters, so each is brought to about 1: the tips on average, and the others at their peak.
        let scale = |axis| {
            knots(axis).map_or(1.0, |knots| match axis {
                Axis::Five | Axis::Three => {
                    (0..FAR_TIP).map(|at| interpolate(knots, at.into())).sum::<f64>() / f64::from(FAR_TIP)
                }
                _ => knots.iter().map(|knot| knot.1).fold(LEAST_WEIGHT, f64::max),
            })
        };
        let scales: BTreeMap<_, _> = curve.axes.keys().map(|&axis| (axis, scale(axis))).collect();
        let weight =
            |axis, at| knots(axis).map_or(1.0, |knots| interpolate(knots, at) / scales[&axis]).clamp(LEAST_WEIGHT, 1e6);
        let tip = |axis, at: f64| {
            let says_overrun = knots(axis).is_some_and(|knots| knots[0].0 < 0.0);
            weight(axis, at) * if at < 0.0 && !says_overrun { OVERRUN } else { 1.0 }
        };
        let tail = (0..TAIL_STEPS).map(|step| weight(Axis::Tail, (step as f64 + 0.5) * TAIL_STEP).sqrt() as f32);
        let tenths = (0..RELATIVE_STEPS).map(|step| 0.5 + 10.0 * (step as f64 + 0.5) / RELATIVE_STEPS as f64);
        let share_of_gc = if protocol.paired { 0.5 } else { 1.0 };
        let given = knots(Axis::Length).filter(|_| !protocol.paired);
        let lengths =
            given.map_or_else(|| protocol.lengths.clone(), |knots| chances(|length| interpolate(knots, length as f64)));
        let (first_tap, taps) = taps(&lengths);
        let starts = lengths.iter().scan((0.0, 0.0), |(fitting, starts), chance| {
            *fitting += chance;
            *starts += *fitting;
            Some(*starts)
        });
        let (starts, mean_length): (Vec<f64>, _) = (starts.collect(), mean_of(&lengths));
        let fitting = starts.windows(2).map(|pair| pair[1] - pair[0]).chain([1.0]);
        let floors = fitting.map(|fitting| mean_length * (-fitting / SEQUENCED_WHOLE).exp()).collect();
        let tips = ByEnd::new(Axis::Five, Axis::Three).map(|axis| Tip::new(|at| tip(axis, at)));
        let overrun = tips.each_ref().map(|tip| tip.sum(0, FLANK + TRIM) / tip.at(2 * (FLANK + TRIM))).sum();
        Self {
            tips,
            overrun: (overrun as u32).min(2 * (FLANK + TRIM)),
            either_tip: Tip::new(|at| (tip(Axis::Five, at) * tip(Axis::Three, at)).sqrt()),
            tail: tail.collect(),
            relative: tenths.map(|tenth| weight(Axis::Bin, tenth).sqrt() as f32).collect(),
            gc: knots(Axis::Gc)
                .map(|_| (0..=400).map(|gc| weight(Axis::Gc, f64::from(gc) / 4.0).powf(share_of_gc) as f32).collect()),
            taps,
            first_tap,
            mean_length,
            starts,
            floors,
        }
    }

    /// How fast the `tail` axis falls over a typical isoform: the logarithm of the factor per kb.
    pub fn decay(&self) -> f64 {
        f64::from(self.tail[0] / self.tail[(2000.0 / TAIL_STEP) as usize]).ln().max(0.0)
    }

    /// The effective length of an isoform without any bias but the overruns.
    pub fn flat_length(&self, length: u32) -> f64 {
        let reach = (length + self.overrun) as usize;
        let beyond = reach.saturating_sub(self.starts.len() - 1);
        self.starts[reach - beyond] + beyond as f64 + self.length_floor(length) + 1e-3
    }

    /// Added to effective lengths. An RNA that is shorter than nearly all fragments was not cut but sequenced whole.
    /// How many such pass the size selection is unknown, so it gets the least TPM that its reads allow: that of one
    /// fragment for each molecule.
    pub fn length_floor(&self, length: u32) -> f64 {
        self.floors[((length + self.overrun) as usize).min(self.floors.len() - 1)]
    }

    pub fn tips(&self, strand: Strand) -> ByEnd<&Tip> {
        if strand == Strand::Unknown { ByEnd::both(&self.either_tip) } else { self.tips.each_ref() }
    }

    /// The distances from the isoform's 3' end of a typical fragment's ends, given that of one.
    #[inline(always)]
    pub fn typical_ends(&self, length: f32, end: End, distance: f32) -> ByEnd<f32> {
        let distance = distance.min(length);
        // Fragments with little room take most of it.
        let reach = |room: f32| (self.mean_length as f32).min(0.8 * room);
        match end {
            End::Five => ByEnd::new(distance, distance - reach(distance)),
            End::Three => ByEnd::new(distance + reach(length - distance), distance),
        }
    }

    /// Fills in an end's weight by the `tail` and `bin` axes, for each grid step of an isoform from its 3' flank on. It
    /// is taken at the middle of a typical fragment.
    #[inline(always)]
    pub fn fill_smooth(&self, length: u32, strand: Strand, end: End, weights: &mut [f32]) {
        if strand == Strand::Unknown {
            return weights.fill(1.0);
        }
        let (length, scale) = (length as f32, RELATIVE_STEPS as f32 / length as f32);
        let (tails, relatives) = (&self.tail[..TAIL_STEPS], &self.relative[..RELATIVE_STEPS]);
        for (weights, first) in weights.chunks_mut(LANES).zip((0..).step_by(LANES)) {
            let (mut tail, mut relative) = ([0; LANES], [0; LANES]);
            for lane in 0..LANES {
                let middle = 0.5 * self.typical_ends(length, end, distance_of(first + lane)).sum();
                tail[lane] = index_below(middle / TAIL_STEP as f32, TAIL_STEPS);
                relative[lane] = index_below((length - middle) * scale, RELATIVE_STEPS);
            }
            for (weight, (tail, relative)) in weights.iter_mut().zip(tail.iter().zip(&relative)) {
                *weight = tails[*tail as usize % TAIL_STEPS] * relatives[*relative as usize % RELATIVE_STEPS];
            }
        }
    }
}

/// A number's whole part, held below `limit`. Unlike a cast, this compiles to vector instructions.
#[inline(always)]
fn index_below(value: f32, limit: usize) -> u32 {
    // From here on a float's last bit is 1.
    const WHOLE: f32 = (1 << 23) as f32;
    let value = value.max(0.0).min((limit - 1) as f32);
    let nearest = value + WHOLE;
    nearest.to_bits() - WHOLE.to_bits() - u32::from(nearest - WHOLE > value)
}

#[inline]
pub fn step_of(offset: Offset) -> usize {
    (offset.0 / STEP) as usize
}

/// From an isoform's 3' end to the middle of a grid step.
#[inline]
pub fn distance_of(step: usize) -> f32 {
    ((step as i32 as f32 + 0.5) * STEP as f32 - FLANK as f32).max(0.0)
}

fn taps(lengths: &[f64]) -> (usize, Vec<f32>) {
    let step = STEP as usize;
    let mut taps = vec![0.0; lengths.len() / step + 2];
    for (length, chance) in lengths.iter().enumerate() {
        let apart = length.saturating_sub(1 + 2 * TRIM as usize);
        let beyond = (apart % step) as f64 / f64::from(STEP);
        taps[apart / step] += chance * (1.0 - beyond);
        taps[apart / step + 1] += chance * beyond;
    }
    // The long tail costs time and changes nothing; the short one decides for short isoforms.
    let first = taps.iter().position(|&tap| tap > 1e-5).unwrap_or(0);
    let last = taps.iter().rposition(|&tap| tap > 1e-3).unwrap_or(first);
    let total: f64 = taps[first..=last].iter().sum();
    (first, taps[first..=last].iter().map(|tap| (tap / total / f64::from(STEP)) as f32).collect())
}
