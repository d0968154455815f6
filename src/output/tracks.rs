//! bedGraph tracks of coverage, for genome browsers.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::data::Depth;
use crate::io::write_chunks;
use crate::reference::{Genes, Position, Span};

pub struct Track {
    pub name: &'static str,
    depth: fn(&Depth) -> f64,
}

pub const TRACKS: [Track; 2] =
    [Track { name: "observed", depth: |it| it.observed }, Track { name: "fitted", depth: |it| it.fitted }];

/// Sorts as bedGraphToBigWig asks, and brings what lies past a circular contig's end back to its start.
pub fn arranged(genes: &Genes, mut depths: Vec<(usize, Depth)>) -> Vec<(usize, Depth)> {
    let mut wrapped = Vec::new();
    depths.retain_mut(|(contig, depth)| {
        let (Span { start, end }, length) = (depth.span, genes.circular.get(contig).copied().unwrap_or(u32::MAX));
        let after = Span { start: start.saturating_sub(length), end: end.saturating_sub(length) };
        wrapped.extend((after.start < after.end).then_some((*contig, Depth { span: after, ..*depth })));
        depth.span.end = end.min(Position(length));
        start < depth.span.end
    });
    depths.append(&mut wrapped);
    let mut by_name = Vec::from_iter(0..genes.contigs.len());
    by_name.sort_unstable_by_key(|&contig| &genes.contigs[contig]);
    let mut ranks = vec![0; by_name.len()];
    by_name.into_iter().enumerate().for_each(|(rank, contig)| ranks[contig] = rank);
    depths
        .par_sort_unstable_by_key(|(contig, it)| (ranks[*contig], it.span, it.observed.to_bits(), it.fitted.to_bits()));
    depths.dedup_by(|next, kept| next.0 == kept.0 && next.1.span.start < kept.1.span.end);
    depths
}

impl Track {
    /// Stretches without coverage are left out.
    pub fn write(&self, sample: &str, genes: &Genes, depths: &[(usize, Depth)], mut out: impl Write) -> io::Result<()> {
        let sample = sample.replace(|letter: char| !letter.is_alphanumeric() && !" .-".contains(letter), "_");
        writeln!(out, "track type=bedGraph name=\"{sample} {0}\" description=\"{sample}: {0} coverage\"", self.name)?;
        write_chunks(out, depths.len(), 4096, |range| {
            let mut text = Vec::new();
            for (contig, depth) in &depths[range] {
                let value = (self.depth)(depth);
                if value >= 5e-5 {
                    let Span { start, end } = depth.span;
                    writeln!(text, "{}\t{}\t{}\t{value:.4}", genes.contigs[*contig], start.0, end.0)
                        .expect("memory takes any text");
                }
            }
            text
        })
    }
}
