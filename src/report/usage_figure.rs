//! One gene's isoform percentages across a study, with and without correction.

use maud::{Html, html};

use super::comparison::{GeneView, Shares};
use super::study::{Member, Study};
use super::svg::{self, GREY, INK, PALETTE};

type Percent = fn(Shares) -> f64;

const WIDTH: f64 = 1100.0;
const TOP: f64 = 62.0;
const PANEL: f64 = 350.0;
const PANELS: [(f64, &str, Percent); 2] =
    [(150.0, "without correction", |shares| shares.plain), (530.0, "with correction", |shares| shares.corrected)];
/// In a study with more samples than this, the bars are too thin for labels, and are named on hovering.
const LABELLED: usize = 48;

/// For a gene id that was asked for.
pub fn draw(study: &Study, id: &str) -> Html {
    let views = study
        .members
        .iter()
        .map(|member| (member, member.sample.genes.asked.iter().filter(|view| view.shift.id == id)));
    let mut samples: Vec<(&Member, Vec<&GeneView>)> = views.map(|(member, views)| (member, views.collect())).collect();
    samples.retain(|(_, views)| !views.is_empty());
    let mut totals = std::collections::BTreeMap::<&str, f64>::new();
    for isoform in samples.iter().flat_map(|(_, views)| views).flat_map(|view| &view.isoforms) {
        *totals.entry(&isoform.id).or_default() += isoform.shares.plain + isoform.shares.corrected;
    }
    let mut ids: Vec<&str> = totals.keys().copied().collect();
    ids.sort_by(|a, b| totals[b].total_cmp(&totals[a]));
    let mut key: Vec<(&str, &str)> = ids.into_iter().zip(PALETTE).collect();
    let coloured = key.len();
    key.extend((totals.len() > coloured).then_some(("others", GREY)));

    let row = (520.0 / samples.len() as f64).clamp(if samples.len() > LABELLED { 4.0 } else { 15.0 }, 24.0);
    let bottom = TOP + row * samples.len() as f64;
    let (legend, legend_height) = svg::legend(&key, [905.0, TOP + 8.0], WIDTH - 905.0, 1);
    let title = format!("{} in all samples", svg::shortened(&samples[0].1[0].shift.name(), 90));
    let content = html! {
        (svg::heading(0.0, &title))
        @for (left, title, _) in PANELS {
            g fill=(INK) { (svg::text(left, TOP - 14.0, "start", title)) }
            @for (share, anchor) in [(0.0, "start"), (0.5, "middle"), (1.0, "end")] {
                (svg::text(left + share * PANEL, bottom + 10.0, anchor, format_args!("{}%", share * 100.0)))
            }
        }
        @for (index, (member, views)) in samples.iter().enumerate() {
            @let top = TOP + row * index as f64;
            @let name = &member.sample.name;
            g {
                title { (name) }
                @if let Some(group) = study.group_of(member) {
                    path d=(svg::rectangle([142.0, 147.0], top, row)) fill=(group.colour) { title { (group.name) } }
                }
                @if samples.len() <= LABELLED { (svg::text(137.0, top + row * 0.42, "end", svg::shortened(name, 18))) }
                @for (left, _, percent) in PANELS { (bar(views, &key[..coloured], percent, [left, top], row * 0.84)) }
            }
        }
        (legend)
    };
    svg::figure(&title, WIDTH, (bottom + 24.0).max(TOP + legend_height + 8.0), content)
}

fn bar(views: &[&GeneView], key: &[(&str, &str)], percent: Percent, at: [f64; 2], height: f64) -> Html {
    let isoforms = || views.iter().flat_map(|view| &view.isoforms);
    let [left, top] = at;
    let mut x = left;
    let parts = key.iter().filter_map(|(id, colour)| {
        let start = x;
        x += PANEL * percent(isoforms().find(|isoform| isoform.id == *id)?.shares) / 100.0;
        (x > start).then(|| (svg::rectangle([start, x], top, height), colour))
    });
    html! {
        @if isoforms().any(|isoform| percent(isoform.shares) > 0.0) {
            path d=(svg::rectangle([left, left + PANEL], top, height)) fill=(GREY) {}
        }
        @for (path, colour) in parts { path d=(path) fill=(colour) {} }
    }
}
