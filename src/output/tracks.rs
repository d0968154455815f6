//! bedGraph tracks of coverage, for genome browsers.

use std::io::{self, Write};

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
pub fn arranged(genes: &Genes, depths: Vec<(usize, Depth)>) -> Vec<(usize, Depth)> {
    let wrapped = depths.into_iter().flat_map(|(contig, depth)| {
        let (Span { start, end }, length) = (depth.span, genes.circular.get(&contig).copied().unwrap_or(u32::MAX));
        let before = Span { start, end: end.min(Position(length)) };
        let after = Span { start: start.saturating_sub(length), end: end.saturating_sub(length) };
        [before, after]
            .into_iter()
            .filter(|span| span.start < span.end)
            .map(move |span| (contig, Depth { span, ..depth }))
    });
    let mut depths: Vec<_> = wrapped.collect();
    depths.sort_by_key(|(contig, depth)| (&genes.contigs[*contig], depth.span));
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
