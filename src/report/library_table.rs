//! A row for each sample: where its fragments went, and its key figures.

use std::collections::BTreeSet;

use maud::{Html, html};

use super::metrics::METRICS;
use super::sample::Protocol;
use super::study::{Member, Study};
use super::svg::{self, GREY, MUTED, PALETTE};
use crate::data::FragmentFate;

pub fn draw(study: &Study) -> Html {
    let counted = study.samples().flat_map(|sample| &sample.fates).filter(|&(_, &count)| count > 0);
    let mut unlisted: BTreeSet<&str> = counted.map(|(fate, _)| fate.as_str()).collect();
    let known = FragmentFate::ALL.into_iter().map(|(fate, name, words)| (name, words, colour(fate)));
    let mut fates: Vec<_> = known.filter(|(fate, ..)| unlisted.remove(fate)).collect();
    fates.extend(unlisted.into_iter().map(|fate| (fate, fate, MUTED)));
    html! {
        div .scroll {
            table #libraries {
                thead { tr {
                    th { "Sample" } @if !study.groups.is_empty() { th .group { "Group" } }
                    th .wide { "Where the fragments went" } th { "Protocol" }
                    @for metric in &METRICS { th title=(metric.description) { (metric.title) } }
                } }
                tbody { @for member @ Member { sample, .. } in &study.members {
                    tr .outlier[member.is_outlier()] {
                        td { (sample.name) }
                        @if let Some(group) = study.group_of(member) { td .group { (swatch(group.colour)) (group.name) } }
                        td .wide { div .fates { @for (fate, title, colour) in &fates {
                            @let count = sample.fates.get(*fate).copied().unwrap_or(0);
                            @let percent = 100.0 * count as f64 / sample.fragments().unwrap_or(0.0).max(1.0);
                            span style=(format!("width:{percent:.2}%;background:{colour}"))
                                title=(format!("{title}: {} ({percent:.1}%)", svg::with_commas(count))) {}
                        } } }
                        td { (protocol(&sample.protocol)) }
                        @for metric in &METRICS { td { (metric.text((metric.of)(sample))) } }
                    }
                } }
            }
        }
        p .key { @for (_, title, colour) in &fates { span { (swatch(colour)) (title) } } }
    }
}

fn swatch(colour: &str) -> Html {
    html! { i .swatch style={ "background:" (colour) } {} }
}

fn colour(fate: FragmentFate) -> &'static str {
    let [blue, orange, green, red, pink, sky, violet, black] = PALETTE;
    match fate {
        FragmentFate::Isoform => blue,
        FragmentFate::Unspliced => sky,
        FragmentFate::NoIsoform => orange,
        FragmentFate::Intergenic => red,
        FragmentFate::UnannotatedContig => pink,
        FragmentFate::Unmapped => GREY,
        FragmentFate::Duplicate => green,
        FragmentFate::QcFailed => violet,
        FragmentFate::Long => black,
        _ => MUTED,
    }
}

fn protocol(protocol: &Protocol) -> String {
    let pairing = protocol.is_paired.map(|is_paired| if is_paired { "paired" } else { "single" });
    let pairing = protocol.is_long.then_some("long reads").or(pairing);
    let strand = protocol.sense_share.map(|share| match share {
        ..=0.2 => "reverse-stranded",
        0.8.. => "forward-stranded",
        0.4..=0.6 => "unstranded",
        _ => "partly stranded",
    });
    [pairing, strand].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
