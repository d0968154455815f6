//! Reads a result table back.

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use smallvec::SmallVec;

const NO_TABLE: &str = "not a table from nurd-solve, with a header of transcript_id, gene_id and length parted by tabs";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Isoforms,
    Genes,
}

/// What tables of one annotation have in common in a row.
#[derive(Clone, Copy, PartialEq)]
pub struct Feature<'a> {
    pub id: &'a [u8],
    /// An isoform's gene, or a gene's isoforms.
    pub relatives: &'a [u8],
    /// 0 for genes, whose length depends on the sample.
    pub length: f64,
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
        ensure!(!text.trim_ascii().is_empty(), "the file is empty; did nurd-solve fail?");
        ensure!(!text.starts_with(b"nurd\t"), "this is a stream; nurd-solve makes a table of it");
        let mut lines = (1..).zip(text.split_str(if text.find_byte(b'\n').is_some() { "\n" } else { "\r" }));
        let is_header = |line: &[u8]| line.contains(&b'\t') && line.to_ascii_lowercase().contains_str("gene_id");
        let (_, header) = lines.find(|(_, line)| is_header(line)).context(NO_TABLE)?;
        // R's write.table quotes the header and all text.
        let is_quoted = header.starts_with(b"\"");
        let unquote = |cell: &'a [u8]| match cell.trim_ascii() {
            [b'"', inner @ .., b'"'] if is_quoted => inner,
            cell => cell,
        };
        let titles: Vec<&[u8]> = header.split_str("\t").map(unquote).collect();
        let find = |name: &str| titles.iter().position(|title| title.eq_ignore_ascii_case(name.as_bytes()));
        let isoforms = find("transcript_id(s)").or(find("transcript_id.s."));
        let (level, id, relatives, length) = match (find("transcript_id"), find("gene_id"), find("length"), isoforms) {
            (Some(id), Some(gene), Some(length), _) => (Level::Isoforms, id, gene, Some(length)),
            (None, Some(id), _, Some(isoforms)) => (Level::Genes, id, isoforms, None),
            _ => bail!(NO_TABLE),
        };
        let wanted = find(column).with_context(|| format!("the table has no column {column}"))?;

        let mut table = Self { level, features: Vec::new(), values: Vec::new() };
        let mut cells = SmallVec::<[&[u8]; 8]>::new();
        for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
            cells.clear();
            let mut start = 0;
            for end in memchr::memchr_iter(b'\t', line).chain([line.len()]) {
                cells.push(unquote(&line[start..end]));
                start = end + 1;
            }
            ensure!(cells.len() == titles.len(), "line {number}: {} columns, not {}", cells.len(), titles.len());
            let value = cells[wanted];
            ensure!(
                amount(value).is_some(),
                "line {number}: {column} is {:?}, not a number from 0 up",
                value.as_bstr()
            );
            let length = length.map_or(Some(0.0), |length| amount(cells[length]));
            let length = length.with_context(|| format!("line {number}: the length is not a number"))?;
            table.features.push(Feature { id: cells[id], relatives: cells[relatives], length });
            table.values.push(value);
        }
        ensure!(!table.values.is_empty(), "the table has no rows");
        Ok(table)
    }
}

pub fn amount(text: &[u8]) -> Option<f64> {
    text.to_str().ok()?.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0)
}
