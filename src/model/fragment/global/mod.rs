//! Fits the global curve on a sample of loci, in turn with their levels.

mod evidence;
mod regression;
mod single;

use rayon::prelude::*;

use self::evidence::{Findings, Tally, ZONES};
use self::regression::{AXES, Regression};
use self::single::MeanLength;
use super::locus::fit::{Fit, ROUGH};
use super::tables::{OVERRUN, Tables};
use super::{FEWEST_GENES, Library};
use crate::data::{Axis, GlobalCurve};
use crate::reference::loci::TIP_ZONES;

/// A zone's prior counts as this many ends.
const PRIOR_TIP_ENDS: f64 = 5.0;
/// A rarer overrun is more likely an aligner's fault than evidence.
const LEAST_TIP: f64 = 1e-5;
const ROUNDS: usize = 10;

struct Parameters {
    smooth: Regression,
    /// By `[5', 3']` tip and zone.
    tips: [[f64; ZONES]; 2],
    length: Option<MeanLength>,
}

pub fn fit(library: &Library) -> GlobalCurve {
    let protocol = &library.protocol;
    let tips = [std::array::from_fn(|zone| if TIP_ZONES[zone] < 0 { OVERRUN } else { 1.0 }); 2];
    let tables = Tables::new(&GlobalCurve::default(), protocol);
    let mut fits: Vec<Fit> = library.sample(true).par_iter().map(|&locus| Fit::new(library, locus, &tables)).collect();
    let length = protocol.is_guessed.then(|| MeanLength::choose(&mut fits, protocol));
    let mut parameters = Parameters { smooth: Regression::new(), tips, length };
    let mut curve = parameters.curve();
    let (mut cramped_apart, mut usual_misfit) = (!protocol.paired, 1.0);
    for round in 0..ROUNDS {
        let tables = Tables::new(&curve, protocol);
        // Fixed chunks, so that the sums do not depend on the threads.
        let findings = fits.par_chunks_mut(8).map(|fits| {
            let mut findings = Findings::default();
            for fit in fits {
                fit.set_global(&tables);
                fit.solve(&tables, ROUGH);
                findings.add_locus(fit, &tables, cramped_apart, usual_misfit);
            }
            findings
        });
        let mut findings = findings.collect::<Vec<_>>().iter().fold(Findings::default(), Findings::add);
        if findings.isoforms < FEWEST_GENES && round == 0 {
            break;
        }
        usual_misfit = findings.usual_misfit();
        // In a 3'-tag library nearly all reads are cramped. They must shape the curve, and tell nothing of length.
        if findings.split[0] > 3.0 * findings.split[1] {
            cramped_apart = false;
            continue;
        }
        parameters.step(&findings);
        curve = parameters.curve();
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
                inner = ((observed + strength * prior) / (expected / weights[zone] + strength)).max(LEAST_TIP);
                weights[zone] = inner;
            }
        }
        if let Some(length) = &mut self.length {
            length.step(findings.cramped);
        }
    }

    fn curve(&self) -> GlobalCurve {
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
        let length = self.length.as_ref().map(|length| (Axis::Length, length.knots()));
        GlobalCurve { axes: smooth.chain(length).collect() }
    }
}
