//! The TSV stream between the stages, read and written in one place.

mod assemble;
mod block;
mod contents;
mod deferred;
mod fields;
mod fragment_rows;
mod gene_rows;
mod isoform_rows;
mod lists;
mod pool_rows;
mod read;
mod row_text;
mod text;
mod write;

pub use contents::Stream;
pub use isoform_rows::KnownAnnotation;
pub use pool_rows::{PoolRows, annotation_checksum};
pub use read::{CopyRows, Reading};
pub use write::{CANNOT_WRITE, FragmentSource, Rows, write_annotation};
