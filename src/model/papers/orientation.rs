//! Which reads belong to a gene, found from all exon counts.

use rayon::prelude::*;

use crate::data::{ExonCounts, Oriented};
use crate::reference::{BySense, Genes, Position, Strand};

/// The share of reads on one side from which a library is stranded. Real ones have about a half, or over 0.9.
const STRANDED: f64 = 0.8;
/// By how many standard deviations that side must lead, so that a handful of reads decides nothing.
const BEYOND_CHANCE: f64 = 4.0;

/// The reads that count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    Sense,
    Antisense,
    Both,
}

impl Orientation {
    pub(super) fn of(genes: &Genes, counts: &[ExonCounts]) -> Self {
        let stranded = || genes.genes.iter().zip(counts).filter(|(gene, _)| gene.strand != Strand::Unknown);
        let exons = || {
            let exons = stranded().flat_map(|(gene, counts)| counts.exons.iter().map(move |exon| (gene, exon)));
            exons.filter(|(_, (_, reads))| *reads != Oriented::default())
        };
        let overall = Self::shown_by(exons().map(|(_, &(_, reads))| reads));
        if overall != Self::Both {
            return overall;
        }
        // Where exons of both strands overlap, each read counts on both sides, which can hide a stranded library.
        let mut exons: Vec<_> = exons().map(|(gene, &(span, reads))| (gene.contig, span, gene.strand, reads)).collect();
        exons.par_sort_unstable_by_key(|&(contig, span, ..)| (contig, span.start));
        let mut reach = (0, Position(0));
        let clusters = exons.chunk_by(|before, next| {
            reach = reach.max((before.0, before.1.end));
            (next.0, next.1.start) < reach
        });
        let one_strand = clusters.filter(|cluster| cluster.iter().all(|exon| exon.2 == cluster[0].2));
        Self::shown_by(one_strand.flatten().map(|exon| exon.3))
    }

    fn shown_by(reads: impl Iterator<Item = Oriented>) -> Self {
        let [sense, antisense] = reads.map(|reads| reads.map(|reads| reads as f64)).sum::<BySense<f64>>().into_array();
        let total = sense + antisense;
        if sense.max(antisense) < STRANDED * total || (sense - antisense).abs() <= BEYOND_CHANCE * total.sqrt() {
            Self::Both
        } else if sense > antisense {
            Self::Sense
        } else {
            Self::Antisense
        }
    }

    pub fn reads(self, reads: Oriented) -> u64 {
        let [sense, antisense] = reads.into_array();
        match self {
            Self::Sense => sense,
            Self::Antisense => antisense,
            Self::Both => sense.saturating_add(antisense),
        }
    }
}
