//! `nurd-solve`: a stream to the result table, and to the files beside it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Analysis, Arguments};
use crate::cli::command::{bad_usage, note};
use crate::data::{Estimate, Extras, FragmentFate, Learned, POOL_TRUST, Unit};
use crate::io::whole::{self, WholeFile};
use crate::output::salmon::SalmonFolder;
use crate::output::table::Table;
use crate::output::tracks::{self, TRACKS, Track};
use crate::output::{annotation, fates};
use crate::reference::loci::Loci;
use crate::stream::Stream;

/// What to write, besides or in place of the isoform table.
#[derive(Default)]
pub struct Outputs {
    pub genes: bool,
    pub annotation: bool,
    pub details: Option<PathBuf>,
    pub fates: Option<PathBuf>,
    /// The start of two files' names.
    pub tracks: Option<PathBuf>,
    pub salmon: Option<PathBuf>,
    pub bootstraps: usize,
    pub seed: u64,
}

pub fn solve(command: &str, arguments: &Arguments, outputs: &Outputs) -> Result<()> {
    if outputs.bootstraps > 0 && outputs.salmon.is_none() {
        return Err(bad_usage("--bootstraps needs --salmon DIR, where the replicates go"));
    }
    let track = |prefix: &PathBuf, track: &Track| {
        let mut path = prefix.clone().into_os_string();
        path.push(format!(".{}.bedGraph", track.name));
        PathBuf::from(path)
    };
    let track_paths: Vec<PathBuf> =
        outputs.tracks.iter().flat_map(|prefix| TRACKS.each_ref().map(|it| track(prefix, it))).collect();
    let named = [("--details", &outputs.details), ("--fates", &outputs.fates)]
        .into_iter()
        .filter_map(|(option, path)| Some((option, path.as_ref()?)));
    let mut taken = vec![arguments.path.clone()];
    for (option, path) in named.chain(track_paths.iter().map(|path| ("--tracks", path))) {
        let is_same =
            |other: &PathBuf| whole::is_same(path, other) || whole::resolved(path).ok() == whole::resolved(other).ok();
        if path.as_os_str() == "-" || taken.iter().any(is_same) {
            return Err(bad_usage(format!("{option} needs a file of its own")));
        }
        taken.push(path.clone());
    }
    if outputs.annotation && (outputs.genes || outputs.salmon.is_some() || taken.len() > 1) {
        return Err(bad_usage("--annotation solves nothing, so it goes with no other output"));
    }
    let input = arguments.start()?;
    // A bad destination is refused before the work, not after it.
    let details = outputs.details.as_deref().map(WholeFile::new).transpose()?;
    let fates = outputs.fates.as_deref().map(WholeFile::new).transpose()?;
    let tracks: Vec<WholeFile> = track_paths.iter().map(|path| WholeFile::new(path)).collect::<Result<_>>()?;
    let salmon = outputs.salmon.as_deref().map(SalmonFolder::new).transpose()?;
    let pool = arguments.pool()?;
    let mut stream = super::input::read(input, arguments.options, None)?;
    pool.map(|pool| pool.give_to(&mut stream)).transpose()?;
    if outputs.annotation {
        let loci = Loci::new(&stream.genes)?;
        return whole::to_stdout(|out| annotation::write(&stream.genes, &loci, &stream.order(), out))
            .context("cannot write the table");
    }
    let values = outputs.bootstraps.saturating_mul(stream.genes.isoforms.len());
    ensure!(values < 1 << 31, "replicates times isoforms pass the limit of 2^31, which is all that R can read");

    let analysis = Analysis::new(&stream, arguments.options)?;
    let extras = Extras {
        details: details.is_some(),
        replicates: outputs.bootstraps,
        seed: outputs.seed,
        fates: fates.is_some(),
        depths: !tracks.is_empty(),
        shares: false,
    };
    let model = analysis.settings.model;
    ensure!(
        model.needs_classes() || !(extras.fates || extras.depths),
        "--fates and --tracks need the fragment or the long model, not {}",
        model.name()
    );
    let global = analysis.global();
    let (solver, learned) = analysis.solver(&global);
    let mut solution = analysis.solve(&*solver, analysis.local(), None, extras);
    let (size, estimates) = (solver.library_size(&solution.estimates), &solution.estimates);
    let (table, notes) = rayon::join(
        || Table::new(&stream.genes, stream.order(), estimates, size),
        || [analysis.notes.clone(), analysis.findings(&global), vec![total(&stream, estimates)]].concat(),
    );
    notes
        .iter()
        .chain(&stranger(&learned))
        .chain(&unsettled(&stream, &solution.estimates))
        .chain(&stream.note_on_unknown())
        .for_each(|message| note(command, message));

    if let Some(folder) = salmon {
        folder.write(&table, analysis.settings.options().entries(), extras)?;
    }
    if let Some(file) = details {
        file.write(|out| table.write_details(out))?;
    }
    if let Some(file) = fates {
        file.write(|out| fates::write(&stream.genes, &table.order, std::mem::take(&mut solution.fates), out))?;
    }
    let depths = tracks::arranged(&stream.genes, std::mem::take(&mut solution.depths));
    for (file, track) in tracks.into_iter().zip(&TRACKS) {
        file.write(|out| {
            track.write(stream.meta.get("sample").map_or("NURD", String::as_str), &stream.genes, &depths, out)
        })?;
    }
    whole::to_stdout(|out| if outputs.genes { table.write_genes(out) } else { table.write_isoforms(out) })
        .context("cannot write the table")?;
    // Exiting frees memory faster than dropping does.
    std::mem::forget((solver, solution));
    std::mem::forget(analysis);
    std::mem::forget(stream);
    Ok(())
}

fn stranger(learned: &Learned) -> Option<String> {
    let is_stranger = learned.0.get(POOL_TRUST) == Some(&0.0);
    is_stranger
        .then(|| "this sample is too unlike the others of its pool to gain from them, so it is solved alone".into())
}

fn unsettled(stream: &Stream, estimates: &[Estimate]) -> Option<String> {
    let mut unsettled = estimates.iter().zip(&stream.genes.isoforms).filter(|(estimate, _)| estimate.is_unsettled);
    let (first, others) = (&unsettled.next()?.1.id, unsettled.count());
    Some(format!(
        "warning: the solver stopped at its limit of rounds for {first} and {others} more isoforms, whose estimates may be a little off"
    ))
}

/// Sets the table's fragments beside those that the counter found to fit an isoform.
fn total(stream: &Stream, estimates: &[Estimate]) -> String {
    let total: f64 = estimates.iter().map(|estimate| estimate.count).sum();
    let fitting = stream
        .tallies
        .get(&(Unit::Fragments, FragmentFate::Isoform.name().into()))
        .filter(|_| stream.fragments.is_some());
    match fitting.map(|&fitting| fitting as f64 - total) {
        _ if total == 0.0 => "no fragment can be given to an isoform, so every estimate is zero".into(),
        Some(others @ 0.5..) if stream.has_long_reads() => format!(
            "the table holds {total:.0} reads; {others:.0} more come near an isoform, but are taken for other splicing, unspliced RNA or antisense RNA"
        ),
        Some(others @ 0.5..) => format!(
            "the table holds {total:.0} fragments; {others:.0} more fit an isoform, but are taken for unspliced RNA, DNA or antisense RNA"
        ),
        _ => format!("the table holds {total:.0} fragments"),
    }
}
