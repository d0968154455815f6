//! What one locus says about the global curve. A cell's ends are shared among its isoforms as they are expected.

use nalgebra::DVector;

use super::regression::{Evidence, VALUES, between_knots};
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::layout::{CLEAR_OF_TIP, Track, seen_end};
use crate::model::fragment::tables::{STEP, Tables};
use crate::reference::Strand;
use crate::reference::loci::{FLANK, TIP_ZONES, TRIM};

pub const ZONES: usize = TIP_ZONES.len() - 1;
/// An isoform with fewer fragments says too little to be worth the time.
const FEWEST_FRAGMENTS: f64 = 4.0;
/// From these depths on, an isoform's own quirks outweigh its sampling noise: along its body, and at its tips.
const AMPLE_FOR_BODY: f64 = 200.0;
const AMPLE_FOR_TIPS: f64 = 1000.0;
/// An isoform with a smaller share of its cells' ends mostly shows the shape of others.
const LEAST_PURITY: f64 = 0.1;
/// An isoform counts half where its misfit is this many times the median of those with enough ends to show one.
const STRAY: f64 = 2.0;
const TELLING_ENDS: f64 = 40.0;
/// The regression's points are this far apart, in nt.
const POINT: u32 = 2 * STEP;
/// GC is known only where reads are. With fewer ends per point than this, the gaps would pass for a GC that loses reads.
const DENSE: f64 = 2.0;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub observed: f64,
    pub expected: f64,
}

impl Tally {
    fn add(&mut self, other: Self, weight: f64) {
        self.observed += weight * other.observed;
        self.expected += weight * other.expected;
    }
}

#[derive(Default)]
pub struct Findings {
    pub smooth: Evidence,
    /// Ends by `[5', 3']` tip and zone.
    pub tips: [[Tally; ZONES]; 2],
    /// Single reads that leave their fragments less than twice the mean length.
    pub cramped: Tally,
    /// In isoforms long enough to expect more of the latter: the shares of cramped reads and of the others, summed.
    pub split: [f64; 2],
    pub isoforms: usize,
    /// Of the isoforms' bodies; about 1 or less where the curve is right.
    misfits: Vec<f64>,
}

/// One isoform's ends.
#[derive(Default)]
struct Profile {
    /// By point and `[5', 3']` end, with the summed GC of the expected ends.
    points: Vec<[(Tally, f64); 2]>,
    near_tips: [[f64; ZONES]; 2],
    cramped: Tally,
    /// The share of its cells' ends that are its own.
    purity: f64,
}

impl Findings {
    pub fn add(mut self, other: &Self) -> Self {
        self.smooth.add(&other.smooth);
        self.tips
            .as_flattened_mut()
            .iter_mut()
            .zip(other.tips.as_flattened())
            .for_each(|(sum, &one)| sum.add(one, 1.0));
        self.cramped.add(other.cramped, 1.0);
        self.split = [self.split[0] + other.split[0], self.split[1] + other.split[1]];
        self.isoforms += other.isoforms;
        self.misfits.extend(&other.misfits);
        self
    }

    pub fn usual_misfit(&mut self) -> f64 {
        self.misfits.sort_by(f64::total_cmp);
        self.misfits.get(self.misfits.len() / 2).map_or(1.0, |median| median.max(1.0))
    }

    /// With `cramped_apart`, such reads stay out of the regression, where a wrong fragment length would bend it.
    pub fn add_locus(&mut self, fit: &Fit, tables: &Tables, cramped_apart: bool, usual_misfit: f64) {
        let (layout, expected) = (&fit.rates.layout, fit.rates.expected_ends(&fit.levels));
        let mut trust = vec![0.0; layout.tracks.len()];
        for ((index, track), fragments) in layout.tracks.iter().enumerate().zip(fit.counts()) {
            if fragments < FEWEST_FRAGMENTS || track.strand == Strand::Unknown {
                continue;
            }
            let profile = Profile::new(fit, index, &expected, tables, cramped_apart);
            trust[index] = profile.purity / (1.0 + fragments / AMPLE_FOR_TIPS);
            for (tally, mean) in self.tips.as_flattened_mut().iter_mut().zip(profile.near_tips.as_flattened()) {
                tally.expected += trust[index] * mean;
            }
            self.isoforms += 1;
            if profile.purity > LEAST_PURITY {
                self.add_body(&profile, track, fit.rates.protocol.ends_per_fragment(), tables, usual_misfit);
            }
        }
        // Cells are too wide for the tips, so the ends there are counted from the classes.
        for (row, (count, members, weights)) in layout.rows.iter().zip(fit.problem.rows()) {
            let rates = members.iter().zip(weights).map(|(&member, weight)| weight * fit.levels[member as usize]);
            let scale = count / rates.clone().sum::<f64>();
            for (entry, rate) in layout.entries[row.entries.clone()].iter().zip(rates).filter(|(_, rate)| *rate > 0.0) {
                let Some(track) = layout.tracks.get(entry.molecule as usize) else { continue };
                for (end, place) in [track.places() - 1 - entry.places[0], entry.places[1]].into_iter().enumerate() {
                    if place < CLEAR_OF_TIP && seen_end(row.seen, track).is_none_or(|seen| seen == end) {
                        let zone = TIP_ZONES.partition_point(|&border| border <= place as i32 + TIP_ZONES[0]) - 1;
                        self.tips[end][zone].observed += trust[entry.molecule as usize] * rate * scale;
                    }
                }
            }
        }
    }

    /// Adds an isoform to the regression, with a free level of its own.
    fn add_body(
        &mut self,
        profile: &Profile,
        track: &Track,
        ends_per_fragment: f64,
        tables: &Tables,
        usual_misfit: f64,
    ) {
        let mut total = Tally::default();
        profile.points.as_flattened().iter().for_each(|&(tally, _)| total.add(tally, 1.0));
        if total.expected < 1.0 {
            return;
        }
        let (length, level) = (f64::from(track.length), total.observed / total.expected);
        let points = profile.points.as_flattened().iter().filter(|(tally, _)| tally.expected > 0.0).count();
        let tells_gc = total.expected >= DENSE * points as f64;
        let (mut score, mut sums) = (DVector::zeros(VALUES), DVector::zeros(VALUES));
        let (mut tenths, mut terms) = ([Tally::default(); 10], Vec::with_capacity(2 * profile.points.len()));
        for (ends, point) in profile.points.iter().zip(0..) {
            for (end, &(Tally { observed, expected }, gc)) in
                ends.iter().enumerate().filter(|(_, it)| it.0.expected > 0.0)
            {
                let [five, three] =
                    tables.typical_ends(length, end, (f64::from(point) + 0.5) * f64::from(POINT) - f64::from(FLANK));
                let (middle, trim) = (0.5 * (five + three), f64::from(TRIM));
                let gc = if tells_gc { gc / expected } else { 50.0 };
                let at = [middle, 10.5 - 10.0 * middle / length, length - five - trim, three - trim, gc];
                let (features, expected): ([_; 5], _) =
                    (std::array::from_fn(|axis| between_knots(axis, at[axis])), expected * level);
                for &(value, weight) in features.as_flattened() {
                    score[value] += (observed - expected) * weight;
                    sums[value] += expected * weight;
                }
                tenths[((10.0 * middle / length) as usize).min(9)].add(Tally { observed, expected }, 1.0);
                terms.push((expected, features));
            }
        }
        let misfit: f64 =
            tenths.iter().map(|tenth| (tenth.observed - tenth.expected).powi(2) / (tenth.expected + 0.5)).sum();
        let dispersion = ends_per_fragment + total.expected / AMPLE_FOR_BODY;
        let misfit = misfit / 9.0 / dispersion;
        self.misfits.extend((total.expected >= TELLING_ENDS).then_some(misfit));
        // An isoform that strays far more than most is misannotated. Any weight at all would let a few such bend the
        // curve wherever the others do not pin it, so theirs falls steeply.
        let trust = profile.purity / dispersion / (1.0 + (misfit / (STRAY * usual_misfit)).powi(6));
        if total.expected > profile.cramped.expected {
            let reads = profile.cramped.observed + total.observed + 1.0;
            self.split = [self.split[0] + profile.cramped.observed / reads, self.split[1] + total.observed / reads];
        }
        let share_of_body = total.expected / (total.expected + profile.cramped.expected);
        self.cramped
            .add(Tally { expected: profile.cramped.expected * level, ..profile.cramped }, trust * share_of_body);

        let information = self.smooth.information.as_mut_slice();
        for (mean, features) in terms {
            for &(column, left) in features.as_flattened() {
                let (column, scale) = (&mut information[column * VALUES..][..VALUES], trust * mean * left);
                features.as_flattened().iter().for_each(|&(row, right)| column[row] += scale * right);
            }
        }
        self.smooth.information.ger(-trust / total.observed.max(1e-9), &sums, &sums, 1.0);
        self.smooth.isoforms += 1;
        self.smooth.score.axpy(trust, &score, 1.0);
        self.smooth.scatter.ger(trust * trust, &score, &score, 1.0);
    }
}

impl Profile {
    fn new(fit: &Fit, index: usize, in_cells: &[[f32; 2]], tables: &Tables, cramped_apart: bool) -> Self {
        let (cells, track) = (&fit.rates.layout.cells, &fit.rates.layout.tracks[index]);
        let mut profile =
            Self { points: vec![Default::default(); track.places().div_ceil(POINT) as usize], ..Self::default() };
        let cramped = if cramped_apart { f64::from(FLANK) + 2.0 * tables.mean_length } else { 0.0 };
        let mut all = f64::MIN_POSITIVE;
        fit.rates.track_ends(index, |piece, masses, ends| {
            let slot = piece.slot as usize;
            // From the outer edge of the 5' and the 3' flank.
            let places = [(track.places() - piece.to, track.places() - piece.from), (piece.from, piece.to)];
            for (end, side) in track.sides().into_iter().enumerate().filter(|&(end, _)| ends[end] > 0.0) {
                let expected = f64::from(ends[end]) * fit.levels[index];
                let share = (expected / f64::from(in_cells[slot][side]).max(1e-30)).min(1.0);
                let (tally, (from, to)) =
                    (Tally { observed: share * f64::from(cells.ends[slot][side]), expected }, places[end]);
                (profile.purity, all) = (profile.purity + expected * share, all + expected);
                if from < CLEAR_OF_TIP {
                    let tip = tables.tips(track.strand)[end];
                    for (near, zone) in profile.near_tips[end].iter_mut().zip(TIP_ZONES.windows(2)) {
                        let (low, high) =
                            (from.max((zone[0] - TIP_ZONES[0]) as u32), to.min((zone[1] - TIP_ZONES[0]) as u32));
                        *near += if low < high { expected * f64::from(tip.sum(low, high) / masses[end]) } else { 0.0 };
                    }
                } else if f64::from(places[1 - end].0) < cramped {
                    profile.cramped.add(tally, 1.0);
                } else {
                    let (point, gc) = &mut profile.points[(piece.from / POINT) as usize][end];
                    point.add(tally, 1.0);
                    *gc += expected * cells.gc.get(slot).map_or(50.0, |gc| f64::from(gc[side]));
                }
            }
        });
        profile.purity /= all;
        profile
    }
}
