//! `nurd-gbc` and `nurd-lbc`: the stream passes through, and gains curves.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::{Context, Result};

use super::{Analysis, Arguments};
use crate::cli::command::note;
use crate::stream::{CANNOT_WRITE, Rows, Stream};

/// The last curve that a filter adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Curves {
    Global,
    Local,
}

pub fn fit(command: &str, arguments: &Arguments, curves: Curves) -> Result<()> {
    let (mut rows, mut announced) = (Rows(io::stdout().lock()), None);
    let mut copy = |so_far: &Stream, text: &[u8]| {
        rows.0.write_all(text)?;
        // Told early, the next stages can skip the rows that this model does not use.
        let untold = arguments.options.model.filter(|_| announced.is_none() && !so_far.meta.contains_key("model"));
        untold.map_or(Ok(()), |model| rows.meta([(*announced.insert("model"), model.name())]))
    };
    let stream = super::read(arguments.start()?, arguments.options, Some(&mut copy))?;

    let mut analysis = Analysis::new(&stream, arguments.options)?;
    if stream.global.is_some() && stream.meta.contains_key("model") {
        // An earlier stage has said these things.
        analysis.notes.clear();
    }
    let global = analysis.global();
    let local = (curves == Curves::Local).then(|| analysis.local(&global));
    analysis.notes.iter().for_each(|message| note(command, message));

    let mut entries = analysis.settings.options().entries();
    entries.retain(|&key, _| !stream.meta.contains_key(key) && announced != Some(key));
    let write = || {
        rows.meta(entries.iter().map(|(&key, value)| (key, &**value)))?;
        if let Cow::Owned(fitted) = &global {
            rows.global(fitted)?;
        }
        if let Some(Cow::Owned(fitted)) = &local {
            rows.local(&stream.genes, fitted)?;
        }
        rows.end()
    };
    write().context(CANNOT_WRITE)?;
    // The next stage waits for this one's exit, which frees memory faster than dropping does.
    std::mem::forget((analysis, local));
    std::mem::forget(stream);
    Ok(())
}
