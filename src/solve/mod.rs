//! Weights to levels. Plain numbers, no biology.

mod ascent;
mod columns;
mod coordinate;
mod dense;
mod derivatives;
mod discount;
mod newton;
mod partition;
mod problem;
#[cfg(test)]
mod tests;

pub use ascent::{EXACT, maximise, maximise_within};
pub use columns::groups;
pub use dense::{add_outer, inverse, vectorised};
pub use derivatives::{allocate, gradient, information, mean};
pub use partition::Partition;
pub use problem::Problem;
