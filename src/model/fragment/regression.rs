//! The smooth axes of the global curve: a penalised Poisson regression that learns each axis's own flexibility.
//!
//! Its values are logarithms of the curve at the knots. An axis that the library gives no evidence for ends up flat,
//! which is also how the data choose between `tail` and `bin`.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use crate::bias::Axis;

const TAIL: [f64; 13] = [0., 250., 500., 800., 1200., 1700., 2400., 3300., 4500., 6000., 8000., 12000., 20000.];
const BIN: [f64; 10] = [1., 2., 3., 4., 5., 6., 7., 8., 9., 10.];
const TIP: [f64; 4] = [96., 192., 384., 768.];
const GC: [f64; 14] = [20., 25., 30., 35., 40., 45., 50., 55., 60., 65., 70., 75., 80., 85.];
pub const AXES: [(Axis, &[f64]); 5] =
    [(Axis::Tail, &TAIL), (Axis::Bin, &BIN), (Axis::Five, &TIP), (Axis::Three, &TIP), (Axis::Gc, &GC)];
const FIRST: [usize; 6] = [0, 13, 23, 27, 31, 45];
pub const VALUES: usize = FIRST[5];
/// A group of shapes is kept only if it explains this many times what chance would.
const SCEPTICISM: f64 = 1.5;
const LONGEST_STEP: f64 = 4.0;

/// The two values that a point on the `axis`th axis lies between, and their weights.
pub fn between_knots(axis: usize, at: f64) -> [(usize, f64); 2] {
    let knots = AXES[axis].1;
    let low = knots[1..knots.len() - 1].iter().filter(|&&knot| knot <= at).count();
    let beyond = ((at - knots[low]) / (knots[low + 1] - knots[low])).clamp(0.0, 1.0);
    [(FIRST[axis] + low, 1.0 - beyond), (FIRST[axis] + low + 1, beyond)]
}

/// The likelihood's shape at the present values, summed over isoforms.
pub struct Evidence {
    pub score: DVector<f64>,
    pub information: DMatrix<f64>,
    /// The sum of each isoform's score times its transpose: how much isoforms really disagree.
    pub scatter: DMatrix<f64>,
    pub isoforms: usize,
}

impl Default for Evidence {
    fn default() -> Self {
        let square = DMatrix::zeros(VALUES, VALUES);
        Self { score: DVector::zeros(VALUES), information: square.clone(), scatter: square, isoforms: 0 }
    }
}

impl Evidence {
    pub fn add(&mut self, other: &Self) {
        self.score += &other.score;
        self.information += &other.information;
        self.scatter += &other.scatter;
        self.isoforms += other.isoforms;
    }
}

pub struct Regression {
    /// Columns are shapes of the curve, each with a coefficient.
    shapes: DMatrix<f64>,
    coefficients: DVector<f64>,
    /// Shapes whose coefficients share a prior variance.
    groups: Vec<Range<usize>>,
}

impl Regression {
    pub fn new() -> Self {
        let (mut shapes, mut groups) = (Vec::new(), Vec::new());
        let mut group = |axis: usize, members: Range<usize>, shape: &dyn Fn(usize, usize) -> f64| {
            groups.push(shapes.len()..shapes.len() + members.len());
            shapes.extend(members.map(|member| {
                let on_axis = |value: usize| (FIRST[axis]..FIRST[axis + 1]).contains(&value);
                DVector::from_fn(
                    VALUES,
                    |value, _| if on_axis(value) { shape(member, value - FIRST[axis]) } else { 0.0 },
                )
            }));
        };
        // A steady decay, and bends in it.
        group(0, 0..1, &|_, knot| TAIL[knot] / 1000.0);
        group(0, 0..12, &|from, knot| if knot > from { ((TAIL[from + 1] - TAIL[from]) / 1000.0).sqrt() } else { 0.0 });
        // A slope, and steps from bin to bin.
        group(1, 0..1, &|_, knot| (BIN[knot] - 5.5) / 10.0);
        group(1, 0..9, &|from, knot| f64::from(knot > from) - (9 - from) as f64 / 10.0);
        group(2, 0..3, &|to, knot| f64::from(knot <= to));
        group(3, 0..3, &|to, knot| f64::from(knot <= to));
        // A slope and an optimum, and bends away from 50%.
        group(4, 1..3, &|power, knot| ((GC[knot] - 50.0) / 20.0).powi(power as i32));
        group(4, 1..13, &|from, knot| ((GC[knot] - GC[from]) * if from < 6 { -0.2 } else { 0.2 }).max(0.0));
        Self { coefficients: DVector::zeros(shapes.len()), shapes: DMatrix::from_columns(&shapes), groups }
    }

    /// The `axis`th axis's knots and weights.
    pub fn weights(&self, axis: usize) -> Vec<(f64, f64)> {
        let values = &self.shapes * &self.coefficients;
        AXES[axis].1.iter().zip(values.iter().skip(FIRST[axis])).map(|(&knot, value)| (knot, value.exp())).collect()
    }

    /// One Newton step, with the prior variances that suit the evidence best.
    pub fn step(&mut self, evidence: &Evidence) {
        let dispersion = dispersion(evidence);
        let information = self.shapes.transpose() * &evidence.information * &self.shapes / dispersion;
        let pull = self.shapes.transpose() * &evidence.score / dispersion + &information * &self.coefficients;
        let mut precisions = vec![4.0; self.groups.len()];
        // Breaks can only lose RNA with distance from the tail. A rise is an annotated 3' UTR that is not there.
        let mut held = DMatrix::zeros(pull.len(), pull.len());
        let mut best = self.coefficients.clone();
        for round in 0..30 {
            let mut precision = &information + &held;
            for (group, prior) in self.groups.iter().zip(&precisions) {
                group.clone().for_each(|shape| precision[(shape, shape)] += prior);
            }
            let Some(covariance) = precision.cholesky().map(|factor| factor.inverse()) else { return };
            best = &covariance * &pull;
            let explained = covariance.component_mul(&information).row_sum();
            for (group, prior) in self.groups.iter().zip(&mut precisions) {
                // MacKay's update of the evidence.
                let freedom: f64 = group.clone().map(|shape| explained[shape]).sum();
                let squares: f64 = group.clone().map(|shape| best[shape].powi(2)).sum();
                *prior = (SCEPTICISM * freedom / (squares + 1e-12)).clamp(0.1, 1e7);
            }
            for knot in (1..TAIL.len()).filter(|_| round >= 10 && round % 4 == 2) {
                let rise = self.shapes.row(knot) - self.shapes.row(knot - 1);
                if (&rise * &best)[0] > 1e-3 {
                    held += rise.transpose() * rise * 1e6;
                }
            }
        }
        let change = best - &self.coefficients;
        // The quadratic model holds for changes of some fifty fold at most. Knots without data do not count.
        let seen = (0..VALUES).filter(|&value| evidence.information[(value, value)] > 3.0);
        let moves = &self.shapes * &change;
        let largest = seen.map(|value| moves[value].abs()).fold(0.0, f64::max);
        self.coefficients += change * (LONGEST_STEP / largest).min(1.0);
    }
}

/// How many times more the isoforms' scores vary than the information says. Deep isoforms are already
/// discounted, so it may be somewhat below 1.
fn dispersion(evidence: &Evidence) -> f64 {
    let ridged = &evidence.information + DMatrix::identity(VALUES, VALUES);
    let Some(inverse) = ridged.cholesky().map(|factor| factor.inverse()) else { return 1.0 };
    // What all isoforms agree on is signal.
    let scatter = &evidence.scatter - &evidence.score * evidence.score.transpose() / (evidence.isoforms + 1) as f64;
    (inverse.dot(&scatter) / inverse.dot(&evidence.information).max(1e-9)).max(0.5)
}
