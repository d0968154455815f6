//! The `class` and `cell` rows.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::block::Line;
use super::fields::{Fields, spelled_integer, take_range, wrong};
use crate::data::{Cell, Cells, Classes, Seen, Site};
use crate::reference::Genes;

pub const SEEN: [(Seen, &str); 3] = [(Seen::Both, "B"), (Seen::Left, "L"), (Seen::Right, "R")];
pub const REVERSE: [(bool, &str); 2] = [(false, "+"), (true, "-")];

/// Ranges let a few bytes name many isoforms, so a block's text alone does not bound its memory.
const MOST_ISOFORMS_IN_BLOCK: usize = 1 << 26;

/// Contigs here are indices into `contigs`, until [`Self::resolve`].
#[derive(Default)]
pub struct FragmentRows {
    classes: Classes,
    class_lines: Vec<Line>,
    cells: Cells,
    /// Each name, and the first line that has it.
    contigs: Vec<(Box<str>, Line)>,
    indices: FxHashMap<Box<str>, u32>,
    last_contig: u32,
    /// The row at hand: sites with the ends of their isoforms, and those isoforms.
    places: Vec<(Site, usize, usize)>,
    isoforms: Vec<u32>,
    /// The isoforms that the rows so far have named.
    named: usize,
}

impl FragmentRows {
    pub fn parse_class(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let count = fields.count("count")?;
        self.places.clear();
        self.isoforms.clear();
        while self.places.is_empty() || !fields.is_done() {
            let contig = self.parse_contig(line, fields)?;
            let reverse = fields.choice("strand", &REVERSE)?;
            let seen = fields.choice("seen end", &SEEN)?;
            let unspliced = fields.integer("unspliced flag", 0, 1)? == 1;
            let mut end = |what| if fields.eat(b".") { Ok(None) } else { fields.position(what).map(Some) };
            let ends = [end("left end")?, end("right end")?];
            ensure!(ends != [None, None], "neither end of the place is given");
            let length = fields.integer("length", 0, u16::MAX.into())? as u16;
            let start = self.isoforms.len();
            self.parse_isoforms(fields.long_bytes())?;
            ensure!(unspliced || self.isoforms.len() > start, "the place fits neither an isoform nor unspliced RNA");
            self.places.push((Site { contig, reverse, seen, unspliced, ends, length }, start, self.isoforms.len()));
        }
        if count > 0 {
            self.classes.push(count, self.places.iter().map(|&(site, start, end)| (site, &self.isoforms[start..end])));
            self.class_lines.push(line);
        }
        Ok(())
    }

    fn parse_isoforms(&mut self, field: &[u8]) -> Result<()> {
        if field == b"." {
            return Ok(());
        }
        let (mut list, mut before) = (field, 0);
        while before == 0 || !list.is_empty() {
            let Some((first, last)) = take_range(&mut list).filter(|&(first, _)| first > before) else {
                if before == 0 && (field.is_empty() || field.iter().any(|byte| b"eE.".contains(byte))) {
                    self.isoforms.push(spelled_integer("list of isoforms", field, 1, u32::MAX.into())? as u32 - 1);
                    return Ok(());
                }
                return Err(wrong("list of isoforms", field, "ascending numbers such as 12-15,19"));
            };
            self.named += (last - first) as usize + 1;
            ensure!(self.named <= MOST_ISOFORMS_IN_BLOCK, "the classes name too many isoforms");
            self.isoforms.extend(first - 1..last);
            before = last;
        }
        Ok(())
    }

    pub fn parse_cell(&mut self, line: Line, fields: &mut Fields) -> Result<()> {
        let (contig, start) = (self.parse_contig(line, fields)?, fields.position("start")?);
        let mut ends = [[0; 2]; 2];
        for count in ends.as_flattened_mut() {
            *count = fields.integer("count", 0, u32::MAX.into())? as u32;
        }
        let mut gc = [0; 2];
        for (sum, [forward, reverse]) in gc.iter_mut().zip(ends) {
            *sum = fields.integer("GC total", 0, 100 * (u64::from(forward) + u64::from(reverse)))?;
        }
        self.cells.push(Cell { contig, start, ends, gc });
        Ok(())
    }

    #[inline]
    fn parse_contig(&mut self, line: Line, fields: &mut Fields) -> Result<u32> {
        if !self.contigs.get(self.last_contig as usize).is_some_and(|(name, _)| fields.eat(name.as_bytes())) {
            self.last_contig = self.contig(fields.text("contig")?, line);
        }
        Ok(self.last_contig)
    }

    fn contig(&mut self, name: &str, line: Line) -> u32 {
        self.indices.get(name).copied().unwrap_or_else(|| {
            self.indices.insert(name.into(), self.contigs.len() as u32);
            self.contigs.push((name.into(), line));
            self.contigs.len() as u32 - 1
        })
    }

    /// Takes in the rows of a block that starts on `first_line`.
    pub fn append(&mut self, mut block: Self, first_line: Line) -> Result<()> {
        let contigs: Vec<u32> = block.contigs.iter().map(|(name, line)| self.contig(name, first_line + line)).collect();
        block.renumber_contigs(&contigs);
        self.classes.append(&block.classes)?;
        self.class_lines.extend(block.class_lines.iter().map(|line| first_line + line));
        self.cells.append(&block.cells);
        Ok(())
    }

    fn renumber_contigs(&mut self, contigs: &[u32]) {
        if contigs.iter().copied().ne(0..contigs.len() as u32) {
            self.classes.renumber_contigs(contigs);
            self.cells.renumber_contigs(contigs);
        }
    }

    pub fn has_classes(&self) -> bool {
        !self.classes.is_empty()
    }

    /// Checks the rows against the genes, and gives them those genes' contig indices.
    pub fn resolve(mut self, genes: &Genes) -> Result<(Classes, Cells)> {
        let known: FxHashMap<&str, u32> = genes.contigs.iter().map(|name| &**name).zip(0..).collect();
        let find = |(name, line): &(Box<str>, Line)| {
            known.get(&**name).copied().with_context(|| format!("line {line}: no isoform lies on contig {name}"))
        };
        let contigs: Vec<u32> = self.contigs.iter().map(find).collect::<Result<_>>()?;
        self.renumber_contigs(&contigs);

        let classes = &self.classes;
        let contig_of: Vec<u32> =
            genes.isoforms.iter().map(|isoform| genes.genes[isoform.gene].contig as u32).collect();
        let stray = (0..classes.len()).into_par_iter().find_map_first(|class| {
            classes.places(class).find_map(|(site, isoforms)| {
                let stray = isoforms.iter().find(|&&isoform| contig_of.get(isoform as usize) != Some(&site.contig))?;
                Some((self.class_lines[class], stray + 1, &genes.contigs[site.contig as usize]))
            })
        });
        if let Some((line, number, contig)) = stray {
            bail!("line {line}: there is no isoform number {number} on contig {contig}");
        }
        if !(0..classes.len()).into_par_iter().all(|class| classes.places(class).is_sorted()) {
            let mut sorted = Classes::default();
            for class in 0..classes.len() {
                let mut places: Vec<_> = classes.places(class).collect();
                places.sort_unstable();
                sorted.push(classes.count(class), places);
            }
            self.classes = sorted;
        }
        Ok((self.classes, self.cells))
    }
}

/// Sums up the structures that classes refer to. Names are left out, so that they can be edited.
pub fn checksum(genes: &Genes) -> String {
    // FNV-1a over 64-bit words, written out because streams are stored and the value may never change.
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x100_0000_01b3);
    let hash = genes.isoforms.iter().fold(0xcbf2_9ce4_8422_2325, |hash, isoform| {
        let exons = isoform.exons.iter().flat_map(|exon| [exon.start.0, exon.end.0]);
        exons.map(u64::from).fold(mix(hash, isoform.exons.len() as u64), mix)
    });
    // The letter keeps R and spreadsheets from taking it for a number.
    format!("h{hash:016x}")
}
