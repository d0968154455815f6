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

/// Solving makes millions of small, short-lived vectors, and huge pages spare counting most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
