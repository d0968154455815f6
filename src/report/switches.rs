//! The result of a study's test, as the workflows write it to switches.tsv.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::output::saved::Saved;
use crate::output::spreadsheet::as_text;

/// The false discovery rate at which a gene is said to change.
pub const FDR: f64 = 0.05;
const DRAWN: usize = 10;

/// The tested genes, best first.
pub struct Switches(pub(super) Vec<Switch>);

pub struct Switch {
    pub gene: String,
    pub padj: f64,
    /// At least one, best first.
    pub isoforms: Vec<IsoformChange>,
}

pub struct IsoformChange {
    pub id: String,
    pub symbol: String,
    /// In percentage points, from one group to the other; none if a group lacks the gene.
    pub points: Option<f64>,
    pub from: String,
    pub to: String,
    /// None if it was not tested.
    pub padj: Option<f64>,
}

impl Switches {
    pub fn read(path: &Path) -> Result<Self> {
        let saved = Saved::read(path)?;
        let titles = ["transcript_id", "gene_id", "symbol", "change", "from", "to", "isoform_padj", "gene_padj"];
        let number = |cell: &str| match cell {
            "" | "NA" | "NaN" => Ok(None),
            _ => cell.parse().map(Some).with_context(|| format!("{}: {cell:?} is not a number", saved.name)),
        };
        let (mut switches, mut indices) = (Vec::<Switch>::new(), FxHashMap::default());
        for [id, gene, symbol, points, from, to, padj, gene_padj] in saved.columns(titles, "a table of switches")? {
            let Some(gene_padj) = number(gene_padj)? else { continue };
            let index = *indices.entry(gene).or_insert_with(|| {
                switches.push(Switch { gene: gene.into(), padj: gene_padj, isoforms: Vec::new() });
                switches.len() - 1
            });
            let [id, symbol, from, to] = [id, symbol, from, to].map(String::from);
            switches[index].isoforms.push(IsoformChange {
                id,
                symbol,
                points: number(points)?,
                from,
                to,
                padj: number(padj)?,
            });
        }
        // The user may have sorted the table in another way.
        switches.sort_by(|a, b| a.padj.total_cmp(&b.padj));
        let rank = |isoform: &IsoformChange| isoform.padj.unwrap_or(f64::INFINITY);
        switches.iter_mut().for_each(|switch| switch.isoforms.sort_by(|a, b| rank(a).total_cmp(&rank(b))));
        Ok(Self(switches))
    }

    pub(super) fn changed(&self) -> &[Switch] {
        &self.0[..self.0.partition_point(|switch| switch.padj < FDR)]
    }

    /// Where no gene changes, the few that come closest.
    pub(super) fn drawn(&self) -> &[Switch] {
        let count = if self.changed().is_empty() { self.0.len().min(3) } else { self.changed().len().min(DRAWN) };
        &self.0[..count]
    }

    pub(super) fn of_gene(&self, id: &str) -> Option<&Switch> {
        let id = as_text(id);
        self.0.iter().find(|switch| switch.gene == id)
    }
}

impl Switch {
    pub fn of_isoform(&self, id: &str) -> Option<&IsoformChange> {
        self.isoforms.iter().find(|isoform| isoform.id == as_text(id))
    }
}

/// With two digits, as in `0.0031` and `3.1e-7`.
pub fn p_text(p: f64) -> String {
    match p {
        0.1.. => format!("{p:.2}"),
        0.01.. => format!("{p:.3}"),
        0.001.. => format!("{p:.4}"),
        _ => format!("{p:.1e}"),
    }
}
