//! A gene's isoforms under its coverage in one sample, with their percentages with and without correction.

use maud::{Html, html};

use super::comparison::{GeneView, IsoformView, Shares};
use super::svg::{self, CORRECTED, GREY, UNCORRECTED};
use super::track::{BASE, LEFT, Profile, TOP, Track, WIDTH};

const RIGHT: f64 = 880.0;
const BARS: f64 = 905.0;
const FULL_BAR: f64 = 155.0;
const ROW: f64 = 27.0;

/// Shows up to `most` isoforms: the largest, and the others that reach `least` percent.
pub fn draw(gene: &GeneView, sample: &str, most: usize, least: f64) -> Html {
    let mut drawn: Vec<&IsoformView> = gene.isoforms.iter().collect();
    drawn.sort_by(|a, b| b.shares.larger().total_cmp(&a.shares.larger()));
    let hidden = drawn.split_off(drawn.partition_point(|isoform| isoform.shares.larger() >= least).clamp(1, most));
    drawn.sort_by(|a, b| b.shares.corrected.total_cmp(&a.shares.corrected));
    let others = hidden.iter().map(|isoform| isoform.shares).chain(gene.elsewhere.iter().copied()).reduce(Shares::plus);

    let track = Track::new(gene, &drawn, RIGHT);
    let observed = track.profile(&[gene], |cell| cell.observed);
    let (flat, fitted) = (track.profile(&[gene], |cell| cell.flat), track.profile(&[gene], |cell| cell.fitted));
    let top = Profile::top([&observed, &flat, &fitted]);
    let row = |index: usize| BASE + 40.0 + ROW * index as f64;
    let fragments = svg::with_commas(gene.shift.fragments.round() as u64);
    let shares = drawn.iter().map(|isoform| isoform.shares).chain(others);
    let per_point = FULL_BAR / shares.map(Shares::larger).fold(1.0, f64::max);
    let key = [("observed", GREY), ("fit without correction", UNCORRECTED), ("fit with correction", CORRECTED)];
    let content = html! {
        (svg::heading(0.0, &svg::shortened(&gene.shift.name(), 100)))
        (svg::text(0.0, 38.0, "start", format_args!(
            "{sample} · {} · {fragments} fragments · the correction moves {:.1} points", track.position(), gene.shift.points
        )))
        (svg::legend(&key, [BARS, TOP + 8.0], WIDTH - BARS, 1).0)
        (track.axes(top, gene.unit))
        path .observed d=(observed.area(top)) fill=(GREY) {}
        (flat.curve(top, "flat", UNCORRECTED))
        (fitted.curve(top, "fitted", CORRECTED))
        (svg::text(BARS, BASE + 14.0, "start", "isoform percentage"))
        @for (index, isoform) in drawn.iter().enumerate() {
            g .isoform { (track.isoform(isoform, row(index))) (bars(isoform.shares, per_point, row(index))) }
        }
        @if let Some(shares) = others {
            (svg::text(LEFT - 10.0, row(drawn.len()), "end", format_args!("{} more", hidden.len() + gene.elsewhere.len())))
            (bars(shares, per_point, row(drawn.len())))
        }
    };
    let height = row(drawn.len() + usize::from(others.is_some())) - 8.0;
    svg::figure(&format!("{} in {sample}", gene.shift.name()), WIDTH, height, content)
}

fn bars(shares: Shares, per_point: f64, y: f64) -> Html {
    html! {
        @for (percent, colour, y) in [(shares.plain, UNCORRECTED, y - 5.5), (shares.corrected, CORRECTED, y + 5.5)] {
            @let end = BARS + (per_point * percent).max(1.0);
            path d=(svg::rectangle([BARS, end], y - 4.5, 9.0)) fill=(colour) {}
            g font-size="11" { (svg::text(end + 5.0, y - 0.5, "start", format_args!("{percent:.1}"))) }
        }
    }
}
