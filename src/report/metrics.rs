//! The key figures of a sample, for the page and for MultiQC alike.

use super::sample::Sample;
use super::{curves, svg};

pub struct Metric {
    pub key: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub unit: &'static str,
    pub decimals: usize,
    /// None where the stream does not tell.
    pub of: fn(&Sample) -> Option<f64>,
}

impl Metric {
    pub fn text(&self, value: Option<f64>) -> String {
        match value {
            None => "–".into(),
            Some(value) if self.decimals == 0 => svg::with_commas(value.round() as u64) + self.unit,
            Some(value) => format!("{value:.*}{}", self.decimals, self.unit),
        }
    }
}

pub const METRICS: [Metric; 6] = [
    Metric {
        key: "fragments",
        title: "Fragments",
        description: "All fragments in the input, mapped or not",
        unit: "",
        decimals: 0,
        of: Sample::fragments,
    },
    Metric {
        key: "assigned",
        title: "Fit an isoform",
        description: "The share of all fragments that fit an annotated isoform",
        unit: "%",
        decimals: 1,
        of: |sample| sample.assigned_share().map(|share| 100.0 * share),
    },
    Metric {
        key: "sense",
        title: "Sense",
        description: "First reads on their gene's strand: about 50% if unstranded, about 0% if reverse-stranded",
        unit: "%",
        decimals: 1,
        of: |sample| sample.protocol.sense_share.map(|share| 100.0 * share),
    },
    Metric {
        key: "length",
        title: "Fragment length",
        description: "The mean; single reads do not show it",
        unit: " nt",
        decimals: 0,
        of: Sample::mean_length,
    },
    Metric {
        key: "unspliced",
        title: "Pre-mRNA",
        description: "The share of the genes' fragments that comes from unspliced RNA",
        unit: "%",
        decimals: 1,
        of: |sample| sample.protocol.unspliced_share.map(|share| 100.0 * share),
    },
    Metric {
        key: "three_prime_bias",
        title: "3′ bias",
        description: "The weight of a 2 kb transcript's 3′ fifth over that of its 5′ fifth",
        unit: "×",
        decimals: 2,
        of: |sample| curves::three_prime_bias(&sample.global),
    },
];
