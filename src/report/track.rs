//! A gene laid out from 5' to 3': exons to scale, introns squeezed. What the figures of genes share.

use maud::{Html, html};

use super::comparison::{GeneView, IsoformView};
use super::svg::{self, INK, MUTED, RULE};
use crate::data::Coverage;
use crate::reference::{Position, Span, Strand};

/// Introns get at most this share of the width, and each at most `INTRON` pixels.
const INTRON_SHARE: f64 = 0.25;
const INTRON: f64 = 28.0;
/// The width in pixels over which coverage is averaged.
const COLUMN: f64 = 6.0;

/// The width of a gene's figure, and the x of the track's left edge.
pub const WIDTH: f64 = 1100.0;
pub const LEFT: f64 = 150.0;
/// The y of the top and the foot of the coverage.
pub const TOP: f64 = 66.0;
pub const BASE: f64 = 216.0;

pub struct Track<'a> {
    gene: &'a GeneView,
    right: f64,
    /// Exons and introns by turns, by ascending position, each with the x of its start and of its end.
    pieces: Vec<(Span, [f64; 2])>,
}

/// The mean of some coverage between two x.
#[derive(Clone, Copy)]
struct Column {
    from: f64,
    to: f64,
    value: f64,
}

/// The columns of each exon.
pub struct Profile(Vec<Vec<Column>>);

impl<'a> Track<'a> {
    /// Has the exons of the `drawn` isoforms, of which there is at least one.
    pub fn new(gene: &'a GeneView, drawn: &[&IsoformView], right: f64) -> Self {
        let mut exons: Vec<Span> = drawn.iter().flat_map(|isoform| isoform.exons.iter().copied()).collect();
        exons.sort_unstable();
        let mut borders: Vec<Position> = Vec::new();
        for exon in exons {
            match borders.last_mut() {
                Some(end) if exon.start <= *end => *end = exon.end.max(*end),
                _ => borders.extend([exon.start, exon.end]),
            }
        }
        let spans: Vec<Span> = borders.windows(2).map(|pair| Span { start: pair[0], end: pair[1] }).collect();
        let (mut x, width) = if gene.strand == Strand::Reverse { (right, LEFT - right) } else { (LEFT, right - LEFT) };
        let introns = (spans.len() / 2) as f64;
        let per_intron = (INTRON / width.abs()).min(INTRON_SHARE / introns);
        let exonic: f64 = spans.iter().step_by(2).map(|span| f64::from(span.length())).sum();
        let per_base = (1.0 - per_intron * introns) / exonic;
        let pieces = spans.into_iter().enumerate().map(|(index, span)| {
            let start = x;
            x += width * if index % 2 == 0 { per_base * f64::from(span.length()) } else { per_intron };
            (span, [start, x])
        });
        Self { gene, right, pieces: pieces.collect() }
    }

    /// As in `chr1:1,001–2,000 (+)`.
    pub fn position(&self) -> String {
        let (first, last) = (self.pieces[0].0.start.one_based(), self.pieces[self.pieces.len() - 1].0.end.0);
        let strand = match self.gene.strand {
            Strand::Forward => " (+)",
            Strand::Reverse => " (−)",
            Strand::Unknown => "",
        };
        format!("{}:{}–{}{strand}", self.gene.contig, svg::with_commas(first.into()), svg::with_commas(last.into()))
    }

    /// The x at which a span that lies on the track starts, and that at which it ends.
    fn edges(&self, span: Span) -> [f64; 2] {
        [span.start, span.end].map(|position| {
            let (piece, [from, to]) = self.pieces[self.pieces.partition_point(|piece| piece.0.end < position)];
            from + (to - from) * f64::from(position - piece.start) / f64::from(piece.length())
        })
    }

    /// The sum of one value of the coverage of these views.
    pub fn profile(&self, views: &[&GeneView], value: fn(&Coverage) -> f64) -> Profile {
        let column = |span| {
            let [from, to] = self.edges(span);
            Column { from, to, value: views.iter().map(|view| mean(&view.coverage, span, value)).sum() }
        };
        let of_exon = |&(exon, [from, to]): &(Span, [f64; 2])| {
            let count = u64::from(((to - from).abs() / COLUMN).round() as u32).clamp(1, exon.length().into());
            let cut = |index: u64| exon.start + (u64::from(exon.length()) * index / count) as u32;
            (0..count).map(|index| column(Span { start: cut(index), end: cut(index + 1) })).collect()
        };
        Profile(self.pieces.iter().step_by(2).map(of_exon).collect())
    }

    /// The rules and labels around coverage whose highest value is `top`.
    pub fn axes(&self, top: f64, unit: &str) -> Html {
        html! {
            @for value in svg::ticks(0.0, top).into_iter().filter(|&value| value <= top) {
                path d=(svg::line([LEFT, self.right].map(|x| (x, y(value, top))))) stroke=(RULE) {}
                (svg::text(LEFT - 10.0, y(value, top), "end", value))
            }
            g transform="rotate(-90)" { (svg::text(-(TOP + BASE) / 2.0, LEFT - 62.0, "middle", unit)) }
            @if self.gene.strand != Strand::Unknown {
                (svg::text(LEFT, BASE + 14.0, "start", "5′"))
                (svg::text(self.right, BASE + 14.0, "end", "3′"))
            }
        }
    }

    /// An isoform's id and exons.
    pub fn isoform(&self, IsoformView { id, exons, .. }: &IsoformView, y: f64) -> Html {
        let whole = self.edges(exons[0].joined(exons[exons.len() - 1]));
        let boxes: String = exons.iter().map(|&exon| svg::rectangle(self.edges(exon), y - 6.0, 12.0)).collect();
        html! {
            title { (id) }
            g fill=(INK) { (svg::text(LEFT - 10.0, y, "end", svg::shortened(id, 18))) }
            path d={ (svg::line(whole.map(|x| (x, y)))) (boxes) } fill=(MUTED) stroke=(MUTED) {}
        }
    }
}

impl Profile {
    /// The value that fills the height of a plot of these.
    pub fn top<'a>(profiles: impl IntoIterator<Item = &'a Self>) -> f64 {
        let columns = profiles.into_iter().flat_map(|profile| profile.0.iter().flatten());
        Some(columns.map(|column| column.value).fold(0.0, f64::max)).filter(|&highest| highest > 0.0).unwrap_or(1.0)
    }

    /// Scaled to a mean of 1 over the exons.
    pub fn relative(mut self) -> Self {
        let columns = || self.0.iter().flatten().map(|column| ((column.to - column.from).abs(), column.value));
        let area: f64 = columns().map(|(width, value)| width * value).sum();
        let mean = area / columns().map(|(width, _)| width).sum::<f64>();
        self.0.iter_mut().flatten().for_each(|column| column.value /= mean.max(f64::MIN_POSITIVE));
        self
    }

    /// Path data for the area under it.
    pub fn area(&self, top: f64) -> String {
        let area = |columns: &Vec<Column>| {
            let steps = columns.iter().flat_map(|column| [column.from, column.to].map(|x| (x, y(column.value, top))));
            svg::line([(columns[0].from, BASE)].into_iter().chain(steps).chain([(columns[columns.len() - 1].to, BASE)]))
        };
        self.0.iter().map(area).collect()
    }

    /// A line over each exon, and a faint one across each intron.
    pub fn curve(&self, top: f64, class: &str, colour: &str) -> Html {
        let start = |columns: &[Column]| (columns[0].from, y(columns[0].value, top));
        let end = |columns: &[Column]| columns.last().map(|last| (last.to, y(last.value, top)));
        let over_exon = |columns: &Vec<Column>| {
            let middles = columns.iter().map(|column| (column.from.midpoint(column.to), y(column.value, top)));
            svg::line([start(columns)].into_iter().chain(middles).chain(end(columns)))
        };
        let bridges = self.0.windows(2).map(|pair| svg::line(end(&pair[0]).into_iter().chain([start(&pair[1])])));
        html! {
            g fill="none" stroke=(colour) stroke-linejoin="round" {
                path d=(bridges.collect::<String>()) opacity="0.4" {}
                path class=(class) d=(self.0.iter().map(over_exon).collect::<String>()) stroke-width="2" {}
            }
        }
    }
}

fn y(value: f64, top: f64) -> f64 {
    BASE - (BASE - TOP) * value / top
}

/// `cells` ascend and do not overlap.
fn mean(cells: &[Coverage], span: Span, value: fn(&Coverage) -> f64) -> f64 {
    let onwards = &cells[cells.partition_point(|cell| cell.span.end <= span.start)..];
    let inside = onwards.iter().take_while(|cell| cell.span.start < span.end);
    inside.map(|cell| f64::from(cell.span.overlap(span)) / f64::from(span.length()) * value(cell)).sum()
}
