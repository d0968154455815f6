//! Global curves as the report draws them, and the samples whose curves stand out.

use crate::data::{Axis, GlobalCurve, interpolate};

/// The position axes act together, so they are shown together, on a transcript of this typical length.
const TRANSCRIPT: f64 = 2000.0;
/// An outlier lies this many times as far from the median curve as the median sample does...
const TIMES_TYPICAL: f64 = 3.0;
/// ...and at least this far: its weights are off by a tenth of the mean weight.
const NOTICEABLE: f64 = 0.1;

pub struct Panel {
    pub title: &'static str,
    pub x_title: &'static str,
    axes: &'static [Axis],
    /// The first x, the last, and the step.
    grid: (i32, i32, usize),
}

pub const PANELS: [Panel; 5] = [
    Panel {
        title: "Along the transcript",
        x_title: "percent of a 2 kb transcript, from 5′ to 3′",
        axes: &[Axis::Bin, Axis::Tail],
        grid: (0, 100, 5),
    },
    Panel {
        title: "By distance from the tail",
        x_title: "nt before the 3′ end",
        axes: &[Axis::Tail],
        grid: (0, 5000, 200),
    },
    Panel { title: "GC content", x_title: "percent G and C in the fragment", axes: &[Axis::Gc], grid: (30, 70, 2) },
    Panel {
        title: "Near the 5′ end",
        x_title: "nt from the transcript's 5′ end to the fragment",
        axes: &[Axis::Five],
        grid: (-30, 150, 2),
    },
    Panel {
        title: "Near the 3′ end",
        x_title: "nt from the fragment to the transcript's 3′ end",
        axes: &[Axis::Three],
        grid: (-30, 150, 2),
    },
];

pub type Points = Vec<(f64, f64)>;

impl Panel {
    /// Weights relative to their mean or, at the ends, to a transcript's middle. None if the curve lacks the panel's axes.
    pub fn points(&self, curve: &GlobalCurve) -> Points {
        let axes: Vec<_> = self.axes.iter().filter_map(|&axis| Some((axis, curve.axes.get(&axis)?))).collect();
        if axes.is_empty() {
            return Points::new();
        }
        let weight = |x: f64| {
            let place = |axis| match axis {
                Axis::Bin => 0.5 + x / 10.0,
                Axis::Tail if self.axes.len() > 1 => TRANSCRIPT * (1.0 - x / 100.0),
                _ => x,
            };
            axes.iter().map(|&(axis, knots)| interpolate(knots, place(axis))).product::<f64>()
        };
        let (first, last, step) = self.grid;
        let points: Points = (first..=last).step_by(step).map(f64::from).map(|x| (x, weight(x))).collect();
        let mean = points.iter().map(|point| point.1).sum::<f64>() / points.len() as f64;
        let unit = if matches!(self.axes, [Axis::Five | Axis::Three]) { weight(TRANSCRIPT / 2.0) } else { mean };
        points.into_iter().map(|(x, weight)| (x, weight / unit.max(f64::MIN_POSITIVE))).collect()
    }
}

/// From the first panel's points: the weight of a transcript's 3' fifth over that of its 5' fifth.
pub fn three_prime_bias(along: &Points) -> Option<f64> {
    let fifth = |from: f64| {
        along.iter().filter(|point| (from..=from + 20.0).contains(&point.0)).map(|point| point.1).sum::<f64>()
    };
    Some(fifth(80.0) / fifth(0.0)).filter(|ratio| ratio.is_finite())
}

/// Which of one panel's curves are outliers. It takes three to tell.
pub fn outliers(panel: &Panel, curves: &[Points]) -> Vec<bool> {
    let drawn: Vec<&Points> = curves.iter().filter(|curve| !curve.is_empty()).collect();
    // Like libraries may split one slope differently between the tail and relative position.
    if drawn.len() < 3 || panel.axes == [Axis::Tail] {
        return vec![false; curves.len()];
    }
    let middle: Vec<f64> = (0..drawn[0].len()).map(|x| median(drawn.iter().map(|curve| curve[x].1))).collect();
    let distance = |curve: &Points| {
        curve.iter().zip(&middle).map(|(point, middle)| (point.1 - middle).abs()).sum::<f64>() / middle.len() as f64
    };
    let limit = NOTICEABLE.max(TIMES_TYPICAL * median(drawn.iter().copied().map(distance)));
    curves.iter().map(|curve| distance(curve) > limit).collect()
}

/// Of at least one value.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
