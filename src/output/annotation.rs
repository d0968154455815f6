//! The annotation as a table, whose first two columns are tximport's `tx2gene`.

use std::io::{self, Write};

use super::rows::write_rows;
use crate::reference::loci::Loci;
use crate::reference::{Genes, Labels, Span, Strand};

/// `order` holds the isoform of each row.
pub fn write(genes: &Genes, loci: &Loci, order: &[usize], out: impl Write) -> io::Result<()> {
    // A locus's own span has flanks, which mean nothing to the reader.
    let mut locus_spans = vec![Span::default(); genes.isoforms.len()];
    for locus in &loci.loci {
        let spans = locus.isoforms.iter().map(|&isoform| genes.isoforms[isoform as usize].span());
        let span = spans.reduce(Span::joined).unwrap_or_default();
        locus.isoforms.iter().for_each(|&isoform| locus_spans[isoform as usize] = span);
    }
    let header = "transcript_id\tgene_id\tsymbol\tbiotype\tref_gene_id\tlocus\tcontig\tstart\tend\tstrand";
    write_rows(out, header, order, |row, &index| {
        let isoform = &genes.isoforms[index];
        let (gene, Labels { symbol, biotype, ref_gene }) = (&genes.genes[isoform.gene], genes.labels(isoform));
        let (contig, span) = (&genes.contigs[gene.contig], isoform.span());
        row.text(&isoform.id).text(&gene.id).text(symbol).text(biotype).text(ref_gene);
        row.text(&format!("{contig}:{}", locus_spans[index]));
        row.text(contig).integer(span.start.one_based()).integer(span.end.0).text(match gene.strand {
            Strand::Forward => "+",
            Strand::Reverse => "-",
            Strand::Unknown => ".",
        });
    })
}
