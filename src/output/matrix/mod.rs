//! Result tables to one table with a column for each sample.

mod table;

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::names;
use crate::io::{Input, inflated, whole};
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
}

/// Writes nothing until every table is read. Meanwhile it holds one column of each, and a whole table per thread.
pub fn write(paths: &[PathBuf], options: &Options) -> Result<()> {
    let names = sample_names(paths, options.names.as_deref())?;
    let (first_name, text) = read(&paths[0])?;
    let first = Table::parse(&text, options.value.0).with_context(|| first_name.clone())?;
    let rows = Rows::new(&first, options.genes).with_context(|| first_name.clone())?;
    let read_column = |path: &PathBuf| {
        let (name, text) = read(path)?;
        let table = Table::parse(&text, options.value.0).with_context(|| name.clone())?;
        let values = rows.align(table).with_context(|| format!("{name} does not go with {first_name}"))?;
        Ok(rows.column(&values))
    };
    let mut columns = vec![Ok(rows.column(&first.values))];
    columns.par_extend(paths[1..].par_iter().with_max_len(1).map(read_column));
    let columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
    whole::to_stdout(|out| rows.write(&names, &columns, BufWriter::with_capacity(1 << 16, out)))
        .context("cannot write the matrix")
}

fn read(path: &Path) -> Result<(String, Vec<u8>)> {
    let (Input { name, reader }, mut text) = (Input::open(path)?, Vec::new());
    inflated(reader).and_then(|mut reader| reader.read_to_end(&mut text)).with_context(|| name.clone())?;
    Ok((name, text))
}

fn sample_names(paths: &[PathBuf], list: Option<&Path>) -> Result<Vec<String>> {
    let names = match list {
        None => names::of_files(paths)?,
        Some(list) => {
            let (name, text) = read(list)?;
            let text = String::from_utf8(text).with_context(|| name.clone())?;
            let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
            let names: Vec<String> = lines.map(String::from).collect();
            ensure!(names.len() == paths.len(), "{name}: {} names for {} tables", names.len(), paths.len());
            names
        }
    };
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
    places: FxHashMap<&'a [u8], usize>,
    ids: Vec<&'a [u8]>,
    /// Where isoforms are added up: the row of each.
    gene_rows: Option<Vec<usize>>,
}

impl<'a> Rows<'a> {
    fn new(first: &'a Table<'a>, genes: bool) -> Result<Self> {
        let mut places = FxHashMap::default();
        for (place, feature) in first.features.iter().enumerate() {
            ensure!(places.insert(feature.id, place).is_none(), "{} has two rows", feature.id.as_bstr());
        }
        if !genes || first.level == Level::Genes {
            let ids = first.features.iter().map(|feature| feature.id).collect();
            return Ok(Self { first, places, ids, gene_rows: None });
        }
        let (mut ids, mut rows) = (Vec::new(), FxHashMap::default());
        let gene_row = |isoform: &Feature<'a>| {
            *rows.entry(isoform.relatives).or_insert_with(|| {
                ids.push(isoform.relatives);
                ids.len() - 1
            })
        };
        let gene_rows = Some(first.features.iter().map(gene_row).collect());
        Ok(Self { first, places, ids, gene_rows })
    }

    /// A table's values in the first table's order, if the two hold the same features.
    fn align<'b>(&self, table: Table<'b>) -> Result<Vec<&'b [u8]>> {
        const DIFFERENT: &str = "they come from different annotations";
        ensure!(table.level == self.first.level, "one is a table of genes, the other of isoforms");
        let expected = &self.first.features;
        if table.features == *expected {
            return Ok(table.values);
        }
        let mut values = vec![None; expected.len()];
        for (feature, value) in table.features.iter().zip(table.values) {
            let id = feature.id.as_bstr();
            let &place = self.places.get(feature.id).with_context(|| format!("only one has {id}; {DIFFERENT}"))?;
            ensure!(*feature == expected[place], "{id} differs in its length, gene or isoforms; {DIFFERENT}");
            ensure!(values[place].replace(value).is_none(), "{id} has two rows");
        }
        let missing = |feature: &Feature| format!("only one has {}; {DIFFERENT}, or one is cut", feature.id.as_bstr());
        values.into_iter().zip(expected).map(|(value, feature)| value.with_context(|| missing(feature))).collect()
    }

    /// One sample's cells, parted by tabs.
    fn column(&self, values: &[&[u8]]) -> Vec<u8> {
        let Some(gene_rows) = &self.gene_rows else { return values.join(&b'\t') };
        let mut sums = vec![0.0; self.ids.len()];
        for (&row, value) in gene_rows.iter().zip(values) {
            sums[row] += amount(value).unwrap_or_default();
        }
        // Rounding keeps 0.1 + 0.2 from being spelled with 17 digits.
        bstr::join("\t", sums.iter().map(|sum| ((sum * 1e6).round() / 1e6).to_string()))
    }

    fn write(&self, names: &[String], columns: &[Vec<u8>], mut out: impl Write) -> io::Result<()> {
        let of_genes = self.gene_rows.is_some() || self.first.level == Level::Genes;
        writeln!(out, "{}\t{}", if of_genes { "gene_id" } else { "transcript_id" }, names.join("\t"))?;
        let mut columns: Vec<_> = columns.iter().map(|column| column.split(|&byte| byte == b'\t')).collect();
        for id in &self.ids {
            out.write_all(id)?;
            for cell in columns.iter_mut().filter_map(Iterator::next) {
                out.write_all(b"\t")?;
                out.write_all(cell)?;
            }
            out.write_all(b"\n")?;
        }
        out.flush()
    }
}
