//! Tells whether the groups differ in their libraries' biases, which can pass for a switch.

use maud::{Html, html};

use super::curves;
use super::study::{Group, Study};
use crate::data::GlobalCurve;

/// Two groups differ if one's figure is this many times the other's...
const NOTICEABLE: f64 = 1.15;
/// ...and the difference is this many standard errors, by the samples' own scatter.
const STANDARD_ERRORS: f64 = 2.0;

struct Bias {
    name: &'static str,
    figures: &'static [Figure],
}

/// A ratio of weights, which is 1 without bias.
struct Figure {
    words: &'static str,
    /// None if the curve lacks its axis.
    of: fn(&GlobalCurve) -> Option<f64>,
}

const BIASES: [Bias; 2] = [
    Bias { name: "Decay", figures: &[Figure { words: "the 3′ bias is", of: curves::three_prime_bias }] },
    Bias {
        name: "GC bias",
        figures: &[
            Figure { words: "GC-rich fragments weigh", of: |curve| curves::gc_weight(curve, 60.0) },
            Figure { words: "GC-poor fragments weigh", of: |curve| curves::gc_weight(curve, 30.0) },
        ],
    },
];

pub fn verdict(study: &Study) -> Html {
    if study.groups.len() < 2 {
        return html! {};
    }
    let is_known = |figure: &Figure| study.samples().any(|sample| (figure.of)(&sample.global).is_some());
    let known = BIASES.iter().filter(|bias| bias.figures.iter().any(is_known));
    let found =
        known.map(|bias| (bias.name, bias.figures.iter().filter_map(|it| difference(study, it)).collect::<Vec<_>>()));
    let (alike, differing): (Vec<_>, Vec<_>) = found.partition(|(_, differences)| differences.is_empty());
    html! {
        @if !differing.is_empty() {
            ul .warning #confounded {
                @for (name, differences) in differing {
                    li { b { (name) " differs between the groups" } ": " (differences.join("; ")) "." }
                }
                li { "The estimates are corrected for this, but what remains can pass for a switch. Check each one's coverage." }
            }
        }
        @if !alike.is_empty() { p .alike { @for (name, _) in alike { (name) " does not differ between the groups. " } } }
    }
}

/// Words for the two groups that lie furthest apart, of those that differ.
fn difference(study: &Study, figure: &Figure) -> Option<String> {
    let summaries: Vec<Summary> = study.groups.iter().map(|group| Summary::new(study, group, figure)).collect();
    let pairs = summaries.iter().flat_map(|low| summaries.iter().map(move |high| (high.mean - low.mean, low, high)));
    let differ = pairs.filter(|&(gap, low, high)| {
        gap > NOTICEABLE.ln() && gap > STANDARD_ERRORS * (low.variance_of_mean + high.variance_of_mean).sqrt()
    });
    let (_, low, high) = differ.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let [low, high] = [low, high].map(|summary| format!("{:.2}× in {}", summary.mean.exp(), summary.group.name));
    Some(format!("{} {high} and {low}", figure.words))
}

/// Of the logarithms of a group's figures.
struct Summary<'a> {
    group: &'a Group,
    mean: f64,
    variance_of_mean: f64,
}

impl<'a> Summary<'a> {
    fn new(study: &Study, group: &'a Group, figure: &Figure) -> Self {
        let logs: Vec<f64> =
            study.samples_of(group).map(|sample| (figure.of)(&sample.global).map_or(0.0, f64::ln)).collect();
        let count = logs.len() as f64;
        let mean = logs.iter().sum::<f64>() / count;
        let squares: f64 = logs.iter().map(|log| (log - mean).powi(2)).sum();
        Self { group, mean, variance_of_mean: squares / (count - 1.0).max(1.0) / count }
    }
}
