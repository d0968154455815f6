//! A sample's genes without and with correction.

use rustc_hash::FxHashMap;

use crate::data::{Coverage, Estimate};
use crate::output::table::rate;
use crate::reference::{Genes, Span, Strand};

/// Percentages from fewer fragments than this are too noisy to rank by.
pub const ENOUGH_FRAGMENTS: f64 = 100.0;

/// An estimate for each isoform, under flat curves and under the sample's. Only the chosen genes' are looked at.
pub struct Solutions {
    pub plain: Vec<Estimate>,
    pub corrected: Vec<Estimate>,
}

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

    pub fn plus(self, other: Self) -> Self {
        Self { plain: self.plain + other.plain, corrected: self.corrected + other.corrected }
    }
}

/// How far the correction moves one gene id, as in the result table.
#[derive(Clone)]
pub struct Shift {
    pub id: String,
    pub symbol: String,
    pub fragments: f64,
    /// The percentage points that go from one isoform to another.
    pub points: f64,
    pub has_new_major: bool,
}

pub fn gene_name(id: &str, symbol: &str) -> String {
    if symbol.is_empty() || symbol == id { id.into() } else { format!("{symbol} ({id})") }
}

impl Shift {
    pub fn name(&self) -> String {
        gene_name(&self.id, &self.symbol)
    }
}

pub struct IsoformView {
    pub id: String,
    pub exons: Box<[Span]>,
    pub shares: Shares,
}

/// All that a figure needs of a gene on one contig and strand.
pub struct GeneView {
    pub shift: Shift,
    pub contig: String,
    pub strand: Strand,
    pub isoforms: Vec<IsoformView>,
    /// Those of its id's isoforms that lie on another contig or strand.
    pub elsewhere: Vec<Shares>,
    pub coverage: Vec<Coverage>,
    pub unit: &'static str,
}

impl GeneView {
    /// Another sample's view of the same gene.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.shift.id, &self.contig, self.strand) == (&other.shift.id, &other.contig, other.strand)
    }

    pub fn shares_of(&self, id: &str) -> Option<Shares> {
        self.isoforms.iter().find(|isoform| isoform.id == id).map(|isoform| isoform.shares)
    }
}

pub struct Comparison<'a> {
    genes: &'a Genes,
    corrected: &'a [Estimate],
    /// By isoform.
    shares: FxHashMap<usize, Shares>,
    /// The isoforms of each gene id.
    by_id: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Comparison<'a> {
    pub fn new(genes: &'a Genes, chosen: &[usize], Solutions { plain, corrected }: &'a Solutions) -> Self {
        let mut by_id = FxHashMap::<&str, Vec<usize>>::default();
        for gene in chosen.iter().map(|&gene| &genes.genes[gene]) {
            by_id.entry(&gene.id).or_default().extend(&gene.isoforms);
        }
        let mut shares = FxHashMap::default();
        for isoforms in by_id.values() {
            let [plain, corrected] = [plain, corrected].map(|estimates| {
                let sum: f64 = isoforms.iter().map(|&isoform| rate(&estimates[isoform])).sum();
                move |isoform: usize| 100.0 * rate(&estimates[isoform]) / sum.max(f64::MIN_POSITIVE)
            });
            shares.extend(isoforms.iter().map(|&it| (it, Shares { plain: plain(it), corrected: corrected(it) })));
        }
        Self { genes, corrected, shares, by_id }
    }

    /// The ids of these genes that have fragments: those with enough first, then by the size of the shift.
    pub(super) fn ranking(&self, genes: &[usize]) -> Vec<Shift> {
        let mut shifts: Vec<Shift> = genes.iter().map(|&gene| self.shift(gene)).collect();
        shifts.retain(|shift| shift.fragments >= 1.0);
        shifts.sort_by(|a, b| {
            let is_thin = |shift: &Shift| shift.fragments < ENOUGH_FRAGMENTS;
            is_thin(a).cmp(&is_thin(b)).then(b.points.total_cmp(&a.points)).then_with(|| a.id.cmp(&b.id))
        });
        shifts.dedup_by(|a, b| a.id == b.id);
        shifts
    }

    fn shift(&self, gene: usize) -> Shift {
        let gene = &self.genes.genes[gene];
        let isoforms = &self.by_id[&*gene.id];
        let major = |share: fn(Shares) -> f64| {
            isoforms.iter().max_by(|&a, &b| share(self.shares[a]).total_cmp(&share(self.shares[b])))
        };
        Shift {
            id: gene.id.to_string(),
            symbol: self.genes.symbol(gene),
            fragments: isoforms.iter().map(|&isoform| self.corrected[isoform].count).sum(),
            points: self.points(isoforms),
            has_new_major: major(|shares| shares.plain) != major(|shares| shares.corrected),
        }
    }

    fn points(&self, isoforms: &[usize]) -> f64 {
        let shares = isoforms.iter().map(|isoform| self.shares[isoform]);
        shares.map(|shares| (shares.corrected - shares.plain).abs()).sum::<f64>() / 2.0
    }

    /// Of the genes that share an id, the one that moved most.
    pub(super) fn main_gene(&self, id: &str) -> usize {
        let mut genes: Vec<usize> = self.by_id[id].iter().map(|&isoform| self.genes.isoforms[isoform].gene).collect();
        genes.dedup();
        let points = |&gene: &usize| self.points(&self.genes.genes[gene].isoforms);
        genes.iter().copied().rev().max_by(|a, b| points(a).total_cmp(&points(b))).unwrap_or(genes[0])
    }

    pub(super) fn view(&self, index: usize, (coverage, unit): (Vec<Coverage>, &'static str)) -> GeneView {
        let gene = &self.genes.genes[index];
        let elsewhere = self.by_id[&*gene.id].iter().filter(|&&isoform| self.genes.isoforms[isoform].gene != index);
        let isoform_view = |index: &usize| {
            let isoform = &self.genes.isoforms[*index];
            IsoformView { id: isoform.id.to_string(), exons: isoform.exons.clone(), shares: self.shares[index] }
        };
        GeneView {
            shift: self.shift(index),
            contig: self.genes.contigs[gene.contig].to_string(),
            strand: gene.strand,
            isoforms: gene.isoforms.iter().map(isoform_view).collect(),
            elsewhere: elsewhere.map(|isoform| self.shares[isoform]).collect(),
            coverage,
            unit,
        }
    }
}
