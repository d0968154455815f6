//! Learns where reads start and stop. Each rate is the ends in an interval over the bases that reads passed in it, so
//! the curves may have any shape.

use rayon::prelude::*;

use super::curves::Curves;
use super::fit::Fit;
use super::layout::Layout;
use super::library::Library;
use crate::data::{Axis, GlobalCurve};
use crate::model::assumptions::long::{MOST_VOTES, VAGUE_REACH, VAGUE_READS, VAGUE_TIP};
use crate::reference::End;

const ROUNDS: usize = 12;

/// Read lengths.
const TAIL_KNOTS: [i32; 19] =
    [0, 100, 200, 300, 400, 500, 650, 800, 1000, 1300, 1700, 2200, 3000, 4000, 6000, 9000, 14000, 24000, 100_000];
/// Bases that a read lacks of an isoform at one end. They are multiples of the step that ends are counted in.
const TIP_KNOTS: [i32; 23] =
    [-520, -256, -128, -80, -48, -32, -16, -8, 0, 8, 16, 24, 32, 48, 64, 96, 160, 320, 640, 1280, 2560, 5120, 100_000];
/// The outermost interval takes all ends that lie further out.
const OUTERMOST: i32 = TIP_KNOTS[0] + 1;
/// No interval is so deadly that the digits of the stream would lose those after it.
const STEEPEST_FALL: f64 = 3.0;
const LOWEST_LOG: f64 = -20.0;

/// The ends of reads along an axis, by interval.
#[derive(Clone)]
struct Ends {
    knots: &'static [i32],
    ends: Vec<f64>,
    /// The reads that passed up to a point of the interval, less those that came in there; and their bases in it.
    reads: Vec<f64>,
    bases: Vec<f64>,
}

impl Ends {
    fn new(knots: &'static [i32]) -> Self {
        let zeros = vec![0.0; knots.len() - 1];
        Self { knots, ends: zeros.clone(), reads: zeros.clone(), bases: zeros }
    }

    fn interval(&self, at: i32) -> usize {
        self.knots.partition_point(|&knot| knot <= at).clamp(1, self.ends.len()) - 1
    }

    /// Some reads could have ended anywhere between two points; a share of them did so at `end`, which is one of those.
    fn add(&mut self, [from, to]: [i32; 2], reads: f64, end: i32, share: f64) {
        for (at, reads) in [(from, -reads), (to.max(from), reads)] {
            let interval = self.interval(at);
            self.reads[interval] += reads;
            self.bases[interval] += reads * f64::from(at - self.knots[interval]);
        }
        let interval = self.interval(end);
        self.ends[interval] += reads * share;
    }

    fn join(&mut self, other: &Self) {
        for (sums, parts) in
            [(&mut self.ends, &other.ends), (&mut self.reads, &other.reads), (&mut self.bases, &other.bases)]
        {
            sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
        }
    }

    /// How far the logarithm of the reads falls in each interval. `vague` is the rate that is expected at a point.
    fn falls(&self, vague: impl Fn(f64) -> f64) -> Vec<f64> {
        let fall = |interval: usize| {
            let [from, to] = [interval, interval + 1].map(|knot| f64::from(self.knots[knot]));
            let passed = self.bases[interval] + (to - from) * self.reads[interval + 1..].iter().sum::<f64>();
            let (vague, prior) = (vague(from.midpoint(to)), VAGUE_READS * (to - from).min(VAGUE_REACH));
            let rate = (self.ends[interval] + prior * vague) / (passed.max(0.0) + prior);
            (rate * (to - from)).min(STEEPEST_FALL * (1.0 + (to - from) / VAGUE_REACH))
        };
        (0..self.ends.len()).map(fall).collect()
    }
}

/// Weights that start from 1 at the first knot.
fn points<'a>(knots: impl Iterator<Item = &'a i32>, falls: impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
    let logs = [0.0].into_iter().chain(falls).scan(0.0, |log, fall| {
        *log -= fall;
        Some(*log)
    });
    knots.zip(logs).map(|(&knot, log)| (f64::from(knot), f64::exp(log.max(LOWEST_LOG)))).collect()
}

struct Evidence {
    tail: Ends,
    five: Ends,
    three: Ends,
}

impl Evidence {
    fn none() -> Self {
        Self { tail: Ends::new(&TAIL_KNOTS), five: Ends::new(&TIP_KNOTS), three: Ends::new(&TIP_KNOTS) }
    }

    fn of(fit: &Fit) -> Self {
        let mut evidence = Self::none();
        for (entry, terms, reads) in fit.shares().filter(|it| it.2 > 1e-3) {
            let (length, all) = (fit.layout.rnas[entry.rna as usize].length as i32, fit.reads[entry.rna as usize]);
            let (five, three) = (entry.lacks[End::Five].max(OUTERMOST), entry.lacks[End::Three].max(OUTERMOST));
            let (votes, is_break) = (reads / (1.0 + all / MOST_VOTES), terms.stop.break_share(1.0));
            let read = length - five - three;
            evidence.tail.add([0, read], votes, read, is_break);
            evidence.five.add([five, length - three], votes, five, 1.0 - is_break);
            // A read that starts further out could have started at each base of the isoform that it covers or lacks.
            evidence.three.add([three, length], votes, three, 1.0);
        }
        evidence
    }

    fn curve(&self) -> GlobalCurve {
        // The rate of a logistic scatter about the annotated end.
        let at_tip = |lacks: f64| 1.0 / (VAGUE_TIP * (1.0 + (lacks / VAGUE_TIP).exp()));
        let inwards = |ends: &Ends, inside: f64| {
            let mut points =
                points(TIP_KNOTS.iter().rev(), ends.falls(|lacks| at_tip(lacks) + inside).into_iter().rev());
            points.reverse();
            points
        };
        let tail = points(TAIL_KNOTS.iter(), self.tail.falls(|_| 1.0 / VAGUE_REACH).into_iter());
        let (five, three) = (inwards(&self.five, 0.01 / VAGUE_REACH), inwards(&self.three, 0.1 / VAGUE_REACH));
        GlobalCurve { axes: [(Axis::Tail, tail), (Axis::Five, five), (Axis::Three, three)].into() }
    }
}

pub fn fit(library: &Library) -> GlobalCurve {
    let mut curve = Evidence::none().curve();
    let curves = Curves::new(&curve);
    let start = |cluster| {
        let mut fit = Fit::new(Layout::new(library, cluster), &curves);
        fit.find_sites(&curves);
        fit
    };
    let mut fits: Vec<Fit> = library.sample().into_par_iter().map(start).collect();
    for _ in 0..ROUNDS {
        let (curves, mut all) = (Curves::new(&curve), Evidence::none());
        let parts = fits.par_iter_mut().map(|fit| {
            fit.apply(&curves);
            fit.share_out();
            fit.share_out();
            Evidence::of(fit)
        });
        for part in parts.collect::<Vec<_>>() {
            all.tail.join(&part.tail);
            all.five.join(&part.five);
            all.three.join(&part.three);
        }
        curve = all.curve();
    }
    curve
}
