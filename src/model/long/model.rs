//! The `long` model behind the models' interface.

use super::estimate::Fitter;
use super::global;
use super::library::Library;
use crate::data::{Axis, Facts, GlobalCurve, Learned};
use crate::model::interface::{Model, Solver};

impl Model for Library<'_> {
    fn facts(&self) -> Facts {
        let has_reads = self.counts.has_classes();
        Facts {
            is_paired: has_reads.then_some(false),
            sense_share: has_reads.then_some(self.sense_share()),
            is_tagged: true,
        }
    }

    fn fit_global(&self) -> GlobalCurve {
        global::fit(self)
    }

    fn notes(&self, global: &GlobalCurve) -> Vec<String> {
        let missed = match self.splicing.longest_missed() {
            0 => String::new(),
            length => format!(", and exons of up to {length} nt may be missed"),
        };
        let kind = format!(
            "the reads are long, so TPM follows the counts; their junctions may be off by {} nt{missed}",
            self.splicing.tolerance
        );
        let unused = [Axis::Gc, Axis::Length].iter().any(|axis| global.axes.contains_key(axis));
        [kind].into_iter().chain(unused.then(|| "the axes gc and length have no effect on long reads".into())).collect()
    }

    fn under(&self, global: &GlobalCurve, learned: &mut Learned) -> Box<dyn Solver + '_> {
        Box::new(Fitter::new(self, global, learned))
    }
}
