//! One gene as the papers see it: `l_j`, `x_j` and `a_ij`.

use std::ops::Range;

use super::Orientation;
use crate::counts::ExonCounts;
use crate::genes::{Gene, Genes, Position, Span, Strand};

/// Exons run from 5' to 3', and isoforms are sorted by their exons. So neither the strand nor the annotation's order
/// changes any arithmetic, even where the likelihood has many maxima.
#[derive(Default)]
pub struct Structure {
    pub starts: Vec<Position>,
    pub lengths: Vec<u32>,
    pub reads: Vec<f64>,
    /// Per isoform: its index in the annotation, and its stretch of `exons`.
    pub isoforms: Vec<(usize, Range<usize>)>,
    pub exons: Vec<u32>,
}

impl Structure {
    pub fn load(&mut self, genes: &Genes, gene: &Gene, counts: &ExonCounts, orientation: Orientation) {
        let parts = genes.exon_parts(gene);
        self.starts.clear();
        self.starts.extend(parts.iter().map(|part| part.start));
        self.lengths.clear();
        self.lengths.extend(parts.iter().map(|part| part.length()));
        self.count(&parts, counts, orientation);

        self.isoforms.clear();
        self.exons.clear();
        for &isoform in &gene.isoforms {
            let first = self.exons.len();
            let mut part = 0;
            for exon in &genes.isoforms[isoform].exons {
                while parts.get(part).is_some_and(|part| part.start < exon.end) {
                    self.exons.extend((parts[part].start >= exon.start).then_some(part as u32));
                    part += 1;
                }
            }
            self.isoforms.push((isoform, first..self.exons.len()));
        }

        let profile = self.lengths.iter().zip(&self.reads);
        if gene.strand == Strand::Reverse || (gene.strand == Strand::Unknown && profile.clone().rev().lt(profile)) {
            self.reverse();
        }
        self.isoforms.sort_by(|a, b| self.exons[a.1.clone()].cmp(&self.exons[b.1.clone()]));
    }

    /// Another counter may cut exons differently: its counts are shared out by overlap.
    fn count(&mut self, parts: &[Span], counts: &ExonCounts, orientation: Orientation) {
        self.reads.clear();
        self.reads.resize(parts.len(), 0.0);
        let mut first = 0;
        for &(span, reads) in &counts.exons {
            first += parts[first..].iter().take_while(|part| part.end <= span.start).count();
            let overlapping = parts[first..].iter().take_while(|part| part.start < span.end);
            let overlaps = overlapping.map(|part| f64::from(part.end.min(span.end) - part.start.max(span.start)));
            let total: f64 = overlaps.clone().sum();
            for (sum, overlap) in self.reads[first..].iter_mut().zip(overlaps) {
                *sum += orientation.reads(reads) as f64 * (overlap / total);
            }
        }
    }

    fn reverse(&mut self) {
        self.starts.reverse();
        self.lengths.reverse();
        self.reads.reverse();
        let last = self.starts.len() as u32 - 1;
        self.exons.iter_mut().for_each(|exon| *exon = last - *exon);
        self.isoforms.iter().for_each(|(_, entries)| self.exons[entries.clone()].reverse());
    }

    /// Each isoform's exons.
    pub fn isoform_exons(&self) -> impl Iterator<Item = &[u32]> {
        self.isoforms.iter().map(|(_, entries)| &self.exons[entries.clone()])
    }

    pub fn has_reads(&self) -> bool {
        self.reads.iter().any(|&reads| reads > 0.0)
    }
}
