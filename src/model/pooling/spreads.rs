//! How far each form's level truly varies between samples, apart from the noise of its estimates.
//!
//! Few samples say little of one form. So the spreads' distribution is learned from all forms, and each is judged by it.

use rayon::prelude::*;

/// The spreads that are tried: standard deviations of the level's logarithm, from 0.03 to 4.7.
const RUNGS: usize = 16;
const LOWEST: f64 = 0.03;
const RATIO: f64 = 1.4;
/// Stopping EM early keeps the distribution smooth.
const ROUNDS: usize = 10;

/// What the samples show of one form's share.
#[derive(Clone, Copy)]
pub struct Scatter {
    /// Between the samples' estimates, and its degrees of freedom.
    pub variance: f64,
    pub freedom: f64,
    /// The variance of one estimate.
    pub noise: f64,
    /// The variance that the share would have if its gene's levels had a spread of 1.
    pub leverage: f64,
}

type Ladder = [f64; RUNGS];

impl Scatter {
    fn true_variances(self) -> Ladder {
        std::array::from_fn(|rung| self.leverage * (LOWEST * RATIO.powi(rung as i32)).powi(2))
    }

    fn likelihoods(self) -> Ladder {
        let logs = self.true_variances().map(|variance| {
            let total = variance + self.noise;
            -0.5 * self.freedom * (total.ln() + self.variance / total)
        });
        let top = logs.into_iter().fold(f64::MIN, f64::max);
        logs.map(|log| (log - top).exp())
    }

    /// A spread of a half would stand out from the noise.
    pub fn is_telling(self) -> bool {
        self.freedom > 1.0 && self.leverage > 4.0 * self.noise
    }
}

fn posterior(likelihoods: &Ladder, prior: &Ladder) -> Ladder {
    let products: Ladder = std::array::from_fn(|rung| likelihoods[rung] * prior[rung]);
    let total: f64 = products.iter().sum();
    products.map(|product| product / total)
}

/// The distribution of the spreads in a study.
pub struct Spreads(Ladder);

impl Spreads {
    pub fn learn(scatters: impl Iterator<Item = Scatter>) -> Self {
        let telling: Vec<Scatter> = scatters.filter(|scatter| scatter.is_telling()).collect();
        let cases: Vec<Ladder> = telling.into_par_iter().map(Scatter::likelihoods).collect();
        let improve = |prior: Ladder, _| {
            // One case in all is spread over the rungs, so that none becomes impossible.
            let add = |sums: Ladder, chances: Ladder| std::array::from_fn(|rung| sums[rung] + chances[rung]);
            cases.iter().map(|case| posterior(case, &prior)).fold([1.0 / RUNGS as f64; RUNGS], add)
        };
        Self((0..ROUNDS).fold([1.0; RUNGS], improve))
    }

    /// The share's true variance: the one under which an estimate is shrunk as much as it is on average under all.
    pub fn true_variance(&self, scatter: Scatter) -> f64 {
        let chances = posterior(&scatter.likelihoods(), &self.0);
        let shrunk = |(chance, variance): (f64, f64)| chance * scatter.noise / (scatter.noise + variance);
        scatter.noise * (1.0 / chances.into_iter().zip(scatter.true_variances()).map(shrunk).sum::<f64>() - 1.0)
    }
}
