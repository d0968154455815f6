//! Contigs, and the bases under exons.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use nurd::reference::{Genes, Span};

/// How far a contig without a FASTA record reaches past its last exon.
const MARGIN: u32 = 10_000;

pub struct Contig {
    pub name: Box<str>,
    pub length: u32,
    /// Empty without a FASTA file: bases are then a fixed function of position.
    bases: Vec<u8>,
}

pub fn contigs(genes: &Genes, fasta: Option<&Path>) -> Result<Vec<Contig>> {
    let unread = |name: &str| Contig { name: name.into(), length: 0, bases: Vec::new() };
    let mut contigs: Vec<_> = genes.contigs.iter().map(|name| unread(name)).collect();
    for isoform in &genes.isoforms {
        let contig = &mut contigs[genes.genes[isoform.gene].contig];
        contig.length = contig.length.max(isoform.span().end.0 + MARGIN);
    }
    let Some(path) = fasta else { return Ok(contigs) };
    let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    for (title, body) in text.split('>').filter_map(|record| record.split_once('\n')) {
        if let Some(contig) = contigs.iter_mut().find(|contig| title.split_whitespace().next() == Some(&contig.name)) {
            contig.bases = body.bytes().filter(u8::is_ascii_alphabetic).map(|base| base.to_ascii_uppercase()).collect();
        }
    }
    for contig in &mut contigs {
        let (needed, found) = (contig.length - MARGIN, contig.bases.len() as u32);
        ensure!(found >= needed, "{}: {} has {found} bases, but exons reach {needed}", path.display(), contig.name);
        contig.length = found;
    }
    Ok(contigs)
}

impl Contig {
    /// A hash of a position on this contig.
    pub fn hash(&self, position: u32) -> u64 {
        mix((u64::from(self.length) << 32) | u64::from(position))
    }

    fn base(&self, position: u32) -> u8 {
        if let Some(&base) = self.bases.get(position as usize) {
            return base;
        }
        let gc_percent = 32 + mix(self.hash(position / 256)) % 36;
        let draw = self.hash(position);
        [b"AT", b"GC"][usize::from(draw % 100 < gc_percent)][(draw >> 63) as usize]
    }

    pub fn sequence(&self, blocks: &[Span]) -> Vec<u8> {
        let mut bases = Vec::with_capacity(length(blocks) as usize);
        blocks.iter().for_each(|block| bases.extend((block.start.0..block.end.0).map(|position| self.base(position))));
        bases
    }
}

/// The finaliser of SplitMix64.
pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub fn length(blocks: &[Span]) -> u32 {
    blocks.iter().map(|block| block.length()).sum()
}

/// The blocks under the spliced positions `from..to`, counted from the leftmost base.
pub fn project(exons: &[Span], from: u32, to: u32) -> Vec<Span> {
    let (mut blocks, mut offset) = (Vec::new(), 0);
    for exon in exons {
        let next = offset + exon.length();
        if next > from && offset < to {
            blocks
                .push(Span { start: exon.start + from.max(offset) - offset, end: exon.start + to.min(next) - offset });
        }
        offset = next;
    }
    blocks
}

pub fn reverse_complement(bases: &[u8]) -> Vec<u8> {
    let complement = |base: &u8| match base {
        b'A' => b'T',
        b'C' => b'G',
        b'G' => b'C',
        b'T' => b'A',
        _ => b'N',
    };
    bases.iter().rev().map(complement).collect()
}
