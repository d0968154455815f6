//! What is counted in a library, as the stream holds it.

mod cells;
mod classes;
mod site;

use std::ops::Range;

use anyhow::Result;

pub use self::cells::{Cell, Cells, FewEnds};
pub use self::classes::{ClassPlace, Classes};
pub use self::site::{Seen, Site};
use crate::reference::{BySense, Opposites, Pair, Span};

/// Reads by orientation.
pub type Oriented = BySense<u64>;

/// The counts of the papers' models, for one gene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExonCounts {
    /// Ascending and disjoint. Exons that are absent hold no reads.
    pub exons: Vec<(Span, Oriented)>,
    /// Ten bins from the 5' end; only where the gene's id has a single isoform, and that has reads.
    pub bins: Option<Box<[Oriented; 10]>>,
}

/// The counts of the `fragment` model. Its positions are those of trimmed fragment ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FragmentCounts {
    pub classes: Classes,
    pub cells: Cells,
    /// Pairs by length, where all isoforms that they fit agree on it.
    pub lengths: Vec<u64>,
    /// The fragments in `cells` that had no SEQ, and so are missing from the GC totals.
    pub without_bases: u64,
}

/// What a stream's writer needs of the `fragment` model's counts, however they are held. All is in canonical order.
pub trait FragmentSource: Sync {
    /// About how many cells a group has.
    const GROUP_SIZE: usize;

    /// As [`FragmentCounts::lengths`] and [`FragmentCounts::without_bases`].
    fn totals(&self) -> (&[u64], u64);
    /// The numbers of classes and of groups of cells.
    fn sizes(&self) -> (usize, usize);
    /// Each with its count.
    fn visit_classes(&self, range: Range<usize>, visit: impl FnMut(u64, &mut dyn Iterator<Item = ClassPlace>));
    fn visit_cells(&self, groups: Range<usize>, visit: impl FnMut(Cell));
}

impl FragmentSource for FragmentCounts {
    const GROUP_SIZE: usize = 1;

    fn totals(&self) -> (&[u64], u64) {
        (&self.lengths, self.without_bases)
    }

    fn sizes(&self) -> (usize, usize) {
        (self.classes.len(), self.cells.len())
    }

    fn visit_classes(&self, range: Range<usize>, mut visit: impl FnMut(u64, &mut dyn Iterator<Item = ClassPlace>)) {
        range.for_each(|class| visit(self.classes.count(class), &mut self.classes.places(class)));
    }

    fn visit_cells(&self, groups: Range<usize>, visit: impl FnMut(Cell)) {
        self.cells.range(groups).for_each(visit);
    }
}

impl FragmentCounts {
    /// Puts classes and cells in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        rayon::join(|| self.classes.canonicalise(), || self.cells.canonicalise());
    }

    /// Adds another lane's counts. Both must be in canonical order.
    pub fn add(&mut self, lane: Self) -> Result<()> {
        self.lengths.resize(self.lengths.len().max(lane.lengths.len()), 0);
        self.lengths.iter_mut().zip(lane.lengths).for_each(|(total, count)| *total = total.saturating_add(count));
        self.without_bases = self.without_bases.saturating_add(lane.without_bases);
        let add_cells = || {
            self.cells.append(&lane.cells);
            self.cells.canonicalise();
        };
        self.classes = rayon::join(|| self.classes.plus(&lane.classes), add_cells).0?;
        Ok(())
    }
}

/// Adds one pair of counts to another.
pub fn add<K: Opposites>(sum: &mut Pair<K, u64>, counts: Pair<K, u64>) {
    *sum = Pair::from_fn(|key| sum[key].saturating_add(counts[key]));
}
