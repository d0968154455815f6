//! `nurd-gbc` and `nurd-lbc`: the stream passes through, and gains curves.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::{Context, Result};

use super::{Analysis, Arguments};
use crate::cli::command::note;
use crate::stream::{CANNOT_WRITE, Rows};

/// The last curve that a filter adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Curves {
    Global,
    Local,
}

pub fn fit(command: &str, arguments: &Arguments, curves: Curves) -> Result<()> {
    let mut rows = Rows(io::stdout().lock());
    let mut copy = |text: &[u8]| rows.0.write_all(text);
    let pool = arguments.pool()?;
    let mut stream = super::input::read(arguments.start()?, arguments.options, Some(&mut copy))?;
    let is_pool_new = pool.map_or(Ok(false), |pool| pool.give_to(&mut stream))?;

    let analysis = Analysis::new(&stream, arguments.options)?;
    let global = analysis.global();
    let (local, learned) = match curves == Curves::Local && stream.local.is_none() {
        true => {
            let (solver, learned) = analysis.solver(&global);
            (Some(solver.fit_local()), learned)
        }
        false => (None, analysis.learned.clone()),
    };
    // An earlier stage has said these things.
    let is_news = stream.global.is_none() || !stream.meta.contains_key("model");
    analysis.notes.iter().filter(|_| is_news).for_each(|message| note(command, message));

    let mut entries = analysis.settings.options().entries();
    entries.retain(|&key, _| !stream.meta.contains_key(key));
    let write = || {
        rows.meta(entries.iter().map(|(&key, value)| (key, &**value)))?;
        stream.pool.iter().filter(|_| is_pool_new).try_for_each(|pool| rows.pool(&stream.genes, pool))?;
        rows.learned(&learned.without(&stream.learned))?;
        if let Cow::Owned(fitted) = &global {
            rows.global(fitted)?;
        }
        if let Some(fitted) = &local {
            rows.local(&stream.genes, fitted)?;
        }
        rows.end()
    };
    write().context(CANNOT_WRITE)?;
    // Exiting frees memory faster than dropping does.
    std::mem::forget((analysis, local));
    std::mem::forget(stream);
    Ok(())
}
