//! Global curves as the report draws them, and the samples whose curves stand out.

use std::ops::RangeInclusive;

use crate::data::{Axis, GlobalCurve, interpolate};

/// The position axes act together, so they are shown together, on a transcript of this typical length.
const TRANSCRIPT: f64 = 2000.0;
/// An outlier lies this many times as far from the median curve as the median sample does...
const TIMES_TYPICAL: f64 = 3.0;
/// ...and at least this far: its weights are off by a tenth of the mean weight.
const NOTICEABLE: f64 = 0.1;

#[derive(PartialEq)]
pub struct Panel {
    pub title: &'static str,
    pub x_title: &'static str,
    axes: &'static [Axis],
    /// The first x, the last, and the step.
    grid: (i32, i32, usize),
}

pub const PANELS: [&Panel; 5] = [&ALONG, &TAIL, &GC, &NEAR_FIVE, &NEAR_THREE];

const ALONG: Panel = Panel {
    title: "Along the transcript",
    x_title: "percent of a 2 kb transcript, from 5′ to 3′",
    axes: &[Axis::Bin, Axis::Tail],
    grid: (0, 100, 5),
};
const TAIL: Panel = Panel {
    title: "By distance from the tail",
    x_title: "nt before the 3′ end",
    axes: &[Axis::Tail],
    grid: (0, 5000, 200),
};
const GC: Panel =
    Panel { title: "GC content", x_title: "percent G and C in the fragment", axes: &[Axis::Gc], grid: (30, 70, 2) };
const NEAR_FIVE: Panel = Panel {
    title: "Near the 5′ end",
    x_title: "nt from the transcript's 5′ end to the fragment",
    axes: &[Axis::Five],
    grid: (-30, 150, 2),
};
const NEAR_THREE: Panel = Panel {
    title: "Near the 3′ end",
    x_title: "nt from the fragment to the transcript's 3′ end",
    axes: &[Axis::Three],
    grid: (-30, 150, 2),
};

pub type Points = Vec<(f64, f64)>;

impl Panel {
    /// Weights relative to their mean or, at the ends, to a transcript's middle. None if the curve lacks the panel's axes.
    pub fn points(&self, curve: &GlobalCurve) -> Points {
        let axes: Vec<_> = self.axes.iter().filter_map(|&axis| Some((axis, curve.axes.get(&axis)?))).collect();
        if axes.is_empty() {
            return Points::new();
        }
        let weight = |x: f64| {
            let knot = |axis| match axis {
                Axis::Bin => 0.5 + x / 10.0,
                Axis::Tail if self.axes.len() > 1 => TRANSCRIPT * (1.0 - x / 100.0),
                _ => x,
            };
            axes.iter().map(|&(axis, knots)| interpolate(knots, knot(axis))).product::<f64>()
        };
        let (first, last, step) = self.grid;
        let points: Points = (first..=last).step_by(step).map(f64::from).map(|x| (x, weight(x))).collect();
        let mean = points.iter().map(|point| point.1).sum::<f64>() / points.len() as f64;
        let unit = if matches!(self.axes, [Axis::Five | Axis::Three]) { weight(TRANSCRIPT / 2.0) } else { mean };
        points.into_iter().map(|(x, weight)| (x, weight / unit.max(f64::MIN_POSITIVE))).collect()
    }
}

/// The weight of a typical transcript's 3' fifth over that of its 5' fifth.
pub fn three_prime_bias(curve: &GlobalCurve) -> Option<f64> {
    ratio(&ALONG.points(curve), 80.0..=100.0, 0.0..=20.0)
}

/// The weight of the ten percentage points of GC content from `lowest` up, over that of the middle ones.
pub fn gc_weight(curve: &GlobalCurve, lowest: f64) -> Option<f64> {
    ratio(&GC.points(curve), lowest..=lowest + 10.0, 45.0..=55.0)
}

fn ratio(points: &Points, over: RangeInclusive<f64>, under: RangeInclusive<f64>) -> Option<f64> {
    let mean = |range: RangeInclusive<f64>| {
        let inside = || points.iter().filter(|(x, _)| range.contains(x));
        inside().map(|(_, weight)| weight).sum::<f64>() / inside().count() as f64
    };
    (!points.is_empty()).then(|| mean(over) / mean(under))
}

/// The indices of those of one panel's curves that are outliers. It takes three to tell.
pub fn outliers(panel: &Panel, curves: &[Points]) -> Vec<usize> {
    let drawn: Vec<&Points> = curves.iter().filter(|curve| !curve.is_empty()).collect();
    // Like libraries may split one slope differently between the tail and relative position.
    if drawn.len() < 3 || *panel == TAIL {
        return Vec::new();
    }
    let middle: Vec<f64> = (0..drawn[0].len()).map(|x| median(drawn.iter().map(|curve| curve[x].1))).collect();
    let distance = |curve: &Points| {
        curve.iter().zip(&middle).map(|(point, middle)| (point.1 - middle).abs()).sum::<f64>() / middle.len() as f64
    };
    let limit = NOTICEABLE.max(TIMES_TYPICAL * median(drawn.iter().copied().map(distance)));
    (0..curves.len()).filter(|&index| distance(&curves[index]) > limit).collect()
}

/// Of at least one value.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
