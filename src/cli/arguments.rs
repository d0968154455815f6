//! The command line that the fitting stages share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use lexopt::prelude::*;

use super::Options;
use super::pool::PoolFile;
use crate::cli::command::{self, bad_usage};
use crate::io::Input;

/// The help text of the options that [`Arguments::parse`] takes.
#[macro_export]
macro_rules! model_options_help {
    () => {
        "\
Model options; later stages follow those that an earlier one recorded:
      --pool FILE             the study's pool, from nurd-pool
      --model NAME            fragment or long (default: as the reads are), urd, gn-urd, ln-urd or mn-urd
      --alpha A               mn-urd: the global curve's share, 0 to 1 (default 0.5)
      --iterations K          mn-urd, ln-urd: fit the local curves again K times (default 0)
      --fragment-length NT    the mean fragment length of single reads (default: learned)
      --no-length-correction  for 3'-tag libraries: TPM follows the counts alone
      --length-correction     correct for length, even if the library looks 3'-tagged

General options:
      --threads N             default: the cores that the process may use
  -h, --help
  -V, --version
"
    };
}

pub struct Arguments {
    pub options: Options,
    pub path: PathBuf,
    pool: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
}

impl Arguments {
    /// `own` is offered every other long option, and says whether it took it.
    pub fn parse(
        mut parser: lexopt::Parser,
        mut own: impl FnMut(&str, &mut lexopt::Parser) -> Result<bool>,
    ) -> Result<Self> {
        let (mut options, mut path, mut pool, mut threads) = (Options::default(), None, None, None);
        while let Some(argument) = parser.next()? {
            let name = match argument {
                Long(name) => name.to_string(),
                Value(value) if path.is_none() => {
                    path = Some(value.into());
                    continue;
                }
                Value(_) => return Err(bad_usage("one stream at a time; nurd-merge adds up a sample's lanes")),
                Short(_) => return Err(argument.unexpected().into()),
            };
            match &*name {
                "pool" => pool = Some(parser.value()?.into()),
                "threads" => threads = Some(parser.value()?.parse()?),
                _ if own(&name, &mut parser)? => {}
                _ => options.take(&name, &mut parser)?,
            }
        }
        Ok(Self { options, path: path.unwrap_or_else(|| "-".into()), pool, threads })
    }

    /// Starts the threads and opens the input.
    pub fn start(&self) -> Result<Input> {
        command::use_threads(self.threads)?;
        Input::open(&self.path)
    }

    pub(super) fn pool(&self) -> Result<Option<PoolFile>> {
        self.pool.as_deref().map(PoolFile::read).transpose()
    }
}

impl Options {
    /// Takes a long option, which must be a model option.
    pub fn take(&mut self, name: &str, parser: &mut lexopt::Parser) -> Result<()> {
        match name {
            "model" | "alpha" | "iterations" | "fragment-length" => self
                .set(&name.replace('-', "_"), &parser.value()?.string()?)
                .map_err(|error| bad_usage(format!("--{name}: {error}")))?,
            "length-correction" => self.length_correction = Some(true),
            "no-length-correction" => self.length_correction = Some(false),
            _ => return Err(Long(name).unexpected().into()),
        }
        Ok(())
    }
}
