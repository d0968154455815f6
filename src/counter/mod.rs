//! Fragments and genes to counts.

mod assembly_check;
mod backlog;
pub mod classes;
mod contig_names;
mod exons;
mod junctions;
mod long;
mod origin;
mod progress;
mod read_ahead;
mod repeat_check;
mod sample;
mod splicing_check;
mod summary;
mod tally;
mod worker;

pub use sample::{Counted, Options, count};
