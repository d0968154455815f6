//! Puts fragments that arrive scattered over the genome into its order, many at a time.
//!
//! Counted as they come, those of a name-grouped file each miss the cache in every table. The counts are the same.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::alignment::{FileContig, Parcel, Record};
use crate::reference::Span;

/// That may wait. A pair takes about 46.
const MOST_BYTES: usize = 32 << 20;
/// Few enough that the cache holds the end of each, and so many that it holds all of one.
const HEAPS: usize = 256;
/// A heap takes regions in runs of 2 to this power: about a megabase.
const RUN_BITS: u32 = 14;
/// A thread hands its fragments to the heaps so many at a time.
const PORTION: usize = 24 * HEAPS;

/// What all threads share. Its heaps are counted in turn, so each has waited twice as long as the mean of the others.
pub struct Backlog {
    heaps: Box<[Mutex<Vec<Parcel>>]>,
    bytes: AtomicUsize,
    turn: AtomicUsize,
}

/// One thread's means of filling and counting the heaps.
pub struct Sorter<'a> {
    backlog: &'a Backlog,
    /// For each heap, and their fragments.
    parcels: Box<[Parcel; HEAPS]>,
    fragments: usize,
}

/// A number that is close for blocks that are close, and seldom for others.
#[inline]
fn region(contig: FileContig, block: Span) -> u32 {
    contig.0.wrapping_mul(0x9e37_79b9).wrapping_add(block.start.0 >> 6)
}

#[inline]
fn region_of(record: &Record, blocks: &[Span]) -> u32 {
    region(record.contig, record.read(blocks).blocks[0])
}

/// Whether records are far from being sorted by position, judging by a few.
pub fn are_scattered(records: &[Record], blocks: &[Span]) -> bool {
    const SAMPLES: usize = 16;
    let samples = || records.iter().step_by(records.len() / SAMPLES + 1).map(|record| region_of(record, blocks));
    samples().zip(samples().skip(1)).filter(|(last, next)| next < last).count() >= SAMPLES / 4
}

impl Default for Backlog {
    fn default() -> Self {
        Self { heaps: (0..HEAPS).map(|_| Mutex::default()).collect(), bytes: 0.into(), turn: 0.into() }
    }
}

impl Backlog {
    pub fn sorter(&self) -> Sorter<'_> {
        Sorter { backlog: self, parcels: Box::new(std::array::from_fn(|_| Parcel::default())), fragments: 0 }
    }

    fn count_heap(&self, heap: usize, count: &mut impl FnMut(&[&Record], &[Span])) {
        let parcels = std::mem::take(&mut *self.heaps[heap].lock().unwrap());
        let bytes = parcels.iter().map(Parcel::bytes).sum();
        self.bytes.fetch_sub(bytes, Relaxed);
        let mut order = Vec::with_capacity(bytes / 40);
        for (parcel, index) in parcels.iter().zip(0u32..) {
            parcels.get(index as usize + 1).inspect(|next| next.fetch());
            order.extend(parcel.starts().map(|(start, contig, block)| (region(contig, block), index, start as u32)));
        }
        radsort::sort_by_key(&mut order, |fragment| fragment.0);
        for (_, parcel, start) in order {
            parcels[parcel as usize].open(start as usize, &mut *count);
        }
    }
}

impl Sorter<'_> {
    /// Keeps a single read or a pair. If that fills the backlog, hands some fragments on.
    #[inline]
    pub fn push(&mut self, records: &[&Record], blocks: &[Span], count: &mut impl FnMut(&[&Record], &[Span])) {
        self.parcels[(region_of(records[0], blocks) >> RUN_BITS) as usize % HEAPS].push(records, blocks);
        self.fragments += 1;
        if self.fragments == PORTION {
            self.hand_over(MOST_BYTES, count);
        }
    }

    /// Hands on all fragments, but for those that other threads still keep.
    pub fn finish(mut self, count: &mut impl FnMut(&[&Record], &[Span])) {
        self.hand_over(0, count);
    }

    #[inline(never)]
    fn hand_over(&mut self, most: usize, count: &mut impl FnMut(&[&Record], &[Span])) {
        let Backlog { heaps, bytes, turn } = self.backlog;
        for (parcel, heap) in self.parcels.iter_mut().zip(heaps).filter(|(parcel, _)| parcel.bytes() > 0) {
            bytes.fetch_add(parcel.bytes(), Relaxed);
            parcel.move_to(&mut heap.lock().unwrap());
        }
        self.fragments = 0;
        while bytes.load(Relaxed) > most {
            self.backlog.count_heap(turn.fetch_add(1, Relaxed) % HEAPS, count);
        }
    }
}
