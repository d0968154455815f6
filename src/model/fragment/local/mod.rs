//! The local curves: a tilt for each gene, and weights for the left and right ends in each cell.

mod learn;
mod settle;
mod spread;
#[cfg(test)]
mod tests;
pub mod weights;

pub use learn::learn_spread;
pub use settle::settle;
pub use spread::Spread;
