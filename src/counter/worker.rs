//! One thread's part in counting one file.

use std::borrow::Borrow;

use anyhow::{Result, bail};

use super::backlog::{self, Backlog};
use super::classes::{ClassWorker, Fit};
use super::contig_names::ContigMatcher;
use super::exons::ExonWorker;
use super::long::{Company, LongWorker};
use super::origin::Origins;
use super::progress::Progress;
use super::read_ahead::Started;
use super::repeat_check::Repeats;
use super::splicing_check::SplitGaps;
use super::tally::Tally;
use crate::alignment::{self, Assembler, Batch, Decoder, Place, Record, Waiting};
use crate::reference::Span;

/// What the threads share while they count one file.
pub struct Job<'a> {
    pub started: &'a Started,
    pub matcher: ContigMatcher<'a>,
    /// Why no aligned read can count, if the header shows that.
    pub mismatch: Option<String>,
    pub has_long_reads: bool,
}

/// What workers have seen, beside the counts.
#[derive(Default)]
pub struct Findings {
    pub tally: Tally,
    pub repeats: Repeats,
    pub split_gaps: SplitGaps,
    /// Of long reads only.
    pub company: Company,
}

impl Findings {
    pub fn add(&mut self, other: Self) {
        self.tally.add(&other.tally);
        self.repeats.add(&other.repeats);
        self.company.add(&other.company);
        other.split_gaps.into_iter().for_each(|(gap, reads)| *self.split_gaps.entry(gap).or_default() += reads);
    }
}

/// Takes the records of one fragment, and the blocks of their holder.
pub type Count<'a> = &'a mut dyn FnMut(&[Record], &[Span]);

/// Sorts fragments into the classes of their model.
pub enum Classifier<'a> {
    Short(Box<ClassWorker<'a>>),
    Long(Box<LongWorker<'a>>),
}

impl Classifier<'_> {
    #[inline]
    fn add(&mut self, places: &[Place]) -> Fit {
        match self {
            Self::Short(worker) => worker.add(places),
            Self::Long(worker) => worker.add(places),
        }
    }
}

/// A few fragments, with where each one's records end.
#[derive(Default)]
struct Scattered {
    ends: Vec<usize>,
    records: Vec<Record>,
    blocks: Vec<Span>,
}

pub struct Worker<'a> {
    /// The annotation's contig for each of the file's.
    contigs: Vec<Option<usize>>,
    origins: &'a Origins,
    classes: Option<Classifier<'a>>,
    exons: ExonWorker<'a>,
    findings: Findings,
}

impl<'a> Worker<'a> {
    pub fn new(origins: &'a Origins, classes: Option<Classifier<'a>>, exons: ExonWorker<'a>) -> Self {
        Self { contigs: Vec::new(), origins, classes, exons, findings: Findings::default() }
    }

    /// Counts chunks until the file has ended or failed.
    pub fn read(mut self, job: &Job, waiting: &Waiting, backlog: &Backlog, progress: &Progress) -> Findings {
        let (file, mut sorter) = (&job.started.file, backlog.sorter());
        let (mut decoder, mut assembler, mut batch) = (Decoder::default(), Assembler::default(), Batch::default());
        while job.started.take_batch(&mut batch) || file.read(&mut decoder, &mut batch) {
            if job.has_long_reads {
                batch.accept_long_reads();
                self.findings.company.add_batch(&batch);
            }
            match self.inspect(&batch, job) {
                Err(error) => file.fail(error),
                Ok(()) if backlog::are_scattered(&batch.records, &batch.blocks) => {
                    let mut count = self.counter(job);
                    assembler.assemble(&mut batch, waiting, |records, blocks| sorter.push(records, blocks, &mut count));
                }
                Ok(()) => assembler.assemble(&mut batch, waiting, |records, blocks| self.add(records, blocks)),
            }
            progress.advance(batch.tally.iter().sum());
        }
        sorter.finish(&mut self.counter(job));
        self.findings
    }

    /// Counts the fragments that `settle` makes of what the file left unfinished.
    ///
    /// Most have places all over the genome, which no order would bring together.
    pub fn finish(mut self, job: &Job, settle: impl FnOnce(Count) -> Result<()>) -> Findings {
        const AT_ONCE: usize = 32;
        let mut scattered = Scattered::default();
        let settled = job.matcher.update(&mut self.contigs).and_then(|()| {
            settle(&mut |records, blocks| {
                scattered.records.extend(records.iter().map(|record| record.moved(blocks, &mut scattered.blocks)));
                scattered.ends.push(scattered.records.len());
                if scattered.ends.len() == AT_ONCE {
                    self.count_scattered(&mut scattered);
                }
            })
        });
        settled.unwrap_or_else(|error| job.started.file.fail(error));
        self.count_scattered(&mut scattered);
        self.findings
    }

    fn count_scattered(&mut self, Scattered { ends, records, blocks }: &mut Scattered) {
        if let Some(Classifier::Short(worker)) = &self.classes {
            let reads = records.iter().map(|record| (record, record.read(blocks)));
            let lefts = reads.filter(|(record, read)| !(record.has_mate() & read.reverse));
            worker.expect(lefts.filter_map(|(it, read)| Some((self.contigs[it.contig.index()]?, read.span().start))));
        }
        let mut start = 0;
        ends.drain(..).for_each(|end| self.add(&records[std::mem::replace(&mut start, end)..end], blocks));
        records.clear();
        blocks.clear();
    }

    /// Counts fragments of any thread's. Without a header, that may have met contigs that this one has not.
    fn counter(&mut self, job: &Job) -> impl FnMut(&[&Record], &[Span]) {
        move |records, blocks| {
            if records.iter().any(|record| record.contig.index() >= self.contigs.len())
                && let Err(error) = job.matcher.update(&mut self.contigs)
            {
                return job.started.file.fail(error);
            }
            self.add(records, blocks);
        }
    }

    fn inspect(&mut self, batch: &Batch, job: &Job) -> Result<()> {
        let Self { contigs, findings: Findings { tally, repeats, split_gaps, .. }, .. } = self;
        tally.add_records(batch);
        tally.check_read_lengths(false)?;
        if let Some(mismatch) = job.mismatch.as_ref().filter(|_| !batch.records.is_empty()) {
            bail!("{mismatch}");
        }
        job.matcher.update(contigs)?;
        repeats.add_batch(batch);
        for gap in batch.split_gaps.iter().filter_map(|&(contig, gap)| Some((contigs[contig.index()]?, gap))) {
            *split_gaps.entry(gap).or_default() += 1;
        }
        Ok(())
    }

    /// Counts the records of one fragment.
    #[inline]
    fn add(&mut self, records: &[impl Borrow<Record>], blocks: &[Span]) {
        let Self { contigs, origins, classes, exons, findings } = self;
        for record in records.iter().map(Borrow::<Record>::borrow).filter(|record| record.is_unique()) {
            let Some(contig) = contigs[record.contig.index()] else { continue };
            let read = record.read(blocks);
            let start = read.five_prime_end();
            exons.add(contig, start, read.direction());
            if let Some(turn) = origins.turn(contig, start) {
                exons.add(contig, start + turn, read.direction());
            }
        }
        let fit = |places: &[Place]| {
            let classes = classes.as_mut()?;
            Some(match origins.are_crossed() {
                true => origins.with_turned(places, |places| classes.add(places)),
                false => classes.add(places),
            })
        };
        alignment::with_places(records, blocks, contigs, |fragment| findings.tally.add_fragment(fragment, fit));
    }
}
