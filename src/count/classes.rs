//! Counts fragments into the classes and cells of the `fragment` model.

use crate::alignment::Place;
use crate::counts::FragmentCounts;
use crate::genes::Genes;

/// What became of a fragment, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It fits an isoform.
    Isoform,
    /// It fits only a gene's unspliced span.
    Unspliced,
    /// It lies in a gene but fits nothing there.
    Nothing,
    /// It lies outside all genes.
    Intergenic,
}

/// Shared by all threads.
pub struct ClassCounter<'a>(&'a Genes);

/// One thread's part of the counting.
pub struct ClassWorker<'a>(&'a ClassCounter<'a>);

impl<'a> ClassCounter<'a> {
    pub fn new(genes: &'a Genes) -> Self {
        Self(genes)
    }

    pub fn worker(&self) -> ClassWorker<'_> {
        ClassWorker(self)
    }

    /// Call when all workers are dropped.
    pub fn finish(self) -> FragmentCounts {
        FragmentCounts::default()
    }
}

impl ClassWorker<'_> {
    /// Counts one fragment, given all its places on annotated contigs, in any order.
    pub fn add(&mut self, _places: &[Place]) -> Fit {
        let _ = self.0.0;
        Fit::Intergenic
    }
}
