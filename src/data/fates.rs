//! What became of a library's records and fragments.

use std::collections::BTreeMap;

/// The unit of a `tally` row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Records,
    Fragments,
}

impl Unit {
    pub const NAMES: [(Self, &str); 2] = [(Self::Records, "records"), (Self::Fragments, "fragments")];
}

/// A record has the first of these that applies, which is also how `samtools flagstat` sorts records.
#[derive(Clone, Copy)]
pub enum RecordFate {
    QcFailed,
    Secondary,
    Supplementary,
    Unmapped,
    Duplicate,
    Long,
    MultiMapped,
    Unique,
}

impl RecordFate {
    /// Each fate with its name in the stream.
    pub const ALL: [(Self, &str); 8] = [
        (Self::QcFailed, "qc_failed"),
        (Self::Secondary, "secondary"),
        (Self::Supplementary, "supplementary"),
        (Self::Unmapped, "unmapped"),
        (Self::Duplicate, "duplicate"),
        (Self::Long, "long"),
        (Self::MultiMapped, "multi_mapped"),
        (Self::Unique, "unique"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum FragmentFate {
    Isoform,
    Unspliced,
    /// Without classes, nothing is known of what it fits.
    Aligned,
    NoIsoform,
    Intergenic,
    UnannotatedContig,
    Unmapped,
    Duplicate,
    QcFailed,
    Long,
}

impl FragmentFate {
    /// Each fate with its name in the stream and its words in the summary.
    pub const ALL: [(Self, &str, &str); 10] = [
        (Self::Isoform, "isoform", "fit an isoform"),
        (Self::Unspliced, "unspliced", "fit only unspliced RNA"),
        (Self::Aligned, "aligned", "aligned, and counted where their reads start in exons"),
        (Self::NoIsoform, "no_isoform", "in a gene but fitting nothing"),
        (Self::Intergenic, "intergenic", "intergenic"),
        (Self::UnannotatedContig, "unannotated_contig", "on contigs that the annotation lacks"),
        (Self::Unmapped, "unmapped", "unmapped"),
        (Self::Duplicate, "duplicate", "duplicates"),
        (Self::QcFailed, "qc_failed", "failed QC"),
        (Self::Long, "long", "long reads"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// Counts by unit and by the fate's name: another counter may know other fates.
pub type Tallies = BTreeMap<(Unit, String), u64>;

/// From a half for pairs to 1 for single reads, by what was aligned. Without tallies it is 1.
pub fn fragments_per_read(tallies: &Tallies) -> f64 {
    use FragmentFate::*;
    let total = |unit, fates: &[&str]| -> f64 {
        fates.iter().filter_map(|&fate| tallies.get(&(unit, fate.into()))).map(|&count| count as f64).sum()
    };
    let reads = total(Unit::Records, &[RecordFate::Unique, RecordFate::MultiMapped].map(RecordFate::name));
    let aligned = [Isoform, Unspliced, Aligned, NoIsoform, Intergenic, UnannotatedContig];
    let fragments = total(Unit::Fragments, &aligned.map(FragmentFate::name));
    if fragments == 0.0 || reads == 0.0 { 1.0 } else { (fragments / reads).clamp(0.5, 1.0) }
}
