//! `nurd-report`: streams to one page. A few are in memory at a time, and little is kept of each.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, bail};

use super::analysis::Library;
use super::{Analysis, Options};
use crate::cli::command::note;
use crate::data::{Coverage, Estimate, Extras, GlobalCurve, LocalCurve, Unit};
use crate::io::{Input, whole};
use crate::model::fragment::{self};
use crate::model::papers::coverage as exon_coverage;
use crate::output::names;
use crate::output::table::Table;
use crate::report::{Changes, Comparison, Protocol, Sample, Study, genes_named};
use crate::stream::Stream;

/// Each stream is worked on in parallel; a second and a third fill the gaps that its serial steps leave.
const MOST_AT_ONCE: usize = 3;
/// By default a page draws this many genes in all, but from 2 to 8 for each sample.
const FIGURES: usize = 300;

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub options: Options,
    /// Ids or symbols.
    pub genes: Vec<String>,
    /// How many of each sample's most changed genes to draw.
    pub top: Option<usize>,
    pub multiqc: bool,
}

pub fn report(command: &str, request: &Request) -> Result<()> {
    let file_names = names::of_files(&request.paths)?;
    let outcomes: Vec<OnceLock<Result<_>>> = request.paths.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    // Threads of their own, as the pool's would take up further streams whenever they wait.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(MOST_AT_ONCE) {
            scope.spawn(|| {
                while let index = next.fetch_add(1, Relaxed)
                    && let Some(path) = request.paths.get(index)
                {
                    if outcomes[index].get_or_init(|| summarise(path, &file_names[index], request)).is_err() {
                        next.store(request.paths.len(), Relaxed);
                    }
                }
            });
        }
    });
    let outcomes = outcomes.into_iter().filter_map(OnceLock::into_inner);
    let (mut samples, notes): (Vec<Sample>, Vec<Vec<String>>) = outcomes.collect::<Result<_>>()?;

    let own_names: Vec<String> = samples.iter().map(|sample| sample.name.clone()).collect();
    for ((sample, file_name), notes) in samples.iter_mut().zip(file_names).zip(notes) {
        if own_names.iter().filter(|&name| *name == sample.name).count() > 1 {
            sample.name = format!("{} ({file_name})", sample.name);
        }
        notes.iter().for_each(|message| note(command, format_args!("{}: {message}", sample.name)));
    }
    let study = Study::new(samples);
    whole::to_stdout(|out| if request.multiqc { study.write_multiqc(out) } else { study.write_page(out) })
        .context("cannot write the report")
}

/// A stream's sample, and what the user should be told about it.
fn summarise(path: &Path, file_name: &str, request: &Request) -> Result<(Sample, Vec<String>)> {
    let input = Input::open(path)?;
    let input_name = input.name.clone();
    let stream = Stream::read(input)?;
    let mut asked = Vec::new();
    for name in &request.genes {
        let found = genes_named(&stream.genes, name);
        if found.is_empty() {
            bail!("{input_name}: no gene has the id or symbol {name:?}");
        }
        found.into_iter().for_each(|gene| asked.extend(Some(gene).filter(|gene| !asked.contains(gene))));
    }
    let mut analysis = Analysis::new(&stream, request.options).context(input_name.clone())?;
    let global = analysis.global();
    let mut changes = Changes::default();
    if !request.multiqc {
        let local = analysis.local_in_use(&global);
        let estimates = [analysis.uncorrected(), analysis.estimate(&global, Some(&local), Extras::default())];
        let tables = estimates.each_ref().map(|estimates| Table::new(&stream.genes, stream.order(), estimates, 0.0));
        let top = request.top.unwrap_or((FIGURES / request.paths.len()).clamp(2, 8));
        let coverage = |gene| coverage(&stream, &analysis, gene, (&global, &local), &estimates);
        changes = Changes::new(&Comparison::new(&stream.genes, &tables), top, &asked, coverage);
    }
    let fates = stream.tallies.iter().filter(|((unit, _), _)| *unit == Unit::Fragments);
    let sample = Sample {
        name: stream.meta.get("sample").map_or(file_name, String::as_str).into(),
        model: analysis.settings.model.name(),
        fates: fates.map(|((_, fate), &count)| (fate.clone(), count)).collect(),
        protocol: protocol(&stream, &analysis, &global).context(input_name)?,
        global: global.into_owned(),
        changes,
    };
    Ok((sample, analysis.notes))
}

fn coverage(
    stream: &Stream,
    analysis: &Analysis,
    gene: usize,
    (global, local): (&GlobalCurve, &[LocalCurve]),
    estimates: &[Vec<Estimate>; 2],
) -> (Vec<Coverage>, &'static str) {
    match &analysis.library {
        Library::Fragment(library) => (library.coverage(gene, global, local), "fragment ends per nt"),
        Library::Papers(library, model) => (
            exon_coverage::of(stream, gene, library.orientation, *model, (global, &local[gene]), estimates),
            "reads per nt",
        ),
    }
}

fn protocol(stream: &Stream, analysis: &Analysis, global: &GlobalCurve) -> Result<Protocol> {
    let Some(counts) = stream.fragments.as_ref().filter(|counts| !counts.classes.is_empty()) else {
        return Ok(Protocol { sense_share: exon_coverage::sense_share(stream), ..Protocol::default() });
    };
    let of = |library: &fragment::Library, global| {
        let summary = library.summary();
        Protocol {
            is_paired: Some(summary.paired),
            sense_share: Some(summary.sense_share),
            unspliced_share: Some(library.unspliced_share(global)),
            lengths: counts.lengths.clone(),
        }
    };
    Ok(match &analysis.library {
        Library::Fragment(library) => of(library, global),
        // The papers' curve means something else to the fragment model, which alone knows unspliced RNA.
        Library::Papers(..) => of(&fragment::Library::new(&stream.genes, counts, None)?, &GlobalCurve::default()),
    })
}
