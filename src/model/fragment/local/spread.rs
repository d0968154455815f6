//! How far a library's genes stray from its global curve, and so how far local curves are trusted.

use crate::data::{Field, Learnable};
use crate::model::assumptions::local::SHARED_NOISE;
use crate::reference::grid::EXON_CELL;

/// A cell's ends vary by `(1 + copies) · mean + (fine / width + coarse) · mean²`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    /// What PCR copies add to the Poisson variance.
    pub copies: f64,
    /// The variance of a cell's weight: the part that falls with its width, and the rest.
    pub fine: f64,
    pub coarse: f64,
    /// The variance of the logarithm of a gene's factor per kb.
    pub tilt: f64,
}

impl Learnable for Spread {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        [
            ("spread_copies".into(), 0.0..=100.0, &mut self.copies),
            ("spread_fine".into(), 0.0..=100.0, &mut self.fine),
            ("spread_coarse".into(), 0.0..=2.0, &mut self.coarse),
            ("spread_tilt".into(), 0.0..=0.5, &mut self.tilt),
        ]
    }
}

impl Spread {
    #[inline]
    pub fn of_cell(&self, width: f32) -> f32 {
        (self.fine as f32 / width + self.coarse as f32).clamp(1e-6, 2.0)
    }

    /// A class's variance over its mean, at a depth in fragments per base.
    pub fn dispersion(&self, depth: f64) -> f64 {
        1.0 + self.copies + SHARED_NOISE * (self.fine + self.coarse * f64::from(EXON_CELL)) * depth
    }
}
