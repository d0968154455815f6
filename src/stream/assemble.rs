//! Builds the genes from the `isoform` rows, and gives each its counts and its local curve.

use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::block::Line;
use super::gene_rows::{GeneRows, Run};
use crate::bias::{LocalAxis, LocalCurve};
use crate::counts::{ExonCounts, add};
use crate::genes::{Genes, GenesBuilder, NewIsoform, Span};

/// The genes and, if rows that classes refer to by number were reordered, the isoform of each row.
pub fn genes(blocks: &mut [GeneRows], are_numbered: bool) -> Result<(Genes, Vec<usize>)> {
    let mut rows = Vec::new();
    for GeneRows { first_line, names, isoforms, .. } in blocks {
        for row in std::mem::take(isoforms) {
            rows.push((rows.len(), *first_line + row.line, &*names, row));
        }
    }
    ensure!(!rows.is_empty(), "the stream has no `isoform` rows");
    let mut lines = FxHashMap::with_capacity_and_hasher(rows.len(), Default::default());
    for (_, line, names, row) in &rows {
        let id = names.get(row.names[0]);
        if let Some(earlier) = lines.insert(id, *line) {
            bail!("line {line}: isoform {id} is on line {earlier} too");
        }
    }
    drop(lines);

    let mut reordered = Vec::new();
    if are_numbered && !rows.is_sorted_by_key(|(.., row)| row.number) {
        rows.sort_by_key(|(.., row)| row.number);
        reordered = vec![0; rows.len()];
        rows.iter().enumerate().for_each(|(isoform, &(row, ..))| reordered[row] = isoform);
    }
    let mut builder = GenesBuilder::default();
    for (_, _, names, row) in rows {
        let [id, gene, contig, symbol] = row.names.map(|name| names.get(name));
        builder.push(NewIsoform { id, gene, symbol, contig, strand: row.strand, exons: row.exons });
    }
    Ok((builder.finish(), reordered))
}

/// Finds genes by what rows call them.
pub struct Directory<'a> {
    genes: &'a Genes,
    by_id: FxHashMap<&'a str, SmallVec<[usize; 1]>>,
}

impl<'a> Directory<'a> {
    pub fn new(genes: &'a Genes) -> Self {
        let mut by_id = FxHashMap::<_, SmallVec<_>>::with_capacity_and_hasher(genes.genes.len(), Default::default());
        for (index, gene) in genes.genes.iter().enumerate() {
            by_id.entry(&*gene.id).or_default().push(index);
        }
        let locus = |&gene: &usize| (&genes.contigs[genes.genes[gene].contig], genes.genes[gene].strand);
        by_id.values_mut().for_each(|shared| shared.sort_unstable_by_key(locus));
        Self { genes, by_id }
    }

    pub fn is_shared(&self, id: &str) -> bool {
        self.by_id[id].len() > 1
    }

    /// The genes that a run of rows names; at least one.
    fn find<T>(&self, block: &GeneRows, run: &Run<T>) -> Result<&[usize]> {
        let (id, line) = (block.names.get(run.gene), block.first_line + run.rows[0].0);
        let found = self.by_id.get(id).with_context(|| format!("line {line}: no `isoform` row has gene {id}"))?;
        let Some((contig, strand)) = run.locus else { return Ok(found) };
        let (contig, Genes { contigs, genes, .. }) = (block.names.get(contig), self.genes);
        match found.binary_search_by_key(&(contig, strand), |&gene| (&contigs[genes[gene].contig], genes[gene].strand))
        {
            Ok(index) => Ok(&found[index..=index]),
            Err(_) => bail!("line {line}: gene {id} has no isoform on this strand of contig {contig}"),
        }
    }

    pub fn exon_counts(&self, blocks: &mut [GeneRows]) -> Result<Vec<ExonCounts>> {
        let mut rows = vec![Vec::new(); self.genes.genes.len()];
        for block in &mut *blocks {
            for run in std::mem::take(&mut block.exons) {
                let gene = self.find(block, &run)?[0];
                rows[gene].extend(run.rows.into_iter().map(|(line, row)| (block.first_line + line, row)));
            }
        }
        let counts = rows.into_par_iter().zip(&self.genes.genes).map(|(mut rows, gene)| {
            rows.sort_by_key(|&(_, (span, _))| span);
            let parts = if rows.is_empty() { Vec::new() } else { self.genes.exon_parts(gene) };
            let mut exons: Vec<(Span, _)> = Vec::with_capacity(rows.len());
            for (line, (span, reads)) in rows {
                let part = parts.get(parts.partition_point(|part| part.end < span.end));
                ensure!(
                    part.is_some_and(|part| part.start <= span.start),
                    "line {line}: {}-{} is no exon of gene {}; exons are cut wherever one of its isoforms has a border",
                    span.start + 1,
                    span.end,
                    gene.id
                );
                match exons.last_mut() {
                    Some((last, sum)) if *last == span => add(sum, reads),
                    Some((last, _)) if last.end > span.start => bail!("line {line}: the exon overlaps another"),
                    _ => exons.push((span, reads)),
                }
            }
            Ok(ExonCounts { exons, bins: None })
        });
        let mut counts = first_error(counts)?;
        for (block, run) in blocks.iter().flat_map(|block| block.bins.iter().map(move |run| (block, run))) {
            let found = self.find(block, run)?;
            let (gene, line) = (&self.genes.genes[found[0]], block.first_line + run.rows[0].0);
            let is_single = found.len() == 1 && gene.isoforms.len() == 1;
            ensure!(is_single, "line {line}: gene {} has several isoforms, and so no bins", gene.id);
            let bins = counts[found[0]].bins.get_or_insert_default();
            run.rows.iter().for_each(|&(_, (bin, reads))| add(&mut bins[bin], reads));
        }
        Ok(counts)
    }

    pub fn local_curves(&self, blocks: &mut [GeneRows], counts: &[ExonCounts]) -> Result<Option<Vec<LocalCurve>>> {
        if blocks.iter().all(|block| block.local.is_empty()) {
            return Ok(None);
        }
        // An exon without reads needs no `exon` row.
        let parts = vec![OnceLock::new(); counts.len()];
        let starts_exon = |gene: usize, place| {
            let parts = || parts[gene].get_or_init(|| self.genes.exon_parts(&self.genes.genes[gene]));
            counts[gene].exons.binary_search_by_key(&place, |(span, _)| span.start).is_ok()
                || parts().binary_search_by_key(&place, |part: &Span| part.start).is_ok()
        };
        let mut rows: Vec<Vec<(Line, _)>> = vec![Vec::new(); self.genes.genes.len()];
        for block in blocks {
            for run in std::mem::take(&mut block.local) {
                let found = self.find(block, &run)?;
                let numbered = run.rows.into_iter().map(|(line, row)| (block.first_line + line, row));
                if let [gene] = *found {
                    rows[gene].extend(numbered);
                    continue;
                }
                for (line, row @ (axis, place, _)) in numbered {
                    let takes = |&gene: &usize| axis != LocalAxis::Exon || starts_exon(gene, place);
                    let mut takers = found.iter().copied().filter(takes).peekable();
                    // Where no gene takes the row, the first one refuses it below.
                    let refuser = takers.peek().is_none().then_some(found[0]);
                    takers.chain(refuser).for_each(|gene| rows[gene].push((line, row)));
                }
            }
        }
        let curves = rows.into_par_iter().enumerate().map(|(gene, mut rows)| {
            let id = &self.genes.genes[gene].id;
            rows.sort_by_key(|&(_, (axis, place, _))| (axis, place));
            let mut weights = Vec::with_capacity(rows.len());
            for (line, row @ (axis, place, weight)) in rows {
                let is_placed = axis != LocalAxis::Exon || starts_exon(gene, place);
                ensure!(is_placed, "line {line}: no exon of gene {id} starts at {}", place + 1);
                match weights.last() {
                    Some(&(last_axis, last_place, last)) if (last_axis, last_place) == (axis, place) => {
                        ensure!(last == weight, "line {line}: gene {id} has another weight at this place already");
                    }
                    _ => weights.push(row),
                }
            }
            Ok(LocalCurve { weights })
        });
        first_error(curves).map(Some)
    }
}

/// Collects in order, so that the error does not depend on the threads.
fn first_error<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}
