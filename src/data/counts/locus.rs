//! All that is counted in one locus.

use super::cells::Cells;
use super::classes::Classes;
use crate::reference::{ByDirection, Position, Span};

/// The uniquely placed fragments that fit no isoform, by the window of the genome that holds their middle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window {
    pub start: Position,
    /// Those that could come from unspliced RNA or from DNA, and the others.
    pub unspliced: ByDirection<u32>,
    pub spliced: ByDirection<u32>,
}

/// The uniquely placed reads across an intron, annotated or not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Junction {
    pub intron: Span,
    pub reads: u32,
}

/// Positions are those of trimmed fragment ends. In canonical order each list ascends, without repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LocusCounts {
    /// Those whose first place lies here.
    pub classes: Classes,
    pub cells: Cells,
    /// With those between the last locus and this one.
    pub windows: Vec<Window>,
    pub junctions: Vec<Junction>,
}

impl LocusCounts {
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty() && self.cells.is_empty() && self.windows.is_empty() && self.junctions.is_empty()
    }

    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.classes.clear();
        self.cells.clear();
        self.windows.clear();
        self.junctions.clear();
    }

    /// Adds further counts after these, and so out of order.
    pub fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
            return;
        }
        (0..other.classes.len())
            .for_each(|class| self.classes.push(other.classes.count(class), other.classes.places(class)));
        other.cells.iter().for_each(|cell| self.cells.push(cell));
        self.windows.extend(other.windows);
        self.junctions.extend(other.junctions);
    }

    /// Puts all in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        self.classes.canonicalise();
        self.cells.canonicalise();
        sum_repeats(
            &mut self.windows,
            |window| window.start,
            |sum, window| {
                sum.unspliced = sum.unspliced.zip(window.unspliced, u32::saturating_add);
                sum.spliced = sum.spliced.zip(window.spliced, u32::saturating_add);
            },
        );
        sum_repeats(&mut self.junctions, |it| it.intron, |sum, it| sum.reads = sum.reads.saturating_add(it.reads));
    }
}

fn sum_repeats<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K, add: impl Fn(&mut T, &T)) {
    items.sort_unstable_by_key(&key);
    items.dedup_by(|next, kept| (key(next) == key(kept)).then(|| add(kept, next)).is_some());
}
