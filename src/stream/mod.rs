//! The TSV stream between the stages, read and written in one place.

mod assemble;
mod block;
mod fields;
mod fragment_rows;
mod gene_rows;
mod isoform_rows;
mod read;
mod row_text;
mod text;
mod write;

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::bias::{GlobalCurve, LocalCurve};
use crate::counts::{ExonCounts, FragmentCounts};
use crate::genes::Genes;

pub use read::{CopyRows, Reading};
pub use write::Rows;

pub const CANNOT_WRITE: &str = "cannot write the stream";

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
    /// The papers' w: the mapped reads or, where the stream does not say, all those in exons.
    pub fn reads(&self) -> u64 {
        let in_exons = || self.exons.iter().flat_map(|gene| &gene.exons).flat_map(|(_, reads)| *reads);
        let stated = self.meta.get("reads").and_then(|reads| reads.parse().ok());
        stated.unwrap_or_else(|| in_exons().fold(0, u64::saturating_add))
    }

    /// From a half for pairs to 1 for single reads, by the tallies of what was aligned. Without them it is 1.
    pub fn fragments_per_read(&self) -> f64 {
        let total = |unit, fates: &[&str]| -> f64 {
            fates.iter().filter_map(|&fate| self.tallies.get(&(unit, fate.into()))).map(|&count| count as f64).sum()
        };
        let reads = total(Unit::Records, &["unique", "multi_mapped"]);
        let fragments = total(
            Unit::Fragments,
            &["isoform", "unspliced", "aligned", "no_isoform", "intergenic", "unannotated_contig"],
        );
        if fragments == 0.0 || reads == 0.0 { 1.0 } else { (fragments / reads).clamp(0.5, 1.0) }
    }

    /// Names the rows of unknown kinds, which may be misspelt ones.
    pub fn note_on_unknown(&self) -> Option<String> {
        let kind = self.unknown.lines().next()?.split_str("\t").next()?;
        let rows = self.unknown.lines().count();
        Some(format!("rows of unknown kinds, such as {:?}, are not used: {rows}", fields::excerpt(kind)))
    }

    /// Indices of the isoforms, in the order of the result.
    pub fn order(&self) -> Vec<usize> {
        if self.reordered.is_empty() { (0..self.genes.isoforms.len()).collect() } else { self.reordered.clone() }
    }
}
