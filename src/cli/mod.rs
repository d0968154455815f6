//! Options, and which step runs when.

mod analysis;
mod arguments;
pub mod command;
mod each;
mod filter;
mod merge;
mod pool;
mod report;
mod settings;
mod solve;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

pub use analysis::Analysis;
pub use arguments::Arguments;
pub use filter::{Curves, fit};
pub use merge::merge;
pub use pool::pool;
pub use report::{Request, report};
pub use settings::{ModelName, Options, Settings};
pub use solve::{Outputs, solve};

use crate::io::Input;
use crate::stream::{CopyRows, Reading, Stream};

/// Reads a stream, without the rows that the model has no use for.
pub fn read(input: Input, options: Options, copy: Option<CopyRows>) -> Result<Stream> {
    let skips_fragments = |so_far: &Stream| {
        options.following(so_far).is_ok_and(|options| options.model.is_some_and(|model| !model.needs_classes()))
    };
    Reading { copy, skips_fragments: Some(&skips_fragments), known: None }.read(input)
}

fn refuse_repeats(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashSet::new();
    let repeat = paths.iter().find(|path| !seen.insert(path.canonicalize().unwrap_or(path.into())));
    repeat.map_or(Ok(()), |path| Err(command::bad_usage(format!("{} is given twice", path.display()))))
}
