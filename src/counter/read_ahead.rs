//! Decodes the start of a file while the annotation loads, so that neither the cores nor a command upstream idle.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::long;
use crate::alignment::{AlignmentFile, Batch, Decoder, Reading, Survey};
use crate::data::RecordFate;
use crate::io::Input;

/// At about 50 bytes each, in memory that the counts take over.
const MOST_RECORDS: u64 = 1_500_000;

/// Its thread is not scoped: an error in the annotation must not wait for an aligner upstream to say something.
pub struct ReadAhead {
    stop: Arc<AtomicBool>,
    thread: JoinHandle<Result<Started>>,
}

/// An open file and the batches already read from it.
pub struct Started {
    pub file: AlignmentFile,
    batches: Mutex<VecDeque<Batch>>,
}

impl ReadAhead {
    /// With no threads it only reads the header.
    pub fn start(input: Input, reading: Reading, threads: usize) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = thread::spawn(move || {
            let started = Started { file: AlignmentFile::open(input, reading)?, batches: Mutex::default() };
            thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| started.fill(&stopped)))));
            Ok(started)
        });
        Self { stop, thread }
    }

    pub fn stop(self) -> Result<Started> {
        self.stop.store(true, Relaxed);
        self.thread.join().expect("a panic ends the process")
    }
}

impl Started {
    fn fill(&self, stop: &AtomicBool) {
        let (mut decoder, mut batch) = (Decoder::default(), Batch::default());
        while !stop.load(Relaxed) && self.file.read(&mut decoder, &mut batch) {
            let (copy, mut batches) = (batch.clone(), self.batches.lock().unwrap());
            batches.push_back(copy);
            if batches.iter().flat_map(|batch| batch.tally).sum::<u64>() + batches.len() as u64 >= MOST_RECORDS {
                break;
            }
        }
    }

    /// Reads on until the kind of the reads shows. Says whether they are long, and how many told that, unless none is aligned.
    pub fn kind(&self) -> Option<(bool, u64)> {
        let (mut batches, mut decoder, mut batch) =
            (self.batches.lock().unwrap(), Decoder::default(), Batch::default());
        let (mut survey, mut long_reads, mut seen) = (Survey::default(), 0, 0);
        while seen < batches.len() || !long::is_told(survey, long_reads) {
            if seen == batches.len() {
                if !self.file.read(&mut decoder, &mut batch) {
                    break;
                }
                batches.push_back(batch.clone());
            }
            survey += batches[seen].survey;
            long_reads += batches[seen].tally[RecordFate::Long as usize];
            seen += 1;
        }
        (survey.reads > 0).then(|| (long::are_long(survey, long_reads), survey.reads))
    }

    /// Replaces `batch` with the next one that was read ahead, if there is one.
    pub fn take_batch(&self, batch: &mut Batch) -> bool {
        self.batches.lock().unwrap().pop_front().map(|next| *batch = next).is_some()
    }
}
