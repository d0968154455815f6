//! The `long` model: a read is one molecule, from its 3' end to where it stops. docs/long-reads.md explains it.

mod curves;
mod depths;
mod estimate;
mod fates;
mod fit;
mod global;
mod layout;
mod library;
mod model;
mod splicing;

pub use library::Library;
