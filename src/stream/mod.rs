//! The TSV stream between the stages, read and written in one place.

use std::collections::BTreeMap;

use crate::bias::{GlobalCurve, LocalCurve};
use crate::counts::{ExonCounts, FragmentCounts};
use crate::genes::Genes;

/// The unit of a `tally` row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Records,
    Fragments,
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
}
