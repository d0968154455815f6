//! Weights to levels. Plain numbers, no biology.

mod ascent;
mod columns;
mod coordinate;
mod dense;
mod derivatives;
mod discount;
mod elementary;
mod expansion;
mod lanes;
mod newton;
mod panels;
mod partition;
mod problem;
mod symmetric;
#[cfg(test)]
mod tests;

pub use ascent::{EXACT, maximise, maximise_within};
pub use columns::Columns;
pub use dense::{add_multiple, vectorised};
pub use derivatives::{allocate, gradient, information, mean};
pub use elementary::{exp, ln};
pub use expansion::Expansion;
pub use panels::Panels;
pub use partition::Partition;
pub use problem::Problem;
pub use symmetric::{Symmetric, inverse};
