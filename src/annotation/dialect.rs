//! Tells the dialect from the first records.

use anyhow::{Result, anyhow};

use super::columns::{self, Columns, integer};
use super::notes::Cause;
use super::parts::Parts;
use super::table::Layout;
use super::{foreign, gff};

/// More lines of prose than this are not a title but another kind of file.
const MAX_TITLES: usize = 100;

#[derive(Clone, Copy)]
pub enum Dialect {
    /// GTF and GFF3 differ only in the last column, and some files mix them.
    Gff,
    Table(Layout),
}

impl Dialect {
    pub fn parse(self, text: &[u8], parts: &mut Parts) -> Result<()> {
        let mut gff = gff::Parser::default();
        for line in columns::lines(text) {
            parts.lines += 1;
            match (columns::record(line), self) {
                (None, _) => {}
                (Some(line), Self::Gff) => gff.parse(line, parts)?,
                (Some(line), Self::Table(layout)) => layout.parse(line, parts)?,
            }
        }
        Ok(())
    }

    /// The dialect of the first line that has the shape of one. Earlier lines may be faulty.
    fn of(text: &[u8]) -> Option<Self> {
        let rows = || columns::lines(text).filter_map(columns::record).map(|line| Columns::of(line).collect());
        rows().find_map(|row: Vec<&[u8]>| {
            let numbers = |at: &[usize]| at.iter().all(|&at| row.get(at).copied().and_then(integer).is_some());
            let strand = |at: usize| row.get(at).copied().and_then(columns::strand).is_some();
            if strand(5) && numbers(&[1, 2, 9]) && row.len() >= 12 {
                Some(Self::Table(Layout::Bed12))
            } else if strand(2) && numbers(&[3, 4, 7]) && row.len() >= 10 {
                Some(Self::Table(Layout::GenePred))
            } else if strand(3) && numbers(&[4, 5, 8]) && row.len() >= 11 {
                Some(Self::Table(Layout::binned_or_refflat(rows())))
            } else {
                let is_sam = numbers(&[1]) && row.len() >= 11;
                (strand(6) && numbers(&[3, 4]) && row.len() >= 8 && !is_sam).then_some(Self::Gff)
            }
        })
    }
}

/// The comments, titles and column names before the first record.
#[derive(Default)]
pub struct Preamble {
    titles: usize,
    /// What the first telling line says that the file is, should no record follow.
    foreign: Option<&'static str>,
}

impl Preamble {
    /// The dialect and the offset of the first record, if `text` holds it.
    pub fn skip(&mut self, text: &[u8], parts: &mut Parts) -> Result<Option<(Dialect, usize)>> {
        let mut offset = 0;
        for line in columns::lines(text) {
            if parts.lines == 0
                && let Some(cause) = foreign::by_first_bytes(line)
            {
                return Err(anyhow!(cause));
            }
            self.foreign = self.foreign.or_else(|| foreign::by_line(line));
            if columns::record(line).is_some() {
                if has_coordinates(line) {
                    let dialect = Dialect::of(&text[offset..]).ok_or_else(|| self.unknown(parts.lines + 1))?;
                    return Ok(Some((dialect, offset)));
                }
                self.titles += 1;
                parts.notes.add(Cause::Title, parts.lines + 1, "");
                if self.titles > MAX_TITLES {
                    return Err(self.refusal());
                }
            }
            parts.lines += 1;
            offset += line.len();
        }
        Ok(None)
    }

    /// The error for a file without a record.
    pub fn refusal(&self) -> anyhow::Error {
        match (self.foreign, self.titles) {
            (None, 0) => anyhow!("no transcripts: the file is empty or holds only comments"),
            (cause, _) => anyhow!(cause.unwrap_or(foreign::UNKNOWN)),
        }
    }

    fn unknown(&self, line: u32) -> anyhow::Error {
        anyhow!("line {line}: {}", self.foreign.unwrap_or(foreign::UNKNOWN))
    }
}

/// Whether a line is meant as a record, however it is broken. Titles and column names have neither a strand column
/// nor two numbers in a row.
fn has_coordinates(line: &[u8]) -> bool {
    let words = line.split(|byte| b" \t\r\n,;\"".contains(byte)).filter(|word| !word.is_empty());
    let numbers: Vec<bool> = words.map(|word| integer(word).is_some()).collect();
    let is_tabular = Columns::of(line).count() >= 8 && Columns::of(line).any(|cell| columns::strand(cell).is_some());
    is_tabular || numbers.windows(2).any(|pair| pair[0] && pair[1])
}
