//! Puts fragments that arrive scattered over the genome into its order, many at a time.
//!
//! Counted as they come, those of a name-grouped file each miss the cache in every table. The counts are the same.

use std::hint::black_box;

use crate::alignment::Record;
use crate::reference::Span;

/// For all threads together, at about 50 bytes each.
const MOST_RECORDS: usize = 1_500_000;

/// With fewer, a thread would meet most genes only once in a round.
const FEWEST_RECORDS: usize = 100_000;

pub struct Backlog {
    capacity: usize,
    entries: Vec<Entry>,
    records: Vec<Record>,
    blocks: Vec<Span>,
}

/// One fragment.
struct Entry {
    region: u32,
    /// Its records.
    first: u32,
    last: u32,
}

/// A number that is close for records that are close, and seldom for others.
fn region(record: &Record, blocks: &[Span]) -> u32 {
    record.contig.0.wrapping_mul(0x9e37_79b9).wrapping_add(record.read(blocks).blocks[0].start.0 >> 6)
}

/// Whether records are far from being sorted by position, judging by a few.
pub fn are_scattered(records: &[Record], blocks: &[Span]) -> bool {
    const SAMPLES: usize = 16;
    let samples = || records.iter().step_by(records.len() / SAMPLES + 1).map(|record| region(record, blocks));
    samples().zip(samples().skip(1)).filter(|(last, next)| next < last).count() >= SAMPLES / 4
}

impl Backlog {
    pub fn new(threads: usize) -> Self {
        Self::with_capacity((MOST_RECORDS / threads).max(FEWEST_RECORDS))
    }

    /// For the end of a file, when the counts are at their largest.
    pub fn small() -> Self {
        Self::with_capacity(FEWEST_RECORDS)
    }

    fn with_capacity(capacity: usize) -> Self {
        Self { capacity, entries: Vec::new(), records: Vec::new(), blocks: Vec::new() }
    }

    /// Keeps the records of a fragment. If that fills the backlog, hands all on.
    #[inline]
    pub fn push(&mut self, records: &[Record], blocks: &[Span], count: &mut impl FnMut(&mut [Record], &[Span])) {
        let first = self.records.len() as u32;
        self.entries.push(Entry { region: region(&records[0], blocks), first, last: first + records.len() as u32 - 1 });
        self.records.extend(records.iter().map(|record| record.moved(blocks, &mut self.blocks)));
        if self.records.len().max(self.blocks.len() / 2) >= self.capacity {
            self.drain(count);
        }
    }

    pub fn drain(&mut self, count: &mut impl FnMut(&mut [Record], &[Span])) {
        let Self { entries, records, blocks, .. } = self;
        entries.sort_unstable_by_key(|entry| entry.region);
        for entries in entries.chunks(64) {
            // Touched first in loops without branches, their cache misses overlap.
            let ends = || entries.iter().flat_map(|entry| [entry.first, entry.last]).map(|at| &records[at as usize]);
            black_box(ends().fold(0, |all, record| all ^ record.contig.0));
            black_box(ends().fold(0, |all, record| all ^ region(record, blocks)));
            entries.iter().for_each(|entry| count(&mut records[entry.first as usize..=entry.last as usize], blocks));
        }
        entries.clear();
        records.clear();
        blocks.clear();
    }
}
