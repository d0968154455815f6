//! What is counted in a library, as the stream holds it.

mod cells;
mod classes;
mod flaws;
mod locus;
mod site;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::cells::{Cell, Cells, FewEnds};
pub use self::classes::{ClassPlace, Classes};
pub use self::flaws::{Flaws, LONGEST_MISSED, WIDEST_SHIFT};
pub use self::locus::{Junction, LocusCounts, Window};
pub use self::site::{Seen, Site};
use crate::reference::loci::Loci;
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

/// The counts of the `fragment` or the `long` model, in canonical order.
#[derive(Clone, Debug, PartialEq)]
pub struct FragmentCounts {
    /// Samples of one annotation can share them.
    pub loci: Arc<Loci>,
    pub by_locus: Vec<LocusCounts>,
    pub totals: FragmentTotals,
}

/// What belongs to no locus.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FragmentTotals {
    /// Pairs by length, where all isoforms that they fit agree on it; or the long reads that fit an isoform.
    pub lengths: Vec<u64>,
    /// The fragments in the cells that had no SEQ, and so are missing from the GC totals.
    pub without_bases: u64,
}

impl FragmentCounts {
    pub fn has_classes(&self) -> bool {
        self.by_locus.iter().any(|counts| !counts.classes.is_empty())
    }

    /// Adds the counts of another lane, of the same annotation.
    pub fn add(&mut self, lane: Self) {
        self.totals.add(&lane.totals);
        self.by_locus.par_iter_mut().zip(lane.by_locus).for_each(|(sum, counts)| {
            sum.append(counts);
            sum.canonicalise();
        });
    }
}

impl FragmentTotals {
    pub fn add(&mut self, other: &Self) {
        self.lengths.resize(self.lengths.len().max(other.lengths.len()), 0);
        self.lengths.iter_mut().zip(&other.lengths).for_each(|(total, &count)| *total = total.saturating_add(count));
        self.without_bases = self.without_bases.saturating_add(other.without_bases);
    }
}

/// Adds one pair of counts to another.
pub fn add<K: Opposites>(sum: &mut Pair<K, u64>, counts: Pair<K, u64>) {
    *sum = sum.zip(counts, u64::saturating_add);
}
