//! The HTML page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::curves::{self, PANELS, Points};
use super::gene::{ENOUGH_FRAGMENTS, GeneView};
use super::metrics::METRICS;
use super::overlay::{self, Line, Overlay};
use super::sample::{Changes, LARGE_CHANGE, Sample};
use super::{Study, gene_figure, library_table, usage_figure};

/// With this the browser itself refuses every request.
const NO_NETWORK: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn page(study: &Study) -> Markup {
    let subject = match &study.samples[..] {
        [sample] => sample.name.clone(),
        samples => format!("{} samples", samples.len()),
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
                style { (PreEscaped(include_str!("report.css"))) }
                noscript { style { "section.genes { display: block } .picker, .save { display: none }" } }
            }
            body {
                h1 { "NURD report: " (subject) }
                (headlines(&study.samples))
                h2 { "Libraries" }
                (library_table::draw(study))
                (bias(study))
                (genes(&study.samples))
                script type="module" { (PreEscaped(include_str!("report.js"))) }
            }
        }
    }
}

fn headlines(samples: &[Sample]) -> Markup {
    let mut models: Vec<&str> = samples.iter().map(|sample| sample.model).collect();
    models.sort_unstable();
    models.dedup();
    html! {
        p {
            "Model: " (models.join(", ")) ". Version " (env!("CARGO_PKG_VERSION")) "."
            @if samples.len() > 1 { " These figures are the medians of the samples." }
        }
        dl .headlines {
            @for metric in METRICS.iter().filter(|metric| samples.iter().any(|sample| (metric.of)(sample).is_some())) {
                div title=(metric.description) {
                    dt { (metric.title) }
                    dd { (metric.text(Some(curves::median(samples.iter().filter_map(metric.of))))) }
                }
            }
        }
    }
}

fn bias(study: &Study) -> Markup {
    let is_outlier: Vec<bool> = (0..study.samples.len()).map(|sample| study.is_outlier(sample)).collect();
    let is_only_sample = study.samples.len() == 1;
    let colours = overlay::colours(&is_outlier);
    let lines = |points: &dyn Fn(&Sample) -> Points, outliers: &[bool]| {
        let lines = study.samples.iter().enumerate().map(|(index, sample)| Line {
            sample: &sample.name,
            colour: colours[index],
            is_outlier: outliers.get(index) == Some(&true),
            points: points(sample),
        });
        lines.filter(|line| !line.points.is_empty()).collect()
    };
    let lengths = Overlay {
        title: "Fragment lengths",
        x_title: "nt",
        y_title: "percent of pairs, per 10 nt",
        reference: None,
        is_only_sample,
        lines: lines(&Sample::length_histogram, &[]),
    };
    html! {
        h2 { "Global curves and fragment lengths" }
        p {
            "A global curve says how likely a fragment is to be sequenced, by where it lies and what it is made of. "
            "Without bias it would follow the dashed line."
            @if study.samples.len() > 2 && !is_outlier.contains(&true) { " No sample stands out." }
        }
        @if is_outlier.contains(&true) {
            ul .outliers {
                @for (index, sample) in study.samples.iter().enumerate().filter(|&(index, _)| is_outlier[index]) {
                    @let panels = PANELS.iter().zip(&study.outliers).filter(|(_, outliers)| outliers[index]);
                    li {
                        b { (sample.name) } " is an outlier: "
                        (panels.map(|(panel, _)| panel.title).collect::<Vec<_>>().join("; "))
                    }
                }
            }
        }
        div .panels {
            @for (index, panel) in PANELS.iter().enumerate() {
                (Overlay {
                    title: panel.title,
                    x_title: panel.x_title,
                    y_title: "relative weight",
                    reference: Some(1.0),
                    is_only_sample,
                    lines: lines(&|sample| sample.curve(index), &study.outliers[index]),
                }.draw())
            }
            (lengths.draw())
        }
    }
}

fn genes(samples: &[Sample]) -> Markup {
    let mut asked: Vec<&str> = Vec::new();
    for view in samples.iter().flat_map(|sample| &sample.changes.asked) {
        asked.extend(Some(view.change.id.as_str()).filter(|id| !asked.contains(id)));
    }
    html! {
        h2 { "What the correction did" }
        p {
            "Each gene is solved twice: with the curves, and as if coverage were even. "
            "Exons are drawn to scale and introns are squeezed."
        }
        @if samples.len() > 1 {
            @for id in asked { (usage_figure::draw(&views_of(samples, id))) }
            label .picker { "Sample" select { @for sample in samples { option { (sample.name) } } } }
        }
        @for (index, sample) in samples.iter().enumerate() {
            section .genes hidden[index > 0] { (changes(&sample.changes, &sample.name)) }
        }
    }
}

fn views_of<'a>(samples: &'a [Sample], id: &str) -> Vec<(&'a str, Vec<&'a GeneView>)> {
    let views =
        |sample: &'a Sample| sample.changes.asked.iter().filter(|view| view.change.id == id).collect::<Vec<_>>();
    samples.iter().map(|sample| (sample.name.as_str(), views(sample))).filter(|(_, views)| !views.is_empty()).collect()
}

fn changes(changes: &Changes, sample: &str) -> Markup {
    html! {
        @for view in &changes.asked { (gene_figure::draw(view, sample)) }
        h3 { "The genes that changed most in " (sample) }
        p {
            @if changes.compared == 0 {
                "No gene with several isoforms has " (ENOUGH_FRAGMENTS) " fragments, so percentages are rough."
            } @else {
                "Genes with several isoforms and at least " (ENOUGH_FRAGMENTS) " fragments: " b { (changes.compared) }
                ". Moved by over " (LARGE_CHANGE) " points: " b { (changes.large) }
                ". With a new major isoform: " b { (changes.new_majors) } "."
            }
            @if changes.listed.is_empty() { " The correction changed no gene." }
        }
        @for view in &changes.drawn { (gene_figure::draw(view, sample)) }
        @if changes.listed.len() > changes.drawn.len() {
            details {
                summary { "The " (changes.listed.len()) " largest changes" }
                table {
                    thead { tr { th { "Gene" } th { "Fragments" } th { "Points moved" } th { "Major isoform" } } }
                    tbody {
                        @for change in &changes.listed {
                            tr {
                                td { (change.name()) }
                                td { (format!("{:.0}", change.fragments)) }
                                td { (format!("{:.1}", change.points)) }
                                td { @if change.has_new_major { "new" } @else { "same" } }
                            }
                        }
                    }
                }
            }
        }
    }
}
