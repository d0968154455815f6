//! A file's bytes to records.

mod bam;
mod batch;
mod bgzf;
mod cigar;
mod file;
mod sam;
mod seam;
mod source;

pub use batch::{Batch, LONGEST_READ, MOST_PLACES};
pub use file::{AlignmentFile, Decoder};
