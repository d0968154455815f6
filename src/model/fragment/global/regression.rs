//! The smooth axes of the global curve: a penalised Poisson regression that learns each axis's own flexibility.
//!
//! Its values are logarithms of the curve at the knots. An axis that the library gives no evidence for ends up flat.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use crate::data::Axis;
use crate::model::assumptions::global::{COMPLEXITY_PENALTY, FEW_ISOFORMS};
use crate::solve::inverse;

/// An axis of the regression, and where its values start among all.
#[derive(Clone, Copy)]
pub struct Knots {
    pub axis: Axis,
    at: &'static [f64],
    first: usize,
}

pub const TAIL: Knots = Knots {
    axis: Axis::Tail,
    at: &[0., 250., 500., 800., 1200., 1700., 2400., 3300., 4500., 6000., 8000., 12000., 20000.],
    first: 0,
};
pub const BIN: Knots = TAIL.then(Axis::Bin, &[1., 2., 3., 4., 5., 6., 7., 8., 9., 10.]);
pub const FIVE: Knots = BIN.then(Axis::Five, &[96., 192., 384., 768.]);
pub const THREE: Knots = FIVE.then(Axis::Three, FIVE.at);
pub const GC: Knots = THREE.then(Axis::Gc, &[20., 25., 30., 35., 40., 45., 50., 55., 60., 65., 70., 75., 80., 85.]);
pub const AXES: [Knots; 5] = [TAIL, BIN, FIVE, THREE, GC];
pub const VALUES: usize = GC.first + GC.at.len();
pub const NEUTRAL_GC: f64 = 50.0;

/// The precision that holds a coefficient at 0.
const RIGID: f64 = 1e7;
/// Newton's step overshoots beyond about this change of a value. A decay may add 1 for each kb.
const LONGEST_STEP: f64 = 1.5;
const ROUNDS: usize = 20;

impl Knots {
    const fn then(self, axis: Axis, at: &'static [f64]) -> Self {
        Self { axis, at, first: self.first + self.at.len() }
    }

    /// The two values that a point lies between, and their weights.
    #[inline]
    pub fn around(self, point: f64) -> [(usize, f64); 2] {
        let low = self.at[1..self.at.len() - 1].iter().filter(|&&knot| knot <= point).count();
        let beyond = ((point - self.at[low]) / (self.at[low + 1] - self.at[low])).clamp(0.0, 1.0);
        [(self.first + low, 1.0 - beyond), (self.first + low + 1, beyond)]
    }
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
    /// Shapes whose coefficients share a prior variance, and their axis.
    groups: Vec<(Axis, Range<usize>)>,
}

impl Regression {
    pub fn new() -> Self {
        let (mut shapes, mut groups) = (Vec::new(), Vec::new());
        let mut group = |knots: Knots, members: Range<usize>, shape: &dyn Fn(usize, usize) -> f64| {
            groups.push((knots.axis, shapes.len()..shapes.len() + members.len()));
            shapes.extend(members.map(|member| {
                let knot_of = |value: usize| value.checked_sub(knots.first).filter(|&knot| knot < knots.at.len());
                DVector::from_fn(VALUES, |value, _| knot_of(value).map_or(0.0, |knot| shape(member, knot)))
            }));
        };
        let (tail, bin, gc) = (TAIL.at, BIN.at, GC.at);
        // A steady decay, and bends in it.
        group(TAIL, 0..1, &|_, knot| tail[knot] / 1000.0);
        group(TAIL, 0..tail.len() - 1, &|from, knot| {
            f64::from(knot > from) * ((tail[from + 1] - tail[from]) / 1000.0).sqrt()
        });
        // A slope, and steps from bin to bin.
        group(BIN, 0..1, &|_, knot| (bin[knot] - 5.5) / 10.0);
        group(BIN, 0..bin.len() - 1, &|from, knot| f64::from(knot > from) - (9 - from) as f64 / 10.0);
        for tip in [FIVE, THREE] {
            group(tip, 0..tip.at.len() - 1, &|to, knot| f64::from(knot <= to));
        }
        // A slope and an optimum, and bends away from the middle.
        group(GC, 1..3, &|power, knot| ((gc[knot] - NEUTRAL_GC) / 20.0).powi(power as i32));
        group(GC, 1..gc.len() - 1, &|from, knot| {
            ((gc[knot] - gc[from]) * if gc[from] < NEUTRAL_GC { -0.2 } else { 0.2 }).max(0.0)
        });
        Self { coefficients: DVector::zeros(shapes.len()), shapes: DMatrix::from_columns(&shapes), groups }
    }

    /// An axis's knots and weights.
    pub fn weights(&self, knots: Knots) -> Vec<(f64, f64)> {
        let values = &self.shapes * &self.coefficients;
        knots.at.iter().zip(values.iter().skip(knots.first)).map(|(&knot, value)| (knot, value.exp())).collect()
    }

    /// One Newton step, with the prior variances that suit the evidence best. Returns how many standard errors it took.
    pub fn step(&mut self, evidence: &Evidence) -> f64 {
        let dispersion = dispersion(evidence);
        let information = self.shapes.transpose() * &evidence.information * &self.shapes / dispersion;
        let pull = self.shapes.transpose() * &evidence.score / dispersion + &information * &self.coefficients;
        // Together, `tail` and `bin` could cancel within most isoforms and yet change their TPM at will.
        let penalty = COMPLEXITY_PENALTY * (1.0 + FEW_ISOFORMS / evidence.isoforms as f64);
        let without = |unused| self.best_without(unused, penalty, &information, &pull);
        let fits = rayon::join(|| without(Axis::Tail), || without(Axis::Bin));
        let Some((_, best)) = fits.0.into_iter().chain(fits.1).max_by(|a, b| a.0.total_cmp(&b.0)) else { return 0.0 };
        let change = best - &self.coefficients;
        let moves = &self.shapes * &change;
        let allowed = |value: usize| LONGEST_STEP + TAIL.at.get(value).map_or(0.0, |knot| knot / 1000.0);
        let excess = (0..VALUES).map(|value| moves[value].abs() / allowed(value)).fold(1.0, f64::max);
        self.coefficients += &change / excess;
        change.dot(&(&information * &change)).sqrt()
    }

    /// The logarithm of the marginal likelihood, and the best coefficients, with one axis held flat.
    fn best_without(
        &self,
        unused: Axis,
        penalty: f64,
        information: &DMatrix<f64>,
        pull: &DVector<f64>,
    ) -> Option<(f64, DVector<f64>)> {
        let mut precisions = vec![4.0; self.groups.len()];
        let (mut held, mut fit) = (DMatrix::zeros(pull.len(), pull.len()), None);
        for round in 0..ROUNDS {
            let mut prior = held.clone();
            for ((axis, group), &precision) in self.groups.iter().zip(&precisions) {
                group
                    .clone()
                    .for_each(|shape| prior[(shape, shape)] += if *axis == unused { RIGID } else { precision });
            }
            let covariance = inverse(&(information + &prior))?;
            let best = &covariance * pull;
            let explained = covariance.component_mul(information).row_sum();
            for ((_, group), precision) in self.groups.iter().zip(&mut precisions) {
                // MacKay's update of the evidence.
                let freedom: f64 = group.clone().map(|shape| explained[shape]).sum();
                let squares: f64 = group.clone().map(|shape| best[shape].powi(2)).sum();
                *precision = (penalty * freedom / (squares + 1e-12)).clamp(0.1, RIGID);
            }
            // Breaks can only lose RNA with distance from the tail. A rise is an annotated 3' UTR that is not there.
            for knot in (1..TAIL.at.len()).filter(|_| round >= 6 && round % 3 == 0) {
                let rise = self.shapes.row(knot) - self.shapes.row(knot - 1);
                if (&rise * &best)[0] > 1e-3 {
                    held += rise.transpose() * rise * RIGID;
                }
            }
            fit = Some((prior, best));
        }
        let (prior, best) = fit?;
        let factor = (information + &prior).cholesky()?;
        Some((0.5 * (prior.cholesky()?.ln_determinant() - factor.ln_determinant() + pull.dot(&best)), best))
    }
}

/// How many times more the isoforms' scores vary than the information says. Deep isoforms are already
/// discounted, so it may be somewhat below 1.
fn dispersion(evidence: &Evidence) -> f64 {
    let ridged = &evidence.information + DMatrix::identity(VALUES, VALUES);
    let Some(inverse) = inverse(&ridged) else { return 1.0 };
    // What all isoforms agree on is signal.
    let scatter = &evidence.scatter - &evidence.score * evidence.score.transpose() / (evidence.isoforms + 1) as f64;
    (inverse.dot(&scatter) / inverse.dot(&evidence.information).max(1e-9)).max(0.5)
}
