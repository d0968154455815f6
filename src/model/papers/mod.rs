//! The models of Wu, Wang and Zhang (2011) and Ma and Zhang (2013), on exon counts. See docs/papers.md.

pub mod curves;
mod gene;
mod library;
mod model;
mod orientation;
mod structure;
mod trust;
mod variant;

pub use library::Library;
pub use variant::Variant;
