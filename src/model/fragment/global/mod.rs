//! Fits the global curve on a sample of clusters, in turn with their levels.

mod evidence;
mod profile;
mod regression;
mod single;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::evidence::{Findings, Round};
use self::profile::{Ends, ZONES};
use self::regression::{AXES, Regression};
use self::single::MeanLength;
use super::library::Library;
use super::locus::fit::{Fit, ROUGH};
use super::tables::Tables;
use crate::data::{Axis, GlobalCurve};
use crate::model::assumptions::global::{FEWEST_ISOFORMS, LEAST_TIP, OVERRUN, PRIOR_TIP_ENDS};
use crate::reference::grid::TIP_ZONES;
use crate::reference::{ByEnd, End, Opposites};

const ROUNDS: usize = 24;
/// The smooth axes have settled when a step moves them by this many standard errors.
const SETTLED: f64 = 1.0;
const FEWEST_STEPS: usize = 3;
const MOST_STEPS: usize = 10;
/// The tips have settled when the overruns miss by this share of the ends there.
const SETTLED_OVERRUNS: f64 = 0.005;
/// The clusters that show a curve best have no more isoforms than this.
pub const SIMPLE: usize = 12;

struct Parameters {
    smooth: Regression,
    /// By zone.
    tips: ByEnd<[f64; ZONES]>,
    length: Option<MeanLength>,
}

pub fn fit(library: &Library) -> GlobalCurve {
    let protocol = &library.protocol;
    let tips = ByEnd::both(std::array::from_fn(|zone| if TIP_ZONES[zone] < 0 { OVERRUN } else { 1.0 }));
    let tables = Tables::new(&GlobalCurve::default(), protocol);
    let mut fits: Vec<Fit> =
        library.sample(SIMPLE).par_iter().map(|cluster| Fit::new(library, cluster, &tables)).collect();
    let length = (protocol.is_guessed && !fits.is_empty()).then(|| MeanLength::choose(&mut fits, protocol));
    let mut parameters = Parameters { smooth: Regression::new(), tips, length };
    let mut curve = parameters.curve();
    let (mut cramped_apart, mut usual_misfit, mut steps) = (!protocol.paired, 1.0, 0);
    for _ in 0..ROUNDS {
        let round = Round { tables: &Tables::new(&curve, protocol), cramped_apart, usual_misfit };
        // Fixed chunks, so that the sums do not depend on the threads.
        let findings = fits.par_chunks_mut(8).map(|fits| {
            let mut findings = Findings::default();
            for fit in fits {
                fit.set_global(round.tables);
                fit.solve(round.tables, ROUGH);
                findings.add_cluster(fit, round);
            }
            findings
        });
        let mut findings = findings.collect::<Vec<_>>().iter().fold(Findings::default(), Findings::add);
        if findings.smooth.isoforms < FEWEST_ISOFORMS {
            break;
        }
        usual_misfit = findings.usual_misfit();
        // In a 3'-tag library nearly all reads are cramped. They must shape the curve, and tell nothing of length.
        if findings.cramped_shares > 3.0 * findings.roomy_shares {
            cramped_apart = false;
            continue;
        }
        let moved = parameters.step(&findings);
        curve = parameters.curve();
        steps += usize::from(moved.is_some());
        let fewest = if protocol.is_guessed { MOST_STEPS } else { FEWEST_STEPS };
        if steps == MOST_STEPS || steps >= fewest && moved.is_some_and(|moved| moved < SETTLED) {
            break;
        }
    }
    curve
}

impl Parameters {
    /// Returns how many standard errors the smooth axes moved, unless they had to wait.
    fn step(&mut self, findings: &Findings) -> Option<f64> {
        let overruns = |end: End| {
            findings.tips[end]
                .iter()
                .zip(TIP_ZONES)
                .filter(|(_, zone)| *zone < 0)
                .map(|(ends, _)| ends.observed - ends.expected)
                .sum::<f64>()
        };
        let all = |end: End| findings.tips[end].iter().map(|ends| ends.observed).sum::<f64>();
        // While more ends overrun than expected, as in operons, the smooth axes would bend to make up for that.
        let is_ready = ByEnd::from_fn(overruns).sum() < SETTLED_OVERRUNS * ByEnd::from_fn(all).sum() + 1.0;
        let moved = is_ready.then(|| self.smooth.step(&findings.smooth));
        for end in End::BOTH {
            // Each zone leans on the next one inwards, but for the step at the isoform's end.
            let (weights, mut inner) = (&mut self.tips[end], 1.0);
            for (zone, Ends { observed, expected }) in findings.tips[end].into_iter().enumerate().rev() {
                let prior = if TIP_ZONES[zone + 1] == 0 { OVERRUN } else { inner };
                // Overruns are anything from absent to common, so their prior is a fraction of one observed end.
                let strength = if TIP_ZONES[zone] < 0 {
                    0.3 / prior.sqrt()
                } else {
                    PRIOR_TIP_ENDS * findings.tip_dispersion(end)
                };
                inner = ((observed + strength * prior) / (expected / weights[zone] + strength)).max(LEAST_TIP);
                weights[zone] = inner;
            }
        }
        if let Some(length) = &mut self.length {
            length.step(findings.cramped);
        }
        moved
    }

    fn curve(&self) -> GlobalCurve {
        let smooth = AXES.map(|axis| {
            let mut knots = self.smooth.weights(axis);
            if let Axis::Five | Axis::Three = axis.axis {
                // The zones are steps, so each has a knot at either end.
                let zones = TIP_ZONES.windows(2).zip(self.tips[End::second_if(axis.axis == Axis::Three)]);
                let near = zones
                    .flat_map(|(zone, weight)| [zone[0], zone[1] - 1].map(|at| (f64::from(at), weight * knots[0].1)));
                knots = near.chain(knots.iter().copied()).collect();
                knots.dedup();
            }
            (axis.axis, knots)
        });
        let length = self.length.as_ref().map(|length| (Axis::Length, length.knots()));
        GlobalCurve { axes: smooth.into_iter().chain(length).collect() }
    }
}
