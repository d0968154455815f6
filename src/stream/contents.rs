//! What a stream holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;

use super::fields;
use crate::data::{ExonCounts, FragmentCounts, GlobalCurve, Learned, LocalCurve, Pool, Tallies};
use crate::reference::Genes;

/// The `meta` row of a library of long reads.
const LONG_READS: (&str, &str) = ("library", "long");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stream {
    pub meta: BTreeMap<String, String>,
    pub tallies: Tallies,
    /// Samples of one annotation can share them.
    pub genes: Arc<Genes>,
    /// One for each gene.
    pub exons: Vec<ExonCounts>,
    /// Absent from streams that have exon counts only.
    pub fragments: Option<FragmentCounts>,
    pub learned: Learned,
    /// The study that its curves were fitted with, or that it is to be solved against.
    pub pool: Option<Arc<Pool>>,
    pub global: Option<GlobalCurve>,
    /// One for each gene.
    pub local: Option<Vec<LocalCurve>>,
    /// The isoforms in the order of their rows, where that was changed after counting; else empty.
    pub reordered: Vec<usize>,
    /// Rows of unknown kinds, each with its newline.
    pub unknown: Vec<u8>,
}

impl Stream {
    pub fn has_long_reads(&self) -> bool {
        self.meta.get(LONG_READS.0).is_some_and(|kind| kind == LONG_READS.1)
    }

    pub fn set_long_reads(&mut self, counts: FragmentCounts) {
        self.meta.insert(LONG_READS.0.into(), LONG_READS.1.into());
        self.fragments = Some(counts);
    }

    /// The papers' w: the mapped reads or, where the stream does not say, all those in exons.
    pub fn reads(&self) -> u64 {
        let in_exons = || self.exons.iter().flat_map(|gene| &gene.exons).flat_map(|(_, reads)| reads.into_array());
        let stated = self.meta.get("reads").and_then(|reads| reads.parse().ok());
        stated.unwrap_or_else(|| in_exons().fold(0, u64::saturating_add))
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
