//! `nurd-report`: streams to one page. A few are in memory at a time, and little is kept of each.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::each::each_stream;
use super::pool::PoolFile;
use super::{Analysis, Options};
use crate::cli::command::{bad_usage, note};
use crate::data::{Coverage, Depth, Extras, Facts, GlobalCurve, Learned, Unit};
use crate::io::whole;
use crate::model::{Local, Model, Solver, fragment};
use crate::output::names;
use crate::report::{self, Choice, Comparison, GeneViews, Groups, Protocol, Sample, Solutions, Study, Switches};
use crate::stream::Stream;

/// By default a page draws this many genes in all, but from 2 to 8 for each sample.
const FIGURES: usize = 300;

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub options: Options,
    /// Ids, symbols or regions.
    pub genes: Vec<String>,
    /// How many of the genes that the correction moves most to draw, for each sample.
    pub top: Option<usize>,
    pub pool: Option<PathBuf>,
    pub groups: Option<PathBuf>,
    pub switches: Option<PathBuf>,
    pub multiqc: bool,
}

pub fn report(command: &str, request: &Request) -> Result<()> {
    if request.switches.is_some() && request.groups.is_none() {
        return Err(bad_usage("--switches needs --groups FILE, to draw them by group"));
    }
    let groups = request.groups.as_deref().map(Groups::read).transpose()?;
    let switches = request.switches.as_deref().map(Switches::read).transpose()?;
    let file_names = names::of_files(&request.paths)?;
    let pool = request.pool.as_deref().map(PoolFile::read).transpose()?;
    let summary = |index: usize, _: &str, mut stream| {
        pool.as_ref().map(|pool| pool.give_to(&mut stream)).transpose()?;
        summarise(&stream, &file_names[index], request, switches.as_ref())
    };
    let (mut samples, notes): (Vec<Sample>, Vec<Vec<String>>) =
        each_stream(&request.paths, summary)?.into_iter().unzip();

    let own_names: Vec<String> = samples.iter().map(|sample| sample.name.clone()).collect();
    for ((sample, file_name), notes) in samples.iter_mut().zip(file_names).zip(notes) {
        if own_names.iter().filter(|&name| *name == sample.name).count() > 1 {
            sample.name = format!("{} ({file_name})", sample.name);
        }
        notes.iter().for_each(|message| note(command, format_args!("{}: {message}", sample.name)));
    }
    let study = Study::new(samples, groups.as_ref(), switches)?;
    whole::to_stdout(
        |out| if request.multiqc { report::write_multiqc(&study, out) } else { report::write_page(&study, out) },
    )
    .context("cannot write the report")
}

/// A stream's sample, and what the user should be told about it.
fn summarise(
    stream: &Stream,
    file_name: &str,
    request: &Request,
    switches: Option<&Switches>,
) -> Result<(Sample, Vec<String>)> {
    let reads = |gene: usize| {
        stream.exons[gene].exons.iter().flat_map(|(_, reads)| reads.into_array()).fold(0, u64::saturating_add)
    };
    let choice = Choice::new(&stream.genes, &request.genes, switches, request.paths.len(), reads)?;
    let analysis = Analysis::new(stream, request.options)?;
    let global = analysis.global();
    let (solver, _) = analysis.solver(&global);
    let top = request.top.unwrap_or((FIGURES / request.paths.len()).clamp(2, 8));
    let genes = if request.multiqc { GeneViews::default() } else { views(&analysis, &*solver, &choice, top) };
    let fates = stream.tallies.iter().filter(|((unit, _), _)| *unit == Unit::Fragments);
    let sample = Sample {
        name: stream.meta.get("sample").map_or(file_name, String::as_str).into(),
        model: analysis.settings.model.name(),
        fates: fates.map(|((_, fate), &count)| (fate.clone(), count)).collect(),
        protocol: protocol(&analysis, &*solver),
        global: global.clone().into_owned(),
        genes,
    };
    Ok((sample, [analysis.notes.clone(), analysis.model.notes(&global)].concat()))
}

/// Solves the chosen genes alone, with and without the curves.
fn views(analysis: &Analysis, solver: &dyn Solver, choice: &Choice, top: usize) -> GeneViews {
    let (genes, flat, local) = (&analysis.stream.genes, solver.uncorrected(), analysis.local());
    let chosen = choice.genes(genes);
    let solve = |solver, local| analysis.solve(solver, local, Some(&chosen), Extras::default()).estimates;
    let solutions = Solutions { plain: solve(&*flat, Local::Flat), corrected: solve(solver, local) };
    let coverage = |gene| {
        let ((fitted, unit), (flat, _)) = (solver.depths(local, gene), flat.depths(Local::Flat, gene));
        let join = |(Depth { span, observed, fitted }, flat): (Depth, Depth)| Coverage {
            span,
            observed,
            fitted,
            flat: flat.fitted,
        };
        (fitted.into_iter().zip(flat).map(join).collect(), unit)
    };
    GeneViews::new(&Comparison::new(genes, &chosen, &solutions), choice, top, coverage)
}

fn protocol(analysis: &Analysis, solver: &dyn Solver) -> Protocol {
    let counts = analysis.stream.fragments.as_ref().filter(|counts| counts.has_classes());
    let of = |model: &dyn Model, solver: &dyn Solver| {
        let (Facts { is_paired, sense_share, .. }, lengths) =
            (model.facts(), counts.map(|counts| counts.totals.lengths.clone()));
        Protocol {
            is_long: analysis.stream.has_long_reads(),
            is_paired,
            sense_share,
            unspliced_share: counts.and_then(|_| solver.unspliced_share()),
            lengths: lengths.unwrap_or_default(),
        }
    };
    let Some(counts) = counts.filter(|_| !analysis.settings.model.needs_classes()) else {
        return of(&*analysis.model, solver);
    };
    // The papers' curve means something else to the fragment model, which alone knows unspliced RNA.
    let library = fragment::Library::new(&analysis.stream.genes, counts, None, None, &mut Learned::default());
    of(&library, &*library.under(&GlobalCurve::default(), &mut Learned::default()))
}
