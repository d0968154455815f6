//! One isoform's ends along its length. A cell's ends are shared among its isoforms as they are expected.

use std::ops::{AddAssign, Mul};

use super::regression::NEUTRAL_GC;
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::molecules::CLEAR_OF_TIP;
use crate::model::fragment::tables::{STEP, Tables};
use crate::reference::grid::{FLANK, TIP_ZONES};
use crate::reference::{ByEnd, BySide, End, Opposites};

pub const ZONES: usize = TIP_ZONES.len() - 1;
/// The regression's points are this far apart, in nt.
pub const POINT: u32 = 2 * STEP;

/// Fragment ends.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    pub observed: f64,
    pub expected: f64,
}

impl AddAssign for Ends {
    fn add_assign(&mut self, other: Self) {
        self.observed += other.observed;
        self.expected += other.expected;
    }
}

impl Mul<f64> for Ends {
    type Output = Self;

    fn mul(self, weight: f64) -> Self {
        Self { observed: self.observed * weight, expected: self.expected * weight }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub ends: Ends,
    /// Summed over the expected ends.
    pub gc: f64,
}

#[derive(Default)]
pub struct Profile {
    /// From the 3' flank on.
    pub points: Vec<ByEnd<Point>>,
    /// The expected ends in each zone.
    pub near_tips: ByEnd<[f64; ZONES]>,
    /// Single reads that leave their fragments less than twice the mean length.
    pub cramped: Ends,
    /// The share of its cells' ends that are its own.
    pub purity: f64,
}

impl Profile {
    /// With `cramped_apart`, such reads stay out of the points, where a wrong fragment length would bend the curve.
    pub fn new(fit: &Fit, index: usize, in_cells: &[BySide<f32>], tables: &Tables, cramped_apart: bool) -> Self {
        let (cells, track) = (&fit.rates.layout.cells, &fit.rates.layout.molecules.tracks[index]);
        let points = vec![Default::default(); track.extent().div_ceil(POINT) as usize];
        let (mut profile, mut all) = (Self { points, ..Self::default() }, f64::MIN_POSITIVE);
        let cramped = if cramped_apart { f64::from(FLANK) + 2.0 * tables.mean_length } else { 0.0 };
        fit.rates.track_ends(index, |piece, masses, ends| {
            let cell = piece.cell as usize;
            let from_edge = ByEnd::new(track.extent() - piece.to.0, piece.from.0);
            for end in End::BOTH.into_iter().filter(|&end| ends[end] > 0.0) {
                let (side, expected) = (track.strand.side(end), f64::from(ends[end]) * fit.levels[index]);
                let share = (expected / f64::from(in_cells[cell][side]).max(1e-30)).min(1.0);
                let ends = Ends { observed: share * f64::from(cells.ends[cell][side]), expected };
                (profile.purity, all) = (profile.purity + expected * share, all + expected);
                let (from, to) = (from_edge[end], from_edge[end] + piece.to.0 - piece.from.0);
                if from < CLEAR_OF_TIP {
                    let tip = tables.tips(track.strand)[end];
                    for (near, zone) in profile.near_tips[end].iter_mut().zip(TIP_ZONES.windows(2)) {
                        let (low, high) =
                            (from.max((zone[0] - TIP_ZONES[0]) as u32), to.min((zone[1] - TIP_ZONES[0]) as u32));
                        *near += if low < high { expected * f64::from(tip.sum(low, high) / masses[end]) } else { 0.0 };
                    }
                } else if f64::from(from_edge[end.opposite()]) < cramped {
                    profile.cramped += ends;
                } else {
                    let point = &mut profile.points[(piece.from.0 / POINT) as usize][end];
                    point.ends += ends;
                    point.gc += expected * cells.gc.get(cell).map_or(NEUTRAL_GC, |gc| f64::from(gc[side]));
                }
            }
        });
        profile.purity /= all;
        profile
    }

    /// The points that expect any ends: their distance from the isoform's 3' end, and which end they hold.
    pub fn filled(&self) -> Vec<(f32, End, Point)> {
        let mut filled = Vec::with_capacity(2 * self.points.len());
        for (points, index) in self.points.iter().zip(0u32..) {
            let distance = ((index as f32 + 0.5) * POINT as f32 - FLANK as f32).max(0.0);
            for end in End::BOTH.into_iter().filter(|&end| points[end].ends.expected > 0.0) {
                filled.push((distance, end, points[end]));
            }
        }
        filled
    }
}
