//! Finds towers: cells with far more ends than any bias explains, as when PCR copies one fragment a thousand times.

use super::layout::Layout;
use super::rows::Source;
use crate::model::assumptions::surprises::{PLAUSIBLE_CLUMP, PLAUSIBLE_DEVIATIONS, PLAUSIBLE_FOLD};
use crate::model::fragment::outliers::plausible_with_copies;
use crate::reference::{BySide, Opposites, Side};

/// A tower is one fragment's, so one class holds at least this share of it. Else only its cell is cut down.
const IN_ONE_CLASS: f64 = 0.7;

pub struct Tower {
    pub cell: usize,
    pub side: Side,
    /// Of uniquely placed fragments.
    pub ends: f64,
    /// The layout's row that holds it.
    pub row: Option<usize>,
}

/// `variance` is that of a cell's weight, by its width. An RNA that is no longer than the `mean_length` of fragments is
/// sequenced whole, so its fragments are all alike and make no tower.
pub fn find(layout: &Layout, expected: &[BySide<f32>], mean_length: f64, variance: impl Fn(f32) -> f32) -> Vec<Tower> {
    let (Layout { cells, rows, .. }, mut towers) = (layout, Vec::new());
    for (own, index) in cells.members.iter().zip(0..) {
        for (cell, side) in own.cells.clone().flat_map(|cell| Side::BOTH.map(|side| (cell, side))) {
            let (span, mean) = (cells.spans[cell], f64::from(expected[cell][side]));
            let ends = f64::from(cells.ends[cell][side] - cells.shared[cell][side]);
            let favoured = || 1.0 + PLAUSIBLE_DEVIATIONS * f64::from(variance(span.length() as f32)).sqrt();
            if ends <= PLAUSIBLE_FOLD * (mean + PLAUSIBLE_CLUMP) || ends <= plausible_with_copies(mean * favoured()) {
                continue;
            }
            let stretch = own.segment_at(span.start).stretches().around(span.start + span.length() / 2);
            let near = rows.rows.iter().enumerate().filter(|(_, row)| {
                matches!(row.source, Source::Unique { member, ends } if member == index && ends[side].is_some_and(|it| stretch.contains(it)))
            });
            let largest = near.max_by(|a, b| a.1.count.total_cmp(&b.1.count));
            let tracks = largest.iter().flat_map(|(_, row)| rows.entries_of(row));
            let mut tracks = tracks.filter_map(|entry| layout.molecules.tracks.get(entry.molecule as usize));
            if tracks.any(|track| f64::from(track.length) <= mean_length) {
                continue;
            }
            let row = largest.filter(|(_, row)| row.count >= IN_ONE_CLASS * (ends - mean)).map(|(row, _)| row);
            towers.push(Tower { cell, side, ends, row });
        }
    }
    // Both ends of a pair may show the same tower.
    towers.sort_by_key(|tower| tower.row);
    towers
}
