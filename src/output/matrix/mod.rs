//! Result tables to one table with a column for each sample.

mod table;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::names;
use super::saved::Saved;
use super::spreadsheet::as_text;
use crate::io::whole;
use table::{Feature, Level, Table, amount};

/// The title of the column that fills the matrix.
#[derive(Clone, Copy, PartialEq)]
pub struct Value(&'static str);

impl Value {
    pub const COUNTS: Self = Self("expected_count");
    pub const PERCENT: Self = Self("IsoPct");
}

impl FromStr for Value {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "counts" | "count" | "expected_count" => Ok(Self::COUNTS),
            "tpm" => Ok(Self("TPM")),
            "fpkm" => Ok(Self("FPKM")),
            "percent" | "isopct" => Ok(Self::PERCENT),
            _ => Err("choose counts, tpm, fpkm or percent"),
        }
    }
}

pub struct Options {
    pub value: Value,
    /// Add up each gene's isoforms.
    pub genes: bool,
    /// A file with a sample name on each line.
    pub names: Option<PathBuf>,
    /// The annotation table, for a column of symbols.
    pub symbols: Option<PathBuf>,
}

/// Writes nothing until every table is read. Meanwhile it holds one column of each, and a whole table per thread.
pub fn write(paths: &[PathBuf], options: &Options) -> Result<()> {
    let names = sample_names(paths, options.names.as_deref())?;
    let saved = Saved::read(&paths[0])?;
    let first = Table::parse(&saved, options.value.0)?;
    let rows = Rows::new(&first, options.genes).with_context(|| saved.name.clone())?;
    let read_column = |path: &PathBuf| {
        let other = Saved::read(path)?;
        let table = Table::parse(&other, options.value.0)?;
        let values = rows.align(table).with_context(|| format!("{} does not go with {}", other.name, saved.name))?;
        anyhow::Ok(rows.column(&values))
    };
    let mut columns = vec![Ok(rows.column(&first.values))];
    columns.par_extend(paths[1..].par_iter().with_max_len(1).map(read_column));
    let columns = names.into_iter().zip(columns).map(|(title, cells)| Ok(Column { title, cells: cells? }));
    let symbols = options.symbols.as_deref().map(|path| rows.symbols(&Saved::read(path)?));
    let columns = symbols.into_iter().chain(columns).collect::<Result<Vec<_>>>()?;
    whole::to_stdout(|out| rows.write(&columns, BufWriter::with_capacity(1 << 16, out)))
        .context("cannot write the matrix")
}

struct Column {
    title: String,
    /// Parted by tabs.
    cells: String,
}

fn sample_names(paths: &[PathBuf], list: Option<&Path>) -> Result<Vec<String>> {
    let names = match list {
        None => names::of_files(paths)?,
        Some(list) => {
            let Saved { name, text } = Saved::read(list)?;
            ensure!(!text.contains(char::REPLACEMENT_CHARACTER), "{name}: the names are not UTF-8 text");
            let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
            let names: Vec<String> = lines.map(String::from).collect();
            ensure!(names.len() == paths.len(), "{name}: {} names for {} tables", names.len(), paths.len());
            names
        }
    };
    let names: Vec<String> = names.iter().map(|name| as_text(name).into()).collect();
    if let Some((_, second)) = names::first_repeat(&names) {
        bail!("two samples are named {}", names[second]);
    }
    if let Some(name) = names.iter().find(|name| name.contains(char::is_control)) {
        bail!("the sample name {name:?} holds a tab or a line break");
    }
    Ok(names)
}

/// The matrix's rows, which the first table sets.
struct Rows<'a> {
    first: &'a Table<'a>,
    indices: FxHashMap<&'a str, usize>,
    ids: Vec<&'a str>,
    /// Where isoforms are added up: the row of each.
    gene_rows: Option<Vec<usize>>,
}

impl<'a> Rows<'a> {
    fn new(first: &'a Table<'a>, genes: bool) -> Result<Self> {
        let mut indices = FxHashMap::default();
        for (index, feature) in first.features.iter().enumerate() {
            ensure!(indices.insert(feature.id, index).is_none(), "{} has two rows", feature.id);
        }
        if !genes || first.level == Level::Genes {
            let ids = first.features.iter().map(|feature| feature.id).collect();
            return Ok(Self { first, indices, ids, gene_rows: None });
        }
        let (mut ids, mut rows) = (Vec::new(), FxHashMap::default());
        let gene_row = |isoform: &Feature<'a>| {
            *rows.entry(isoform.relatives).or_insert_with(|| {
                ids.push(isoform.relatives);
                ids.len() - 1
            })
        };
        let gene_rows = Some(first.features.iter().map(gene_row).collect());
        Ok(Self { first, indices, ids, gene_rows })
    }

    /// A table's values in the first table's order, if the two hold the same features.
    fn align<'b>(&self, table: Table<'b>) -> Result<Vec<&'b str>> {
        const DIFFERENT: &str = "they come from different annotations";
        ensure!(table.level == self.first.level, "one is a table of genes, the other of isoforms");
        let expected = &self.first.features;
        if table.features == *expected {
            return Ok(table.values);
        }
        let mut values = vec![None; expected.len()];
        for (feature, value) in table.features.iter().zip(table.values) {
            let id = feature.id;
            let &index = self.indices.get(feature.id).with_context(|| format!("only one has {id}; {DIFFERENT}"))?;
            ensure!(*feature == expected[index], "{id} differs in its length, gene or isoforms; {DIFFERENT}");
            ensure!(values[index].replace(value).is_none(), "{id} has two rows");
        }
        let missing = |feature: &Feature| format!("only one has {}; {DIFFERENT}, or one is cut", feature.id);
        values.into_iter().zip(expected).map(|(value, feature)| value.with_context(|| missing(feature))).collect()
    }

    /// One sample's cells, parted by tabs.
    fn column(&self, values: &[&str]) -> String {
        let Some(gene_rows) = &self.gene_rows else { return values.join("\t") };
        let mut sums = vec![0.0; self.ids.len()];
        for (&row, value) in gene_rows.iter().zip(values) {
            sums[row] += amount(value).unwrap_or_default();
        }
        // Rounding keeps 0.1 + 0.2 from being spelled with 17 digits.
        sums.iter().map(|sum| ((sum * 1e6).round() / 1e6).to_string()).collect::<Vec<_>>().join("\t")
    }

    fn id_title(&self) -> &'static str {
        if self.gene_rows.is_some() || self.first.level == Level::Genes { "gene_id" } else { "transcript_id" }
    }

    /// A gene whose isoforms differ in their symbol has all of them, joined by commas.
    fn symbols(&self, annotation: &Saved) -> Result<Column> {
        let mut by_id = FxHashMap::<&str, Vec<&str>>::default();
        for [id, symbol] in annotation.columns([self.id_title(), "symbol"], "a table from nurd-solve --annotation")? {
            let symbols = by_id.entry(id).or_default();
            symbols.extend(Some(symbol).filter(|symbol| !symbol.is_empty() && !symbols.contains(symbol)));
        }
        let cell = |id: &&str| match by_id.get(&*as_text(id)) {
            Some(symbols) => Ok(as_text(&symbols.join(",")).into_owned()),
            None => bail!("{} lacks {id}; it comes from another annotation", annotation.name),
        };
        let cells = self.ids.iter().map(cell).collect::<Result<Vec<_>>>()?.join("\t");
        Ok(Column { title: "symbol".into(), cells })
    }

    fn write(&self, columns: &[Column], mut out: impl Write) -> io::Result<()> {
        let titles: Vec<&str> = columns.iter().map(|column| column.title.as_str()).collect();
        writeln!(out, "{}\t{}", self.id_title(), titles.join("\t"))?;
        let mut columns: Vec<_> =
            columns.iter().map(|column| column.cells.as_bytes().split(|&byte| byte == b'\t')).collect();
        for id in &self.ids {
            out.write_all(as_text(id).as_bytes())?;
            for cell in columns.iter_mut().filter_map(Iterator::next) {
                out.write_all(b"\t")?;
                out.write_all(cell)?;
            }
            out.write_all(b"\n")?;
        }
        out.flush()
    }
}
