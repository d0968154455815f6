//! `nurd-solve`: a stream to the result table, and to the files beside it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Analysis, Arguments};
use crate::cli::command::{bad_usage, note};
use crate::data::Extras;
use crate::io::whole::{self, WholeFile};
use crate::output::annotation;
use crate::output::salmon::SalmonFolder;
use crate::output::table::Table;
use crate::reference::loci::Loci;

/// What to write, besides or in place of the isoform table.
#[derive(Default)]
pub struct Outputs {
    pub genes: bool,
    pub annotation: bool,
    pub details: Option<PathBuf>,
    pub salmon: Option<PathBuf>,
    pub bootstraps: usize,
    pub seed: u64,
}

pub fn solve(command: &str, arguments: &Arguments, outputs: &Outputs) -> Result<()> {
    if outputs.bootstraps > 0 && outputs.salmon.is_none() {
        return Err(bad_usage("--bootstraps needs --salmon DIR, where the replicates go"));
    }
    if outputs.details.as_ref().is_some_and(|path| path.as_os_str() == "-" || whole::is_same(path, &arguments.path)) {
        return Err(bad_usage("--details needs a file of its own"));
    }
    if outputs.annotation && (outputs.genes || outputs.details.is_some() || outputs.salmon.is_some()) {
        return Err(bad_usage("--annotation solves nothing, so it goes with no other output"));
    }
    let input = arguments.start()?;
    // A bad destination is refused before the work, not after it.
    let details = outputs.details.as_deref().map(WholeFile::new).transpose()?;
    let salmon = outputs.salmon.as_deref().map(SalmonFolder::new).transpose()?;
    let stream = super::read(input, arguments.options, None)?;
    if outputs.annotation {
        let loci = Loci::new(&stream.genes)?;
        return whole::to_stdout(|out| annotation::write(&stream.genes, &loci, &stream.order(), out))
            .context("cannot write the table");
    }
    let values = outputs.bootstraps.saturating_mul(stream.genes.isoforms.len());
    ensure!(values < 1 << 31, "replicates times isoforms pass the limit of 2^31, which is all that R can read");

    let mut analysis = Analysis::new(&stream, arguments.options)?;
    let global = analysis.global();
    let extras = Extras { details: details.is_some(), replicates: outputs.bootstraps, seed: outputs.seed };
    let estimates = analysis.estimate(&global, None, extras);
    let table = Table::new(&stream.genes, stream.order(), &estimates, analysis.library_size(&estimates));
    analysis.notes.iter().chain(&stream.note_on_unknown()).for_each(|message| note(command, message));

    if let Some(folder) = salmon {
        folder.write(&table, analysis.settings.options().entries(), extras)?;
    }
    if let Some(file) = details {
        file.write(|out| table.write_details(out))?;
    }
    whole::to_stdout(|out| if outputs.genes { table.write_genes(out) } else { table.write_isoforms(out) })
        .context("cannot write the table")?;
    // Exiting frees memory faster than dropping does.
    std::mem::forget(analysis);
    std::mem::forget((stream, estimates));
    Ok(())
}
