//! Counts a sample's files, one after another, each on all threads.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::classes::{ClassCounter, Finished};
use super::contig_names::{AnnotatedContigs, ContigMatcher};
use super::exons::ExonCounter;
use super::progress::Progress;
use super::read_ahead::{ReadAhead, Started};
use super::tally::Tally;
use super::worker::{Job, Worker};
use super::{assembly_check, summary};
use crate::alignment::Waiting;
use crate::annotation;
use crate::data::RecordFate;
use crate::io::Input;
use crate::reference::Genes;
use crate::stream::Stream;

pub struct Options {
    pub annotation: PathBuf,
    /// At least one.
    pub alignments: Vec<PathBuf>,
    pub sample: Option<String>,
    pub ignore_duplicates: bool,
    /// Leaves out what only the `fragment` model needs.
    pub exons_only: bool,
}

/// A sample's counts, ready to be written.
pub struct Counted {
    stream: Stream,
    fragments: Option<Finished>,
}

impl Counted {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        self.stream.write_with(self.fragments.as_ref(), out)
    }
}

/// Counts on as many threads as rayon's pool has. `note` is given each line for the user.
pub fn count(options: &Options, mut note: impl FnMut(&str)) -> Result<Counted> {
    // A misspelt last file should not cost the time of all before it.
    for path in options.alignments.iter().filter(|path| *path != Path::new("-")) {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    let annotation = Input::open(&options.annotation)?;
    let start =
        |path, threads| Input::open(path).map(|input| ReadAhead::start(input, options.ignore_duplicates, threads));
    let first = start(&options.alignments[0], rayon::current_num_threads() - 1)?;
    // On the threads that will count, since malloc keeps freed memory for the thread that it came from.
    let annotation::Loaded { genes, notes } = rayon::scope(|_| annotation::read(annotation))?;
    notes.iter().for_each(|line| note(line));

    let (classes, exons) =
        rayon::join(|| (!options.exons_only).then(|| ClassCounter::new(&genes)), || ExonCounter::new(&genes));
    let classes = classes.transpose().with_context(|| options.annotation.display().to_string())?;
    let contigs = AnnotatedContigs::new(&genes.contigs);
    let counters = Counters { genes: &genes, contigs, classes, exons, progress: Progress::new() };
    let mut tally = Tally::default();
    for file in [Ok(first)].into_iter().chain(options.alignments[1..].iter().map(|path| start(path, 0))) {
        tally.add(&counters.count_file(file?.stop()?, &mut note)?);
    }
    let Counters { classes, exons, .. } = counters;
    let (fragments, exons) = rayon::join(|| classes.map(ClassCounter::finish), || exons.finish(&genes));
    let exons = exons?;
    summary::lines(&tally).iter().for_each(|line| note(line));

    let mut stream = Stream { tallies: tally.rows(), genes, exons, ..Stream::default() };
    stream.meta.insert("reads".into(), tally.records(RecordFate::Unique).to_string());
    stream.meta.extend(options.sample.clone().map(|sample| ("sample".into(), sample)));
    Ok(Counted { stream, fragments })
}

/// What all files and threads share.
struct Counters<'a> {
    genes: &'a Genes,
    contigs: AnnotatedContigs<'a>,
    classes: Option<ClassCounter<'a>>,
    exons: ExonCounter,
    progress: Progress,
}

impl Counters<'_> {
    fn count_file(&self, started: Started, note: &mut impl FnMut(&str)) -> Result<Tally> {
        let (file, genes) = (&started.file, self.genes);
        let in_file = || file.name.clone();
        let matcher = ContigMatcher::new(&self.contigs, &file.contigs);
        let mut contigs = Vec::new();
        matcher.update(&mut contigs).with_context(in_file)?;
        let overhang = assembly_check::lengths(genes, &file.contigs, &contigs).with_context(in_file)?;
        let mismatch = assembly_check::names(genes, &file.contigs, &contigs);
        let job = Job { started: &started, matcher, waiting: Waiting::default(), mismatch };

        let mut tally = self.on_all_threads(|worker| worker.read(&job, &self.progress));
        self.progress.clear();
        file.outcome()?;
        tally.add(&self.on_all_threads(|worker| worker.finish(&job)));
        file.outcome()?;
        tally.check_read_lengths(true).with_context(in_file)?;
        // Without a header the names are only known by now.
        job.matcher.update(&mut contigs).with_context(in_file)?;
        if let Some(mismatch) = assembly_check::names(genes, &file.contigs, &contigs) {
            ensure!(tally.aligned_fragments() == 0, "{}: {mismatch}", file.name);
        }
        for line in overhang.into_iter().chain(job.matcher.aliases()) {
            note(&format!("{}: {line}", file.name));
        }
        Ok(tally)
    }

    /// The work blocks on input and on the other threads, so it must not itself use the pool.
    fn on_all_threads(&self, work: impl Fn(Worker) -> Tally + Sync) -> Tally {
        let run =
            |threads| work(Worker::new(self.classes.as_ref().map(ClassCounter::worker), self.exons.worker(), threads));
        let mut tally = Tally::default();
        rayon::broadcast(|pool| run(pool.num_threads())).iter().for_each(|part| tally.add(part));
        tally
    }
}
