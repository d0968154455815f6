//! What clusters say about the global curve.

use nalgebra::DVector;

use super::profile::{Ends, Profile, ZONES};
use super::regression::{BIN, Evidence, FIVE, GC, NEUTRAL_GC, TAIL, THREE, VALUES};
use crate::model::assumptions::global::{AMPLE_FOR_BODY, AMPLE_FOR_TIPS, DENSE_FOR_GC, LEAST_PURITY, STRAY_MISFIT};
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::molecules::{CLEAR_OF_TIP, Track};
use crate::model::fragment::tables::Tables;
use crate::reference::grid::{TIP_ZONES, TRIM};
use crate::reference::{ByEnd, End, Opposites, Strand};
use crate::solve::mean;

/// An isoform with fewer fragments says too little to be worth the time.
const FEWEST_FRAGMENTS: f64 = 4.0;
/// With fewer ends, an isoform's misfit is mostly noise.
const TELLING_ENDS: f64 = 40.0;

/// What one round of the fit holds fixed.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub tables: &'a Tables,
    pub cramped_apart: bool,
    pub usual_misfit: f64,
}

#[derive(Default)]
pub struct Findings {
    pub smooth: Evidence,
    /// By zone.
    pub tips: ByEnd<[Ends; ZONES]>,
    /// Over the isoforms: the squares of what each lacks or has too much within its tips.
    tip_squares: ByEnd<f64>,
    pub cramped: Ends,
    /// In isoforms long enough to expect more of the latter: the shares of cramped reads and of the others, summed.
    pub cramped_shares: f64,
    pub roomy_shares: f64,
    /// Of the isoforms' bodies; about 1 or less where the curve is right.
    misfits: Vec<f64>,
}

impl Findings {
    pub fn add(mut self, other: &Self) -> Self {
        self.smooth.add(&other.smooth);
        for end in End::BOTH {
            self.tips[end].iter_mut().zip(other.tips[end]).for_each(|(sum, ends)| *sum += ends);
        }
        self.tip_squares += other.tip_squares;
        self.cramped += other.cramped;
        self.cramped_shares += other.cramped_shares;
        self.roomy_shares += other.roomy_shares;
        self.misfits.extend(&other.misfits);
        self
    }

    pub fn usual_misfit(&mut self) -> f64 {
        self.misfits.sort_by(f64::total_cmp);
        self.misfits.get(self.misfits.len() / 2).map_or(1.0, |median| median.max(1.0))
    }

    /// How many times more the isoforms disagree within a tip than Poisson counts would.
    pub fn tip_dispersion(&self, end: End) -> f64 {
        let inside = self.tips[end].iter().zip(TIP_ZONES).filter(|(_, zone)| *zone >= 0);
        (self.tip_squares[end] / inside.map(|(ends, _)| ends.expected).sum::<f64>().max(1.0)).max(1.0)
    }

    pub fn add_cluster(&mut self, fit: &Fit, round: Round) {
        let (layout, expected) = (&fit.rates.layout, fit.rates.expected_ends(&fit.levels));
        let (tracks, mut trust) = (&layout.molecules.tracks, vec![0.0; layout.molecules.len()]);
        let mut tips = vec![ByEnd::<[Ends; ZONES]>::default(); tracks.len()];
        for ((index, track), fragments) in tracks.iter().enumerate().zip(fit.counts()) {
            if fragments < FEWEST_FRAGMENTS || track.strand == Strand::Unknown {
                continue;
            }
            let profile = Profile::new(fit, index, &expected, round.tables, round.cramped_apart);
            // An end that was found from the coverage cannot tell how ends are covered.
            if track.cut == 0 {
                trust[index] = profile.purity / (1.0 + fragments / AMPLE_FOR_TIPS);
            }
            for end in End::BOTH {
                tips[index][end].iter_mut().zip(profile.near_tips[end]).for_each(|(ends, mean)| ends.expected = mean);
            }
            if profile.purity > LEAST_PURITY {
                self.add_body(&profile, track, fit.rates.protocol.seen_ends(), round);
            }
        }
        self.smooth.information.fill_upper_triangle_with_lower_triangle();
        self.smooth.scatter.fill_upper_triangle_with_lower_triangle();
        // Cells are too wide for the tips, so the ends there are counted from the classes.
        for (&row, (count, members, weights)) in fit.sources.iter().zip(fit.problem.rows()) {
            let scale = count / mean(members, weights, &fit.levels);
            for (entry, weight) in layout.rows.entries_of(&layout.rows.rows[row]).iter().zip(weights) {
                let molecule = entry.molecule as usize;
                for end in End::BOTH
                    .into_iter()
                    .filter(|&end| trust[molecule] > 0.0 && entry.only.is_none_or(|only| only == end))
                {
                    let from_edge = tracks[molecule].to_edge(end, entry.offsets[end]);
                    if from_edge < CLEAR_OF_TIP {
                        let zone = TIP_ZONES.partition_point(|&border| border <= from_edge as i32 + TIP_ZONES[0]) - 1;
                        tips[molecule][end][zone].observed += weight * fit.levels[molecule] * scale;
                    }
                }
            }
        }
        for ((tips, trust), end) in
            tips.iter().zip(trust).filter(|it| it.1 > 0.0).flat_map(|it| End::BOTH.map(|end| (it, end)))
        {
            self.tips[end].iter_mut().zip(tips[end]).for_each(|(sum, ends)| *sum += ends * trust);
            let inside = tips[end].iter().zip(TIP_ZONES).filter(|(_, zone)| *zone >= 0);
            self.tip_squares[end] +=
                (trust * inside.map(|(ends, _)| ends.observed - ends.expected).sum::<f64>()).powi(2);
        }
    }

    /// Adds an isoform to the regression, with a free level of its own. It leaves the upper triangles behind.
    fn add_body(&mut self, profile: &Profile, track: &Track, seen_ends: f64, round: Round) {
        let (filled, mut total) = (profile.filled(), Ends::default());
        filled.iter().for_each(|(.., point)| total += point.ends);
        if total.expected < 1.0 {
            return;
        }
        let (length, level) = (f64::from(track.length), total.observed / total.expected);
        let tells_gc = total.expected >= DENSE_FOR_GC * filled.len() as f64;
        let (mut score, mut sums) = (DVector::zeros(VALUES), DVector::zeros(VALUES));
        let (mut tenths, mut terms) = ([Ends::default(); 10], Vec::with_capacity(filled.len()));
        for (distance, end, point) in filled {
            let ends = round.tables.typical_ends(length as f32, end, distance).map(f64::from);
            let (middle, trim) = (0.5 * ends.sum(), f64::from(TRIM));
            let features = [
                TAIL.around(middle),
                BIN.around(10.5 - 10.0 * middle / length),
                FIVE.around(length - ends[End::Five] - trim),
                THREE.around(ends[End::Three] - trim),
                GC.around(if tells_gc { point.gc / point.ends.expected } else { NEUTRAL_GC }),
            ];
            let (observed, expected) = (point.ends.observed, point.ends.expected * level);
            for &(value, weight) in features.as_flattened() {
                score[value] += (observed - expected) * weight;
                sums[value] += expected * weight;
            }
            tenths[((10.0 * middle / length) as usize).min(9)] += Ends { observed, expected };
            terms.push((expected, features));
        }
        let misfit: f64 =
            tenths.iter().map(|tenth| (tenth.observed - tenth.expected).powi(2) / (tenth.expected + 0.5)).sum();
        let dispersion = seen_ends + total.expected / AMPLE_FOR_BODY;
        let misfit = misfit / 9.0 / dispersion;
        self.misfits.extend((total.expected >= TELLING_ENDS).then_some(misfit));
        // An isoform that strays far more than most is misannotated. Any weight at all would let a few such bend the
        // curve wherever the others do not pin it, so theirs falls steeply.
        let trust = profile.purity / dispersion / (1.0 + (misfit / (STRAY_MISFIT * round.usual_misfit)).powi(6));
        if total.expected > profile.cramped.expected {
            let reads = profile.cramped.observed + total.observed + 1.0;
            self.cramped_shares += profile.cramped.observed / reads;
            self.roomy_shares += total.observed / reads;
        }
        let share_of_body = total.expected / (total.expected + profile.cramped.expected);
        self.cramped +=
            Ends { expected: profile.cramped.expected * level, ..profile.cramped } * (trust * share_of_body);

        let information = self.smooth.information.as_mut_slice();
        for (mean, features) in terms {
            // The values ascend, so this fills the lower triangle.
            for (axis, own) in features.iter().enumerate() {
                for &(column, left) in own {
                    let (column, scale) = (&mut information[column * VALUES..][..VALUES], trust * mean * left);
                    for &[(row, low), (_, high)] in &features[axis..] {
                        let pair = column[row..].first_chunk_mut().expect("it has the next knot");
                        *pair = [pair[0] + scale * low, pair[1] + scale * high];
                    }
                }
            }
        }
        self.smooth.information.syger(-trust / total.observed.max(1e-9), &sums, &sums, 1.0);
        self.smooth.isoforms += 1;
        self.smooth.score.axpy(trust, &score, 1.0);
        self.smooth.scatter.syger(trust * trust, &score, &score, 1.0);
    }
}
