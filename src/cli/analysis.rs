//! From a stream to its curves and estimates, under whichever model is in force.

use std::borrow::Cow;

use anyhow::{Context, Result};

use super::{Model, Options, Settings};
use crate::data::{Estimate, Extras, GlobalCurve, LocalCurve, fragments_per_read, rounded};
use crate::model::{bins_show_three_prime_tag, fragment, papers};
use crate::stream::Stream;

/// Every isoform's effective length without length correction. It makes FPKM equal counts per million.
const TAG_LENGTH: f64 = 1000.0;

/// A stream under a model. Call [`Self::global`], [`Self::local`] and [`Self::estimate`] in turn.
pub struct Analysis<'a> {
    stream: &'a Stream,
    pub(super) library: Library<'a>,
    pub settings: Settings,
    /// What the user should be told; each step may add to it.
    pub notes: Vec<String>,
}

pub(super) enum Library<'a> {
    Fragment(Box<fragment::Library<'a>>),
    Papers(papers::Library<'a>, papers::Model),
}

impl<'a> Analysis<'a> {
    /// Follows the options that the stream records, and refuses `options` that contradict them.
    pub fn new(stream: &'a Stream, options: Options) -> Result<Self> {
        let mut notes = Vec::new();
        let settings = options.settle(stream, &mut notes)?;
        let papers = |model| Library::Papers(papers::Library::new(&stream.genes, &stream.exons), model);
        let library = match settings.model {
            Model::Fragment => {
                let counts = stream.fragments.as_ref().context(
                    "the fragment model needs the `class` rows of nurd-count, but the stream has exon counts only",
                )?;
                Library::Fragment(Box::new(fragment::Library::new(&stream.genes, counts, settings.fragment_length)?))
            }
            Model::Urd => papers(papers::Model::Urd),
            Model::GnUrd => papers(papers::Model::GnUrd),
            Model::LnUrd => papers(papers::Model::LnUrd),
            Model::MnUrd => papers(papers::Model::MnUrd { alpha: settings.alpha }),
        };
        Ok(Self { stream, library, settings, notes })
    }

    /// The stream's curve as it stands, or else a fitted one with the digits that a stream holds.
    pub fn global(&mut self) -> Cow<'a, GlobalCurve> {
        if let Some(curve) = &self.stream.global {
            return Cow::Borrowed(curve);
        }
        let mut curve = match &self.library {
            Library::Fragment(library) => library.fit_global(),
            Library::Papers(library, model) => {
                let (curve, note) = papers::fit_global(library);
                self.notes.extend(note.filter(|_| model.uses_global()));
                curve
            }
        };
        curve.axes.values_mut().flatten().for_each(|(_, weight)| *weight = rounded(*weight));
        Cow::Owned(curve)
    }

    /// Likewise, one curve for each gene.
    pub fn local(&self, global: &GlobalCurve) -> Cow<'a, [LocalCurve]> {
        if let Some(curves) = &self.stream.local {
            return Cow::Borrowed(curves);
        }
        let mut curves = match &self.library {
            Library::Fragment(library) => library.fit_local(global),
            Library::Papers(library, model) => papers::fit_local(library, *model, self.settings.iterations, global),
        };
        for (_, _, weight) in curves.iter_mut().flat_map(|curve| &mut curve.weights) {
            *weight = rounded(f64::from(*weight)) as f32;
        }
        Cow::Owned(curves)
    }

    /// As [`Self::local`], but without fitting curves that the estimates would not depend on.
    pub fn local_in_use(&self, global: &GlobalCurve) -> Cow<'a, [LocalCurve]> {
        match &self.library {
            Library::Papers(_, model) if !model.uses_local() => Cow::Owned(self.flat_local()),
            _ => self.local(global),
        }
    }

    /// One estimate for each isoform. Without `local` curves, under those of [`Self::local_in_use`].
    pub fn estimate(&mut self, global: &GlobalCurve, local: Option<&[LocalCurve]>, extras: Extras) -> Vec<Estimate> {
        if let Library::Fragment(library) = &self.library {
            self.notes.extend(library.notes(global));
        }
        let corrects_length = self.corrects_length();
        if !corrects_length && self.settings.length_correction.is_none() {
            self.notes.push(
                "the reads lie at the 3' ends, as in a 3'-tag library, so TPM and FPKM are not corrected for length; \
                 --length-correction overrides this"
                    .into(),
            );
        }
        let estimates = self.solve(global, local, extras, corrects_length);
        if estimates.iter().all(|estimate| estimate.count == 0.0) {
            self.notes.push("no fragment can be given to an isoform, so every estimate is zero".into());
        }
        estimates
    }

    /// The estimates under flat curves.
    pub fn uncorrected(&self) -> Vec<Estimate> {
        self.solve(&GlobalCurve::default(), Some(&self.flat_local()), Extras::default(), self.corrects_length())
    }

    pub fn corrects_length(&self) -> bool {
        self.settings
            .length_correction
            .unwrap_or_else(|| !bins_show_three_prime_tag(&self.stream.genes, &self.stream.exons))
    }

    /// The fragments that FPKM is per million of: the papers count all mapped ones, RSEM those of the isoforms.
    pub fn library_size(&self, estimates: &[Estimate]) -> f64 {
        match &self.library {
            Library::Fragment(_) => estimates.iter().map(|estimate| estimate.count).sum(),
            Library::Papers(..) => self.stream.reads() as f64 * fragments_per_read(&self.stream.tallies),
        }
    }

    fn solve(
        &self,
        global: &GlobalCurve,
        local: Option<&[LocalCurve]>,
        extras: Extras,
        by_length: bool,
    ) -> Vec<Estimate> {
        let mut estimates = match &self.library {
            Library::Fragment(library) => library.estimate(global, local.or(self.stream.local.as_deref()), extras),
            Library::Papers(library, model) => {
                let local = local.map_or_else(|| self.local_in_use(global), Cow::Borrowed);
                papers::estimate(library, *model, global, &local, fragments_per_read(&self.stream.tallies), extras)
            }
        };
        if !by_length {
            estimates.iter_mut().for_each(|estimate| estimate.effective_length = TAG_LENGTH);
        }
        estimates
    }

    fn flat_local(&self) -> Vec<LocalCurve> {
        vec![LocalCurve::default(); self.stream.genes.genes.len()]
    }
}
