//! What the models find.

use crate::reference::Span;

/// What a model finds for one isoform.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Estimate {
    /// Fragments.
    pub count: f64,
    /// At least 1.
    pub effective_length: f64,
    /// Present where asked for.
    pub details: Option<Details>,
    /// The counts of inferential replicates, where asked for.
    pub replicates: Vec<f32>,
}

/// How far to trust an estimate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// Fragments that fit no other isoform.
    pub unique: f64,
    pub standard_error: f64,
    /// The lowest index among the isoforms that the reads cannot tell from this one, itself included.
    pub group: usize,
}

/// What to work out besides counts and effective lengths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub details: bool,
    pub replicates: usize,
    pub seed: u64,
}

/// Fragment ends per base in one cell: as seen, as fitted with the curves, and as fitted without any.
pub struct Coverage {
    pub span: Span,
    pub observed: f64,
    pub fitted: f64,
    pub flat: f64,
}
