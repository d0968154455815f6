//! The annotated genome: coordinates, genes and loci.

mod borders;
mod coordinates;
mod genes;
pub mod grid;
pub mod loci;
mod names;
mod pairs;

pub use borders::Borders;
pub use coordinates::{Offset, Position, Span, Strand};
pub use genes::{Gene, Genes, GenesBuilder, Isoform, Labels, NewIsoform};
pub use names::{Name, Names};
pub use pairs::*;
