//! From the shares of each of a study's samples to their pool. docs/pool.md explains it.

mod spreads;
mod sums;
mod usages;

pub use sums::Pooling;
