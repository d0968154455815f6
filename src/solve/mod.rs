//! Weights to levels. Plain numbers, no biology.

mod problem;

pub use problem::Problem;
