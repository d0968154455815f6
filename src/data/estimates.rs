//! What the models find.

use super::pool::{Form, Share};
use crate::reference::{Position, Span};

#[derive(Default)]
pub struct Solution {
    /// One for each isoform.
    pub estimates: Vec<Estimate>,
    /// Where asked for, one for each gene.
    pub fates: Vec<GeneFates>,
    /// Where asked for: each with its contig.
    pub depths: Vec<(usize, Depth)>,
    /// Where asked for, and then in place of all else: of the forms of expressed genes.
    pub shares: Vec<(Form, Share)>,
}

/// What a model finds for one isoform.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Estimate {
    /// Fragments.
    pub count: f64,
    /// At least 1.
    pub effective_length: f64,
    /// The solver stopped at its limit of rounds.
    pub is_unsettled: bool,
    /// Present where asked for.
    pub details: Option<Box<Details>>,
    /// The counts of inferential replicates, where asked for.
    pub replicates: Box<[f32]>,
}

/// How far to trust an estimate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// Fragments that fit no other isoform.
    pub unique: f64,
    pub standard_error: f64,
    /// The lowest index among the isoforms that the reads cannot tell from this one, itself included.
    pub group: usize,
    /// The fragments that lie in towers, and so are left out of its level.
    pub tower: f64,
    /// The last base of most of its molecules, and their share; nothing if it has none, or the model does not ask.
    pub end_in_use: Option<(Position, f64)>,
}

/// What to work out besides counts and effective lengths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub details: bool,
    pub fates: bool,
    pub depths: bool,
    pub shares: bool,
    pub replicates: usize,
    pub seed: u64,
}

/// Where a gene's fragments went: those that fit one of its RNAs, and those in its span that fit nothing.
#[derive(Clone, Debug, Default)]
pub struct GeneFates {
    pub isoforms: f64,
    pub unspliced: f64,
    pub dna: f64,
    /// To overlapping genes on its strand.
    pub neighbours: f64,
    /// To those on the other strand, annotated or not.
    pub other_strand: f64,
    pub other_loci: f64,
    pub unknown: f64,
    /// For each of its annotated introns.
    pub junctions: Vec<JunctionReads>,
    /// The reads across other introns that have a splice site of the gene.
    pub novel_junction_reads: f64,
}

impl GeneFates {
    /// Adds those in a further locus.
    pub fn add(&mut self, part: Self) {
        self.isoforms += part.isoforms;
        self.unspliced += part.unspliced;
        self.dna += part.dna;
        self.neighbours += part.neighbours;
        self.other_strand += part.other_strand;
        self.other_loci += part.other_loci;
        self.unknown += part.unknown;
        self.junctions.extend(part.junctions);
        self.novel_junction_reads += part.novel_junction_reads;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct JunctionReads {
    pub observed: f64,
    pub expected: f64,
}

/// How deeply a stretch is covered, per base.
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    pub span: Span,
    pub observed: f64,
    pub fitted: f64,
}

/// What a model finds of a library's protocol. Each is absent where it cannot tell.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub is_paired: Option<bool>,
    /// The share of first reads on their gene's strand.
    pub sense_share: Option<f64>,
    /// Each molecule gives one read, however long it is.
    pub is_tagged: bool,
}

/// Fragment ends per base in one cell: as seen, as fitted with the curves, and as fitted without any.
pub struct Coverage {
    pub span: Span,
    pub observed: f64,
    pub fitted: f64,
    pub flat: f64,
}
