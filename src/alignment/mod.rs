//! SAM and BAM to fragments.
//!
//! Each thread takes a chunk of an [`AlignmentFile`] through all steps while it is in that core's cache: a
//! [`Decoder`] inflates and parses it into a [`Batch`], and an [`Assembler`] joins the batch's records into
//! fragments, leaving the unfinished ones in [`Waiting`].

mod assembler;
mod bam;
mod batch;
mod bgzf;
mod cigar;
mod contigs;
mod file;
mod fragment;
mod group;
mod places;
mod record;
mod sam;
mod seam;
mod source;
mod waiting;

pub use assembler::Assembler;
pub use batch::{Batch, LONGEST_READ, RecordFate};
pub use contigs::Contigs;
pub use file::{AlignmentFile, Decoder};
pub use fragment::{Fragment, Place, Read};
pub use places::with_places;
pub use record::{Record, Rejection, UNANNOTATED};
pub use waiting::Waiting;
