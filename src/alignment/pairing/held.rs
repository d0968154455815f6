//! Keeps the records of reads that may have several places until their file ends.
//!
//! Only then is it certain that all are there: NH may be absent or wrong. Beyond a few megabytes they go to a
//! temporary file, so that memory does not grow with them.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use crate::alignment::record::Record;
use crate::reference::Span;

/// Enough that threads rarely meet, and that one shard's records are few enough to be read back whole.
pub const SHARDS: usize = 256;

/// A shard's records are written so many at a time: 25 kB, or 7 MB for all shards.
const RUN: usize = 512;

/// Uses bits of the hash that tables do not.
pub fn shard_of(record: &Record) -> usize {
    (record.name >> 48) as usize % SHARDS
}

/// Records with their blocks.
#[derive(Default)]
pub struct Pile {
    pub records: Vec<Record>,
    pub blocks: Vec<Span>,
}

pub struct Held {
    shards: Box<[Mutex<Shard>]>,
    /// It has no name, so it goes with the process. Where it cannot be made or written, the records stay in memory.
    file: OnceLock<Option<File>>,
    file_size: AtomicU64,
}

#[derive(Default)]
#[repr(align(128))]
struct Shard {
    pile: Pile,
    written: Vec<Run>,
}

/// A pile in the file.
struct Run {
    offset: u64,
    records: usize,
    blocks: usize,
}

impl Default for Held {
    fn default() -> Self {
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect(), file: OnceLock::new(), file_size: 0.into() }
    }
}

impl Held {
    pub fn add<'a>(&self, shard: usize, records: impl Iterator<Item = &'a Record>, blocks: &[Span]) {
        let Shard { pile, written } = &mut *self.shards[shard].lock().unwrap();
        for record in records {
            pile.records.push(record.moved(blocks, &mut pile.blocks));
            if pile.records.len() == RUN
                && let Some(run) = self.write(pile)
            {
                written.push(run);
                pile.records.clear();
                pile.blocks.clear();
            }
        }
    }

    fn write(&self, Pile { records, blocks }: &Pile) -> Option<Run> {
        let file = self.file.get_or_init(|| tempfile::tempfile().ok()).as_ref()?;
        let bytes: Vec<u8> = [cast_slice(records), cast_slice(blocks)].concat();
        let offset = self.file_size.fetch_add(bytes.len() as u64, Relaxed);
        file.write_all_at(&bytes, offset).ok()?;
        Some(Run { offset, records: records.len(), blocks: blocks.len() })
    }

    /// Takes out all of a shard's records.
    pub fn take(&self, shard: usize) -> io::Result<Pile> {
        let Shard { mut pile, written } = std::mem::take(&mut *self.shards[shard].lock().unwrap());
        let Some(Some(file)) = self.file.get() else { return Ok(pile) };
        for run in written {
            let (first, before) = (pile.records.len(), pile.blocks.len());
            pile.records.resize(first + run.records, Record::zeroed());
            pile.blocks.resize(before + run.blocks, Span::zeroed());
            let records = &mut pile.records[first..];
            file.read_exact_at(cast_slice_mut(records), run.offset)?;
            file.read_exact_at(cast_slice_mut(&mut pile.blocks[before..]), run.offset + size_of_val(records) as u64)?;
            records.iter_mut().for_each(|record| record.first_block += before as u32);
        }
        Ok(pile)
    }
}
