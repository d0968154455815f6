//! A row for each sample: where its fragments went, and its key figures.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::Study;
use super::metrics::METRICS;
use super::sample::Protocol;
use super::svg::{self, GREY, MUTED, PALETTE};
use crate::data::FragmentFate;

/// For the fates, in the order of [`FragmentFate::ALL`].
const COLOURS: [&str; FragmentFate::ALL.len()] =
    [PALETTE[0], PALETTE[5], MUTED, PALETTE[1], PALETTE[3], PALETTE[4], GREY, PALETTE[2], PALETTE[6], PALETTE[7]];

pub fn draw(study: &Study) -> Markup {
    let counted = study.samples.iter().flat_map(|sample| &sample.fates).filter(|&(_, &count)| count > 0);
    let mut unlisted: BTreeSet<&str> = counted.map(|(fate, _)| fate.as_str()).collect();
    let known = FragmentFate::ALL.into_iter().zip(COLOURS).map(|((_, fate, words), colour)| (fate, words, colour));
    let mut fates: Vec<_> = known.filter(|(fate, ..)| unlisted.remove(fate)).collect();
    fates.extend(unlisted.into_iter().map(|fate| (fate, fate, MUTED)));
    html! {
        div .scroll {
            table #libraries {
                thead { tr {
                    th { "Sample" } th .wide { "Where the fragments went" } th { "Protocol" }
                    @for metric in &METRICS { th title=(metric.description) { (metric.title) } }
                } }
                tbody { @for (index, sample) in study.samples.iter().enumerate() {
                    tr .outlier[study.is_outlier(index)] {
                        td { (sample.name) }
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
        p .key { @for (_, title, colour) in &fates { span { i style={ "background:" (colour) } {} (title) } } }
    }
}

fn protocol(protocol: &Protocol) -> String {
    let pairing = protocol.is_paired.map(|is_paired| if is_paired { "paired" } else { "single" });
    let strand = protocol.sense_share.map(|share| match share {
        ..=0.2 => "reverse-stranded",
        0.8.. => "forward-stranded",
        0.4..=0.6 => "unstranded",
        _ => "partly stranded",
    });
    [pairing, strand].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
