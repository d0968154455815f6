//! A gene laid out from left to right: exons to scale, introns squeezed.

use crate::data::Coverage;
use crate::reference::{Position, Span};

/// Introns get at most this share of the width, and each at most `INTRON` pixels.
const INTRON_SHARE: f64 = 0.25;
const INTRON: f64 = 28.0;
/// The width in pixels over which coverage is averaged.
const COLUMN: f64 = 6.0;

pub struct Track {
    /// Exons and introns by turns, by ascending position, each with the x of its start and of its end.
    pieces: Vec<(Span, [f64; 2])>,
}

/// Mean coverage between two x: `[observed, fitted, flat]`.
pub type Column = ([f64; 2], [f64; 3]);

impl Track {
    /// The lowest position goes to `edges[0]`, which may be the right edge.
    pub fn new(mut exons: Vec<Span>, edges: [f64; 2]) -> Self {
        exons.sort_unstable();
        let mut borders: Vec<Position> = Vec::new();
        for exon in exons {
            match borders.last_mut() {
                Some(end) if exon.start <= *end => *end = exon.end.max(*end),
                _ => borders.extend([exon.start, exon.end]),
            }
        }
        let spans: Vec<Span> = borders.windows(2).map(|pair| Span { start: pair[0], end: pair[1] }).collect();
        let (width, introns) = (edges[1] - edges[0], (spans.len() / 2) as f64);
        let per_intron = (INTRON / width.abs()).min(INTRON_SHARE / introns);
        let exonic: f64 = spans.iter().step_by(2).map(|span| f64::from(span.length())).sum();
        let per_base = (1.0 - per_intron * introns) / exonic;
        let mut x = edges[0];
        let pieces = spans.into_iter().enumerate().map(|(index, span)| {
            let start = x;
            x += width * if index % 2 == 0 { per_base * f64::from(span.length()) } else { per_intron };
            (span, [start, x])
        });
        Self { pieces: pieces.collect() }
    }

    pub fn span(&self) -> Span {
        Span { start: self.pieces[0].0.start, end: self.pieces[self.pieces.len() - 1].0.end }
    }

    /// Where a span that lies on the track starts and ends.
    pub fn place(&self, span: Span) -> [f64; 2] {
        [span.start, span.end].map(|position| {
            let (piece, [from, to]) = self.pieces[self.pieces.partition_point(|piece| piece.0.end < position)];
            from + (to - from) * f64::from(position - piece.start) / f64::from(piece.length())
        })
    }

    /// The columns of each exon. `cells` ascend and do not overlap.
    pub fn columns(&self, cells: &[Coverage]) -> Vec<Vec<Column>> {
        let of_exon = |&(exon, [from, to]): &(Span, [f64; 2])| {
            let count = u64::from(((to - from).abs() / COLUMN).round() as u32).clamp(1, exon.length().into());
            let cut = |index: u64| exon.start + (u64::from(exon.length()) * index / count) as u32;
            let spans = (0..count).map(|index| Span { start: cut(index), end: cut(index + 1) });
            spans.map(|span| (self.place(span), mean(cells, span))).collect()
        };
        self.pieces.iter().step_by(2).map(of_exon).collect()
    }
}

fn mean(cells: &[Coverage], span: Span) -> [f64; 3] {
    let onwards = &cells[cells.partition_point(|cell| cell.span.end <= span.start)..];
    onwards.iter().take_while(|cell| cell.span.start < span.end).fold([0.0; 3], |[observed, fitted, flat], cell| {
        let shared = cell.span.end.min(span.end) - cell.span.start.max(span.start);
        let share = f64::from(shared) / f64::from(span.length());
        [observed + share * cell.observed, fitted + share * cell.fitted, flat + share * cell.flat]
    })
}
