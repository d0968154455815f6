//! The global curve as rates. Each axis is a share of the reads that cover a base, so its slope says where they end.

use crate::data::{Axis, GlobalCurve, LEAST_WEIGHT};
use crate::model::assumptions::long::VAGUE_REACH;

/// No end is impossible anywhere, whatever a curve says.
const LEAST_RATE: f64 = 1e-7;

/// A function whose logarithm is linear between knots, and constant beyond them.
#[derive(Clone, Default)]
pub struct Slopes {
    knots: Vec<f64>,
    logs: Vec<f64>,
    /// Before each knot, and after the last.
    slopes: Vec<f64>,
}

impl Slopes {
    fn new(points: &[(f64, f64)]) -> Self {
        let (knots, logs): (Vec<_>, Vec<_>) = points.iter().map(|&(at, it)| (at, it.max(LEAST_WEIGHT).ln())).unzip();
        let inner = (1..knots.len()).map(|knot| (logs[knot] - logs[knot - 1]) / (knots[knot] - knots[knot - 1]));
        Self { slopes: [0.0].into_iter().chain(inner).chain([0.0]).collect(), knots, logs }
    }

    /// The logarithm, and its slope.
    #[inline]
    pub fn at(&self, at: f64) -> (f64, f64) {
        let next = self.knots.partition_point(|&knot| knot <= at);
        let (before, Some(&slope)) = (next.saturating_sub(1), self.slopes.get(next)) else { return (0.0, 0.0) };
        (self.logs[before] + slope * (at - self.knots[before]), slope)
    }
}

/// Why a read may have stopped where it did.
#[derive(Clone, Copy, Default)]
pub struct Stop {
    /// The rates there: of breaks, and of stopping at that place of the isoform.
    pub breaks: f32,
    pub at_place: f32,
    /// The breaks that a molecule has over the read's length.
    pub risk: f32,
}

impl Stop {
    /// The density of stopping there, but for the places that the read has passed.
    #[inline]
    pub fn density(self, decay: f64) -> f64 {
        (decay * f64::from(self.breaks) + f64::from(self.at_place)) * (-decay * f64::from(self.risk)).max(-200.0).exp()
    }

    /// The chance that it was a break.
    #[inline]
    pub fn break_share(self, decay: f64) -> f64 {
        decay * f64::from(self.breaks) / (decay * f64::from(self.breaks) + f64::from(self.at_place))
    }
}

#[derive(Clone, Default)]
pub struct Curves {
    tail: Slopes,
    five: Slopes,
    bin: Slopes,
    three: Slopes,
}

impl Curves {
    pub fn new(curve: &GlobalCurve) -> Self {
        let axis = |axis| curve.axes.get(&axis).map_or_else(Slopes::default, |points| Slopes::new(points));
        Self { tail: axis(Axis::Tail), five: axis(Axis::Five), bin: axis(Axis::Bin), three: axis(Axis::Three) }
    }

    /// Whether the 3' ends of reads say anything.
    pub fn has_three(&self) -> bool {
        !self.three.knots.is_empty()
    }

    /// The rate of breaks at a read's length, and those up to there.
    #[inline]
    pub fn breaks(&self, length: f64) -> Stop {
        let (log, slope) = self.tail.at(length);
        let risk = self.tail.logs.first().map_or(0.0, |first| first - log);
        Stop { breaks: (-slope).max(LEAST_RATE) as f32, at_place: 0.0, risk: risk as f32 }
    }

    /// The logarithm of the share of molecules that reach so near to the 5' end of an isoform, and its slope.
    #[inline]
    fn place(&self, five: f64, isoform: f64) -> (f64, f64) {
        let (log, slope) = self.five.at(five);
        if self.bin.knots.is_empty() {
            return (log, slope);
        }
        let (by_bin, per_bin) = self.bin.at(0.5 + 10.0 * five / isoform);
        (log + by_bin, slope + per_bin * 10.0 / isoform)
    }

    /// For a read that lacks `five` and `three` bases of an isoform: its stop, and its chance of passing the places
    /// before that.
    #[inline]
    pub fn stop(&self, five: f64, three: f64, isoform: f64) -> (Stop, f64) {
        let ((reached, slope), (started, _)) = (self.place(five, isoform), self.place(isoform - three, isoform));
        let stop = Stop { at_place: slope.max(0.0) as f32, ..self.breaks(isoform - five - three) };
        (stop, (reached - started).exp())
    }

    /// The density of a read's 3' end, `three` bases before that of an isoform.
    #[inline]
    pub fn start(&self, three: f64, isoform: f64) -> f64 {
        let (log, slope) = self.three.at(three);
        if self.has_three() {
            slope.max(LEAST_RATE) * (log - self.three.at(isoform).0).exp()
        } else {
            1.0 / VAGUE_REACH
        }
    }
}
