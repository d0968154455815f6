//! Genes and isoforms, whatever file they came from.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::coordinates::{Span, Strand};

#[derive(Clone, Debug, PartialEq)]
pub struct Isoform {
    pub id: Box<str>,
    /// An index into [`Genes::genes`].
    pub gene: usize,
    /// Ascending, at least one; none is empty, and no two overlap or touch.
    pub exons: Box<[Span]>,
}

impl Isoform {
    pub fn length(&self) -> u32 {
        self.exons.iter().map(|exon| exon.length()).sum()
    }

    /// From the first base to the last, introns included.
    pub fn span(&self) -> Span {
        Span { start: self.exons[0].start, end: self.exons[self.exons.len() - 1].end }
    }
}

/// The isoforms of one gene id on one contig and strand. Several genes may therefore share an id.
#[derive(Clone, Debug, PartialEq)]
pub struct Gene {
    pub id: Box<str>,
    /// Empty where the annotation gives none.
    pub symbol: Box<str>,
    /// An index into [`Genes::contigs`].
    pub contig: usize,
    pub strand: Strand,
    /// Ascending indices into [`Genes::isoforms`].
    pub isoforms: Vec<usize>,
}

/// An annotation. Contigs, genes and isoforms are each in order of first appearance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Genes {
    pub contigs: Vec<Box<str>>,
    pub genes: Vec<Gene>,
    pub isoforms: Vec<Isoform>,
}

/// An isoform as a file gives it.
pub struct NewIsoform<'a> {
    pub id: &'a str,
    pub gene: &'a str,
    pub symbol: &'a str,
    pub contig: &'a str,
    pub strand: Strand,
    /// As [`Isoform::exons`].
    pub exons: Box<[Span]>,
}

/// Groups isoforms into genes.
#[derive(Default)]
pub struct GenesBuilder {
    built: Genes,
    contigs: FxHashMap<Box<str>, usize>,
    genes: HashTable<usize>,
}

impl GenesBuilder {
    pub fn push(&mut self, new: NewIsoform) {
        let Genes { contigs, genes, isoforms } = &mut self.built;
        let contig = self.contigs.get(new.contig).copied().unwrap_or_else(|| {
            self.contigs.insert(new.contig.into(), contigs.len());
            contigs.push(new.contig.into());
            contigs.len() - 1
        });
        let key = (new.gene, contig, new.strand);
        let key_of = |index: &usize| (&*genes[*index].id, genes[*index].contig, genes[*index].strand);
        let entry = self.genes.entry(
            FxBuildHasher.hash_one(key),
            |index| key_of(index) == key,
            |index| FxBuildHasher.hash_one(key_of(index)),
        );
        let gene = *entry.or_insert(genes.len()).get();
        if gene == genes.len() {
            let (id, symbol) = (new.gene.into(), new.symbol.into());
            genes.push(Gene { id, symbol, contig, strand: new.strand, isoforms: Vec::new() });
        }
        genes[gene].isoforms.push(isoforms.len());
        isoforms.push(Isoform { id: new.id.into(), gene, exons: new.exons });
    }

    pub fn finish(self) -> Genes {
        self.built
    }
}

impl Genes {
    /// The papers' exons of a gene: its exonic bases, cut wherever one of its isoforms has a border. Ascending.
    pub fn exon_parts(&self, gene: &Gene) -> Vec<Span> {
        let exons = gene.isoforms.iter().flat_map(|&isoform| &self.isoforms[isoform].exons);
        // Position and whether an exon starts there, in one integer: those sort much faster than pairs.
        let mut borders = Vec::with_capacity(2 * exons.clone().count());
        exons.for_each(|exon| borders.extend([u64::from(exon.start.0) << 1 | 1, u64::from(exon.end.0) << 1]));
        borders.sort_unstable();
        let (mut parts, mut depth) = (Vec::new(), 0);
        for pair in borders.windows(2) {
            depth += if pair[0] & 1 == 1 { 1 } else { -1 };
            let part = Span::new((pair[0] >> 1) as u32, (pair[1] >> 1) as u32);
            if depth > 0 && part.start < part.end {
                parts.push(part);
            }
        }
        parts
    }
}
