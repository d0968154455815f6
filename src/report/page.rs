//! The HTML page.

use std::io::{self, Write};

use maud::{DOCTYPE, Html, html};

use super::curves::{self, PANELS, Panel};
use super::metrics::METRICS;
use super::overlay::{Line, Overlay};
use super::study::{Member, Study};
use super::svg::{self, PALETTE};
use super::{gene_sections, group_bias, library_table};

/// With this the browser itself refuses every request.
const NO_NETWORK: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn write(study: &Study, mut out: impl Write) -> io::Result<()> {
    out.write_all((page(study).into_string() + "\n").as_bytes())
}

fn page(study: &Study) -> Html {
    let subject = match &study.members[..] {
        [member] => member.sample.name.clone(),
        members => format!("{} samples", members.len()),
    };
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(NO_NETWORK);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "NURD report: " (subject) }
                style { (Html::from_already_escaped_const(include_str!("report.css"))) }
                noscript { style { "section.genes { display: block } .picker, .save { display: none }" } }
            }
            body {
                h1 { "NURD report: " (subject) }
                (headlines(study))
                (group_bias::verdict(study))
                (gene_sections::by_group(study))
                h2 { "Libraries" }
                (library_table::draw(study))
                (bias(study))
                (gene_sections::by_sample(study))
                script type="module" { (Html::from_already_escaped_const(include_str!("report.js"))) }
            }
        }
    }
}

fn headlines(study: &Study) -> Html {
    let mut models: Vec<&str> = study.samples().map(|sample| sample.model).collect();
    models.sort_unstable();
    models.dedup();
    html! {
        p {
            "Model: " (models.join(", ")) ". Version " (env!("CARGO_PKG_VERSION")) "."
            @if study.members.len() > 1 { " These figures are the medians of the samples." }
        }
        dl .headlines {
            @for metric in METRICS.iter().filter(|metric| study.samples().any(|sample| (metric.of)(sample).is_some())) {
                div title=(metric.description) {
                    dt { (metric.title) }
                    dd { (metric.text(Some(curves::median(study.samples().filter_map(metric.of))))) }
                }
            }
        }
    }
}

fn bias(study: &Study) -> Html {
    let outliers: Vec<&Member> = study.members.iter().filter(|member| member.is_outlier()).collect();
    let is_only_sample = study.members.len() == 1;
    let lengths = Overlay {
        title: "Fragment lengths",
        x_title: "nt",
        y_title: "percent of fragments, per 10 nt",
        reference: None,
        is_only_sample,
        lines: lines(study, None),
    };
    html! {
        h2 { "Global curves and fragment lengths" }
        p {
            "A global curve says how likely a fragment is to be sequenced, by where it lies and what it is made of. "
            "Without bias it would follow the dashed line."
            @if study.members.len() > 2 && outliers.is_empty() { " No sample stands out." }
        }
        @if !outliers.is_empty() {
            ul .warning {
                @for Member { sample, outlier_in, .. } in outliers {
                    li {
                        b { (sample.name) } " is an outlier: "
                        (outlier_in.iter().map(|panel| panel.title).collect::<Vec<_>>().join("; "))
                    }
                }
            }
        }
        div .panels {
            @for panel in PANELS {
                (Overlay {
                    title: panel.title,
                    x_title: panel.x_title,
                    y_title: "relative weight",
                    reference: Some(1.0),
                    is_only_sample,
                    lines: lines(study, Some(panel)),
                }.draw())
            }
            (lengths.draw())
        }
    }
}

/// The samples' curves in a panel, or else their fragment lengths. A line has its group's colour. Without groups,
/// every sample of a small study has its own; of a large one, only the outliers.
fn lines<'a>(study: &'a Study, panel: Option<&Panel>) -> Vec<Line<'a>> {
    let mut colours = (0..).map(svg::colour);
    let lines = study.members.iter().map(|member @ Member { sample, outlier_in, .. }| {
        let is_outlier = outlier_in.iter().any(|own| Some(*own) == panel);
        let key = match study.group_of(member) {
            Some(group) => Some((group.name.clone(), group.colour)),
            None if member.is_outlier() || study.members.len() <= PALETTE.len() => {
                colours.next().map(|colour| (sample.name.clone() + if is_outlier { " (outlier)" } else { "" }, colour))
            }
            None => None,
        };
        let points = panel.map_or_else(|| sample.length_histogram(), |panel| panel.points(&sample.global));
        Line { sample: &sample.name, key, points }
    });
    lines.filter(|line| !line.points.is_empty()).collect()
}
