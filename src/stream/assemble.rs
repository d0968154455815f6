//! Gives each gene its counts and its local curve.

use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fields::Line;
use super::gene_rows::{GeneRows, Run};
use crate::data::{ExonCounts, LocalAxis, LocalCurve, add};
use crate::reference::{Genes, Span};

/// Neighbouring rows, and the line on which their block starts.
type Slice<'a, T> = (Line, &'a [(Line, T)]);

/// Finds genes by what rows call them.
pub struct Directory<'a> {
    genes: &'a Genes,
    by_id: FxHashMap<&'a str, SmallVec<usize, 1>>,
}

impl<'a> Directory<'a> {
    pub fn new(genes: &'a Genes) -> Self {
        let mut by_id = FxHashMap::<_, SmallVec<_, 1>>::with_capacity_and_hasher(genes.genes.len(), Default::default());
        for (index, gene) in genes.genes.iter().enumerate() {
            by_id.entry(&*gene.id).or_default().push(index);
        }
        let location = |&gene: &usize| (&genes.contigs[genes.genes[gene].contig], genes.genes[gene].strand);
        by_id.values_mut().for_each(|shared| shared.sort_unstable_by_key(location));
        Self { genes, by_id }
    }

    pub fn is_shared(&self, id: &str) -> bool {
        self.by_id[id].len() > 1
    }

    /// The genes that a run of rows names; at least one.
    fn find(&self, block: &GeneRows, run: Run, line: Line) -> Result<&[usize]> {
        let (id, line) = (block.names.get(run.gene), block.first_line + line);
        let found = self.by_id.get(id).with_context(|| format!("line {line}: no `isoform` row has gene {id}"))?;
        let Some((contig, strand)) = run.location else { return Ok(found) };
        let (contig, Genes { contigs, genes, .. }) = (block.names.get(contig), self.genes);
        match found.binary_search_by_key(&(contig, strand), |&gene| (&contigs[genes[gene].contig], genes[gene].strand))
        {
            Ok(index) => Ok(&found[index..=index]),
            Err(_) => bail!("line {line}: gene {id} has no isoform on this strand of contig {contig}"),
        }
    }

    pub fn exon_counts(&self, blocks: &[GeneRows]) -> Result<Vec<ExonCounts>> {
        let mut slices = vec![SmallVec::<_, 1>::new(); self.genes.genes.len()];
        for (block, (run, rows)) in blocks.iter().flat_map(|block| block.exons.iter().map(move |run| (block, run))) {
            slices[self.find(block, run, rows[0].0)?[0]].push((block.first_line, rows));
        }
        let counts = slices.into_par_iter().zip(&self.genes.genes).map_init(Vec::new, |rows, (slices, gene)| {
            gather(&slices, rows);
            rows.sort_by_key(|&(_, (span, _))| span);
            let parts = if rows.is_empty() { Vec::new() } else { self.genes.exon_parts(gene) };
            let mut exons: Vec<(Span, _)> = Vec::with_capacity(rows.len());
            for &(line, (span, reads)) in &*rows {
                let part = parts.get(parts.partition_point(|part| part.end < span.end));
                ensure!(
                    part.is_some_and(|part| part.start <= span.start),
                    "line {line}: {span} is no exon of gene {}; exons are cut wherever one of its isoforms has a border",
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
        for (block, (run, rows)) in blocks.iter().flat_map(|block| block.bins.iter().map(move |run| (block, run))) {
            let found = self.find(block, run, rows[0].0)?;
            let (gene, line) = (&self.genes.genes[found[0]], block.first_line + rows[0].0);
            let is_single = found.len() == 1 && gene.isoforms.len() == 1;
            ensure!(is_single, "line {line}: gene {} has several isoforms, and so no bins", gene.id);
            let bins = counts[found[0]].bins.get_or_insert_default();
            rows.iter().for_each(|&(_, (bin, reads))| add(&mut bins[bin], reads));
        }
        Ok(counts)
    }

    pub fn local_curves(&self, blocks: &[GeneRows], counts: &[ExonCounts]) -> Result<Option<Vec<LocalCurve>>> {
        if blocks.iter().all(|block| block.local.iter().next().is_none()) {
            return Ok(None);
        }
        // An exon without reads needs no `exon` row.
        let parts = vec![OnceLock::new(); counts.len()];
        let starts_exon = |gene: usize, place| {
            let parts = || parts[gene].get_or_init(|| self.genes.exon_parts(&self.genes.genes[gene]));
            counts[gene].exons.binary_search_by_key(&place, |(span, _)| span.start).is_ok()
                || parts().binary_search_by_key(&place, |part: &Span| part.start).is_ok()
        };
        let mut slices = vec![SmallVec::<_, 1>::new(); counts.len()];
        for (block, (run, rows)) in blocks.iter().flat_map(|block| block.local.iter().map(move |run| (block, run))) {
            let found = self.find(block, run, rows[0].0)?;
            if let [gene] = *found {
                slices[gene].push((block.first_line, rows));
                continue;
            }
            for row @ &(_, (axis, place, _)) in rows {
                let takes = |&gene: &usize| axis != LocalAxis::Exon || starts_exon(gene, place);
                let mut takers = found.iter().copied().filter(takes).peekable();
                // Where no gene takes the row, the first one refuses it below.
                let refuser = takers.peek().is_none().then_some(found[0]);
                takers.chain(refuser).for_each(|gene| slices[gene].push((block.first_line, std::slice::from_ref(row))));
            }
        }
        let curves = slices.into_par_iter().enumerate().map_init(Vec::new, |rows, (gene, slices)| {
            gather(&slices, rows);
            let id = &self.genes.genes[gene].id;
            rows.sort_by_key(|&(_, (axis, place, _))| (axis, place));
            let mut weights = Vec::with_capacity(rows.len());
            for &(line, row @ (axis, place, weight)) in &*rows {
                let is_placed = axis != LocalAxis::Exon || starts_exon(gene, place);
                ensure!(is_placed, "line {line}: no exon of gene {id} starts at {}", place.one_based());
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

/// Replaces `rows` with those of the slices, by their lines in the stream.
fn gather<T: Copy>(slices: &[Slice<T>], rows: &mut Vec<(Line, T)>) {
    rows.clear();
    for (first_line, slice) in slices {
        rows.extend(slice.iter().map(|&(line, row)| (first_line + line, row)));
    }
}

/// Collects in order, so that the error does not depend on the threads.
fn first_error<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}
