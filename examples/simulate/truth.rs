//! What the quantifier may know, and what it should find.

use std::io::{self, Write};

use nurd::reference::{Genes, Strand};

use crate::sample::Sample;

pub fn write_annotation(mut out: impl Write, genes: &Genes, sample: &Sample) -> io::Result<()> {
    for (isoform, _) in genes.isoforms.iter().zip(&sample.hidden).filter(|(_, hidden)| !**hidden) {
        let gene = &genes.genes[isoform.gene];
        let (contig, ids) =
            (&genes.contigs[gene.contig], format!("gene_id \"{}\"; transcript_id \"{}\";", gene.id, isoform.id));
        let strand = match gene.strand {
            Strand::Forward => '+',
            Strand::Reverse => '-',
            Strand::Unknown => '.',
        };
        let exons = isoform.exons.iter().map(|&exon| ("exon", exon));
        for (kind, span) in [("transcript", isoform.span())].into_iter().chain(exons) {
            writeln!(out, "{contig}\tsim\t{kind}\t{}\t{}\t.\t{strand}\t.\t{ids}", span.start.one_based(), span.end.0)?;
        }
    }
    out.flush()
}

/// `drawn` holds each molecule's fragments.
pub fn write_table(mut out: impl Write, genes: &Genes, sample: &Sample, drawn: &[u64]) -> io::Result<()> {
    let mut truth = vec![(0, 0.0); genes.isoforms.len()];
    for (molecule, &fragments) in sample.molecules.iter().zip(drawn) {
        if let Some(isoform) = molecule.isoform {
            truth[isoform] = (fragments, molecule.copies);
        }
    }
    writeln!(out, "transcript_id\tgene_id\tlength\tfragments\tcopies")?;
    for (index, isoform) in genes.isoforms.iter().enumerate().filter(|&(index, _)| !sample.hidden[index]) {
        let (gene, (fragments, copies)) = (&genes.genes[isoform.gene].id, truth[index]);
        writeln!(out, "{}\t{gene}\t{}\t{fragments}\t{copies:.6}", isoform.id, isoform.length())?;
    }
    out.flush()
}
