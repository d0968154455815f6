//! The annotated genome: coordinates, genes and loci.

mod coordinates;
mod genes;
pub mod loci;

pub use coordinates::{Position, Span, Strand};
pub use genes::{Gene, Genes, GenesBuilder, Isoform, NewIsoform};
