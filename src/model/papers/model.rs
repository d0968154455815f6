//! The papers' models behind the models' interface.

use rayon::prelude::*;

use super::curves::{self, BINS, ENOUGH_GENES, ENOUGH_READS, Step};
use super::gene::GeneModel;
use super::library::Library;
use crate::data::{Depth, Estimate, Extras, Facts, GlobalCurve, Learned, LocalCurve, Solution};
use crate::model::interface::{Local, Model, Solver};
use crate::reference::{BySense, Sense, Strand};

impl Library<'_> {
    /// Nothing with too few genes.
    fn bin_curve(&self) -> Option<[f64; BINS]> {
        let genes = self.genes.genes.iter().zip(self.counts);
        let usable = genes.filter(|(gene, _)| gene.isoforms.len() == 1 && gene.strand != Strand::Unknown);
        curves::global_curve(
            usable.filter_map(|(_, counts)| Some(counts.bins.as_ref()?.map(|bin| self.orientation.reads(bin)))),
        )
    }
}

impl Model for Library<'_> {
    fn facts(&self) -> Facts {
        let directed = self.genes.genes.iter().zip(self.counts).filter(|(gene, _)| gene.strand != Strand::Unknown);
        let reads = directed.flat_map(|(_, counts)| &counts.exons).map(|(_, reads)| reads.map(|reads| reads as f64));
        let reads: BySense<f64> = reads.sum();
        Facts { sense_share: (reads.sum() > 0.0).then(|| reads[Sense::Sense] / reads.sum()), ..Facts::default() }
    }

    fn fit_global(&self) -> GlobalCurve {
        curves::from_bins(self.bin_curve().unwrap_or([1.0; BINS]))
    }

    fn notes(&self, global: &GlobalCurve) -> Vec<String> {
        let is_flat = *global == curves::from_bins([1.0; BINS]) && self.bin_curve().is_none();
        let note = || {
            format!(
                "the global curve is flat: fewer than {ENOUGH_GENES} single-isoform genes have {ENOUGH_READS} reads"
            )
        };
        Vec::from_iter((is_flat && self.variant.mix().global > 0.0).then(note))
    }

    fn under(&self, global: &GlobalCurve, _: &mut Learned) -> Box<dyn Solver + '_> {
        Box::new(Curved { library: self, global: curves::bin_steps(global) })
    }
}

struct Curved<'a> {
    library: &'a Library<'a>,
    global: [Step; BINS],
}

impl Curved<'_> {
    /// Loads a gene into a model, and solves it.
    fn estimate(&self, model: &mut GeneModel, gene: usize, local: Local, extras: Extras) -> Vec<(usize, Estimate)> {
        model.load(self.library, gene, &self.global);
        let fitted;
        let curve = match local {
            Local::Given(curves) => &curves[gene],
            Local::Fitted if self.library.variant.mix().local > 0.0 => {
                fitted = model.fit_local(self.library.iterations);
                model.forget_levels();
                &fitted
            }
            _ => &LocalCurve::default(),
        };
        model.estimate(curve, self.library.fragments_per_read, extras)
    }
}

impl Solver for Curved<'_> {
    fn fit_local(&self) -> Vec<LocalCurve> {
        let fit = |model: &mut GeneModel, gene| {
            model.load(self.library, gene, &self.global);
            model.fit_local(self.library.iterations)
        };
        (0..self.library.genes.genes.len()).into_par_iter().map_init(GeneModel::default, fit).collect()
    }

    fn solve(&self, local: Local, genes: Option<&[usize]>, extras: Extras) -> Solution {
        let genes = genes.map_or_else(|| Vec::from_iter(0..self.library.genes.genes.len()), Vec::from);
        let by_gene =
            genes.into_par_iter().map_init(GeneModel::default, |model, gene| self.estimate(model, gene, local, extras));
        let mut estimates =
            vec![Estimate { effective_length: 1.0, ..Estimate::default() }; self.library.genes.isoforms.len()];
        for (isoform, estimate) in by_gene.collect::<Vec<_>>().into_iter().flatten() {
            estimates[isoform] = estimate;
        }
        Solution { estimates, ..Solution::default() }
    }

    fn depths(&self, local: Local, gene: usize) -> (Vec<Depth>, &'static str) {
        let mut model = GeneModel::default();
        self.estimate(&mut model, gene, local, Extras::default());
        (model.depths(self.library.fragments_per_read), "reads per nt")
    }

    fn uncorrected(&self) -> Box<dyn Solver + '_> {
        Box::new(Curved { global: curves::bin_steps(&GlobalCurve::default()), ..*self })
    }

    fn unspliced_share(&self) -> Option<f64> {
        None
    }

    /// The papers count all mapped ones.
    fn library_size(&self, _: &[Estimate]) -> f64 {
        self.library.reads * self.library.fragments_per_read
    }
}
