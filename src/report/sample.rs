//! The little that the report keeps of a stream.

use std::collections::BTreeMap;

use super::correction::GeneViews;
use super::curves::Points;
use crate::data::GlobalCurve;

/// The fate of fragments that fit an isoform.
const ASSIGNED: &str = "isoform";

pub struct Sample {
    pub name: String,
    pub model: &'static str,
    /// Fragments by fate; empty if another counter made the stream.
    pub fates: BTreeMap<String, u64>,
    pub protocol: Protocol,
    pub global: GlobalCurve,
    pub genes: GeneViews,
}

/// Each is absent where the stream does not tell.
#[derive(Default)]
pub struct Protocol {
    pub is_long: bool,
    pub is_paired: Option<bool>,
    /// The share of first reads on their gene's strand.
    pub sense_share: Option<f64>,
    pub unspliced_share: Option<f64>,
    /// Pairs by fragment length, or long reads by theirs.
    pub lengths: Vec<u64>,
}

impl Sample {
    pub(super) fn fragments(&self) -> Option<f64> {
        self.fates.values().map(|&count| count as f64).reduce(|a, b| a + b)
    }

    pub(super) fn assigned_share(&self) -> Option<f64> {
        Some(*self.fates.get(ASSIGNED)? as f64 / self.fragments()?.max(1.0))
    }

    fn pairs(&self) -> f64 {
        self.protocol.lengths.iter().map(|&pairs| pairs as f64).sum()
    }

    pub(super) fn mean_length(&self) -> Option<f64> {
        let bases: f64 = self.protocol.lengths.iter().zip(0..).map(|(&pairs, nt)| pairs as f64 * f64::from(nt)).sum();
        (bases > 0.0).then(|| bases / self.pairs())
    }

    /// Percent of pairs in steps of 10 nt, without the longest half percent.
    pub(super) fn length_histogram(&self) -> Points {
        let (pairs, mut points, mut shown) = (self.pairs(), Points::new(), 0.0);
        for (step, start) in self.protocol.lengths.chunks(10).zip((0..).step_by(10)) {
            if shown < 0.995 * pairs {
                let count: f64 = step.iter().map(|&pairs| pairs as f64).sum();
                points.push((f64::from(start + 5), 100.0 * count / pairs));
                shown += count;
            }
        }
        points
    }
}
