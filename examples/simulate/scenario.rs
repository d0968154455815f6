//! What can go wrong between the cell and the sequencer.

use std::str::FromStr;

/// Relative coverage in ten bins from 5' to 3'.
pub type Curve = [f64; 10];

const RISING: Curve = [0.35, 0.5, 0.6, 0.7, 0.8, 0.95, 1.15, 1.45, 1.85, 1.65];
const FALLING: Curve = [2.0, 2.2, 1.6, 1.1, 0.8, 0.6, 0.5, 0.45, 0.4, 0.35];
const HUMP: Curve = [0.25, 0.45, 0.85, 1.45, 2.0, 2.0, 1.45, 0.85, 0.45, 0.25];

#[derive(Default)]
pub struct Scenario {
    /// The mean distance from the poly(A) tail to the first break, unless the RNA is intact.
    pub intact_length: Option<f64>,
    /// The curve that isoforms follow, and the spread of each isoform's own bins around it, in logs.
    pub curve: Option<(Curve, f64)>,
    /// The strength of hexamer-priming and GC bias.
    pub sequence_bias: f64,
    /// Stretches of the genome differ in yield, by up to this factor in logs.
    pub patchiness: f64,
    /// A molecule gives one fragment, near its 3' end, whatever its length.
    pub tags: bool,
    /// The library's shares, before bias, of unspliced RNA and of DNA.
    pub nascent_share: f64,
    pub dna_share: f64,
    /// True first and last bases differ from the annotated ones.
    pub ragged_ends: bool,
    /// The share of isoforms left out of the annotation that the quantifier gets.
    pub hidden_share: f64,
}

impl FromStr for Scenario {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let none = Self::default();
        Ok(match name {
            "uniform" => none,
            "paper" => Self { curve: Some((RISING, 0.35)), ..none },
            "degraded" => Self { intact_length: Some(800.0), ..none },
            "sequence" => Self { sequence_bias: 1.0, ..none },
            "nascent" => Self { nascent_share: 0.45, dna_share: 0.03, ..none },
            "realistic" => Self {
                intact_length: Some(2000.0),
                sequence_bias: 0.7,
                nascent_share: 0.10,
                dna_share: 0.005,
                ragged_ends: true,
                hidden_share: 0.05,
                ..none
            },
            "five-prime" => Self { curve: Some((FALLING, 0.1)), ..none },
            "hump" => Self { curve: Some((HUMP, 0.1)), ..none },
            "patchy" => Self { patchiness: 2.5, ..none },
            "tag" => Self { tags: true, ..none },
            _ => return Err("no such scenario"),
        })
    }
}
