//! Observed and fitted fragment ends along a cluster's loci.

use crate::data::Depth;
use crate::model::fragment::library::Library;
use crate::model::fragment::locus::fit::Fit;
use crate::reference::Span;

/// Each with its contig: exons by cell, and introns by window.
pub fn of_cluster(library: &Library, fit: &Fit, levels: &[f64]) -> Vec<(usize, Depth)> {
    let (cells, expected, mut depths) = (&fit.rates.layout.cells, fit.rates.expected_ends(levels), Vec::new());
    for member in &cells.members {
        let contig = library.loci.loci[member.locus].contig;
        let mut windows = library.counts.by_locus[member.locus].windows.iter().peekable();
        let mut fine = member.fine.iter().peekable();
        // The flanks may lie past the contig's end.
        let is_flank =
            |cell: usize| !cells.exonic[cell] && (cell == member.cells.start || cell + 1 == member.cells.end);
        for cell in member.cells.clone().filter(|&cell| !is_flank(cell)) {
            let span = cells.spans[cell];
            let fitted = f64::from(expected[cell].sum()) / f64::from(span.length());
            let mut add = |span: Span, ends: f64| {
                if span.start < span.end {
                    depths.push((contig, Depth { span, observed: ends / f64::from(span.length()), fitted }));
                }
            };
            // The stream's own counts, which still have the towers and the other strand.
            let own = std::iter::from_fn(|| fine.next_if(|it| it.start < span.end)).filter(|it| it.start >= span.start);
            let ends: f64 = own.map(|it| it.ends.map(|ends| ends.map(f64::from).sum()).sum()).sum();
            if cells.exonic[cell] {
                add(span, ends + f64::from(cells.shared[cell].sum()));
                continue;
            }
            while windows.next_if(|window| window.start < span.start).is_some() {}
            let (pieces, mut reached) = (member.segment_at(span.start).windows(), span.start);
            while let Some(window) = windows.next_if(|window| window.start < span.end) {
                let piece = Span { start: window.start.max(reached), ..pieces.around(window.start) };
                let fragments = window.unspliced.map(f64::from).sum() + window.spliced.map(f64::from).sum();
                add(Span { start: reached, end: piece.start }, 0.0);
                add(piece, fragments * library.protocol.seen_ends());
                reached = piece.end;
            }
            add(Span { start: reached, end: span.end }, 0.0);
        }
    }
    depths
}
