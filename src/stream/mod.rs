//! The TSV stream between the stages, read and written in one place.

mod assemble;
mod block;
mod fields;
mod fragment_rows;
mod gene_rows;
mod read;
mod text;
mod write;

use std::collections::BTreeMap;

use crate::bias::{GlobalCurve, LocalCurve};
use crate::counts::{ExonCounts, FragmentCounts};
use crate::genes::Genes;

pub use read::Reading;
pub use write::Rows;

/// The format version, in the first row.
const VERSION: u64 = 1;

/// The unit of a `tally` row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Records,
    Fragments,
}

impl Unit {
    pub const NAMES: [(Self, &str); 2] = [(Self::Records, "records"), (Self::Fragments, "fragments")];
}

/// Everything that a stream holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stream {
    pub meta: BTreeMap<String, String>,
    /// Counts by unit and fate.
    pub tallies: BTreeMap<(Unit, String), u64>,
    pub genes: Genes,
    /// One for each gene.
    pub exons: Vec<ExonCounts>,
    /// Absent from streams that have exon counts only.
    pub fragments: Option<FragmentCounts>,
    pub global: Option<GlobalCurve>,
    /// One for each gene.
    pub local: Option<Vec<LocalCurve>>,
    /// The isoforms in the order of their rows, where that was changed after counting; else empty.
    pub reordered: Vec<usize>,
    /// Rows of unknown kinds, each with its newline.
    pub unknown: Vec<u8>,
}

impl Stream {
    /// Indices of the isoforms, in the order of the result.
    pub fn order(&self) -> Vec<usize> {
        if self.reordered.is_empty() { (0..self.genes.isoforms.len()).collect() } else { self.reordered.clone() }
    }
}
