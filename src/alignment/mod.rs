//! SAM, BAM and CRAM to fragments.
//!
//! Each thread takes a chunk of an [`AlignmentFile`] through all steps while it is in that core's cache: a
//! [`Decoder`] inflates and parses it into a [`Batch`], and an [`Assembler`] joins the batch's records into
//! fragments, leaving the unfinished ones in [`Waiting`].

mod contigs;
mod decode;
mod fragment;
mod pairing;
mod parcel;
mod record;

pub use contigs::{Contig, Contigs, FileContig};
pub use decode::{AlignmentFile, Batch, Decoder, Genome, LONGEST_READ, Reading, Survey};
pub use fragment::{Fragment, Place, Read, Rejection};
pub use pairing::{Assembler, Leftovers, Waiting, with_places};
pub use parcel::Parcel;
pub use record::Record;
