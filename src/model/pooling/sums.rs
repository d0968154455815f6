//! Adds up what samples say of each form. The sums are of whole numbers, so that the samples' order changes no digit.

use std::collections::BTreeMap;

use crate::data::{Form, Share};
use crate::model::assumptions::pool::{AMPLE, SURE};
use crate::reference::Genes;

/// A sum of numbers from 0 to 1. It holds 16 million of them.
#[derive(Clone, Copy, Default)]
pub struct Sum(u64);

impl Sum {
    const ONE: f64 = (1u64 << 40) as f64;

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::ONE
    }

    fn add(&mut self, value: f64) {
        self.0 = self.0.saturating_add((value.clamp(0.0, 1.0) * Self::ONE) as u64);
    }
}

/// Over the samples that express an isoform's gene: their weights, and the weights times themselves and times
/// [`Share::usual_presence`].
#[derive(Clone, Copy, Default)]
pub struct Weights {
    pub total: Sum,
    pub squares: Sum,
    pub usual_presence: Sum,
}

/// Weighted sums over the samples that have a form.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub shares: Sum,
    pub squares: Sum,
    /// The shares where they are beyond doubt above 0.
    pub sure_shares: Sum,
    pub variances: Sum,
    pub presence: Sum,
}

impl Moments {
    pub fn plus(self, other: Self) -> Self {
        let sum = |a: Sum, b: Sum| Sum(a.0.saturating_add(b.0));
        Self {
            shares: sum(self.shares, other.shares),
            squares: sum(self.squares, other.squares),
            sure_shares: sum(self.sure_shares, other.sure_shares),
            variances: sum(self.variances, other.variances),
            presence: sum(self.presence, other.presence),
        }
    }
}

/// A pool in the making. Its size is bounded by the annotation's.
#[derive(Default)]
pub struct Pooling {
    pub(super) samples: u64,
    /// Per isoform.
    pub(super) weights: Vec<Weights>,
    pub(super) forms: BTreeMap<Form, Moments>,
}

impl Pooling {
    pub fn add(&mut self, genes: &Genes, shares: &[(Form, Share)]) {
        self.samples += 1;
        self.weights.resize(genes.isoforms.len(), Weights::default());
        let efficiency = efficiency(shares);
        for &(form, Share { mean, variance, presence, usual_presence, fragments }) in shares {
            let weight = 1.0 / (1.0 + AMPLE / (efficiency * fragments));
            if form.cut == 0 {
                let weights = &mut self.weights[form.isoform as usize];
                weights.total.add(weight);
                weights.squares.add(weight * weight);
                weights.usual_presence.add(weight * usual_presence);
            }
            if mean > 0.0 {
                let moments = self.forms.entry(form).or_default();
                moments.shares.add(weight * mean);
                moments.squares.add(weight * mean * mean);
                moments.sure_shares.add(if presence > SURE { weight * mean } else { 0.0 });
                moments.variances.add(weight * variance);
                moments.presence.add(weight * presence);
            }
        }
    }
}

/// How much a library's fragment tells of shares, where 1 is a fragment that names its isoform. Short reads, decay and
/// tags lower it. One gene's own variance would do worse as its weight, since that falls as an estimate nears 0.
fn efficiency(shares: &[(Form, Share)]) -> f64 {
    let doubtful = shares.iter().map(|(_, share)| share).filter(|share| share.variance > 0.0);
    let mut ratios: Vec<f64> = doubtful
        .filter(|share| (0.1..0.9).contains(&share.mean) && share.fragments >= AMPLE)
        .map(|share| share.mean * (1.0 - share.mean) / (share.fragments * share.variance))
        .collect();
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).map_or(1.0, |median| median.clamp(1e-4, 1.0))
}
