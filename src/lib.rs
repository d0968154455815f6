//! Isoform levels from genome alignments, corrected for the uneven spread of reads along transcripts.
//!
//! docs/architecture.md shows how the modules fit together.

pub mod alignment;
pub mod annotation;
pub mod bias;
pub mod command;
pub mod count;
pub mod counts;
pub mod genes;
mod gzip;
pub mod loci;
pub mod model;
pub mod output;
pub mod overlap;
pub mod solve;
pub mod stage;
pub mod stream;
