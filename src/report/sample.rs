//! The little that the report keeps of a stream.

use std::collections::BTreeMap;

use super::curves::{PANELS, Points};
use super::gene::{Change, Comparison, ENOUGH_FRAGMENTS, GeneView};
use crate::data::{Coverage, GlobalCurve};

/// In percentage points.
pub const LARGE_CHANGE: f64 = 10.0;
/// A smaller change would be printed as none.
const LEAST_CHANGE: f64 = 0.05;
const LISTED_GENES: usize = 25;
/// The fate of fragments that fit an isoform.
const ASSIGNED: &str = "isoform";

pub struct Sample {
    pub name: String,
    pub model: &'static str,
    /// Fragments by fate; empty if another counter made the stream.
    pub fates: BTreeMap<String, u64>,
    pub protocol: Protocol,
    pub global: GlobalCurve,
    pub changes: Changes,
}

/// Each is absent where the stream does not tell.
#[derive(Default)]
pub struct Protocol {
    pub is_paired: Option<bool>,
    /// The share of first reads on their gene's strand.
    pub sense_share: Option<f64>,
    pub unspliced_share: Option<f64>,
    /// Pairs by fragment length.
    pub lengths: Vec<u64>,
}

impl Sample {
    pub(super) fn curve(&self, panel: usize) -> Points {
        PANELS[panel].points(&self.global)
    }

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

/// What the correction did to a sample's genes.
#[derive(Default)]
pub struct Changes {
    /// The genes with several isoforms and enough fragments.
    pub(super) compared: usize,
    /// Those of them that moved by over [`LARGE_CHANGE`], and those that have another major isoform.
    pub(super) large: usize,
    pub(super) new_majors: usize,
    pub(super) listed: Vec<Change>,
    pub(super) drawn: Vec<GeneView>,
    pub(super) asked: Vec<GeneView>,
}

impl Changes {
    /// Draws the `top` genes with their main isoforms, and the `asked` ones with all that fit on a slide or two.
    pub fn new(
        comparison: &Comparison,
        top: usize,
        asked: &[usize],
        coverage: impl Fn(usize) -> (Vec<Coverage>, &'static str),
    ) -> Self {
        let ranking = comparison.ranking();
        let compared = &ranking[..ranking.partition_point(|change| change.fragments >= ENOUGH_FRAGMENTS)];
        let candidates = if compared.is_empty() { &ranking } else { compared };
        let changed = candidates.iter().take_while(|change| change.points >= LEAST_CHANGE);
        let drawn = changed.clone().take(top).map(|change| comparison.main_gene(&change.id));
        Self {
            compared: compared.len(),
            large: compared.iter().filter(|change| change.points > LARGE_CHANGE).count(),
            new_majors: compared.iter().filter(|change| change.has_new_major).count(),
            listed: changed.take(LISTED_GENES).cloned().collect(),
            drawn: drawn.map(|gene| comparison.view(gene, 8, 1.0, coverage(gene))).collect(),
            asked: asked.iter().map(|&gene| comparison.view(gene, 40, 0.0, coverage(gene))).collect(),
        }
    }
}
