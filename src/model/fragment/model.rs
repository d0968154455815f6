//! The `fragment` model behind the models' interface.

use rayon::prelude::*;

use super::global;
use super::library::Library;
use super::posterior::Fitter;
use super::tables::Tables;
use crate::data::{Axis, Depth, Estimate, Extras, Facts, GlobalCurve, Learned, LocalCurve, Solution};
use crate::model::interface::{Local, Model, Solver, within_gene};

/// A curve whose smooth axes vary by less than this factor counts as flat.
const FLAT: f64 = 1.05;

impl Model for Library<'_> {
    fn facts(&self) -> Facts {
        let protocol = &self.protocol;
        let has_reads = self.clusters.iter().any(|cluster| cluster.fragments > 0.0);
        Facts {
            is_paired: has_reads.then_some(protocol.paired),
            sense_share: has_reads.then_some(protocol.sense_share()),
            is_tagged: protocol.is_tagged(),
        }
    }

    fn fit_global(&self) -> GlobalCurve {
        global::fit(self)
    }

    fn notes(&self, global: &GlobalCurve) -> Vec<String> {
        if self.facts().is_paired.is_none() {
            return Vec::new();
        }
        let length = self.protocol.is_guessed.then(|| {
            let mean = Tables::new(global, &self.protocol).mean_length;
            format!(
                "the reads are single; their fragments seem about {mean:.0} nt long, and --fragment-length sets that"
            )
        });
        let is_flat = |axis| {
            let weights = || global.axes.get(&axis).into_iter().flatten().map(|knot| knot.1);
            weights().fold(0.0, f64::max) <= FLAT * weights().fold(f64::MAX, f64::min).min(1e100)
        };
        let flat = match (is_flat(Axis::Tail) && is_flat(Axis::Bin), is_flat(Axis::Gc)) {
            (true, true) => Some("along isoforms and in GC"),
            (true, false) => Some("along isoforms"),
            (false, true) => Some("in GC"),
            (false, false) => None,
        };
        let flat = flat.map(|axes| {
            format!("the global curve is flat {axes}: there is no such bias, or too little to tell it from")
        });
        length.into_iter().chain(flat).collect()
    }

    fn under(&self, global: &GlobalCurve, learned: &mut Learned) -> Box<dyn Solver + '_> {
        Box::new(Fitter::new(self, global, learned))
    }
}

impl Solver for Fitter<'_> {
    fn fit_local(&self) -> Vec<LocalCurve> {
        let expressed = self.library.clusters.par_iter().with_max_len(16).filter(|cluster| cluster.shows_curves());
        let mut curves = vec![LocalCurve::default(); self.library.genes.genes.len()];
        for weights in expressed.map(|cluster| self.fit_local(cluster)).collect::<Vec<_>>() {
            weights.into_iter().for_each(|(gene, weight)| curves[gene].weights.push(weight));
        }
        curves
            .par_iter_mut()
            .for_each(|curve| curve.weights.sort_unstable_by_key(|&(axis, position, _)| (axis, position)));
        curves
    }

    fn solve(&self, local: Local, genes: Option<&[usize]>, extras: Extras) -> Solution {
        self.estimate(local, genes, extras)
    }

    fn depths(&self, local: Local, index: usize) -> (Vec<Depth>, &'static str) {
        let depths = self.depths_around(local, index);
        (within_gene(self.library.genes, index, depths), "fragment ends per nt")
    }

    fn uncorrected(&self) -> Box<dyn Solver + '_> {
        Box::new(self.flattened())
    }

    fn unspliced_share(&self) -> Option<f64> {
        Some(self.unspliced_share())
    }

    /// As in RSEM, those of the isoforms.
    fn library_size(&self, estimates: &[Estimate]) -> f64 {
        estimates.iter().map(|estimate| estimate.count).sum()
    }
}
