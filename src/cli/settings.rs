//! The options that choose a model, and how they pass from stage to stage in `meta` rows.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};

use crate::stream::Stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelName {
    Fragment,
    Long,
    Urd,
    GnUrd,
    LnUrd,
    MnUrd,
}

impl ModelName {
    const ALL: [Self; 6] = [Self::Fragment, Self::Long, Self::Urd, Self::GnUrd, Self::LnUrd, Self::MnUrd];

    /// The others are the papers', which need only exon counts.
    pub fn needs_classes(self) -> bool {
        matches!(self, Self::Fragment | Self::Long)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Fragment => "fragment",
            Self::Long => "long",
            Self::Urd => "urd",
            Self::GnUrd => "gn-urd",
            Self::LnUrd => "ln-urd",
            Self::MnUrd => "mn-urd",
        }
    }
}

/// What a command line or a stream says; either may be silent on anything.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub model: Option<ModelName>,
    pub alpha: Option<f64>,
    pub iterations: Option<usize>,
    /// `Some(None)` is `auto`.
    pub fragment_length: Option<Option<f64>>,
    pub length_correction: Option<bool>,
}

/// The options in force.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub model: ModelName,
    pub alpha: f64,
    pub iterations: usize,
    /// The mean, for single reads; else a prior is used.
    pub fragment_length: Option<f64>,
    /// Where nobody has said, it is decided from the library.
    pub length_correction: Option<bool>,
}

impl Options {
    /// Takes one option, by the key of its `meta` row. Other keys are ignored.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let value = value.trim();
        let within = |range: RangeInclusive<f64>| {
            let number = value.parse().ok().filter(|number| range.contains(number)).map(f64::abs);
            number.with_context(|| format!("{value:?} is not a number from {} to {}", range.start(), range.end()))
        };
        match key {
            "model" => {
                let (model, names) =
                    (ModelName::ALL.into_iter().find(|it| it.name() == value), ModelName::ALL.map(ModelName::name));
                self.model = Some(model.with_context(|| format!("{value:?} is not one of {}", names.join(", ")))?);
            }
            "alpha" => self.alpha = Some(within(0.0..=1.0)?),
            "iterations" => {
                let iterations = within(0.0..=1000.0)?;
                ensure!(iterations.fract() == 0.0, "{value:?} is not a whole number");
                self.iterations = Some(iterations as usize);
            }
            "fragment_length" if value == "auto" => self.fragment_length = Some(None),
            "fragment_length" => self.fragment_length = Some(Some(within(20.0..=1000.0)?)),
            "length_correction" => {
                ensure!(matches!(value, "yes" | "no"), "{value:?} is neither yes nor no");
                self.length_correction = Some(value == "yes");
            }
            _ => {}
        }
        Ok(())
    }

    /// The keys and values of `meta` rows.
    pub fn entries(&self) -> BTreeMap<&'static str, String> {
        let entries = [
            ("model", self.model.map(|model| model.name().into())),
            ("alpha", self.alpha.map(|alpha| alpha.to_string())),
            ("iterations", self.iterations.map(|iterations| iterations.to_string())),
            ("fragment_length", self.fragment_length.map(|mean| mean.map_or("auto".into(), |mean| mean.to_string()))),
            ("length_correction", self.length_correction.map(|wanted| if wanted { "yes" } else { "no" }.into())),
        ];
        entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// These options together with those that an earlier stage recorded.
    pub fn following(mut self, stream: &Stream) -> Result<Self> {
        let given = self.entries();
        for (key, value) in &stream.meta {
            self.set(key, value).with_context(|| format!("the `meta` row {key}"))?;
        }
        for (key, recorded) in self.entries() {
            if let Some(given) = given.get(key).filter(|&given| *given != recorded) {
                bail!(
                    "the options ask for {key} {given}, which contradicts {key} {recorded} in the stream; \
                     give the option to the first stage after nurd-count"
                );
            }
        }
        Ok(self)
    }

    /// Fills in the defaults, and says what a user would not expect.
    pub fn settle(self, stream: &Stream, notes: &mut Vec<String>) -> Result<Settings> {
        let Self { model, alpha, iterations, fragment_length, length_correction } = self.following(stream)?;
        let model = model.unwrap_or_else(|| {
            if stream.has_long_reads() {
                return ModelName::Long;
            }
            if stream.fragments.is_some() {
                return ModelName::Fragment;
            }
            notes.push("the stream has exon counts only, so the model is gn-urd".into());
            ModelName::GnUrd
        });
        let reads = if stream.has_long_reads() { "long" } else { "short" };
        ensure!(
            stream.has_long_reads() == (model == ModelName::Long),
            "the stream has {reads} reads, which the model {} does not suit; leave out --model",
            model.name()
        );
        let unused = [
            ("alpha", self.alpha.is_some() && model != ModelName::MnUrd),
            ("iterations", self.iterations.is_some() && !matches!(model, ModelName::LnUrd | ModelName::MnUrd)),
            ("fragment-length", self.fragment_length.is_some() && model != ModelName::Fragment),
        ];
        for (option, _) in unused.into_iter().filter(|&(_, is_unused)| is_unused) {
            notes.push(format!("--{option} has no effect on the model {}", model.name()));
        }
        let (alpha, iterations) = (alpha.unwrap_or(0.5), iterations.unwrap_or(0));
        Ok(Settings { model, alpha, iterations, fragment_length: fragment_length.flatten(), length_correction })
    }
}

impl Settings {
    /// The options that give these settings, defaults included.
    pub fn options(self) -> Options {
        Options {
            model: Some(self.model),
            alpha: Some(self.alpha),
            iterations: Some(self.iterations),
            fragment_length: Some(self.fragment_length),
            length_correction: self.length_correction,
        }
    }
}
