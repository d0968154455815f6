//! What the commands do alike with the streams that they are given.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::command::bad_usage;
use super::settings::Options;
use crate::io::Input;
use crate::stream::{CopyRows, Reading, Stream};

/// Reads a stream, without the rows that the model has no use for.
pub fn read(input: Input, options: Options, copy: Option<CopyRows>) -> Result<Stream> {
    let skips_fragments = |so_far: &Stream| {
        options.following(so_far).is_ok_and(|options| options.model.is_some_and(|model| !model.needs_classes()))
    };
    Reading { copy, skips_fragments: Some(&skips_fragments), known: None }.read(input)
}

pub fn refuse_repeats(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashSet::new();
    let repeat = paths.iter().find(|path| !seen.insert(path.canonicalize().unwrap_or(path.into())));
    repeat.map_or(Ok(()), |path| Err(bad_usage(format!("{} is given twice", path.display()))))
}
