//! Reads a result table back.

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Isoforms,
    Genes,
}

/// What tables of one annotation have in common in a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Feature<'a> {
    pub id: &'a [u8],
    /// An isoform's gene, or a gene's isoforms.
    pub relatives: &'a [u8],
    /// Empty for genes, whose length depends on the sample.
    pub length: &'a [u8],
}

/// One column of a table.
pub struct Table<'a> {
    pub level: Level,
    pub features: Vec<Feature<'a>>,
    /// Numbers, as the table spells them.
    pub values: Vec<&'a [u8]>,
}

impl<'a> Table<'a> {
    pub fn parse(text: &'a [u8], column: &str) -> Result<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| line.iter().any(|byte| !byte.is_ascii_whitespace()));
        let (_, header) = lines.next().context("the file is empty; did nurd-solve fail?")?;
        // R's write.table quotes the header and all text.
        let is_quoted = header.starts_with(b"\"");
        let unquote = |cell: &'a [u8]| match cell {
            [b'"', inner @ .., b'"'] if is_quoted => inner,
            _ => cell,
        };
        let titles: Vec<&[u8]> = header.split_str("\t").map(unquote).collect();
        let level = match titles[..] {
            [b"transcript_id", b"gene_id", b"length", ..] => Level::Isoforms,
            [b"gene_id", b"transcript_id(s)" | b"transcript_id.s.", b"length", ..] => Level::Genes,
            [b"nurd", ..] => bail!("this is a stream; nurd-solve makes a table of it"),
            _ => bail!("not a table from nurd-solve: it must start with transcript_id or gene_id, parted by tabs"),
        };
        let wanted = titles.iter().position(|title| *title == column.as_bytes());
        let wanted = wanted.with_context(|| format!("the table has no column {column}"))?;

        let mut table = Self { level, features: Vec::new(), values: Vec::new() };
        let mut cells = SmallVec::<[&[u8]; 8]>::new();
        for (number, line) in lines {
            cells.clear();
            let mut start = 0;
            for end in memchr::memchr_iter(b'\t', line).chain([line.len()]) {
                cells.push(unquote(&line[start..end]));
                start = end + 1;
            }
            ensure!(cells.len() == titles.len(), "line {number}: {} columns, not {}", cells.len(), titles.len());
            let value = cells[wanted].trim_ascii();
            ensure!(
                amount(value).is_some(),
                "line {number}: {column} is {:?}, not a number from 0 up",
                value.as_bstr()
            );
            let length = if level == Level::Isoforms { cells[2] } else { b"" };
            table.features.push(Feature { id: cells[0], relatives: cells[1], length });
            table.values.push(value);
        }
        ensure!(!table.values.is_empty(), "the table has no rows");
        Ok(table)
    }
}

pub fn amount(text: &[u8]) -> Option<f64> {
    text.to_str().ok()?.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0)
}
