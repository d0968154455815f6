//! The models of Wu, Wang and Zhang (2011) and Ma and Zhang (2013), on exon counts. See docs/papers.md.

pub mod coverage;
pub mod curves;
mod gene;
mod orientation;
mod structure;
mod trust;

use rayon::prelude::*;

use self::curves::{BINS, ENOUGH_GENES, ENOUGH_READS};
use crate::data::{Estimate, ExonCounts, Extras, GlobalCurve, LocalCurve};
use crate::reference::{Genes, Strand};
use gene::GeneModel;
pub use orientation::Orientation;

/// Which curves make up the weights `b_ij`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    Urd,
    GnUrd,
    LnUrd,
    /// `alpha`, from 0 to 1, is the global curve's share.
    MnUrd {
        alpha: f64,
    },
}

impl Model {
    /// The shares of the `[flat, global, local]` curve.
    pub fn shares(self) -> [f64; 3] {
        match self {
            Self::Urd => [1.0, 0.0, 0.0],
            Self::GnUrd => [0.0, 1.0, 0.0],
            Self::LnUrd => [0.0, 0.0, 1.0],
            Self::MnUrd { alpha } => [0.0, alpha, 1.0 - alpha],
        }
    }

    pub fn uses_global(self) -> bool {
        self.shares()[1] > 0.0
    }

    pub fn uses_local(self) -> bool {
        self.shares()[2] > 0.0
    }
}

/// A library's counts.
pub struct Library<'a> {
    genes: &'a Genes,
    counts: &'a [ExonCounts],
    pub orientation: Orientation,
}

impl<'a> Library<'a> {
    /// Takes one [`ExonCounts`] for each gene, and finds the orientation from them.
    pub fn new(genes: &'a Genes, counts: &'a [ExonCounts]) -> Self {
        Self { genes, counts, orientation: Orientation::of(genes, counts) }
    }

    /// Works on each gene in parallel, with the gene loaded into a model.
    fn map_genes<T: Send>(
        &self,
        model: Model,
        global: &GlobalCurve,
        work: impl Fn(usize, &mut GeneModel) -> T + Sync,
    ) -> Vec<T> {
        let global = curves::bin_steps(global);
        let one = |gene: &mut GeneModel, index| {
            gene.load(self, index, model, &global);
            work(index, gene)
        };
        (0..self.genes.genes.len()).into_par_iter().map_init(GeneModel::default, one).collect()
    }
}

/// The global curve, and a message for the user where it had to be flat.
pub fn fit_global(library: &Library) -> (GlobalCurve, Option<String>) {
    let genes = library.genes.genes.iter().zip(library.counts);
    let usable = genes.filter(|(gene, _)| gene.isoforms.len() == 1 && gene.strand != Strand::Unknown);
    let bins = usable.filter_map(|(_, counts)| Some(counts.bins.as_ref()?.map(|bin| library.orientation.reads(bin))));
    let fitted = curves::global_curve(bins);
    let message = fitted.is_none().then(|| {
        format!("the global curve is flat: fewer than {ENOUGH_GENES} single-isoform genes have {ENOUGH_READS} reads")
    });
    (curves::from_bins(fitted.unwrap_or([1.0; BINS])), message)
}

/// Each gene's local curve: from θ = 1, and then `iterations` times from the estimate. Empty for a gene without reads.
///
/// `global` matters only to the iterations.
pub fn fit_local(library: &Library, model: Model, iterations: usize, global: &GlobalCurve) -> Vec<LocalCurve> {
    library.map_genes(model, global, |_, gene| gene.fit_local(iterations))
}

/// One estimate for each isoform. The curves are used as they stand; an empty one, or an empty `local`, is flat.
///
/// With `w · fragments_per_read` as the library's size, the FPKM of these estimates is the papers' RPKM, `1e9 θ`.
pub fn estimate(
    library: &Library,
    model: Model,
    global: &GlobalCurve,
    local: &[LocalCurve],
    fragments_per_read: f64,
    extras: Extras,
) -> Vec<Estimate> {
    let flat = LocalCurve::default();
    let by_gene = library.map_genes(model, global, |index, gene| {
        gene.estimate(local.get(index).unwrap_or(&flat), fragments_per_read, extras)
    });
    let mut estimates = vec![Estimate::default(); library.genes.isoforms.len()];
    for (isoform, estimate) in by_gene.into_iter().flatten() {
        estimates[isoform] = estimate;
    }
    estimates
}
