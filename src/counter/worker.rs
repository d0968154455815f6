//! One thread's part in counting one file.

use anyhow::{Result, bail};

use super::backlog::{self, Backlog};
use super::classes::ClassWorker;
use super::contig_names::ContigMatcher;
use super::exons::ExonWorker;
use super::progress::Progress;
use super::read_ahead::Started;
use super::tally::Tally;
use crate::alignment::{self, Assembler, Batch, Decoder, Record, Waiting};
use crate::reference::Span;

/// What the threads share while they count one file.
pub struct Job<'a> {
    pub started: &'a Started,
    pub matcher: ContigMatcher<'a>,
    pub waiting: Waiting,
    /// Why no aligned read can count, if the header shows that.
    pub mismatch: Option<String>,
}

pub struct Worker<'a> {
    assembler: Assembler,
    backlog: Backlog,
    counts: Counts<'a>,
}

struct Counts<'a> {
    /// The annotation's contig for each of the file's.
    contigs: Vec<Option<usize>>,
    classes: Option<ClassWorker<'a>>,
    exons: ExonWorker<'a>,
    tally: Tally,
}

impl<'a> Worker<'a> {
    pub fn new(classes: Option<ClassWorker<'a>>, exons: ExonWorker<'a>, threads: usize) -> Self {
        let counts = Counts { contigs: Vec::new(), classes, exons, tally: Tally::default() };
        Self { assembler: Assembler::default(), backlog: Backlog::new(threads), counts }
    }

    /// Counts chunks until the file has ended or failed.
    pub fn read(mut self, job: &Job, progress: &Progress) -> Tally {
        let file = &job.started.file;
        let (mut decoder, mut batch) = (Decoder::default(), Batch::default());
        while job.started.take_batch(&mut batch) || file.read(&mut decoder, &mut batch) {
            self.count(&mut batch, job).unwrap_or_else(|error| file.fail(error));
            progress.advance(batch.tally.iter().sum());
        }
        self.into_tally()
    }

    /// Counts the fragments that the file left unfinished.
    pub fn finish(mut self, job: &Job) -> Tally {
        let matched = job.matcher.update(&mut self.counts.contigs);
        let mut count = |records: &mut [Record], blocks: &[Span]| self.counts.add(records, blocks);
        let settled = matched.and_then(|()| {
            Assembler::finish(&job.waiting, |records, blocks| self.backlog.push(records, blocks, &mut count))
        });
        settled.unwrap_or_else(|error| job.started.file.fail(error));
        self.into_tally()
    }

    fn count(&mut self, batch: &mut Batch, job: &Job) -> Result<()> {
        self.counts.tally.add_records(batch);
        self.counts.tally.check_read_lengths(false)?;
        if let Some(mismatch) = job.mismatch.as_ref().filter(|_| !batch.records.is_empty()) {
            bail!("{mismatch}");
        }
        job.matcher.update(&mut self.counts.contigs)?;
        let mut count = |records: &mut [Record], blocks: &[Span]| self.counts.add(records, blocks);
        if backlog::are_scattered(&batch.records, &batch.blocks) {
            self.assembler
                .assemble(batch, &job.waiting, |records, blocks| self.backlog.push(records, blocks, &mut count));
        } else {
            self.assembler.assemble(batch, &job.waiting, count);
        }
        Ok(())
    }

    fn into_tally(mut self) -> Tally {
        self.backlog.drain(&mut |records, blocks| self.counts.add(records, blocks));
        self.counts.tally
    }
}

impl Counts<'_> {
    /// Counts the records of one fragment.
    fn add(&mut self, records: &mut [Record], blocks: &[Span]) {
        for record in records.iter().filter(|record| record.is_unique()) {
            if let Some(contig) = self.contigs[record.contig.index()] {
                self.exons.add(contig, &record.read(blocks));
            }
        }
        alignment::with_places(records, blocks, &self.contigs, |fragment| {
            self.tally.add_fragment(fragment, self.classes.as_mut())
        });
    }
}
