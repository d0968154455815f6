//! The rows that name a gene: `exon`, `bin` and `lbc`.

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::fields::{Fields, Line, STRANDS, choose};
use crate::data::{LocalAxis, Oriented};
use crate::reference::{Position, Span, Strand};

/// The rows of one kind in a block.
pub struct Runs<T> {
    runs: Vec<Run>,
    rows: Vec<(Line, T)>,
}

/// Neighbouring rows that name the same gene.
#[derive(Clone, Copy)]
pub struct Run {
    pub gene: Name,
    pub location: Option<(Name, Strand)>,
    rows: usize,
}

#[derive(Clone, Copy)]
pub struct Name(u32, u32);

#[derive(Default)]
pub struct Names(String);

impl Names {
    pub fn add(&mut self, name: &str) -> Name {
        self.0.push_str(name);
        Name((self.0.len() - name.len()) as u32, self.0.len() as u32)
    }

    pub fn get(&self, Name(start, end): Name) -> &str {
        &self.0[start as usize..end as usize]
    }
}

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Self { runs: Vec::new(), rows: Vec::new() }
    }
}

impl<T> Runs<T> {
    /// Each run with its rows, of which there is at least one.
    pub fn iter(&self) -> impl Iterator<Item = (Run, &[(Line, T)])> {
        let mut rest = &self.rows[..];
        self.runs.iter().filter_map(move |&run| Some((run, rest.split_off(..run.rows)?)))
    }

    /// Passes the gene's column, which is nearly always that of the row before and then not stored again.
    fn next_gene(&self, names: &mut Names, fields: &mut Fields) -> Result<Name> {
        match self.runs.last() {
            Some(run) if fields.eat(names.get(run.gene).as_bytes()) => Ok(run.gene),
            _ => Ok(names.add(fields.text("gene")?)),
        }
    }

    fn push(&mut self, names: &mut Names, gene: Name, location: Option<(&[u8], Strand)>, row: (Line, T)) {
        let location_of = |run: &Run| run.location.map(|(contig, strand)| (names.get(contig).as_bytes(), strand));
        match self.runs.last_mut() {
            Some(run) if run.gene.0 == gene.0 && location_of(run) == location => run.rows += 1,
            _ => {
                let location = location.map(|(contig, strand)| (names.add(&contig.to_str_lossy()), strand));
                self.runs.push(Run { gene, location, rows: 1 });
            }
        }
        self.rows.push(row);
    }
}

#[derive(Default)]
pub struct GeneRows {
    /// The line of the stream on which the block starts.
    pub first_line: Line,
    pub names: Names,
    pub exons: Runs<(Span, Oriented)>,
    pub bins: Runs<(usize, Oriented)>,
    pub local: Runs<(LocalAxis, Position, f32)>,
}

impl GeneRows {
    pub fn parse_exon(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let gene = self.exons.next_gene(&mut self.names, fields)?;
        let location = (fields.bytes(), fields.choice("strand", &STRANDS)?);
        let span = Span { start: fields.position("start")?, end: fields.position("end")? + 1 };
        ensure!(span.start < span.end, "the exon ends before it starts");
        let reads = parse_reads(fields)?;
        self.exons.push(&mut self.names, gene, Some(location), (line, (span, reads)));
        Ok(())
    }

    pub fn parse_bin(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let gene = self.bins.next_gene(&mut self.names, fields)?;
        let row = (fields.integer("bin", 1, 10)? as usize - 1, parse_reads(fields)?);
        self.bins.push(&mut self.names, gene, None, (line, row));
        Ok(())
    }

    pub fn parse_local(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let gene = self.local.next_gene(&mut self.names, fields)?;
        let row = (fields.choice("axis", &LocalAxis::NAMES)?, fields.position("place")?, fields.weight()? as f32);
        let location = match fields.is_done() {
            true => None,
            false => Some((fields.bytes(), choose("strand after the contig", fields.bytes(), &STRANDS)?)),
        };
        self.local.push(&mut self.names, gene, location, (line, row));
        Ok(())
    }
}

#[inline]
fn parse_reads(fields: &mut Fields) -> Result<Oriented> {
    Ok(Oriented::new(fields.count("count of sense reads")?, fields.count("count of antisense reads")?))
}
