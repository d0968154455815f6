//! The few genes of a sample that the report needs estimates of.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::switches::Switches;
use crate::output::spreadsheet::as_text;
use crate::reference::{Genes, Isoform, Span};

/// The correction is shown on this many deep genes in all, but on 50 to 1,000 of each sample.
const DEEP_GENES: usize = 10_000;
/// Each gene is a figure for each sample.
const MOST_IN_REGION: usize = 20;

/// Indices into [`Genes::genes`].
pub struct Choice {
    pub(super) asked: Vec<usize>,
    pub(super) switched: Vec<usize>,
    /// Those with several isoforms that have the most reads.
    pub(super) deep: Vec<usize>,
}

impl Choice {
    /// For one of so many `samples`. `reads` tells how deep a gene is.
    pub fn new(
        genes: &Genes,
        names: &[String],
        switches: Option<&Switches>,
        samples: usize,
        reads: impl Fn(usize) -> u64,
    ) -> Result<Self> {
        let mut asked = Vec::new();
        for name in names {
            named(genes, name)?
                .into_iter()
                .for_each(|gene| asked.extend(Some(gene).filter(|gene| !asked.contains(gene))));
        }
        let several = (0..genes.genes.len()).filter(|&gene| genes.genes[gene].isoforms.len() > 1);
        let mut deep: Vec<_> = several.map(|gene| (Reverse(reads(gene)), gene)).collect();
        deep.sort_unstable();
        let deep = deep.iter().take((DEEP_GENES / samples).clamp(50, 1000)).map(|&(_, gene)| gene).collect();
        Ok(Self {
            asked,
            switched: switches.map(|switches| switched(genes, switches)).transpose()?.unwrap_or_default(),
            deep,
        })
    }

    /// All of them and those that share an id with one, since percentages are of an id. Ascending.
    pub fn genes(&self, genes: &Genes) -> Vec<usize> {
        let chosen = self.asked.iter().chain(&self.switched).chain(&self.deep);
        let ids: FxHashSet<&str> = chosen.map(|&gene| &*genes.genes[gene].id).collect();
        (0..genes.genes.len()).filter(|&gene| ids.contains(&*genes.genes[gene].id)).collect()
    }
}

/// The gene of each drawn switch's best isoform.
fn switched(genes: &Genes, switches: &Switches) -> Result<Vec<usize>> {
    let best = || switches.drawn().iter().map(|switch| switch.isoforms[0].id.as_str());
    let mut found: FxHashMap<&str, Option<usize>> = best().map(|id| (id, None)).collect();
    for isoform in &genes.isoforms {
        found.get_mut(&*as_text(&isoform.id)).into_iter().for_each(|gene| *gene = Some(isoform.gene));
    }
    best()
        .map(|id| found[id].ok_or_else(|| anyhow::anyhow!("the switches' isoform {id} is not in this stream")))
        .collect()
}

/// The genes that have an isoform with this name in the annotation table; failing that, with it in any case and
/// without a version such as `.12` or a prefix such as `gene:`; failing that, in this region.
fn named(genes: &Genes, name: &str) -> Result<Vec<usize>> {
    let having = |is_match: &dyn Fn(&Isoform) -> bool| {
        let mut found: Vec<usize> =
            genes.isoforms.iter().filter(|it| is_match(it)).map(|isoform| isoform.gene).collect();
        found.sort_unstable();
        found.dedup();
        Some(found).filter(|found| !found.is_empty())
    };
    let called = |is_match: &dyn Fn(&str) -> bool| {
        having(&|isoform| {
            let labels = genes.labels(isoform);
            let names = [&isoform.id, &genes.genes[isoform.gene].id, labels.symbol, labels.ref_gene];
            names.into_iter().any(|known| !known.is_empty() && is_match(known))
        })
    };
    let loosely = |known: &str| {
        let bare = ["gene:", "transcript:", "gene-", "rna-"].iter().find_map(|prefix| known.strip_prefix(prefix));
        [known, bare.unwrap_or(known)].into_iter().any(|known| {
            let versioned = known.rsplit_once('.').filter(|(_, version)| version.parse::<u32>().is_ok());
            known.eq_ignore_ascii_case(name) || versioned.is_some_and(|(id, _)| id.eq_ignore_ascii_case(name))
        })
    };
    if let Some(found) = called(&|known| known == name || as_text(known) == name).or_else(|| called(&loosely)) {
        return Ok(found);
    }
    let inside = region(name).and_then(|(contig, span)| {
        having(&|isoform| {
            *genes.contigs[genes.genes[isoform.gene].contig] == *contig && isoform.span().overlap(span) > 0
        })
    });
    let found = inside.unwrap_or_default();
    ensure!(!found.is_empty(), "no gene has the id or symbol {name:?}, an isoform of that id, or that position");
    ensure!(found.len() <= MOST_IN_REGION, "{name} holds {} genes, past the limit of {MOST_IN_REGION}", found.len());
    Ok(found)
}

/// As a genome browser writes it: `chr1:1,001-2,000`.
fn region(name: &str) -> Option<(&str, Span)> {
    let (contig, range) = name.rsplit_once(':')?;
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let [first, last] = [first, last].map(|number| number.replace(',', "").parse::<u32>().ok());
    Some((contig, Span::new(first?.checked_sub(1)?, last?)))
}
