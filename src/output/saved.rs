//! Reads our own tables back, also as spreadsheets and R save them.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bstr::ByteVec;
use smallvec::SmallVec;

use crate::io::{Input, inflated};

/// A whole table, plain or gzipped.
pub struct Saved {
    /// What messages call the file.
    pub name: String,
    pub text: String,
}

pub struct Row<'a> {
    pub line: usize,
    pub cells: SmallVec<&'a str, 8>,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let (Input { name, reader }, mut text) = (Input::open(path)?, Vec::new());
        inflated(reader).and_then(|mut reader| reader.read_to_end(&mut text)).with_context(|| name.clone())?;
        Ok(Self { name, text: text.into_string_lossy() })
    }

    /// The rows that hold anything, without the padding and quotes of their cells.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let text = self.text.trim_start_matches('\u{feff}');
        let newline = if text.contains('\n') { b'\n' } else { b'\r' };
        let mut ends = memchr::memchr2_iter(b'\t', newline, text.as_bytes()).chain([text.len()]);
        let mut start = 0;
        let rows = (1..).map_while(move |line| {
            let mut row = Row { line, cells: SmallVec::new() };
            loop {
                let end = ends.next()?;
                let cell = text[start..end].trim_ascii();
                row.cells.push(if let [b'"', .., b'"'] = cell.as_bytes() { &cell[1..cell.len() - 1] } else { cell });
                start = end + 1;
                if text.as_bytes().get(end) != Some(&b'\t') {
                    return Some(row);
                }
            }
        });
        rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
    }

    /// The first row with a column `gene_id`, which all our tables of isoforms have, and the rows below it.
    pub fn below_header(&self) -> Option<(Row<'_>, impl Iterator<Item = Row<'_>>)> {
        let mut rows = self.rows();
        Some((rows.find(|row| row.cells.len() > 1 && row.column("gene_id").is_some())?, rows))
    }

    /// Those cells of each row that have these titles. `what` names the table that is expected.
    pub fn columns<const N: usize>(&self, titles: [&str; N], what: &str) -> Result<Vec<[&str; N]>> {
        let other = || format!("{}: not {what}, with the columns {}", self.name, titles.join(", "));
        let (header, rows) = self.below_header().with_context(other)?;
        let columns =
            titles.iter().map(|title| header.column(title)).collect::<Option<Vec<_>>>().with_context(other)?;
        let cells = rows.map(|row| {
            row.check_width(&header).with_context(|| self.name.clone())?;
            Ok(std::array::from_fn(|index| row.cells[columns[index]]))
        });
        cells.collect()
    }
}

impl Row<'_> {
    pub fn column(&self, title: &str) -> Option<usize> {
        self.cells.iter().position(|cell| cell.eq_ignore_ascii_case(title))
    }

    pub fn check_width(&self, header: &Row) -> Result<()> {
        let (found, wanted) = (self.cells.len(), header.cells.len());
        ensure!(found == wanted, "line {}: {found} columns, not {wanted}", self.line);
        Ok(())
    }
}
