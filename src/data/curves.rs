//! The curves, as the stream holds them.

use std::collections::BTreeMap;

use crate::reference::Position;

/// No weight is taken as 0, which a single fragment would contradict.
pub const LEAST_WEIGHT: f64 = 1e-9;

/// What a global weight depends on. The papers' models use `Bin` alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Axis {
    /// Relative position: knots 1 to 10 from the 5' end.
    Bin,
    /// Distance to the isoform's 3' end, in nt.
    Tail,
    /// From the isoform's 5' end to the fragment's, in nt; negative where the fragment overruns.
    Five,
    /// From the fragment's 3' end to the isoform's, likewise.
    Three,
    /// The fragment's GC content, in percent.
    Gc,
    /// The length of a single read's fragment, in nt: its chance, but for a constant factor.
    Length,
}

impl Axis {
    pub const NAMES: [(Self, &str); 6] = [
        (Self::Bin, "bin"),
        (Self::Tail, "tail"),
        (Self::Five, "five"),
        (Self::Three, "three"),
        (Self::Gc, "gc"),
        (Self::Length, "length"),
    ];
}

/// The library's curve. Absent axes are flat; a fitted curve always has the `Bin` axis, so it is never empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GlobalCurve {
    /// Knots and their weights, by ascending knot.
    pub axes: BTreeMap<Axis, Vec<(f64, f64)>>,
}

/// What a local weight applies to. The papers' models use `Exon` alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LocalAxis {
    /// The exon that starts at the position.
    Exon,
    /// Fragments whose left end lies in the cell that starts at the position.
    Left,
    /// Likewise for right ends.
    Right,
    /// The factor per kb from the 3' end. Its position is the start of the gene's locus, or 1 for all its loci.
    Tilt,
    /// The factor on the rate at which long reads stop. Its position is that of a tilt.
    Decay,
}

impl LocalAxis {
    pub const NAMES: [(Self, &str); 5] = [
        (Self::Exon, "exon"),
        (Self::Left, "left"),
        (Self::Right, "right"),
        (Self::Tilt, "tilt"),
        (Self::Decay, "decay"),
    ];
}

pub type LocalWeight = (LocalAxis, Position, f32);

/// One gene's curve. Absent positions weigh 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LocalCurve {
    /// In ascending order of axis and position.
    pub weights: Vec<LocalWeight>,
}

/// Log-linear between knots, and constant beyond them.
pub fn interpolate(knots: &[(f64, f64)], at: f64) -> f64 {
    let next = knots.partition_point(|knot| knot.0 <= at);
    let ((from, low), (to, high)) = (knots[next.saturating_sub(1)], knots[next.min(knots.len() - 1)]);
    let (low, high) = (low.max(LEAST_WEIGHT), high.max(LEAST_WEIGHT));
    if from == to { low } else { low * (high / low).powf((at - from) / (to - from)) }
}
