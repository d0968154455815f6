//! A gene across a study's groups: each group's coverage, the isoforms, and their usage in each sample.

use maud::{Html, html};

use super::comparison::{GeneView, IsoformView};
use super::study::{Group, Study};
use super::svg::{self, INK, Pixel, RULE};
use super::switches::{FDR, IsoformChange, Switch, p_text};
use super::track::{BASE, LEFT, Profile, TOP, Track, WIDTH};

const RIGHT: f64 = 720.0;
/// The x of 0% and of 100%.
const NONE: f64 = 750.0;
const ALL: f64 = 950.0;
/// The height of one group's dots in an isoform's row.
const STRIP: f64 = 10.0;
const MOST_ISOFORMS: usize = 8;
/// In percent of the gene, in some group.
const LEAST_USAGE: f64 = 2.0;

/// A group, with the name and view of each sample that has fragments in the gene.
struct Side<'a> {
    group: &'a Group,
    samples: Vec<(&'a str, &'a GeneView)>,
}

impl Side<'_> {
    fn usage(&self, id: &str) -> impl Iterator<Item = (&str, f64)> {
        self.samples.iter().filter_map(move |&(name, view)| Some((name, view.shares_of(id)?.corrected)))
    }

    fn mean_usage(&self, id: &str) -> Option<f64> {
        let count = self.usage(id).count();
        (count > 0).then(|| self.usage(id).map(|(_, percent)| percent).sum::<f64>() / count as f64)
    }
}

/// `gene` is any sample's view of it.
pub fn draw(study: &Study, gene: &GeneView) -> Html {
    let side = |group| {
        let samples = study.samples_of(group).filter_map(|sample| {
            let view = sample.genes.switched.iter().chain(&sample.genes.asked).find(|view| view.is_like(gene))?;
            (view.isoforms.iter().any(|isoform| isoform.shares.corrected > 0.0)).then_some((&*sample.name, view))
        });
        Side { group, samples: samples.collect() }
    };
    let sides: Vec<Side> = study.groups.iter().map(side).collect();
    let switch = study.switches.as_ref().and_then(|switches| switches.of_gene(&gene.shift.id));
    let drawn = main_isoforms(gene, &sides, switch);
    let track = Track::new(gene, &drawn, RIGHT);

    let row_height = 8.0 + STRIP * sides.len().max(2) as f64;
    let key: Vec<String> = sides.iter().map(label).collect();
    let key: Vec<_> = key.iter().zip(&sides).map(|(label, side)| (label.as_str(), side.group.colour)).collect();
    let (legend, legend_height) = svg::legend(&key, [NONE, TOP + 8.0], WIDTH - NONE, 1);
    let first_row = (BASE + 34.0).max(TOP + legend_height + 50.0);
    let bottom = first_row + row_height * drawn.len() as f64;
    let verdict = switch.map(|switch| {
        let words = if switch.padj < FDR { "usage changes" } else { "no clear change" };
        format!(" · {words}, adjusted p {}", p_text(switch.padj))
    });
    let hidden = gene.isoforms.len() + gene.elsewhere.len() - drawn.len();
    let content = html! {
        (svg::heading(0.0, &svg::shortened(&gene.shift.name(), 100)))
        (svg::text(0.0, 38.0, "start", format_args!("{}{}", track.position(), verdict.unwrap_or_default())))
        (coverage(&track, &sides))
        (legend)
        (svg::text(NONE.midpoint(ALL), first_row - 28.0, "middle", "usage in each sample"))
        @for (percent, anchor) in [(0.0, "start"), (50.0, "middle"), (100.0, "end")] {
            (svg::text(x(percent), first_row - 10.0, anchor, format_args!("{percent}%")))
            path d=(svg::line([first_row, bottom].map(|y| (x(percent), y)))) stroke=(RULE) {}
        }
        @if switch.is_some() {
            @if sides.len() > 2 { (svg::text(ALL + 68.0, first_row - 28.0, "end", "largest")) }
            (svg::text(ALL + 68.0, first_row - 10.0, "end", "change"))
            (svg::text(WIDTH - 2.0, first_row - 10.0, "end", "adjusted p"))
        }
        @for (index, isoform) in drawn.iter().enumerate() {
            @let top = first_row + row_height * index as f64;
            @let middle = top + row_height / 2.0;
            path d=(svg::line([(NONE, top), (WIDTH, top)])) stroke=(RULE) {}
            g .usage {
                (track.isoform(isoform, middle))
                (dots(&sides, &isoform.id, middle))
                @if let Some(change) = switch.and_then(|switch| switch.of_isoform(&isoform.id)) { (test(change, middle)) }
            }
        }
        @if hidden > 0 { (svg::text(LEFT - 10.0, bottom + 8.0, "end", format_args!("{hidden} more"))) }
    };
    svg::figure(&format!("{} by group", gene.shift.name()), WIDTH, bottom + 20.0, content)
}

fn label(Side { group, samples }: &Side) -> String {
    let fragments: f64 = samples.iter().map(|(_, view)| view.shift.fragments).sum();
    format!("{} ({} fragments)", svg::shortened(&group.name, 24), svg::with_commas(fragments.round() as u64))
}

/// Those that change, and then the most used; by their usage.
fn main_isoforms<'a>(gene: &'a GeneView, sides: &[Side], switch: Option<&Switch>) -> Vec<&'a IsoformView> {
    let rated = gene.isoforms.iter().map(|isoform| {
        let padj = switch.and_then(|switch| switch.of_isoform(&isoform.id)?.padj);
        let usage = sides.iter().filter_map(|side| side.mean_usage(&isoform.id)).fold(0.0, f64::max);
        (padj.is_some_and(|padj| padj < FDR), usage, isoform)
    });
    let mut rated: Vec<_> = rated.collect();
    rated.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    rated.truncate(
        rated.partition_point(|&(changes, usage, _)| changes || usage >= LEAST_USAGE).clamp(1, MOST_ISOFORMS),
    );
    rated.sort_by(|a, b| b.1.total_cmp(&a.1));
    rated.into_iter().map(|(.., isoform)| isoform).collect()
}

/// Each group's is scaled to its own mean, so that usage shows and not expression.
fn coverage(track: &Track, sides: &[Side]) -> Html {
    let profile = |side: &Side| {
        let views: Vec<&GeneView> = side.samples.iter().map(|&(_, view)| view).collect();
        (track.profile(&views, |cell| cell.observed).relative(), side.group.colour)
    };
    let profiles: Vec<(Profile, &str)> = sides.iter().map(profile).collect();
    let top = Profile::top(profiles.iter().map(|(profile, _)| profile));
    html! {
        (track.axes(top, "relative coverage"))
        @for (profile, colour) in &profiles { path d=(profile.area(top)) fill=(colour) opacity="0.12" {} }
        @for (profile, colour) in &profiles { (profile.curve(top, "group", colour)) }
    }
}

/// A strip for each group, with a dot for each sample and a bar at their mean.
fn dots(sides: &[Side], id: &str, middle: f64) -> Html {
    html! {
        @for (index, side) in sides.iter().enumerate() {
            @let y = middle + STRIP * (index as f64 - (sides.len() - 1) as f64 / 2.0);
            g fill=(side.group.colour) fill-opacity="0.7" {
                @for (sample, percent) in side.usage(id) {
                    circle cx=(Pixel(x(percent))) cy=(Pixel(y)) r="3.5" { title { (format!("{sample}: {percent:.1}%")) } }
                }
            }
            @if let Some(mean) = side.mean_usage(id) {
                path d=(svg::line([-0.5, 0.5].map(|half| (x(mean), y + half * STRIP)))) stroke=(INK) stroke-width="1.5" {}
            }
        }
    }
}

fn test(change: &IsoformChange, y: f64) -> Html {
    let is_clear = change.padj.is_some_and(|padj| padj < FDR);
    html! {
        g fill=[is_clear.then_some(INK)] font-weight=[is_clear.then_some("bold")] {
            title { "from " (change.from) " to " (change.to) }
            @if let Some(points) = change.points { (svg::text(ALL + 68.0, y, "end", format_args!("{points:+.1}"))) }
            (svg::text(WIDTH - 2.0, y, "end", change.padj.map_or("–".into(), p_text)))
        }
    }
}

fn x(percent: f64) -> f64 {
    NONE + (ALL - NONE) * percent / 100.0
}
