//! What the correction did to each gene.

use rustc_hash::FxHashMap;

use crate::data::{Coverage, Estimate};
use crate::output::table::Table;
use crate::reference::{Genes, Span, Strand};

/// Percentages from fewer fragments than this are too noisy to rank by.
pub const ENOUGH_FRAGMENTS: f64 = 100.0;

/// An isoform's percentage of its gene's TPM.
#[derive(Clone, Copy, Default)]
pub struct Shares {
    pub plain: f64,
    pub corrected: f64,
}

impl Shares {
    pub fn larger(self) -> f64 {
        self.plain.max(self.corrected)
    }
}

/// Of one gene id, as in the result table.
#[derive(Clone)]
pub struct Change {
    pub id: String,
    pub symbol: String,
    pub fragments: f64,
    /// The percentage points that go from one isoform to another.
    pub points: f64,
    pub has_new_major: bool,
}

impl Change {
    pub fn name(&self) -> String {
        if self.symbol.is_empty() || self.symbol == self.id {
            self.id.clone()
        } else {
            format!("{} ({})", self.symbol, self.id)
        }
    }
}

pub struct IsoformView {
    pub id: String,
    pub exons: Box<[Span]>,
    pub shares: Shares,
}

/// All that a figure needs of a gene on one contig and strand.
pub struct GeneView {
    pub change: Change,
    pub contig: String,
    pub strand: Strand,
    /// The most abundant first.
    pub isoforms: Vec<IsoformView>,
    /// How many of the id's isoforms are not drawn, and their sum.
    pub others: Option<(usize, Shares)>,
    pub coverage: Vec<Coverage>,
    pub unit: &'static str,
}

/// A sample's results without and with correction.
pub struct Comparison<'a> {
    genes: &'a Genes,
    corrected: &'a [Estimate],
    shares: Vec<Shares>,
    /// The isoforms of each gene id.
    by_id: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Comparison<'a> {
    pub fn new(genes: &'a Genes, [plain, corrected]: &[Table<'a>; 2]) -> Self {
        let mut by_id = FxHashMap::<&str, Vec<usize>>::default();
        genes.genes.iter().for_each(|gene| by_id.entry(&gene.id).or_default().extend(&gene.isoforms));
        let shares = |isoform| Shares { plain: plain.percentage(isoform), corrected: corrected.percentage(isoform) };
        Self { genes, corrected: corrected.estimates, shares: (0..genes.isoforms.len()).map(shares).collect(), by_id }
    }

    /// The genes with several isoforms and some fragments: those with enough first, then by the size of the change.
    pub fn ranking(&self) -> Vec<Change> {
        let several = self.by_id.values().filter(|isoforms| isoforms.len() > 1);
        let mut changes: Vec<Change> = several.map(|isoforms| self.change(isoforms)).collect();
        changes.retain(|change| change.fragments >= 1.0);
        changes.sort_unstable_by(|a, b| {
            let is_thin = |change: &Change| change.fragments < ENOUGH_FRAGMENTS;
            is_thin(a).cmp(&is_thin(b)).then(b.points.total_cmp(&a.points)).then_with(|| a.id.cmp(&b.id))
        });
        changes
    }

    fn change(&self, isoforms: &[usize]) -> Change {
        let gene = &self.genes.genes[self.genes.isoforms[isoforms[0]].gene];
        let major = |share: fn(Shares) -> f64| {
            isoforms.iter().max_by(|&&a, &&b| share(self.shares[a]).total_cmp(&share(self.shares[b])))
        };
        Change {
            id: gene.id.to_string(),
            symbol: self.genes.symbol(gene),
            fragments: isoforms.iter().map(|&isoform| self.corrected[isoform].count).sum(),
            points: self.points(isoforms),
            has_new_major: major(|shares| shares.plain) != major(|shares| shares.corrected),
        }
    }

    fn points(&self, isoforms: &[usize]) -> f64 {
        let shares = isoforms.iter().map(|&isoform| self.shares[isoform]);
        shares.map(|shares| (shares.corrected - shares.plain).abs()).sum::<f64>() / 2.0
    }

    /// Of the genes that share an id, the one that changed most.
    pub fn main_gene(&self, id: &str) -> usize {
        let mut genes: Vec<usize> = self.by_id[id].iter().map(|&isoform| self.genes.isoforms[isoform].gene).collect();
        genes.dedup();
        let points = |&gene: &usize| self.points(&self.genes.genes[gene].isoforms);
        genes.iter().copied().rev().max_by(|a, b| points(a).total_cmp(&points(b))).unwrap_or(genes[0])
    }

    /// Shows up to `most` isoforms: the largest, and the others that reach `least` percent.
    pub fn view(&self, gene: usize, most: usize, least: f64, coverage: (Vec<Coverage>, &'static str)) -> GeneView {
        let gene = &self.genes.genes[gene];
        let mut drawn = gene.isoforms.clone();
        drawn.sort_by(|&a, &b| self.shares[b].larger().total_cmp(&self.shares[a].larger()));
        drawn.truncate(drawn.partition_point(|&isoform| self.shares[isoform].larger() >= least).clamp(1, most));
        drawn.sort_by(|&a, &b| self.shares[b].corrected.total_cmp(&self.shares[a].corrected));

        let all = &self.by_id[&*gene.id];
        let rest = all.iter().filter(|isoform| !drawn.contains(isoform)).map(|&isoform| self.shares[isoform]);
        let rest = rest.reduce(|a, b| Shares { plain: a.plain + b.plain, corrected: a.corrected + b.corrected });
        let isoform_view = |&index: &usize| {
            let isoform = &self.genes.isoforms[index];
            IsoformView { id: isoform.id.to_string(), exons: isoform.exons.clone(), shares: self.shares[index] }
        };
        GeneView {
            change: self.change(all),
            contig: self.genes.contigs[gene.contig].to_string(),
            strand: gene.strand,
            isoforms: drawn.iter().map(isoform_view).collect(),
            others: rest.map(|shares| (all.len() - drawn.len(), shares)),
            coverage: coverage.0,
            unit: coverage.1,
        }
    }
}

/// The genes with this id or symbol; failing that, in any case and without a version such as `.12`.
pub fn genes_named(genes: &Genes, name: &str) -> Vec<usize> {
    let matching = |is_match: &dyn Fn(&str) -> bool| {
        let found =
            genes.genes.iter().enumerate().filter(|(_, gene)| is_match(&gene.id) || is_match(&genes.symbol(gene)));
        found.map(|(index, _)| index).collect::<Vec<_>>()
    };
    let loosely = |known: &str| {
        let versioned = known.rsplit_once('.').filter(|(_, version)| version.parse::<u32>().is_ok());
        known.eq_ignore_ascii_case(name) || versioned.is_some_and(|(id, _)| id.eq_ignore_ascii_case(name))
    };
    Some(matching(&|known| known == name)).filter(|found| !found.is_empty()).unwrap_or_else(|| matching(&loosely))
}
