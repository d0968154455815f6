//! The reference that a CRAM file's slices need.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use noodles_fasta::record::Definition;
use noodles_fasta::repository::Adapter;

use super::genome::Genome;
use super::slice::SliceHeader;
use crate::alignment::contigs::Contig;

const OVERHANG: usize = 1000;

/// noodles knows each contig by its number.
#[derive(Clone)]
pub struct Reference {
    pub genome: Option<Arc<Genome>>,
    pub contigs: Arc<[Contig]>,
}

impl Reference {
    fn contig(&self, number: usize) -> Result<(&Genome, &Contig)> {
        let contig = self.contigs.get(number).context("a contig's number is not in the header")?;
        let genome = self.genome.as_ref().with_context(|| {
            let hint = contig.origin.as_ref().map(|path| format!(". The header gives {}", path.as_bstr()));
            let hint = hint.unwrap_or_default();
            format!("this CRAM file needs the genome that it was written against: name it with --reference{hint}")
        })?;
        Ok((genome, contig))
    }

    /// The bases under a slice of one contig.
    pub fn under(&self, slice: &SliceHeader) -> Result<Vec<u8>> {
        let (genome, contig) = self.contig(slice.contig as usize)?;
        let (start, span) = (slice.start.max(1) as usize - 1, slice.span.max(0) as usize);
        let mut bases = genome.bases(contig, start..start + span, slice.checksum)?;
        bases.resize(span, b'N');
        Ok(bases)
    }
}

impl Adapter for Reference {
    /// Slices of several contigs have no checksum, so the header's is used.
    fn get(&mut self, number: &[u8]) -> Option<io::Result<noodles_fasta::Record>> {
        let found = self.contig(number.to_str().ok()?.parse().ok()?);
        let bases = found.and_then(|(genome, contig)| genome.bases(contig, 0..usize::MAX, contig.checksum));
        // noodles panics at a read that overhangs its contig, as on a circular one.
        let padded = bases.map(|mut bases| {
            bases.reserve_exact(OVERHANG);
            bases.extend([b'N'; OVERHANG]);
            bases
        });
        Some(padded.map(unnamed).map_err(|error| io::Error::other(anyhow!("{error:#}"))))
    }
}

/// noodles asks for the contigs of a slice that has several, even where the file needs no reference.
pub struct NoBases;

impl Adapter for NoBases {
    fn get(&mut self, _: &[u8]) -> Option<io::Result<noodles_fasta::Record>> {
        Some(Ok(unnamed(Vec::new())))
    }
}

fn unnamed(bases: Vec<u8>) -> noodles_fasta::Record {
    noodles_fasta::Record::new(Definition::new("", None), bases.into())
}
