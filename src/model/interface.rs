//! What every model does, in the order of the pipe.

use crate::data::{Depth, Estimate, Extras, Facts, GlobalCurve, Learned, LocalCurve, Solution};
use crate::reference::Genes;

/// A library's counts under a model.
pub trait Model: Sync {
    fn facts(&self) -> Facts;

    fn fit_global(&self) -> GlobalCurve;

    /// What the user should be told of the library under a curve.
    fn notes(&self, global: &GlobalCurve) -> Vec<String>;

    /// Takes what `learned` holds, and adds to it whatever else must be learned under this curve.
    fn under(&self, global: &GlobalCurve, learned: &mut Learned) -> Box<dyn Solver + '_>;
}

/// Those of some depths, each with its contig, that lie in a gene.
pub fn within_gene(genes: &Genes, gene: usize, depths: Vec<(usize, Depth)>) -> Vec<Depth> {
    let gene = &genes.genes[gene];
    let in_gene = |depth: &Depth| gene.isoforms.iter().any(|&it| genes.isoforms[it].span().contains(depth.span.start));
    depths.into_iter().filter(|(contig, depth)| *contig == gene.contig && in_gene(depth)).map(|it| it.1).collect()
}

/// Where the local curves come from.
#[derive(Clone, Copy)]
pub enum Local<'a> {
    /// One for each gene.
    Given(&'a [LocalCurve]),
    Flat,
    /// Those of [`Solver::fit_local`], which a model may fit as it solves.
    Fitted,
}

/// A library under a global curve. Nothing more is learned from the library as a whole.
pub trait Solver: Sync {
    /// One curve for each gene, with the digits of the stream.
    fn fit_local(&self) -> Vec<LocalCurve>;

    /// With `genes`, the estimates of others may be left at 0.
    fn solve(&self, local: Local, genes: Option<&[usize]>, extras: Extras) -> Solution;

    /// Along a gene, and the unit.
    fn depths(&self, local: Local, gene: usize) -> (Vec<Depth>, &'static str);

    /// The same library under a flat global curve.
    fn uncorrected(&self) -> Box<dyn Solver + '_>;

    /// The share of the genes' fragments that come from unspliced RNA, if the model knows any.
    fn unspliced_share(&self) -> Option<f64>;

    /// The fragments that FPKM is per million of.
    fn library_size(&self, estimates: &[Estimate]) -> f64;
}
