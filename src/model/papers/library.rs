//! A library's exon counts, and the options that they are solved with.

use super::orientation::Orientation;
use super::variant::Variant;
use crate::data::ExonCounts;
use crate::reference::Genes;

pub struct Library<'a> {
    pub(super) genes: &'a Genes,
    /// One for each gene.
    pub(super) counts: &'a [ExonCounts],
    pub(super) orientation: Orientation,
    pub(super) variant: Variant,
    /// How often the local curves are fitted again from the estimate.
    pub(super) iterations: usize,
    /// The papers' w. With `w · fragments_per_read` as the library's size, FPKM is their RPKM, `1e9 θ`.
    pub(super) reads: f64,
    pub(super) fragments_per_read: f64,
}

impl<'a> Library<'a> {
    pub fn new(
        genes: &'a Genes,
        counts: &'a [ExonCounts],
        variant: Variant,
        iterations: usize,
        reads: u64,
        fragments_per_read: f64,
    ) -> Self {
        Self {
            genes,
            counts,
            orientation: Orientation::of(genes, counts),
            variant,
            iterations,
            reads: reads as f64,
            fragments_per_read,
        }
    }
}
