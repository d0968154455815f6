//! Counts a sample's files, one after another, each on all threads.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use super::backlog::Backlog;
use super::classes::{ClassCounter, ClassWorker, Finished};
use super::contig_names::{AnnotatedContigs, ContigMatcher};
use super::exons::ExonCounter;
use super::long::{LongCounter, LongWorker, MIXED};
use super::origin::Origins;
use super::progress::Progress;
use super::read_ahead::{ReadAhead, Started};
use super::splicing_check::{self, Verdict};
use super::worker::{Classifier, Findings, Job, Worker};
use super::{assembly_check, summary};
use crate::alignment::{Genome, Leftovers, Reading, Waiting};
use crate::annotation;
use crate::data::RecordFate;
use crate::io::{Input, whole};
use crate::reference::Genes;
use crate::stream::{FragmentSource, Stream, write_annotation};

pub struct Options {
    pub annotation: PathBuf,
    /// At least one.
    pub alignments: Vec<PathBuf>,
    /// The FASTA file that CRAM files were written against.
    pub reference: Option<PathBuf>,
    pub sample: Option<String>,
    pub ignore_duplicates: bool,
    /// Leaves out what only the `fragment` model needs.
    pub exons_only: bool,
    /// Only warns of alignments that look as if they would give a wrong table.
    pub force: bool,
}

/// From this many isoforms on, their rows are sent while the reads are counted, so that the next stage can take them
/// in meanwhile. A smaller annotation would save no time, and a refusal then leaves the output empty.
const SENT_EARLY: usize = 10_000;

/// A sample's counts.
pub struct Counted {
    stream: Stream,
    fragments: Option<Finished>,
}

impl Counted {
    fn write(&self, out: impl Write) -> io::Result<()> {
        let Some(finished) = &self.fragments else { return self.stream.write_own_counts(out) };
        let locus = |locus| {
            let (contig, counts) = finished.locus(locus);
            (contig, Cow::Owned(counts))
        };
        let source = FragmentSource { totals: &finished.totals, loci: finished.loci(), locus: &locus };
        self.stream.write_counts(Some(source), out)
    }
}

/// Counts on as many threads as rayon's pool has, and writes the stream. `note` is given each line for the user.
pub fn count(options: &Options, mut note: impl FnMut(&str), mut out: impl Write + Send) -> Result<Counted> {
    check_paths(&options.alignments)?;
    let genome = options.reference.as_deref().map(Genome::open).transpose()?.map(Arc::new);
    let reading = Reading { ignore_duplicates: options.ignore_duplicates, genome };
    let annotation = Input::open(&options.annotation)?;
    let first =
        ReadAhead::start(Input::open(&options.alignments[0])?, reading.clone(), rayon::current_num_threads() - 1);
    // On the threads that will count, since malloc keeps freed memory for the thread that it came from.
    let annotation::Loaded { genes, notes } = rayon::scope(|_| annotation::read(annotation))?;
    notes.iter().for_each(|line| note(line));

    let (is_early, genes) = (genes.isoforms.len() >= SENT_EARLY, Arc::new(genes));
    let mut send = || write_annotation(&genes, &Vec::from_iter(0..genes.isoforms.len()), !options.exons_only, &mut out);
    let (counted, sent) = thread::scope(|scope| {
        let sender = is_early.then(|| scope.spawn(&mut send));
        let counted = count_files(options, &genes, first, &reading, Messages { note, force: options.force });
        (counted, sender.map(|sender| sender.join().expect("a panic ends the process")))
    });
    let counted = counted?;
    sent.unwrap_or_else(send)?;
    counted.write(out)?;
    Ok(counted)
}

fn count_files(
    options: &Options,
    genes: &Arc<Genes>,
    first: ReadAhead,
    reading: &Reading,
    mut messages: Messages<impl FnMut(&str)>,
) -> Result<Counted> {
    let (classes, exons) =
        rayon::join(|| (!options.exons_only).then(|| ClassCounter::new(genes)), || ExonCounter::new(genes));
    let classes = classes.transpose().with_context(|| options.annotation.display().to_string())?;
    let contigs = AnnotatedContigs::new(&genes.contigs);
    let (origins, progress) = (Origins::new(genes), Progress::new());
    let mut counters = Counters { genes, contigs, origins, classes, long: None, exons, progress };
    let (mut findings, mut fingerprints) = (Findings::default(), Vec::new());
    let start = |path: &PathBuf| Input::open(path).map(|input| ReadAhead::start(input, reading.clone(), 0));
    for file in [Ok(first)].into_iter().chain(options.alignments[1..].iter().map(start)) {
        let started = file?.stop()?;
        counters.suit(&started, findings.tally.survey.reads == 0)?;
        let found = counters.count_file(&started, &mut messages)?;
        if let Some(fingerprint) = found.repeats.fingerprint() {
            let name = started.file.name;
            if let Some((earlier, _)) = fingerprints.iter().find(|(_, earlier)| *earlier == fingerprint) {
                messages
                    .object(&format!("{name} holds the same alignments as {earlier}, so each would count twice"))?;
            }
            fingerprints.push((name, fingerprint));
        }
        findings.add(found);
    }
    let Counters { classes, long, exons, .. } = counters;
    let long = long.map(LongCounter::finish);
    let (fragments, exons) = rayon::join(|| classes.map(ClassCounter::finish), || exons.finish(genes));
    let exons = exons?;
    let Findings { tally, split_gaps, .. } = findings;
    match splicing_check::judge(genes, &exons, &tally, split_gaps) {
        Verdict::Fine => {}
        Verdict::Doubtful(finding) => messages.warn(&finding),
        Verdict::Unspliced(finding) => messages.object(&finding)?,
    }
    summary::lines(&tally, long.is_some()).iter().for_each(|line| (messages.note)(line));

    let mut stream = Stream { tallies: tally.rows(), genes: genes.clone(), exons, ..Stream::default() };
    long.into_iter().for_each(|counts| stream.set_long_reads(counts));
    stream.meta.insert("reads".into(), tally.records(RecordFate::Unique).to_string());
    stream.meta.extend(options.sample.clone().map(|sample| ("sample".into(), sample)));
    Ok(Counted { stream, fragments })
}

/// A misspelt last file should not cost the time of all before it.
fn check_paths(paths: &[PathBuf]) -> Result<()> {
    for (index, path) in paths.iter().enumerate() {
        if path != Path::new("-") {
            path.metadata().with_context(|| path.display().to_string())?;
        }
        if let Some(earlier) = paths[..index].iter().find(|earlier| whole::is_same(earlier, path)) {
            bail!("{} and {} are one file, so its reads would count twice", earlier.display(), path.display());
        }
    }
    Ok(())
}

struct Messages<F> {
    note: F,
    force: bool,
}

impl<F: FnMut(&str)> Messages<F> {
    fn warn(&mut self, finding: &str) {
        (self.note)(&format!("warning: {finding}"));
    }

    /// Refuses alignments that would give a wrong table, unless the user insists.
    fn object(&mut self, finding: &str) -> Result<()> {
        ensure!(self.force, "{finding}. With --force they are counted as they are");
        self.warn(finding);
        Ok(())
    }
}

/// What all files and threads share.
struct Counters<'a> {
    genes: &'a Genes,
    contigs: AnnotatedContigs<'a>,
    origins: Origins,
    /// At most one of the two.
    classes: Option<ClassCounter<'a>>,
    long: Option<LongCounter<'a>>,
    exons: ExonCounter,
    progress: Progress,
}

impl Counters<'_> {
    /// The first file with aligned reads sets their kind.
    fn suit(&mut self, started: &Started, is_first: bool) -> Result<()> {
        /// A smaller lane may lack long reads by chance.
        const FEWEST_READS: u64 = 1000;
        let (Some((is_long, reads)), name) = (started.kind(), &started.file.name) else { return Ok(()) };
        if is_long && is_first {
            ensure!(self.classes.take().is_some(), "{name}: these are long reads, which --exons-only does not suit");
            self.long = Some(LongCounter::new(self.genes)?);
        }
        let [own, other] = if is_long { ["long", "short"] } else { ["short", "long"] };
        ensure!(
            is_long == self.long.is_some() || (!is_long && reads < FEWEST_READS),
            "{MIXED}: {name} has {own} reads, and the files before it {other} ones. Count each kind on its own"
        );
        Ok(())
    }

    fn count_file(&self, started: &Started, messages: &mut Messages<impl FnMut(&str)>) -> Result<Findings> {
        let (file, genes) = (&started.file, self.genes);
        let (in_file, listed) = (|| file.name.clone(), &file.header.contigs);
        if file.header.has_split_reads {
            messages.object(&format!("{}: {}", file.name, splicing_check::SPLIT_BY_GATK))?;
        }
        let matcher = ContigMatcher::new(&self.contigs, listed);
        let mut contigs = Vec::new();
        matcher.update(&mut contigs).with_context(in_file)?;
        let overhang = assembly_check::lengths(genes, listed, &contigs).with_context(in_file)?;
        let mismatch = assembly_check::names(genes, listed, &contigs);
        let job = Job { started, matcher, mismatch, has_long_reads: self.long.is_some() };

        let findings = self.count_records(&job)?;
        if !job.has_long_reads {
            findings.tally.check_read_lengths(true).with_context(in_file)?;
        } else if let Some(sign) = findings.company.short_reads(findings.tally.survey.reads) {
            bail!("{}: {MIXED}: {sign}. Count each kind on its own", file.name);
        }
        // Without a header the names are only known by now.
        job.matcher.update(&mut contigs).with_context(in_file)?;
        if let Some(mismatch) = assembly_check::names(genes, listed, &contigs) {
            ensure!(findings.tally.aligned_fragments() == 0, "{}: {mismatch}", file.name);
        }
        if let Some(finding) = findings.repeats.unpaired_mates() {
            messages.object(&format!("{}: {finding}", file.name))?;
        }
        for line in overhang.into_iter().chain(job.matcher.aliases()) {
            (messages.note)(&format!("{}: {line}", file.name));
        }
        Ok(findings)
    }

    fn count_records(&self, job: &Job) -> Result<Findings> {
        let (file, waiting) = (&job.started.file, Waiting::default());
        let backlog = Backlog::default();
        let mut findings = self.on_all_threads(|worker| worker.read(job, &waiting, &backlog, &self.progress));
        self.progress.clear();
        file.outcome()?;

        let leftovers = Leftovers::new(waiting);
        findings.add(self.on_all_threads(|worker| worker.finish(job, |count| leftovers.settle(count))));
        findings.tally.move_to_multi_mapped(leftovers.tied_primaries());
        // A removed duplicate leaves its original behind.
        if leftovers.are_removed_duplicates() && findings.tally.survey.reads > 0 {
            findings.tally.add_removed_duplicates(leftovers.without_primary());
        } else {
            findings
                .add(self.on_all_threads(|worker| worker.finish(job, |count| leftovers.settle_without_primary(count))));
        }
        file.outcome().map(|()| findings)
    }

    /// The work blocks on input and on the other threads, so it must not itself use the pool.
    fn on_all_threads(&self, work: impl Fn(Worker) -> Findings + Sync) -> Findings {
        let classes = || match &self.long {
            Some(counter) => Some(Classifier::Long(LongWorker::new(counter).into())),
            None => self.classes.as_ref().map(|counter| Classifier::Short(ClassWorker::new(counter).into())),
        };
        let run = || work(Worker::new(&self.origins, classes(), self.exons.worker()));
        let mut findings = Findings::default();
        rayon::broadcast(|_| run()).into_iter().for_each(|part| findings.add(part));
        findings
    }
}
