//! The `class`, `long`, `cell`, `window` and `junction` rows.

mod columns;
mod parse;
mod runs;
mod write;

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use self::parse::Parser;
pub use self::write::write_locus;
use super::deferred::Deferred;
use super::fields::Line;
use crate::data::LocusCounts;
use crate::reference::Genes;
use crate::reference::loci::Loci;

/// The rows of one block. They wait as text, until the loci are known.
#[derive(Default)]
pub struct FragmentText {
    /// The line of the stream on which the block starts.
    pub first_line: Line,
    pub rows: Deferred,
    /// The lines of its first `class` row and its first `long` row.
    first_class: Option<Line>,
    first_long: Option<Line>,
}

impl FragmentText {
    #[inline]
    pub fn add(&mut self, kind: &[u8], line: Line, row: Range<usize>) {
        match kind {
            b"class" => self.first_class = self.first_class.or(Some(line)),
            b"long" => self.first_long = self.first_long.or(Some(line)),
            _ => {}
        }
        self.rows.add(line, row);
    }

    /// The line of the stream that has its first class of long reads, or of short ones.
    pub fn first_class(&self, of_long_reads: bool) -> Option<Line> {
        if of_long_reads { self.first_long } else { self.first_class }.map(|line| self.first_line + line)
    }
}

/// Each locus's counts, in canonical order.
pub fn by_locus(blocks: Vec<FragmentText>, genes: &Genes, loci: &Loci) -> Result<Vec<LocusCounts>> {
    let contigs = genes.contigs.iter().map(|name| name.as_bytes()).zip(0..).collect();
    let parse = |parser: &mut Parser, block: FragmentText| {
        let parsed = block.rows.parse(block.first_line, |kind, _, fields| parser.parse_row(kind, fields));
        parsed.and(Ok(parser.take_runs()))
    };
    let runs: Vec<_> = blocks.into_par_iter().map_init(|| Parser::new(genes, loci, &contigs), parse).collect();
    let (mut by_locus, mut joined) = (vec![LocusCounts::default(); loci.loci.len()], vec![false; loci.loci.len()]);
    for runs in runs {
        for (locus, counts) in runs? {
            joined[locus] = !by_locus[locus].is_empty();
            by_locus[locus].append(counts);
        }
    }
    by_locus.par_iter_mut().zip(joined).filter(|it| it.1).for_each(|it| it.0.canonicalise());
    Ok(by_locus)
}

/// Sums up the structures that classes refer to. Names are left out, so that they can be edited.
pub fn checksum(genes: &Genes) -> String {
    // FNV-1a over 64-bit words, written out because streams are stored and the value may never change.
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x100_0000_01b3);
    let hash = genes.isoforms.iter().fold(0xcbf2_9ce4_8422_2325, |hash, isoform| {
        let exons = isoform.exons.iter().flat_map(|exon| [exon.start.0, exon.end.0]);
        exons.map(u64::from).fold(mix(hash, isoform.exons.len() as u64), mix)
    });
    // The letter keeps R and spreadsheets from taking it for a number.
    format!("h{hash:016x}")
}
