//! The smooth axes of the global curve: a penalised Poisson regression that learns each axis's own flexibility.
//!
//! Its values are logarithms of the curve at the knots. An axis that the library gives no evidence for ends up flat.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use crate::data::Axis;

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
/// The precision that holds a coefficient at 0.
const RIGID: f64 = 1e7;
/// Newton's step overshoots beyond about this change of a value. A decay may add 1 for each kb.
const LONGEST_STEP: f64 = 1.5;
const TAIL_GROUPS: Range<usize> = 0..2;
const BIN_GROUPS: Range<usize> = 2..4;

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
        // Together, `tail` and `bin` could cancel within most isoforms and yet change their TPM at will.
        let fits = [TAIL_GROUPS, BIN_GROUPS].map(|unused| self.best_without(unused, &information, &pull));
        let Some((_, best)) = fits.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let change = best - &self.coefficients;
        let moves = &self.shapes * &change;
        let allowed = |value: usize| LONGEST_STEP + TAIL.get(value).map_or(0.0, |knot| knot / 1000.0);
        let excess = (0..VALUES).map(|value| moves[value].abs() / allowed(value)).fold(1.0, f64::max);
        self.coefficients += change / excess;
    }

    /// The logarithm of the marginal likelihood, and the best coefficients, with some groups held at 0.
    fn best_without(
        &self,
        unused: Range<usize>,
        information: &DMatrix<f64>,
        pull: &DVector<f64>,
    ) -> Option<(f64, DVector<f64>)> {
        let mut precisions = vec![4.0; self.groups.len()];
        let (mut held, mut fit) = (DMatrix::zeros(pull.len(), pull.len()), None);
        for round in 0..20 {
            precisions[unused.clone()].fill(RIGID);
            let mut prior = held.clone();
            for (group, precision) in self.groups.iter().zip(&precisions) {
                group.clone().for_each(|shape| prior[(shape, shape)] += precision);
            }
            let factor = (information + &prior).cholesky()?;
            let covariance = factor.inverse();
            let best = &covariance * pull;
            let explained = covariance.component_mul(information).row_sum();
            for (group, precision) in self.groups.iter().zip(&mut precisions) {
                // MacKay's update of the evidence.
                let freedom: f64 = group.clone().map(|shape| explained[shape]).sum();
                let squares: f64 = group.clone().map(|shape| best[shape].powi(2)).sum();
                *precision = (SCEPTICISM * freedom / (squares + 1e-12)).clamp(0.1, RIGID);
            }
            // Breaks can only lose RNA with distance from the tail. A rise is an annotated 3' UTR that is not there.
            for knot in (1..TAIL.len()).filter(|_| round >= 6 && round % 3 == 0) {
                let rise = self.shapes.row(knot) - self.shapes.row(knot - 1);
                if (&rise * &best)[0] > 1e-3 {
                    held += rise.transpose() * rise * RIGID;
                }
            }
            fit = Some((prior, factor, best));
        }
        let (prior, factor, best) = fit?;
        Some((0.5 * (prior.cholesky()?.ln_determinant() - factor.ln_determinant() + pull.dot(&best)), best))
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
