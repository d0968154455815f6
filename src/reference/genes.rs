//! Genes and isoforms, whatever file they came from.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::coordinates::{Span, Strand};
use super::names::{Name, Names};

/// What an annotation says of an isoform beside its structure. Each is empty where it says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Labels<T> {
    /// The symbol of its gene. StringTie joins genes, so the isoforms of one gene id may differ in it.
    pub symbol: T,
    pub biotype: T,
    /// StringTie's `ref_gene_id`: its gene in the annotation that guided the assembly.
    pub ref_gene: T,
}

impl<T> Labels<T> {
    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> Labels<U> {
        Labels { symbol: f(self.symbol), biotype: f(self.biotype), ref_gene: f(self.ref_gene) }
    }

    pub fn zip<U>(self, Labels { symbol, biotype, ref_gene }: Labels<U>) -> Labels<(T, U)> {
        Labels { symbol: (self.symbol, symbol), biotype: (self.biotype, biotype), ref_gene: (self.ref_gene, ref_gene) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Isoform {
    pub id: Box<str>,
    /// An index into [`Genes::genes`].
    pub gene: usize,
    /// Ascending, at least one; none is empty, and no two overlap or touch.
    pub exons: Box<[Span]>,
    /// Read through [`Genes::labels`].
    pub labels: Labels<Name>,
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
    /// The length of each circular contig, by its index. As in GFF3, an isoform that crosses the origin runs on past
    /// that length: its base at `length + 1` is the contig's first.
    pub circular: BTreeMap<usize, u32>,
    label_texts: Names,
}

/// An isoform as a file gives it.
pub struct NewIsoform<'a> {
    pub id: &'a str,
    pub gene: &'a str,
    pub labels: Labels<&'a str>,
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
    circular: Vec<(Box<str>, u32)>,
}

impl GenesBuilder {
    pub fn push(&mut self, new: NewIsoform) {
        let Genes { contigs, genes, isoforms, label_texts, .. } = &mut self.built;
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
            genes.push(Gene { id: new.gene.into(), contig, strand: new.strand, isoforms: Vec::new() });
        }
        genes[gene].isoforms.push(isoforms.len());
        // Most labels are those of the isoform before.
        let before = isoforms.last().map(|isoform| isoform.labels).unwrap_or_default();
        let name = |(text, before): (&str, Name)| match text {
            "" => Name::NONE,
            _ if *text == label_texts[before] => before,
            _ => label_texts.add_text(text),
        };
        isoforms.push(Isoform { id: new.id.into(), gene, exons: new.exons, labels: new.labels.zip(before).map(name) });
    }

    /// Has no effect on a contig that gets no isoform.
    pub fn mark_circular(&mut self, contig: &str, length: u32) {
        self.circular.push((contig.into(), length));
    }

    pub fn finish(mut self) -> Genes {
        let known = |(name, length): &(Box<str>, u32)| Some((*self.contigs.get(name)?, *length));
        self.built.circular = self.circular.iter().filter_map(known).collect();
        self.built
    }
}

impl Genes {
    pub fn strand_of(&self, isoform: usize) -> Strand {
        self.genes[self.isoforms[isoform].gene].strand
    }

    pub fn labels(&self, isoform: &Isoform) -> Labels<&str> {
        isoform.labels.map(|name| &self.label_texts[name])
    }

    /// The symbols of a gene's isoforms, each once, joined by commas.
    pub fn symbol(&self, gene: &Gene) -> String {
        let mut symbols: Vec<Name> = gene.isoforms.iter().map(|&index| self.isoforms[index].labels.symbol).collect();
        symbols.sort_unstable();
        symbols.dedup();
        let texts = symbols.into_iter().filter(|&name| name != Name::NONE).map(|name| &self.label_texts[name]);
        texts.collect::<Vec<_>>().join(",")
    }

    /// The papers' exons of a gene: its exonic bases, cut wherever one of its isoforms has a border. Ascending.
    pub fn exon_parts(&self, gene: &Gene) -> Vec<Span> {
        let mut parts = Vec::with_capacity(self.isoforms[gene.isoforms[0]].exons.len() + 3 * (gene.isoforms.len() - 1));
        self.cut_at_borders(gene.isoforms.iter().copied(), |part, exonic| parts.extend(exonic.then_some(part)));
        parts
    }

    /// Shows `visit` each stretch between two neighbouring exon borders of some isoforms, and whether it is exonic.
    pub fn cut_at_borders(&self, isoforms: impl Iterator<Item = usize> + Clone, mut visit: impl FnMut(Span, bool)) {
        let lists = isoforms.map(|isoform| &self.isoforms[isoform].exons);
        // Position and whether an exon starts there, in one integer: those sort much faster than pairs.
        let mut borders = vec![[0; 2]; lists.clone().map(|exons| exons.len()).sum()];
        // Most exons are those of an isoform before, and need not be sorted again.
        let (mut recent, mut kept) = ([Span::default(); 128], 0);
        for &exon in lists.flatten() {
            borders[kept] = [u64::from(exon.start.0) << 1 | 1, u64::from(exon.end.0) << 1];
            kept += usize::from(std::mem::replace(&mut recent[exon.end.0 as usize % 128], exon) != exon);
        }
        let (borders, mut depth) = (borders[..kept].as_flattened_mut(), 0);
        borders.sort_unstable();
        for pair in borders.windows(2) {
            depth += 2 * (pair[0] & 1) as i32 - 1;
            let part = Span::new((pair[0] >> 1) as u32, (pair[1] >> 1) as u32);
            if part.start < part.end {
                visit(part, depth > 0);
            }
        }
    }
}
