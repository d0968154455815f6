//! Annotation dialects to genes and isoforms.
//!
//! Every dialect is parsed, a chunk at a time, into [`parts::Parts`]. `assemble` then puts the parts of each id
//! together, so repairs and names do not depend on the dialect.

mod assemble;
mod attributes;
mod chunks;
mod circular;
mod columns;
mod copies;
mod dialect;
mod foreign;
mod gff;
mod gff_line;
mod labels;
mod limits;
mod notes;
mod ontology;
mod parts;
mod proteins;
mod relatives;
mod table;
mod transcript;

use anyhow::{Context, Result};

use crate::io::{Input, inflated};
use crate::reference::Genes;
pub use limits::MAX_POSITION;

pub struct Loaded {
    pub genes: Genes,
    /// What was repaired or left out, a line for each cause.
    pub notes: Vec<String>,
}

/// Reads GTF, GFF3, refFlat, genePred or BED12, plain or gzipped, on the threads of the rayon pool.
pub fn read(Input { name, reader }: Input) -> Result<Loaded> {
    let load = || assemble::genes(chunks::parse(inflated(reader)?)?);
    let (genes, notes) = load().with_context(|| name.clone())?;
    Ok(Loaded { genes, notes: notes.lines().map(|note| format!("{name}: {note}")).collect() })
}
