//! Fits the global curve on a sample of loci, in turn with their levels.

use rayon::prelude::*;

use super::evidence::{Findings, Tally, ZONES};
use super::fit::{Fit, ROUGH};
use super::protocol::LENGTH_SHAPE;
use super::regression::{AXES, Regression};
use super::tables::{OVERRUN, Tables};
use super::{FEWEST_GENES, Library};
use crate::bias::{Axis, GlobalCurve, rounded};
use crate::knob::knob;
use crate::loci::TIP_ZONES;

/// The priors count as this many ends: for a tip's zone, and for the mean length of single reads' fragments.
const PRIOR_TIP_ENDS: f64 = 10.0;
const PRIOR_CRAMPED_ENDS: f64 = 100.0;

struct Parameters {
    smooth: Regression,
    /// By `[5', 3']` tip and zone.
    tips: [[f64; ZONES]; 2],
    /// The mean length of single reads' fragments over the prior's, if that is to be learned.
    stretch: Option<f64>,
}

pub fn fit(library: &Library) -> GlobalCurve {
    let protocol = &library.protocol;
    let tips = [std::array::from_fn(|zone| if TIP_ZONES[zone] < 0 { OVERRUN } else { 1.0 }); 2];
    let mut parameters = Parameters { smooth: Regression::new(), tips, stretch: protocol.is_guessed.then_some(1.0) };
    let mut curve = parameters.curve(protocol.mean_length);
    let tables = Tables::new(&curve, protocol);
    let mut fits: Vec<Fit> = library.sample(true).par_iter().map(|&locus| Fit::new(library, locus, &tables)).collect();
    for round in 0..knob("grounds", 10.0) as usize {
        let tables = Tables::new(&curve, protocol);
        // Fixed chunks, so that the sums do not depend on the threads.
        let findings = fits.par_chunks_mut(8).map(|fits| {
            let mut findings = Findings::default();
            for fit in fits {
                fit.set_global(&tables);
                fit.solve(&tables, ROUGH);
                findings.add_locus(fit, &tables);
            }
            findings
        });
        let findings = findings.collect::<Vec<_>>().iter().fold(Findings::default(), Findings::add);
        if findings.isoforms < FEWEST_GENES && round == 0 {
            break;
        }
        parameters.step(&findings);
        curve = parameters.curve(protocol.mean_length);
    }
    if knob("v", 0.0) > 0.0 {
        eprintln!("mean {} {:?}", protocol.mean_length, parameters.stretch);
        for (axis, knots) in &curve.axes {
            eprintln!("{axis:?} {}", knots.iter().map(|k| format!("{}:{:.3}", k.0, k.1)).collect::<Vec<_>>().join(" "));
        }
    }
    curve
}

impl Parameters {
    fn step(&mut self, findings: &Findings) {
        self.smooth.step(&findings.smooth);
        for (weights, tallies) in self.tips.iter_mut().zip(findings.tips) {
            // Each zone leans on the next one inwards, but for the step at the isoform's end.
            let mut inner = 1.0;
            for (zone, Tally { observed, expected }) in tallies.into_iter().enumerate().rev() {
                let prior = if TIP_ZONES[zone + 1] == 0 { OVERRUN } else { inner };
                // Overruns are anything from absent to common, so their prior is a fraction of one observed end.
                let strength = if TIP_ZONES[zone] < 0 { 0.3 / prior.sqrt() } else { PRIOR_TIP_ENDS };
                inner = ((observed + strength * prior) / (expected / weights[zone] + strength))
                    .max(knob("leastover", 1e-5));
                weights[zone] = inner;
            }
        }
        if let Some(stretch) = &mut self.stretch {
            // Of the places that leave twice the mean length or less, a mean length's worth holds no read.
            let Tally { observed, expected } = findings.cramped;
            let change = (expected - observed - PRIOR_CRAMPED_ENDS * stretch.ln()) / (expected + PRIOR_CRAMPED_ENDS);
            *stretch = (*stretch * change.clamp(-0.3, 0.3).exp()).clamp(0.5, 2.0);
        }
    }

    fn curve(&self, prior_length: f64) -> GlobalCurve {
        let smooth = AXES.iter().enumerate().map(|(index, &(axis, _))| {
            let mut knots = self.smooth.weights(index);
            if let Axis::Five | Axis::Three = axis {
                // The zones are steps, so each has a knot at either end.
                let zones = TIP_ZONES.windows(2).zip(self.tips[usize::from(axis == Axis::Three)]);
                let near = zones
                    .flat_map(|(zone, weight)| [zone[0], zone[1] - 1].map(|at| (f64::from(at), weight * knots[0].1)));
                knots = near.chain(knots.iter().copied()).collect();
                knots.dedup();
            }
            (axis, knots)
        });
        // An exponential factor turns a gamma distribution into one of the same shape and another mean.
        let length = self.stretch.map(|stretch| {
            let factor = |length: f64| (LENGTH_SHAPE * (1.0 - 1.0 / stretch) * (length / prior_length - 2.0)).exp();
            (Axis::Length, [0.0, (4.0 * prior_length).round()].map(|length| (length, factor(length))).to_vec())
        });
        let round = |knots: Vec<(f64, f64)>| knots.into_iter().map(|(knot, weight)| (knot, rounded(weight))).collect();
        GlobalCurve { axes: smooth.chain(length).map(|(axis, knots)| (axis, round(knots))).collect() }
    }
}
