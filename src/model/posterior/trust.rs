//! How far a library is like the study that it is solved against.

use crate::data::{Field, Learnable, POOL_TRUST};
use crate::model::assumptions::pool::{LEAST_TRUST, MOST_TRUST};

const HALVINGS: usize = 16;

/// The chance that a level is as the pool says. It is 0 for a library that is solved alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trust(pub f64);

impl Learnable for Trust {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        [(POOL_TRUST.into(), 0.0..=MOST_TRUST, &mut self.0)]
    }
}

impl Trust {
    /// The likeliest, from how much likelier the pool makes each level's counts than the general prior does.
    pub fn learn(ratios: &[f64]) -> Self {
        let slope = |trust: f64| ratios.iter().map(|ratio| (ratio - 1.0) / (1.0 + trust * (ratio - 1.0))).sum::<f64>();
        let halve = |(low, high): (f64, f64), _| {
            let middle = 0.5 * (low + high);
            if slope(middle) >= 0.0 { (middle, high) } else { (low, middle) }
        };
        Self(Some((0..HALVINGS).fold((0.0, 1.0), halve).0).filter(|&trust| trust >= LEAST_TRUST).unwrap_or(0.0))
    }
}
