//! A gene's isoforms under its coverage, with their percentages with and without correction.

use maud::{Markup, html};

use super::gene::{GeneView, Shares};
use super::svg::{self, CORRECTED, GREY, INK, MUTED, RULE, UNCORRECTED};
use super::track::{Column, Track};
use crate::reference::{Span, Strand};

const WIDTH: f64 = 1100.0;
const LEFT: f64 = 150.0;
const RIGHT: f64 = 880.0;
const BARS: f64 = 905.0;
const FULL_BAR: f64 = 155.0;
const TOP: f64 = 66.0;
const BASE: f64 = 216.0;
const ROW: f64 = 27.0;

pub fn draw(gene: &GeneView, sample: &str) -> Markup {
    let exons = gene.isoforms.iter().flat_map(|isoform| isoform.exons.iter().copied()).collect();
    let track = Track::new(exons, if gene.strand == Strand::Reverse { [RIGHT, LEFT] } else { [LEFT, RIGHT] });
    let row = |index: usize| BASE + 40.0 + ROW * index as f64;
    let rows = gene.isoforms.len() + usize::from(gene.others.is_some());
    let place = format!(
        "{}:{}–{}",
        gene.contig,
        svg::with_commas(track.span().start.one_based().into()),
        svg::with_commas(track.span().end.0.into())
    );
    let fragments = svg::with_commas(gene.change.fragments.round() as u64);
    let strand = match gene.strand {
        Strand::Forward => " (+)",
        Strand::Reverse => " (−)",
        Strand::Unknown => "",
    };
    let shares = gene.isoforms.iter().map(|isoform| isoform.shares).chain(gene.others.map(|others| others.1));
    let per_point = FULL_BAR / shares.map(Shares::larger).fold(1.0, f64::max);
    let key = [("observed", GREY), ("fit without correction", UNCORRECTED), ("fit with correction", CORRECTED)];
    let content = html! {
        (svg::heading(0.0, &svg::shortened(&gene.change.name(), 100)))
        (svg::text(0.0, 38.0, "start", format_args!(
            "{sample} · {place}{strand} · {fragments} fragments · the correction moves {:.1} points", gene.change.points
        )))
        (svg::legend(&key, [BARS, TOP + 8.0], WIDTH - BARS, 1).0)
        (coverage(&track.columns(&gene.coverage), gene.unit))
        @if gene.strand != Strand::Unknown {
            (svg::text(LEFT, BASE + 14.0, "start", "5′"))
            (svg::text(RIGHT, BASE + 14.0, "end", "3′"))
        }
        (svg::text(BARS, BASE + 14.0, "start", "isoform percentage"))
        @for (index, isoform) in gene.isoforms.iter().enumerate() {
            g .isoform {
                title { (isoform.id) }
                g fill=(INK) { (svg::text(LEFT - 10.0, row(index), "end", svg::shortened(&isoform.id, 18))) }
                (structure(&track, &isoform.exons, row(index)))
                (bars(isoform.shares, per_point, row(index)))
            }
        }
        @if let Some((count, shares)) = gene.others {
            (svg::text(LEFT - 10.0, row(rows - 1), "end", format_args!("{count} more")))
            (bars(shares, per_point, row(rows - 1)))
        }
    };
    svg::figure(&format!("{} in {sample}", gene.change.name()), WIDTH, row(rows) - 8.0, content)
}

fn coverage(exons: &[Vec<Column>], unit: &str) -> Markup {
    let highest = exons.iter().flatten().flat_map(|column| column.1).fold(0.0, f64::max);
    let top = if highest > 0.0 { highest } else { 1.0 };
    let y = |value: f64| BASE - (BASE - TOP) * value / top;
    let area = |columns: &Vec<Column>| {
        let steps = columns.iter().flat_map(|(edges, values)| edges.map(|x| (x, y(values[0]))));
        let (from, to) = (columns[0].0[0], columns[columns.len() - 1].0[1]);
        svg::line([(from, BASE)].into_iter().chain(steps).chain([(to, BASE)]))
    };
    let curve = |columns: &Vec<Column>, series: usize| {
        let (first, last) = (columns[0], columns[columns.len() - 1]);
        let middles = columns.iter().map(|([from, to], values)| ((from + to) / 2.0, y(values[series])));
        svg::line([(first.0[0], y(first.1[series]))].into_iter().chain(middles).chain([(last.0[1], y(last.1[series]))]))
    };
    let bridge = |pair: &[Vec<Column>], series: usize| {
        let (before, after) = (pair[0][pair[0].len() - 1], pair[1][0]);
        svg::line([(before.0[1], y(before.1[series])), (after.0[0], y(after.1[series]))])
    };
    html! {
        @for value in svg::ticks(0.0, top).into_iter().filter(|&value| value <= top) {
            path d=(svg::line([(LEFT, y(value)), (RIGHT, y(value))])) stroke=(RULE) {}
            (svg::text(LEFT - 10.0, y(value), "end", value))
        }
        g transform="rotate(-90)" { (svg::text(-(TOP + BASE) / 2.0, LEFT - 62.0, "middle", unit)) }
        path .observed d=(exons.iter().map(area).collect::<String>()) fill=(GREY) {}
        g fill="none" stroke-width="2" stroke-linejoin="round" {
            @for (class, series, colour) in [("flat", 2, UNCORRECTED), ("fitted", 1, CORRECTED)] {
                path d=(exons.windows(2).map(|pair| bridge(pair, series)).collect::<String>()) stroke=(colour)
                    stroke-width="1" opacity="0.4" {}
                path class=(class) d=(exons.iter().map(|exon| curve(exon, series)).collect::<String>()) stroke=(colour) {}
            }
        }
    }
}

fn structure(track: &Track, exons: &[Span], y: f64) -> Markup {
    let whole = track.place(Span { start: exons[0].start, end: exons[exons.len() - 1].end });
    let boxes: String = exons.iter().map(|&exon| svg::rectangle(track.place(exon), y - 6.0, 12.0)).collect();
    html! { path d={ (svg::line(whole.map(|x| (x, y)))) (boxes) } fill=(MUTED) stroke=(MUTED) {} }
}

fn bars(shares: Shares, per_point: f64, y: f64) -> Markup {
    html! {
        @for (percent, colour, y) in [(shares.plain, UNCORRECTED, y - 5.5), (shares.corrected, CORRECTED, y + 5.5)] {
            @let end = BARS + (per_point * percent).max(1.0);
            path d=(svg::rectangle([BARS, end], y - 4.5, 9.0)) fill=(colour) {}
            g font-size="11" { (svg::text(end + 5.0, y - 0.5, "start", format_args!("{percent:.1}"))) }
        }
    }
}
