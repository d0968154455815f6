//! Annotation dialects to genes and isoforms.
//!
//! Every dialect is parsed, a chunk at a time, into [`parts::Parts`]. `assemble` then puts the parts of each id
//! together, so repairs and names do not depend on the dialect.

mod assemble;
mod attributes;
mod chunks;
mod columns;
mod copies;
mod dialect;
mod foreign;
mod gff;
mod notes;
mod parts;
mod table;
mod transcript;

use anyhow::{Context, Result};

use crate::io::{Input, inflated};
use crate::reference::Genes;

pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The last base that SAM can address.
pub const MAX_POSITION: u32 = i32::MAX as u32;
pub const MAX_EXONS: usize = 10_000;
pub const MAX_ISOFORM_LENGTH: u32 = 50_000_000;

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
