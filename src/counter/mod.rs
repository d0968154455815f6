//! Fragments and genes to counts.

mod assembly_check;
mod backlog;
pub mod classes;
mod contig_names;
mod exons;
mod progress;
mod read_ahead;
mod sample;
mod summary;
mod tally;
mod worker;

pub use sample::{Counted, Options, count};
