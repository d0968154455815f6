//! The rows that name a gene: `isoform`, `exon`, `bin` and `lbc`.

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::block::Line;
use super::fields::{Fields, STRANDS, choose, spelled_integer, take_range, wrong};
use crate::bias::LocalAxis;
use crate::counts::Oriented;
use crate::genes::{Position, Span, Strand};

pub struct IsoformRow {
    pub line: Line,
    /// The id, gene, contig and symbol, as places in [`GeneRows::names`].
    pub names: [Name; 4],
    pub strand: Strand,
    pub exons: Box<[Span]>,
    /// What classes call it.
    pub number: Option<u32>,
}

/// Neighbouring rows that name the same gene.
pub struct Run<T> {
    pub gene: Name,
    pub locus: Option<(Name, Strand)>,
    pub rows: Vec<(Line, T)>,
}

#[derive(Clone, Copy)]
pub struct Name(u32, u32);

#[derive(Default)]
pub struct Names(String);

impl Names {
    fn add(&mut self, name: &str) -> Name {
        self.0.push_str(name);
        Name((self.0.len() - name.len()) as u32, self.0.len() as u32)
    }

    pub fn get(&self, Name(start, end): Name) -> &str {
        &self.0[start as usize..end as usize]
    }

    /// Passes the gene's column, which is nearly always that of the row before; so it is stored once.
    fn next_gene<T>(&mut self, runs: &[Run<T>], fields: &mut Fields) -> Result<Name> {
        match runs.last() {
            Some(run) if fields.eat(self.get(run.gene).as_bytes()) => Ok(run.gene),
            _ => Ok(self.add(fields.text("gene")?)),
        }
    }

    fn push<T>(&mut self, runs: &mut Vec<Run<T>>, gene: Name, locus: Option<(&[u8], Strand)>, row: (Line, T)) {
        let locus_of = |run: &Run<T>| run.locus.map(|(contig, strand)| (self.get(contig).as_bytes(), strand));
        match runs.last_mut() {
            Some(run) if run.gene.0 == gene.0 && locus_of(run) == locus => run.rows.push(row),
            _ => {
                let locus = locus.map(|(contig, strand)| (self.add(&contig.to_str_lossy()), strand));
                runs.push(Run { gene, locus, rows: vec![row] });
            }
        }
    }
}

#[derive(Default)]
pub struct GeneRows {
    /// The line of the stream on which the block starts.
    pub first_line: Line,
    pub names: Names,
    pub isoforms: Vec<IsoformRow>,
    pub exons: Vec<Run<(Span, Oriented)>>,
    pub bins: Vec<Run<(usize, Oriented)>>,
    pub local: Vec<Run<(LocalAxis, Position, f32)>>,
}

impl GeneRows {
    /// Moves on to the next row, since any further columns are allowed.
    pub fn parse_isoform(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let (id, gene, contig) = (fields.text("id")?, fields.text("gene")?, fields.text("contig")?);
        let strand = fields.choice("strand", &STRANDS)?;
        let exons = parse_exons(fields.long_bytes())?;
        let names = [id, gene, contig, &fields.optional().to_str_lossy()].map(|name| self.names.add(name));
        let number = if fields.is_done() { None } else { fields.integer("number", 1, u32::MAX.into()).ok() };
        self.isoforms.push(IsoformRow { line, names, strand, exons, number: number.map(|number| number as u32) });
        fields.skip_row();
        Ok(())
    }

    pub fn parse_exon(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let gene = self.names.next_gene(&self.exons, fields)?;
        let locus = (fields.bytes(), fields.choice("strand", &STRANDS)?);
        let span = Span { start: fields.position("start")?, end: fields.position("end")? + 1 };
        ensure!(span.start < span.end, "the exon ends before it starts");
        let reads = parse_reads(fields)?;
        self.names.push(&mut self.exons, gene, Some(locus), (line, (span, reads)));
        Ok(())
    }

    pub fn parse_bin(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let gene = self.names.next_gene(&self.bins, fields)?;
        let row = (fields.integer("bin", 1, 10)? as usize - 1, parse_reads(fields)?);
        self.names.push(&mut self.bins, gene, None, (line, row));
        Ok(())
    }

    pub fn parse_local(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let gene = self.names.next_gene(&self.local, fields)?;
        let row = (fields.choice("axis", &LocalAxis::NAMES)?, fields.position("place")?, fields.weight()? as f32);
        ensure!(row.0 != LocalAxis::Tilt || row.1 == 0 && row.2 > 0.0, "a tilt has place 1 and a weight above 0");
        let locus = match fields.is_done() {
            true => None,
            false => Some((fields.bytes(), choose("strand after the contig", fields.bytes(), &STRANDS)?)),
        };
        self.names.push(&mut self.local, gene, locus, (line, row));
        Ok(())
    }
}

#[inline]
fn parse_reads(fields: &mut Fields) -> Result<Oriented> {
    Ok([fields.count("count of sense reads")?, fields.count("count of antisense reads")?])
}

fn parse_exons(field: &[u8]) -> Result<Box<[Span]>> {
    let commas = memchr::memchr_iter(b',', field).count();
    let (mut list, mut exons) = (field, Vec::with_capacity(commas + 1));
    let is_ranges = memchr::memchr_iter(b'-', field).count() == commas + usize::from(!field.ends_with(b","));
    while exons.is_empty() || !list.is_empty() {
        let item = list;
        let range = take_range(&mut list).filter(|_| is_ranges).or_else(|| {
            list = item;
            take_spelled_range(&mut list)
        });
        let (first, end) = range.ok_or_else(|| wrong("list of exons", field, "like 101-200,301-400"))?;
        exons.push(Span { start: first - 1, end });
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
    Ok(exons.into())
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
