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
    pub cells: SmallVec<[&'a str; 10]>,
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
        let lines = (1..).zip(text.split(if text.contains('\n') { '\n' } else { '\r' }));
        let rows = lines.map(|(line, text)| {
            let (mut cells, mut start) = (SmallVec::new(), 0);
            for end in memchr::memchr_iter(b'\t', text.as_bytes()).chain([text.len()]) {
                let cell = text[start..end].trim_ascii();
                cells.push(cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell));
                start = end + 1;
            }
            Row { line, cells }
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
