//! The table of where each gene's fragments went.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::rows::write_rows;
use crate::data::GeneFates;
use crate::reference::Genes;

const HEADER: &str = "gene_id\tsymbol\tfragments\tisoforms\tunspliced\tdna\tneighbours\tother_strand\tother_loci\tunknown\t\
    junction_reads\texpected_junction_reads\tnovel_junction_reads\tjunctions_explained";

/// A row for each gene id, in the `order` of the isoforms.
pub fn write(genes: &Genes, order: &[usize], mut fates: Vec<GeneFates>, out: impl Write) -> io::Result<()> {
    let (mut rows, mut by_id) = (Vec::<(usize, GeneFates)>::new(), FxHashMap::default());
    for gene in order.iter().map(|&isoform| genes.isoforms[isoform].gene) {
        let row = *by_id.entry(&genes.genes[gene].id).or_insert_with(|| {
            rows.push((gene, GeneFates::default()));
            rows.len() - 1
        });
        rows[row].1.add(std::mem::take(&mut fates[gene]));
    }
    write_rows(out, HEADER, &rows, |row, (gene, fates)| {
        let GeneFates { isoforms, unspliced, dna, neighbours, other_strand, other_loci, unknown, .. } = *fates;
        let parts = [isoforms, unspliced, dna, neighbours, other_strand, other_loci, unknown];
        let gene = &genes.genes[*gene];
        row.text(&gene.id).text(&genes.symbol(gene)).numbers([parts.iter().sum()]).numbers(parts);
        let (mut observed, mut expected, mut matched) = (0.0, 0.0, 0.0);
        for junction in &fates.junctions {
            observed += junction.observed;
            expected += junction.expected;
            matched += junction.observed.min(junction.expected);
        }
        row.numbers([observed, expected, fates.novel_junction_reads]);
        match f64::max(observed + fates.novel_junction_reads, expected) {
            most @ 1.0.. => row.numbers([matched / most]),
            _ => row.missing(),
        };
    })
}
