//! The papers' curves: step functions from the 5' to the 3' end.

use crate::data::{Axis, GlobalCurve};

pub const BINS: usize = 10;
/// The reads that a gene needs to count towards the global curve.
pub const ENOUGH_READS: u64 = 100;
/// The genes that the global curve needs. With fewer it would mostly show their own local curves.
pub const ENOUGH_GENES: usize = 10;

/// One step of a curve: its width and its height.
pub type Step = (u32, f64);

/// The mean of the single-isoform genes' bins, each scaled to mean 1. `None` with too few genes.
pub fn global_curve(genes: impl Iterator<Item = [u64; BINS]>) -> Option<[f64; BINS]> {
    let (mut sums, mut used) = ([0.0; BINS], 0);
    for bins in genes.map(|bins| bins.map(|reads| reads as f64)) {
        let total: f64 = bins.iter().sum();
        if total >= ENOUGH_READS as f64 {
            sums = std::array::from_fn(|bin| sums[bin] + bins[bin] * BINS as f64 / total);
            used += 1;
        }
    }
    (used >= ENOUGH_GENES).then(|| sums.map(|sum| sum / used as f64))
}

/// Per exon: `x_j / (l_j Σ_i θ_i a_ij)`, where `coverage` holds the sums. Scaled to mean 1 by length; 0/0 is 0.
pub fn local_curve(reads: &[f64], lengths: &[u32], coverage: &[f64], curve: &mut Vec<Step>) {
    curve.clear();
    curve.extend(reads.iter().zip(lengths).zip(coverage).map(|((&reads, &length), &coverage)| {
        (length, if reads > 0.0 { reads / (f64::from(length) * coverage) } else { 0.0 })
    }));
    let mean = mean_height(curve);
    curve.iter_mut().filter(|step| step.1 > 0.0).for_each(|step| step.1 /= mean);
}

pub fn mean_height(curve: &[Step]) -> f64 {
    let area: f64 = curve.iter().map(|&(width, height)| f64::from(width) * height).sum();
    area / curve.iter().map(|&(width, _)| f64::from(width)).sum::<f64>()
}

/// Stretches a curve over an isoform, cuts it in proportion to the exon lengths, and yields each part's mean.
pub fn stretch(curve: &[Step], lengths: impl Iterator<Item = u32> + Clone) -> impl Iterator<Item = f64> {
    // Both are measured on the product of their totals, where every border is an integer.
    let curve_width: u64 = curve.iter().map(|&(width, _)| u64::from(width)).sum();
    let isoform_length: u64 = lengths.clone().map(u64::from).sum();
    let (mut step, mut left_of_step) = (0, u64::from(curve[0].0) * isoform_length);
    lengths.map(move |length| {
        let part = u64::from(length) * curve_width;
        let (mut area, mut left_of_part) = (0.0, part);
        while left_of_part > left_of_step {
            area += left_of_step as f64 * curve[step].1;
            left_of_part -= left_of_step;
            step += 1;
            left_of_step = u64::from(curve[step].0) * isoform_length;
        }
        left_of_step -= left_of_part;
        (area + left_of_part as f64 * curve[step].1) / part as f64
    })
}

/// A curve with the `bin` axis alone.
pub fn from_bins(bins: [f64; BINS]) -> GlobalCurve {
    GlobalCurve { axes: [(Axis::Bin, (1..).map(f64::from).zip(bins).collect())].into() }
}

/// The `bin` axis as ten steps. A missing knot lies on the line between its neighbours, or level with the only one.
pub fn bin_steps(curve: &GlobalCurve) -> [Step; BINS] {
    let knots = curve.axes.get(&Axis::Bin).map_or(&[][..], Vec::as_slice);
    std::array::from_fn(|index| {
        let bin = index as f64 + 1.0;
        let (before, after) = knots.split_at(knots.partition_point(|&(knot, _)| knot <= bin));
        let height = match (before.last(), after.first()) {
            (Some(left), Some(right)) => left.1 + (right.1 - left.1) * (bin - left.0) / (right.0 - left.0),
            (Some(only), None) | (None, Some(only)) => only.1,
            (None, None) => 1.0,
        };
        (1, height)
    })
}
