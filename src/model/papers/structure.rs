//! One gene as the papers see it: `l_j`, `x_j` and `a_ij`.

use std::ops::Range;

use super::orientation::Orientation;
use crate::data::ExonCounts;
use crate::reference::{Gene, Genes, Position, Span, Strand};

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
        self.count(&genes.exon_parts(gene), counts, orientation);
        self.isoforms.clear();
        self.exons.clear();
        for &isoform in &gene.isoforms {
            let first = self.exons.len();
            let mut part = 0;
            for exon in &genes.isoforms[isoform].exons {
                part += self.starts[part..].partition_point(|&start| start < exon.start);
                while self.starts.get(part).is_some_and(|&start| start < exon.end) {
                    self.exons.push(part as u32);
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

    /// The exons are the counted ones, which another counter may have cut finer than `parts`, and the gaps between.
    fn count(&mut self, parts: &[Span], counts: &ExonCounts, orientation: Orientation) {
        self.starts.clear();
        self.lengths.clear();
        self.reads.clear();
        let mut add = |start: Position, end: Position, reads: u64| {
            if start < end {
                self.starts.push(start);
                self.lengths.push(end - start);
                self.reads.push(reads as f64);
            }
        };
        let mut counted = counts.exons.iter().peekable();
        for part in parts {
            let mut reached = part.start;
            while let Some(&(exon, reads)) = counted.next_if(|(exon, _)| exon.end <= part.end) {
                add(reached, exon.start, 0);
                add(exon.start, exon.end, orientation.reads(reads));
                reached = exon.end;
            }
            add(reached, part.end, 0);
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
