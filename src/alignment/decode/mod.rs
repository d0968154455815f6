//! A file's bytes to records.

mod bam;
mod batch;
mod bgzf;
mod cigar;
mod cram;
mod ends;
mod fields;
mod file;
mod header;
mod indels;
mod name;
mod sam;
mod seam;
mod source;
mod tags;

pub use batch::{Batch, LONGEST_READ, MOST_PLACES, Survey};
pub use cram::Genome;
pub use file::{AlignmentFile, Decoder, Reading};
