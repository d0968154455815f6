//! Reads a result table back.

use anyhow::{Context, Result, bail, ensure};

use crate::output::saved::Saved;

const NO_TABLE: &str = "not a table from nurd-solve, with a header of transcript_id, gene_id and length parted by tabs";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Isoforms,
    Genes,
}

/// What tables of one annotation have in common in a row.
#[derive(Clone, Copy, PartialEq)]
pub struct Feature<'a> {
    pub id: &'a str,
    /// An isoform's gene, or a gene's isoforms.
    pub relatives: &'a str,
    /// 0 for genes, whose length depends on the sample.
    pub length: f64,
}

/// One column of a table.
pub struct Table<'a> {
    pub level: Level,
    pub features: Vec<Feature<'a>>,
    /// Numbers, as the table spells them.
    pub values: Vec<&'a str>,
}

impl<'a> Table<'a> {
    pub fn parse(saved: &'a Saved, column: &str) -> Result<Self> {
        Self::parse_text(saved, column).with_context(|| saved.name.clone())
    }

    fn parse_text(saved: &'a Saved, column: &str) -> Result<Self> {
        ensure!(saved.rows().next().is_some(), "the file is empty; did nurd-solve fail?");
        ensure!(!saved.text.starts_with("nurd\t"), "this is a stream; nurd-solve makes a table of it");
        let (header, rows) = saved.below_header().context(NO_TABLE)?;
        let find = |title| header.column(title);
        let isoforms = find("transcript_id(s)").or(find("transcript_id.s."));
        let (level, id, relatives, length) = match (find("transcript_id"), find("gene_id"), find("length"), isoforms) {
            (Some(id), Some(gene), Some(length), _) => (Level::Isoforms, id, gene, Some(length)),
            (None, Some(id), _, Some(isoforms)) => (Level::Genes, id, isoforms, None),
            _ => bail!(NO_TABLE),
        };
        let wanted = find(column).with_context(|| format!("the table has no column {column}"))?;

        let mut table = Self { level, features: Vec::new(), values: Vec::new() };
        for row in rows {
            let (line, [id, relatives]) = (row.line, [id, relatives].map(|at| *row.cells.get(at).unwrap_or(&"")));
            if is_summary(id, relatives) || is_summary(relatives, id) {
                continue;
            }
            row.check_width(&header)?;
            ensure!(
                !id.is_empty() && !relatives.is_empty(),
                "line {line}: the row lacks an id; if it is a sum, remove it"
            );
            let value = row.cells[wanted];
            ensure!(amount(value).is_some(), "line {line}: {column} is {value:?}, not a number from 0 up");
            let length = length.map_or(Some(0.0), |length| amount(row.cells[length]));
            let length = length.with_context(|| format!("line {line}: the length is not a number"))?;
            table.features.push(Feature { id, relatives, length });
            table.values.push(value);
        }
        ensure!(!table.values.is_empty(), "the table has no rows");
        Ok(table)
    }
}

/// Whether a row with this label, and this in its other column of ids, was added by a spreadsheet, R or pandas.
fn is_summary(label: &str, other: &str) -> bool {
    let is_among = |words: &[&str], word: &str| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_blank = matches!(other, "" | "-" | "0" | "NA" | "NaN" | "nan" | "all" | "All");
    let words = ["total", "totals", "subtotal", "sum", "mean", "average", "median"];
    is_among(&["total", "totals", "grand total"], label.strip_suffix(':').unwrap_or(label))
        || is_blank && label.split([' ', ':']).any(|word| is_among(&words, word))
}

pub fn amount(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0)
}
