//! A pool's rows: in a file of their own, or in a stream whose curves were fitted with it.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::fields::{AFTER_END, Fields, Line, excerpt};
use super::row_text::Text as RowText;
use super::text::{Text, tidied};
use crate::data::{Form, Pool, Usage};
use crate::io::Input;
use crate::reference::{Genes, Strand};

const VERSION: u64 = 1;
const NO_POOL: &str = "this is not a pool, whose first row is `pool` and a version; nurd-pool makes one";

pub enum PoolRow {
    Start { annotation: String, samples: u64 },
    Usage { isoform: Box<str>, cut: u32, usage: Usage },
}

impl PoolRow {
    /// Nothing for a row of another kind.
    pub fn parse(kind: &[u8], fields: &mut Fields) -> Result<Option<Self>> {
        Ok(Some(match kind {
            b"pool" => {
                fields.version("pool", VERSION)?;
                Self::Start { annotation: fields.text("checksum")?.into(), samples: fields.count("number of samples")? }
            }
            b"usage" => {
                let (isoform, cut) =
                    (fields.text("isoform")?.into(), fields.integer("cut", 0, u32::MAX.into())? as u32);
                let mut up_to = |what: &str, most: f64| {
                    let value = fields.number(what)?;
                    ensure!((0.0..=most).contains(&value), "the {what} is {value}, but must be from 0 to {most}");
                    Ok(value as f32)
                };
                let (presence, share, spread) = (up_to("presence", 1.0)?, up_to("share", 1.0)?, up_to("spread", 10.0)?);
                Self::Usage { isoform, cut, usage: Usage { presence, share, spread } }
            }
            _ => return Ok(None),
        }))
    }
}

/// A pool as it is written, with isoforms by their ids.
#[derive(Default)]
pub struct PoolRows {
    /// The annotation's checksum and the samples.
    start: Option<(String, u64)>,
    usages: Vec<(Line, Box<str>, u32, Usage)>,
}

impl PoolRows {
    pub fn read(Input { name, reader }: Input) -> Result<Self> {
        let read = || {
            let (mut text, mut rows, mut line, mut ended) = (Text::new(reader)?, Self::default(), 0, false);
            while let Some(block) = text.batch(1)?.pop() {
                let mut block = tidied(block);
                block.extend((!block.ends_with(b"\n")).then_some(b'\n'));
                let mut fields = Fields::new(&block);
                while fields.offset() < block.len() {
                    line += 1;
                    rows.read_row(line, &mut fields, &mut ended).with_context(|| format!("line {line}"))?;
                }
            }
            ensure!(rows.start.is_some(), "the pool is empty: did nurd-pool fail?");
            ensure!(ended, "line {line}: the pool has no `end` row: it was cut short");
            Ok(rows)
        };
        read().context(name)
    }

    fn read_row(&mut self, line: Line, fields: &mut Fields, ended: &mut bool) -> Result<()> {
        let Some(kind) = fields.kind() else { return Ok(()) };
        ensure!(self.start.is_some() || kind == b"pool", NO_POOL);
        ensure!(!*ended, AFTER_END);
        match PoolRow::parse(kind, fields)? {
            Some(row) => self.add(line, row)?,
            None if kind == b"end" => *ended = true,
            None => bail!("a pool has no rows of the kind {:?}", excerpt(kind)),
        }
        fields.finish_row()
    }

    pub(super) fn add(&mut self, line: Line, row: PoolRow) -> Result<()> {
        match row {
            PoolRow::Start { annotation, samples } => ensure!(
                self.start.replace((annotation, samples)).is_none(),
                "a second pool starts here; give all the streams to one nurd-pool"
            ),
            PoolRow::Usage { isoform, cut, usage } => self.usages.push((line, isoform, cut, usage)),
        }
        Ok(())
    }

    /// For streams of these genes. Nothing where there are no rows.
    pub fn pool(&self, genes: &Genes) -> Result<Option<Pool>> {
        let Some((annotation, samples)) = &self.start else {
            let Some((line, ..)) = self.usages.first() else { return Ok(None) };
            bail!("line {line}: there are `usage` rows, but no `pool` row");
        };
        ensure!(
            *annotation == annotation_checksum(genes),
            "the pool was made with another annotation than the stream; count all samples with one, and pool them again"
        );
        let indices: FxHashMap<&str, u32> = genes.isoforms.iter().map(|isoform| &*isoform.id).zip(0..).collect();
        let mut usages = Vec::with_capacity(self.usages.len());
        for &(line, ref id, cut, usage) in &self.usages {
            let isoform = *indices.get(&**id).with_context(|| format!("line {line}: no isoform has the id {id}"))?;
            usages.push((Form { isoform, cut }, line, usage));
        }
        usages.sort_unstable_by_key(|&(form, line, _)| (form, line));
        if let Some(same) = usages.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!("line {}: this isoform and cut have a row already, on line {}", same[1].1, same[0].1);
        }
        Ok(Some(Pool { samples: *samples, usages: usages.into_iter().map(|(form, _, usage)| (form, usage)).collect() }))
    }
}

/// Of the isoforms' ids, genes, strands and exons, in their order. Contigs may go by other names in other samples.
pub fn annotation_checksum(genes: &Genes) -> String {
    let (mut hash, mut bytes) = (Xxh3::new(), Vec::new());
    for isoform in &genes.isoforms {
        let gene = &genes.genes[isoform.gene];
        bytes.clear();
        [&isoform.id, "\t", &gene.id, "\t"].iter().for_each(|text| bytes.extend(text.as_bytes()));
        bytes.extend([Strand::Forward, Strand::Reverse].map(|strand| u8::from(gene.strand == strand)));
        bytes.extend(isoform.exons.iter().flat_map(|exon| [exon.start.0, exon.end.0]).flat_map(u32::to_le_bytes));
        hash.update(&bytes);
    }
    // The letter keeps R and spreadsheets from taking it for a number.
    format!("h{:016x}", hash.digest())
}

/// All rows but `end`.
pub fn write_pool(out: &mut impl Write, genes: &Genes, pool: &Pool) -> io::Result<()> {
    let mut text = RowText(Vec::new());
    text.row("pool").integer(VERSION).text(&annotation_checksum(genes)).integer(pool.samples).end();
    for &(Form { isoform, cut }, Usage { presence, share, spread }) in &pool.usages {
        text.row("usage").text(&genes.isoforms[isoform as usize].id).integer(cut);
        for value in [presence, share, spread] {
            text.text(ryu::Buffer::new().format(value).trim_end_matches(".0"));
        }
        text.end();
    }
    out.write_all(&text.0)
}
