//! What the report shows of a fit.

use rayon::prelude::*;

use super::Library;
use super::locus::fit::{Fit, ROUGH, SKETCHY};
use super::posterior::Local;
use super::tables::Tables;
use crate::data::{Coverage, GlobalCurve, LocalCurve};
use crate::reference::Span;

/// The unspliced share of a whole genome is taken from about this many loci.
const SHARE_LOCI: usize = 8000;

impl Library<'_> {
    /// The cells from a gene's first base to its last.
    pub fn coverage(&self, gene: usize, global: &GlobalCurve, local: &[LocalCurve]) -> Vec<Coverage> {
        let gene = &self.genes.genes[gene];
        let spans: Vec<Span> = gene.isoforms.iter().map(|&isoform| self.genes.isoforms[isoform].span()).collect();
        let mut loci: Vec<usize> = spans.iter().filter_map(|span| self.loci.find(gene.contig, span.start, 0)).collect();
        loci.sort_unstable();
        loci.dedup();
        let [tables, no_tables] = [global, &GlobalCurve::default()].map(|curve| Tables::new(curve, &self.protocol));
        let mut coverage = Vec::new();
        for locus in loci {
            let (fit, mut flat) =
                (self.solved(locus, &tables, &Local::Given(local)), Fit::new(self, locus, &no_tables));
            flat.solve(&no_tables, ROUGH);
            let [fitted, flat] = [&fit, &flat].map(|fit| fit.rates.expected_ends(&fit.levels));
            let cells = &fit.rates.layout.cells;
            let in_gene =
                |cell: &usize| spans.iter().any(|span| (span.start..span.end).contains(&cells.borders[*cell]));
            coverage.extend((0..cells.len()).filter(in_gene).map(|cell| {
                let (span, slot) = (cells.span(cell), cells.first_slot(gene.strand) + cell);
                let per_base = |ends: &[[f32; 2]]| f64::from(ends[slot][0] + ends[slot][1]) / f64::from(span.length());
                Coverage { span, observed: per_base(&cells.ends), fitted: per_base(&fitted), flat: per_base(&flat) }
            }));
        }
        coverage
    }

    /// The share of the genes' fragments that come from unspliced RNA.
    pub fn unspliced_share(&self, global: &GlobalCurve) -> f64 {
        let tables = Tables::new(global, &self.protocol);
        let stride = self.parts.len() / SHARE_LOCI + 1;
        let counts = self.expressed().filter(|locus| locus % stride == 0).map(|locus| {
            let mut fit = Fit::new(self, locus, &tables);
            fit.solve(&tables, SKETCHY);
            let counts = fit.counts();
            [&counts[fit.rates.layout.tracks.len()..], &counts].map(|counts| counts.iter().sum::<f64>())
        });
        let [unspliced, all] =
            counts.collect::<Vec<_>>().iter().fold([0.0; 2], |sum, part| [sum[0] + part[0], sum[1] + part[1]]);
        unspliced / all.max(f64::MIN_POSITIVE)
    }
}
