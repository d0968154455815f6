//! From a stream to its curves and estimates, under whichever model is in force.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};

use super::settings::{ModelName, Options, Settings};
use crate::data::{Extras, GlobalCurve, Learned, Solution, fragments_per_read, rounded};
use crate::model::papers::Variant;
use crate::model::{Local, Model, Solver, bins_show_three_prime_tag, fragment, long, papers};
use crate::stream::Stream;

/// Every isoform's effective length without length correction. It makes FPKM equal counts per million.
const TAG_LENGTH: f64 = 1000.0;
/// A library is called unstranded while its rarer strand has this share of the reads, and stranded from this one down.
const UNSTRANDED: f64 = 0.4;
const STRANDED: f64 = 0.1;

/// A stream under a model.
pub struct Analysis<'a> {
    pub stream: &'a Stream,
    pub model: Box<dyn Model + 'a>,
    pub settings: Settings,
    /// The stream's numbers, and those that the model has added on the protocol.
    pub learned: Learned,
    /// What the user should be told of the options.
    pub notes: Vec<String>,
}

impl<'a> Analysis<'a> {
    /// Follows the options that the stream records, and refuses `options` that contradict them.
    pub fn new(stream: &'a Stream, options: Options) -> Result<Self> {
        let (mut notes, mut learned) = (Vec::new(), stream.learned.clone());
        let settings = options.settle(stream, &mut notes)?;
        let papers = |variant| {
            let (reads, per_read) = (stream.reads(), fragments_per_read(&stream.tallies));
            Box::new(papers::Library::new(&stream.genes, &stream.exons, variant, settings.iterations, reads, per_read))
        };
        let model: Box<dyn Model> = match settings.model {
            ModelName::Fragment => {
                let counts = stream.fragments.as_ref().context(
                    "the fragment model needs the `class` rows of nurd-count, but the stream has exon counts only",
                )?;
                let (pool, length) = (stream.pool.as_deref(), settings.fragment_length);
                Box::new(fragment::Library::new(&stream.genes, counts, pool, length, &mut learned))
            }
            ModelName::Long => {
                let counts = stream.fragments.as_ref().context("the long model needs the `long` rows of nurd-count")?;
                Box::new(long::Library::new(&stream.genes, counts, stream.pool.as_deref(), &mut learned))
            }
            ModelName::Urd => papers(Variant::Urd),
            ModelName::GnUrd => papers(Variant::GnUrd),
            ModelName::LnUrd => papers(Variant::LnUrd),
            ModelName::MnUrd => papers(Variant::MnUrd { alpha: settings.alpha }),
        };
        let analysis = Self { stream, model, settings, learned, notes };
        if stream.pool.is_some() { analysis.for_pool() } else { Ok(analysis) }
    }

    /// Refuses a model that has no prior for a pool to tell.
    pub fn for_pool(self) -> Result<Self> {
        let model = self.settings.model;
        ensure!(model.needs_classes(), "the model {} stays as published, and knows no pool", model.name());
        Ok(self)
    }

    /// The stream's curve as it stands, or else a fitted one with the digits that a stream holds.
    pub fn global(&self) -> Cow<'a, GlobalCurve> {
        if let Some(curve) = &self.stream.global {
            return Cow::Borrowed(curve);
        }
        let mut curve = self.model.fit_global();
        curve.axes.values_mut().flatten().for_each(|(_, weight)| *weight = rounded(*weight));
        Cow::Owned(curve)
    }

    /// Also returns all that has been learned.
    pub fn solver(&self, global: &GlobalCurve) -> (Box<dyn Solver + '_>, Learned) {
        let mut learned = self.learned.clone();
        (self.model.under(global, &mut learned), learned)
    }

    /// The stream's curves as they stand, or else fitted ones.
    pub fn local(&self) -> Local<'a> {
        self.stream.local.as_deref().map_or(Local::Fitted, Local::Given)
    }

    /// As [`Solver::solve`], with the length correction that is in force.
    pub fn solve(&self, solver: &dyn Solver, local: Local, genes: Option<&[usize]>, extras: Extras) -> Solution {
        let mut solution = solver.solve(local, genes, extras);
        if !self.settings.length_correction.unwrap_or_else(|| !self.is_tagged()) {
            solution.estimates.iter_mut().for_each(|estimate| estimate.effective_length = TAG_LENGTH);
        }
        solution
    }

    fn is_tagged(&self) -> bool {
        self.model.facts().is_tagged || bins_show_three_prime_tag(&self.stream.genes, &self.stream.exons)
    }

    /// What the user should be told of the library.
    pub fn findings(&self, global: &GlobalCurve) -> Vec<String> {
        let is_long = self.settings.model == ModelName::Long;
        let reads = if is_long { "the reads" } else { "first reads" };
        let strand = self.model.facts().sense_share.map(|share| {
            let kind = match share.min(1.0 - share) {
                UNSTRANDED.. => "unstranded",
                STRANDED.. => "partly stranded",
                _ if share > 0.5 => "forward-stranded",
                _ => "reverse-stranded",
            };
            format!("the library is {kind}: {:.1}% of {reads} lie on their gene's strand", 100.0 * share)
        });
        let tag = (self.settings.length_correction.is_none() && self.is_tagged() && !is_long).then(|| {
            "the reads lie in piles, as in a 3'-tag library, so TPM and FPKM are not corrected for length; \
             --length-correction overrides this"
                .into()
        });
        strand.into_iter().chain(self.model.notes(global)).chain(tag).collect()
    }
}
