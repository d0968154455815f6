//! How a library was made and sequenced: its strandedness, pairing, fragment lengths and DNA.

pub mod lengths;
mod survey;

use std::cell::LazyCell;

use self::lengths::{LengthKnots, chances, gamma_density, mean_of};
use self::survey::Survey;
use crate::data::{Field, FragmentCounts, Learnable, Learned};
use crate::model::assumptions::protocol::USUAL_LENGTH;
use crate::reference::{ByDirection, BySide, Direction, Genes, Sense, Strand};

/// With fewer, the pairs among single reads do not tell the lengths.
const AMPLE_PAIRS: u64 = 20;
/// The share of fragments without SEQ from which GC is unknown.
const MOST_WITHOUT_BASES: f64 = 0.01;

#[derive(Clone, Copy, Default)]
struct Measures {
    sense: f64,
    /// The shares of fragments whose first and whose second read is there.
    first_seen: f64,
    second_seen: f64,
    /// In percent; 0 if unknown.
    gc: f64,
    dna: f64,
    tagged: f64,
}

impl Learnable for Measures {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        [
            // Four digits must not round a leak to none.
            ("sense".into(), 1e-4..=0.9999, &mut self.sense),
            ("first_seen".into(), 1e-4..=1.0, &mut self.first_seen),
            ("second_seen".into(), 0.0..=1.0, &mut self.second_seen),
            ("gc".into(), 0.0..=100.0, &mut self.gc),
            ("dna".into(), 0.0..=1e6, &mut self.dna),
            ("tagged".into(), 0.0..=1.0, &mut self.tagged),
        ]
    }
}

pub struct Protocol {
    measures: Measures,
    pub paired: bool,
    /// The chance of each fragment length, before transcripts' ends cut any off.
    pub lengths: Vec<f64>,
    pub mean_length: f64,
    /// Neither pairs nor the user have told the lengths.
    pub is_guessed: bool,
}

impl Protocol {
    /// Takes what `learned` holds, and adds the rest to it.
    pub fn new(genes: &Genes, counts: &FragmentCounts, fragment_length: Option<f64>, learned: &mut Learned) -> Self {
        let mut survey = LazyCell::new(|| Survey::new(genes, counts));
        let measures = learned.get_or_learn(|| {
            let dna = survey.dna();
            let share = |seen: f64| if survey.fragments > 0.0 { seen / survey.fragments } else { 1.0 };
            let has_bases = (counts.totals.without_bases as f64) < MOST_WITHOUT_BASES * survey.ends;
            Measures {
                sense: survey.sense_share(dna),
                first_seen: share(survey.first_seen),
                second_seen: share(survey.second_seen),
                gc: if has_bases { survey.gc / survey.ends } else { 0.0 },
                dna,
                tagged: f64::from(survey.is_piled()),
            }
        });
        let paired = measures.first_seen + measures.second_seen > 1.5;
        let has_pairs =
            paired || counts.totals.lengths.iter().fold(0, |sum: u64, &it| sum.saturating_add(it)) >= AMPLE_PAIRS;
        let mut lengths = chances(|length| gamma_density(length as f64 / fragment_length.unwrap_or(USUAL_LENGTH)));
        if has_pairs {
            lengths = learned
                .get_or_learn(|| LengthKnots::learn(&counts.totals.lengths, &survey.by_room, &lengths))
                .chances();
        }
        let is_guessed = fragment_length.is_none() && !has_pairs;
        Self { measures, paired, mean_length: mean_of(&lengths), lengths, is_guessed }
    }

    /// The share of fragments whose first read lies on their gene's strand.
    pub fn sense_share(&self) -> f64 {
        self.measures.sense
    }

    /// The share of fragments on the rarer strand; a half in an unstranded library.
    pub fn leak(&self) -> f64 {
        self.measures.sense.min(1.0 - self.measures.sense)
    }

    /// In percent.
    pub fn mean_gc(&self) -> Option<f64> {
        Some(self.measures.gc).filter(|&gc| gc > 0.0)
    }

    /// Fragments per base of the genome.
    pub fn dna(&self) -> f64 {
        self.measures.dna
    }

    /// Whether a gene's reads lie in piles, as where each molecule gives one.
    pub fn is_tagged(&self) -> bool {
        self.measures.tagged > 0.5
    }

    /// The chance of each direction, for a fragment from a strand.
    #[inline]
    pub fn directions(&self, strand: Strand) -> ByDirection<f64> {
        ByDirection::from_fn(|direction| match (strand, strand.sense(direction)) {
            (Strand::Unknown, _) => 0.5,
            (_, Sense::Sense) => self.measures.sense,
            (_, Sense::Antisense) => 1.0 - self.measures.sense,
        })
    }

    /// The chance that each end of a fragment from a strand is sequenced.
    pub fn visibility(&self, strand: Strand) -> BySide<f64> {
        let (chances, Measures { first_seen, second_seen, .. }) = (self.directions(strand), self.measures);
        let (forward, reverse) = (chances[Direction::Forward], chances[Direction::Reverse]);
        BySide::new(forward * first_seen + reverse * second_seen, reverse * first_seen + forward * second_seen)
    }

    /// The mean number of a fragment's ends that are sequenced.
    pub fn seen_ends(&self) -> f64 {
        self.measures.first_seen + self.measures.second_seen
    }
}
