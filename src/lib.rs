//! Isoform levels from genome alignments, corrected for the uneven spread of reads along transcripts.
//!
//! docs/architecture.md shows how the modules fit together.

pub mod alignment;
pub mod annotation;
pub mod cli;
pub mod counter;
pub mod data;
pub mod io;
pub mod model;
pub mod output;
pub mod reference;
pub mod report;
pub mod solve;
pub mod stream;
