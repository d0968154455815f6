//! A global curve and the fragment lengths, tabulated for quick look-up.

use super::protocol::{Protocol, chances};
use crate::data::{Axis, GlobalCurve, LEAST_WEIGHT, interpolate};
use crate::reference::Strand;
use crate::reference::loci::{FLANK, TIP_ZONES, TRIM};

/// Isoforms are convolved with the fragment lengths on a grid of this step, in nt.
pub const STEP: u32 = 32;
/// The `five` and `three` axes are constant beyond this distance.
pub const FAR_TIP: i32 = 768;
/// The weight of an end that overruns its isoform, where the curve does not say.
pub const OVERRUN: f64 = 0.01;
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

    pub fn at(&self, place: u32) -> f32 {
        self.weights[(place as usize).min(self.weights.len() - 1)]
    }

    /// The summed weights of `from..to`.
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
    /// `[five, three]`, and their mean for isoforms without a strand.
    tips: [Tip; 3],
    /// Square roots, as either end of a fragment carries half of these axes. By distance, and by relative position.
    tail: Vec<f32>,
    relative: Vec<f32>,
    /// By GC percent: the factor for each sequenced end.
    pub gc: Option<Vec<f32>>,
    /// The chance per base of a fragment's other end, `first_tap` and more steps away.
    pub taps: Vec<f32>,
    pub first_tap: usize,
    pub mean_length: f64,
    /// By an isoform's length: the places that a fragment has on it, on average.
    places: Vec<f64>,
}

impl Tables {
    pub fn new(curve: &GlobalCurve, protocol: &Protocol) -> Self {
        let knots = |axis| curve.axes.get(&axis).filter(|knots| !knots.is_empty());
        // Only an axis's shape matters, so each is brought to about 1: the tips on average, and the others at their peak.
        let scales = Axis::NAMES.map(|(axis, _)| {
            knots(axis).map_or(1.0, |knots| match axis {
                Axis::Five | Axis::Three => {
                    (0..FAR_TIP).map(|at| interpolate(knots, at.into())).sum::<f64>() / f64::from(FAR_TIP)
                }
                _ => knots.iter().map(|knot| knot.1).fold(LEAST_WEIGHT, f64::max),
            })
        });
        let weight = |axis, at| {
            knots(axis).map_or(1.0, |knots| interpolate(knots, at) / scales[axis as usize]).clamp(LEAST_WEIGHT, 1e6)
        };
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
        let places = lengths.iter().scan((0.0, 0.0), |(fitting, places), chance| {
            *fitting += chance;
            *places += *fitting;
            Some(*places)
        });
        Self {
            tips: [
                Tip::new(|at| tip(Axis::Five, at)),
                Tip::new(|at| tip(Axis::Three, at)),
                Tip::new(|at| (tip(Axis::Five, at) * tip(Axis::Three, at)).sqrt()),
            ],
            tail: tail.collect(),
            relative: tenths.map(|tenth| weight(Axis::Bin, tenth).sqrt() as f32).collect(),
            gc: knots(Axis::Gc)
                .map(|_| (0..=400).map(|gc| weight(Axis::Gc, f64::from(gc) / 4.0).powf(share_of_gc) as f32).collect()),
            taps,
            first_tap,
            mean_length: lengths.iter().zip(0..).map(|(chance, length)| chance * f64::from(length)).sum(),
            places: places.collect(),
        }
    }

    /// How fast the `tail` axis falls over a typical isoform: the logarithm of the factor per kb.
    pub fn decay(&self) -> f64 {
        f64::from(self.tail[0] / self.tail[(2000.0 / TAIL_STEP) as usize]).ln().max(0.0)
    }

    /// The effective length of an isoform without any bias.
    pub fn flat_length(&self, length: u32) -> f64 {
        let beyond = (length as usize).saturating_sub(self.places.len() - 1);
        self.places[length as usize - beyond] + beyond as f64 + self.length_floor(length)
    }

    /// Added to effective lengths. Isoforms shorter than most fragments depend on the rarest lengths, which are too
    /// uncertain to divide by.
    pub fn length_floor(&self, length: u32) -> f64 {
        0.25 * self.mean_length * (-3.0 * f64::from(length) / self.mean_length).exp()
    }

    /// `[five, three]`.
    pub fn tips(&self, strand: Strand) -> [&Tip; 2] {
        if strand == Strand::Unknown { [&self.tips[2]; 2] } else { [&self.tips[0], &self.tips[1]] }
    }

    /// The distances from the 3' end of a typical fragment's `[5', 3']` ends, given that of its `end`th.
    pub fn typical_ends(&self, length: f64, end: usize, distance: f64) -> [f64; 2] {
        let distance = distance.clamp(0.0, length);
        // Fragments with little room take most of it.
        let reach = |room: f64| self.mean_length.min(0.8 * room);
        if end == 0 { [distance, distance - reach(distance)] } else { [distance + reach(length - distance), distance] }
    }

    /// Fills in the `end`th end's weight by the `tail` and `bin` axes, for each grid step of an isoform from its 3' flank
    /// on. It is taken at the middle of a typical fragment.
    pub fn fill_smooth(&self, length: u32, strand: Strand, end: usize, weights: &mut [f32]) {
        if strand == Strand::Unknown {
            return weights.fill(1.0);
        }
        let (length, scale) = (f64::from(length), RELATIVE_STEPS as f64 / f64::from(length));
        for (step, weight) in weights.iter_mut().enumerate() {
            let middle = 0.5 * self.typical_ends(length, end, distance_of(step)).iter().sum::<f64>();
            let (tail, relative) = ((middle / TAIL_STEP) as i32 as usize, ((length - middle) * scale) as i32 as usize);
            *weight = self.tail[tail.min(TAIL_STEPS - 1)] * self.relative[relative.min(RELATIVE_STEPS - 1)];
        }
    }
}

/// From an isoform's 3' end to the middle of a grid step.
pub fn distance_of(step: usize) -> f64 {
    ((f64::from(step as u32) + 0.5) * f64::from(STEP) - f64::from(FLANK)).max(0.0)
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
