//! What the report keeps of a sample's genes.

use super::choice::Choice;
use super::comparison::{Comparison, ENOUGH_FRAGMENTS, GeneView, Shift};
use crate::data::Coverage;

/// In percentage points.
pub const LARGE_SHIFT: f64 = 10.0;
/// A smaller shift would be printed as none.
const LEAST_SHIFT: f64 = 0.05;
const LISTED_GENES: usize = 25;

#[derive(Default)]
pub struct GeneViews {
    pub(super) correction: Correction,
    /// These two have all their isoforms.
    pub(super) asked: Vec<GeneView>,
    pub(super) switched: Vec<GeneView>,
}

/// What the correction did to the deep genes.
#[derive(Default)]
pub struct Correction {
    /// The genes with several isoforms and enough fragments.
    pub compared: usize,
    /// Those of them that moved by over [`LARGE_SHIFT`], and those that have another major isoform.
    pub large: usize,
    pub new_majors: usize,
    pub listed: Vec<Shift>,
    pub drawn: Vec<GeneView>,
}

impl GeneViews {
    /// Keeps the `top` genes that the correction moves most. `coverage` gives a gene's, and its unit.
    pub fn new(
        comparison: &Comparison,
        choice: &Choice,
        top: usize,
        coverage: impl Fn(usize) -> (Vec<Coverage>, &'static str),
    ) -> Self {
        let view = |gene: usize| comparison.view(gene, coverage(gene));
        let ranking = comparison.ranking(&choice.deep);
        let compared = &ranking[..ranking.partition_point(|shift| shift.fragments >= ENOUGH_FRAGMENTS)];
        let candidates = if compared.is_empty() { &ranking } else { compared };
        let moved = candidates.iter().take_while(|shift| shift.points >= LEAST_SHIFT);
        let correction = Correction {
            compared: compared.len(),
            large: compared.iter().filter(|shift| shift.points > LARGE_SHIFT).count(),
            new_majors: compared.iter().filter(|shift| shift.has_new_major).count(),
            drawn: moved.clone().take(top).map(|shift| view(comparison.main_gene(&shift.id))).collect(),
            listed: moved.take(LISTED_GENES).cloned().collect(),
        };
        let [asked, switched] =
            [&choice.asked, &choice.switched].map(|genes| genes.iter().copied().map(view).collect());
        Self { correction, asked, switched }
    }
}
