//! Puts fragments that arrive scattered over the genome into its order, many at a time.
//!
//! Counted as they come, those of a name-grouped file each miss the cache in every table. The counts are the same.

use std::borrow::Borrow;
use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::alignment::Record;
use crate::reference::Span;

/// That may wait, at about 50 bytes each.
const MOST_RECORDS: usize = 750_000;
/// Few enough that the cache holds the end of each, and so many that it holds all of one.
const HEAPS: usize = 256;
/// A heap takes regions in runs of 2 to this power: about a megabase.
const RUN_BITS: u32 = 14;
/// A thread hands its records to the heaps so many at a time.
const PORTION: usize = 64 * HEAPS;

/// What all threads share. Its heaps are counted in turn, so each has waited twice as long as the mean of the others.
pub struct Backlog {
    heaps: Box<[Mutex<Vec<Layer>>]>,
    records: AtomicUsize,
    turn: AtomicUsize,
}

/// One thread's means of filling and counting the heaps.
pub struct Sorter<'a> {
    backlog: &'a Backlog,
    /// For each heap, and their records.
    layers: Vec<Layer>,
    records: usize,
}

/// Some fragments. In a heap they come from a few stretches of the genome.
#[derive(Clone, Default)]
pub struct Layer {
    /// Each one's region, and where its records end.
    fragments: Vec<(u32, u32)>,
    pub records: Vec<Record>,
    pub blocks: Vec<Span>,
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

impl Layer {
    #[inline]
    pub fn push(&mut self, records: &[impl Borrow<Record>], blocks: &[Span]) {
        self.records.extend(records.iter().map(|record| record.borrow().moved(blocks, &mut self.blocks)));
        self.fragments.push((region(records[0].borrow(), blocks), self.records.len() as u32));
    }

    /// Each one's region, and where its records start and end.
    pub fn fragments(&self) -> impl ExactSizeIterator<Item = (u32, (u32, u32))> {
        let mut start = 0;
        self.fragments.iter().map(move |&(region, end)| (region, (std::mem::replace(&mut start, end), end)))
    }

    pub fn clear(&mut self) {
        self.fragments.clear();
        self.records.clear();
        self.blocks.clear();
    }

    /// In records, of which a long read counts as several.
    fn size(&self) -> usize {
        self.records.len().max(self.blocks.len() / 2)
    }
}

impl Default for Backlog {
    fn default() -> Self {
        Self { heaps: (0..HEAPS).map(|_| Mutex::default()).collect(), records: 0.into(), turn: 0.into() }
    }
}

impl Backlog {
    pub fn sorter(&self) -> Sorter<'_> {
        Sorter { backlog: self, layers: vec![Layer::default(); HEAPS], records: 0 }
    }

    fn count_heap(&self, heap: usize, count: &mut impl FnMut(&[Record], &[Span])) {
        let layers = std::mem::take(&mut *self.heaps[heap].lock().unwrap());
        self.records.fetch_sub(layers.iter().map(Layer::size).sum(), Relaxed);
        // Each fragment's region, its layer and its records.
        let mut order = Vec::with_capacity(layers.iter().map(|layer| layer.fragments.len()).sum());
        for (layer, index) in layers.iter().zip(0u32..) {
            // Touched first in a row, their cache misses overlap.
            black_box(layer.records.iter().fold(0, |all, record| all ^ record.contig.0));
            black_box(layer.blocks.iter().step_by(8).fold(0, |all, block| all ^ block.start.0));
            order.extend(layer.fragments().map(|(region, records)| (region, index, records)));
        }
        radsort::sort_by_key(&mut order, |fragment| fragment.0);
        for (_, layer, (start, end)) in order {
            let Layer { records, blocks, .. } = &layers[layer as usize];
            count(&records[start as usize..end as usize], blocks);
        }
    }
}

impl Sorter<'_> {
    /// Keeps the records of a fragment. If that fills the backlog, hands some fragments on.
    #[inline]
    pub fn push(
        &mut self,
        records: &[impl Borrow<Record>],
        blocks: &[Span],
        count: &mut impl FnMut(&[Record], &[Span]),
    ) {
        self.layers[(region(records[0].borrow(), blocks) >> RUN_BITS) as usize % HEAPS].push(records, blocks);
        self.records += records.len();
        if self.records >= PORTION {
            self.hand_over(MOST_RECORDS, count);
        }
    }

    /// Hands on all fragments, but for those that other threads still keep.
    pub fn finish(mut self, count: &mut impl FnMut(&[Record], &[Span])) {
        self.hand_over(0, count);
    }

    #[inline(never)]
    fn hand_over(&mut self, most: usize, count: &mut impl FnMut(&[Record], &[Span])) {
        let Backlog { heaps, records, turn, .. } = self.backlog;
        for (layer, heap) in self.layers.iter_mut().zip(heaps).filter(|(layer, _)| !layer.records.is_empty()) {
            records.fetch_add(layer.size(), Relaxed);
            heap.lock().unwrap().push(layer.clone());
            layer.clear();
        }
        self.records = 0;
        while records.load(Relaxed) > most {
            self.backlog.count_heap(turn.fetch_add(1, Relaxed) % HEAPS, count);
        }
    }
}
