//! Levels under a prior that lets each be 0: which of them to drop, the means of the rest, and their uncertainty.

mod levels;
mod marginal;
mod prior;
mod propagation;
#[cfg(test)]
mod tests;
mod trust;
mod twins;
mod uncertainty;

pub use self::levels::{Molecule, Posterior};
pub use self::prior::{Prior, Role};
pub use self::uncertainty::Draws;
