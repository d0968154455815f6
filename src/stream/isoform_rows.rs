//! The `isoform` and `circular` rows.

use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fields::{Fields, Line, STRANDS, spelled_integer, take_range, wrong};
use super::gene_rows::{Name, Names};
use super::row_text::Text;
use crate::reference::loci::Loci;
use crate::reference::{Genes, GenesBuilder, Labels, NewIsoform, Span, Strand};

/// `numbered` where `class` rows refer to it.
pub fn write_isoform(text: &mut Text, genes: &Genes, index: usize, numbered: bool) {
    let isoform = &genes.isoforms[index];
    let gene = &genes.genes[isoform.gene];
    text.row("isoform").text(&isoform.id).text(&gene.id).location(genes, gene);
    for (index, exon) in isoform.exons.iter().enumerate() {
        text.after(if index == 0 { b'\t' } else { b',' }, exon.start.one_based()).after(b'-', exon.end.0);
    }
    let Labels { symbol, biotype, ref_gene } = genes.labels(isoform);
    let mut digits = itoa::Buffer::new();
    let further = [symbol, if numbered { digits.format(index + 1) } else { "" }, biotype, ref_gene];
    let used = further.iter().rposition(|column| !column.is_empty()).map_or(0, |last| last + 1);
    further[..used].iter().fold(text, |text, column| text.text(column)).end();
}

pub fn write_circular(out: &mut impl Write, genes: &Genes) -> io::Result<()> {
    genes
        .circular
        .iter()
        .try_for_each(|(&contig, length)| writeln!(out, "circular\t{}\t{length}", genes.contigs[contig]))
}

struct Row {
    line: Line,
    id: Name,
    gene: Name,
    contig: Name,
    labels: Labels<Name>,
    strand: Strand,
    exons: Box<[Span]>,
    /// What classes call it.
    number: Option<u64>,
}

/// Those of one block.
#[derive(Default)]
pub struct IsoformRows {
    names: Names,
    rows: Vec<Row>,
    /// Contigs and their lengths.
    circular: Vec<(Name, u32)>,
}

impl IsoformRows {
    /// Passes over a row of another kind.
    pub fn parse_row(&mut self, kind: &[u8], line: Line, fields: &mut Fields) -> Result<()> {
        match kind {
            b"isoform" => self.parse_isoform(line, fields)?,
            b"circular" => return self.parse_circular(fields).and_then(|()| fields.finish_row()),
            _ => {}
        }
        // An isoform may have any further columns.
        fields.skip_row();
        Ok(())
    }

    fn parse_isoform(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let (id, gene, contig) = (fields.text("id")?, fields.text("gene")?, fields.text("contig")?);
        let strand = fields.choice("strand", &STRANDS)?;
        let exons = parse_exons(fields.long_bytes())?;
        let [id, gene, contig] = [id, gene, contig].map(|name| self.names.add(name));
        let symbol = fields.optional();
        let number = if fields.is_done() { None } else { fields.count("number").ok() };
        let labels = Labels { symbol, biotype: fields.optional(), ref_gene: fields.optional() };
        let labels = labels.map(|label| self.names.add(&label.to_str_lossy()));
        self.rows.push(Row { line, id, gene, contig, labels, strand, exons, number });
        Ok(())
    }

    fn parse_circular(&mut self, fields: &mut Fields) -> Result<()> {
        let contig = self.names.add(fields.text("contig")?);
        self.circular.push((contig, fields.integer("length", 1, u32::MAX.into())? as u32));
        Ok(())
    }
}

/// Builds the genes as the rows come, so that little is left to do when the stream ends.
#[derive(Default)]
pub struct Isoforms {
    builder: GenesBuilder,
    /// Each row's number and line.
    rows: Vec<(Option<u64>, Line)>,
}

impl Isoforms {
    pub fn append(&mut self, block: IsoformRows, first_line: Line) {
        let text = |name| block.names.get(name);
        block.circular.iter().for_each(|&(contig, length)| self.builder.mark_circular(text(contig), length));
        for Row { line, id, gene, contig, labels, strand, exons, number } in block.rows {
            let [id, gene, contig] = [id, gene, contig].map(text);
            self.builder.push(NewIsoform { id, gene, labels: labels.map(text), contig, strand, exons });
            self.rows.push((number, first_line + line));
        }
    }

    pub fn finish(mut self, are_numbered: bool) -> Result<Annotation> {
        ensure!(!self.rows.is_empty(), "the stream has no `isoform` rows");
        let (mut genes, mut reordered) = (self.builder.finish(), Vec::new());
        // awk's default separator drops an empty symbol, and so the number, from the rows that it edits.
        if are_numbered && self.rows.iter().all(|(number, _)| number.is_some()) && !self.rows.is_sorted() {
            let mut order: Vec<usize> = (0..self.rows.len()).collect();
            order.sort_unstable_by_key(|&row| self.rows[row]);
            self.rows.sort_unstable();
            let mut builder = GenesBuilder::default();
            reordered.resize(order.len(), 0);
            for (index, row) in order.into_iter().enumerate() {
                let (isoform, gene) = (&genes.isoforms[row], &genes.genes[genes.isoforms[row].gene]);
                let (id, contig, exons) = (&isoform.id, &genes.contigs[gene.contig], isoform.exons.clone());
                builder.push(NewIsoform {
                    id,
                    gene: &gene.id,
                    labels: genes.labels(isoform),
                    contig,
                    strand: gene.strand,
                    exons,
                });
                reordered[row] = index;
            }
            genes.circular.iter().for_each(|(&contig, &length)| builder.mark_circular(&genes.contigs[contig], length));
            genes = builder.finish();
        }
        let annotation = Annotation { genes: Arc::new(genes), reordered, loci: OnceLock::new() };
        let lines = self.rows.into_iter().map(|(_, line)| line);
        // A fault of the loci comes up again where they are needed.
        rayon::join(|| check_ids_differ(&annotation.genes, lines), || are_numbered && annotation.loci().is_ok()).0?;
        Ok(annotation)
    }
}

/// What a stream's `isoform` rows say.
pub struct Annotation {
    pub genes: Arc<Genes>,
    /// If rows that classes refer to by number were reordered: each row's isoform.
    pub reordered: Vec<usize>,
    loci: OnceLock<Arc<Loci>>,
}

impl Annotation {
    pub fn loci(&self) -> Result<Arc<Loci>> {
        if let Some(loci) = self.loci.get() {
            return Ok(loci.clone());
        }
        let loci = Loci::new(&self.genes)?;
        Ok(self.loci.get_or_init(|| loci.into()).clone())
    }
}

/// Lets the streams of a study share the first one's annotation, wherever their rows are the same.
#[derive(Default)]
pub struct KnownAnnotation(pub(super) OnceLock<(u64, Arc<Annotation>)>);

fn check_ids_differ(genes: &Genes, lines: impl ExactSizeIterator<Item = Line>) -> Result<()> {
    let mut seen = FxHashMap::with_capacity_and_hasher(lines.len(), Default::default());
    for (isoform, line) in genes.isoforms.iter().zip(lines) {
        if let Some(other) = seen.insert(&isoform.id, line) {
            bail!("line {line}: isoform {} is on line {other} too", isoform.id);
        }
    }
    Ok(())
}

fn parse_exons(field: &[u8]) -> Result<Box<[Span]>> {
    let mut exons = SmallVec::<Span, 32>::new();
    let mut list = field;
    while exons.is_empty() || !list.is_empty() {
        let item = list;
        let range = take_range(&mut list).or_else(|| {
            list = item;
            take_spelled_range(&mut list)
        });
        let (first, end) = range.ok_or_else(|| wrong("list of exons", field, "like 101-200,301-400"))?;
        exons.push(Span::new(first - 1, end));
    }
    if !exons.is_sorted_by(|a, b| a.end < b.start) {
        exons.sort_unstable();
        ensure!(exons.is_sorted_by(|a, b| a.end <= b.start), "the isoform's exons overlap");
        exons.dedup_by(|next, kept| {
            let touch = kept.end == next.start;
            kept.end = if touch { next.end } else { kept.end };
            touch
        });
    }
    Ok(exons[..].into())
}

/// Takes the first range off a list, in any spelling: R pastes `1e+05-100200`.
#[cold]
fn take_spelled_range(list: &mut &[u8]) -> Option<(u32, u32)> {
    let (item, rest) = list.split_once_str(",").unwrap_or((list, b""));
    *list = rest;
    let (first, last) = item.split_once_str("-")?;
    let [first, last] = [first, last].map(|end| spelled_integer("", end, 1, u32::MAX.into()).ok());
    Some((first? as u32, last? as u32)).filter(|(first, last)| first <= last)
}
