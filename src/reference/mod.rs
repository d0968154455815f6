//! The annotated genome: coordinates, genes and loci.

mod coordinates;
mod genes;
pub mod loci;
mod pairs;

pub use coordinates::{Position, Span, Strand};
pub use genes::{Gene, Genes, GenesBuilder, Isoform, NewIsoform};
pub use pairs::*;
