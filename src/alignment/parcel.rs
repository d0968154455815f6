//! Fragments of one place each, packed tight for a wait. What served only to find a record's mate is left out.

use bytemuck::{Pod, Zeroable};

use super::contigs::FileContig;
use super::record::{NO_HIT, Record, Traits};
use crate::reference::Span;

/// Of a fragment: the head of either record, in as many spans.
const HEAD: usize = 3;
/// The spans of a large parcel.
const LARGE: usize = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    contig: FileContig,
    block_count: u16,
    gc: u16,
    bases: u16,
    traits: Traits,
}

/// Each fragment's heads, and then its blocks. A single read's mate has none.
#[derive(Default)]
pub struct Parcel(Vec<Span>);

impl Parcel {
    /// Takes a single read or a pair.
    #[inline(always)]
    pub fn push(&mut self, records: &[&Record], blocks: &[Span]) {
        let start = self.0.len();
        self.0.extend_from_slice(&[Span::zeroed(); HEAD]);
        let heads: &mut [Head] = bytemuck::cast_slice_mut(&mut self.0[start..]);
        for (head, &&Record { contig, block_count, gc, bases, traits, .. }) in heads.iter_mut().zip(records) {
            *head = Head { contig, block_count, gc, bases, traits };
        }
        records.iter().for_each(|record| blocks[record.blocks()].iter().for_each(|&block| self.0.push(block)));
    }

    #[inline(always)]
    fn heads(&self, start: usize) -> &[Head; 2] {
        bytemuck::must_cast_ref(self.0[start..].first_chunk::<HEAD>().expect("a fragment starts here"))
    }

    /// Where each fragment starts, with the contig and the first block of its first record.
    pub fn starts(&self) -> impl Iterator<Item = (usize, FileContig, Span)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (start, block) = (next, *self.0.get(next + HEAD)?);
            let [one, other] = self.heads(start);
            next += HEAD + usize::from(one.block_count) + usize::from(other.block_count);
            Some((start, one.contig, block))
        })
    }

    /// Shows `visit` the records of the fragment at a start, and the blocks that they refer to.
    #[inline(always)]
    pub fn open(&self, start: usize, visit: impl FnOnce(&[&Record], &[Span])) {
        let [one, other] = self.heads(start);
        let record = |&Head { contig, block_count, gc, bases, traits }, first_block: usize| {
            let first_block = first_block as u32;
            Record { contig, first_block, block_count, gc, bases, traits, places: 1, hit: NO_HIT, ..Record::zeroed() }
        };
        let pair = [&record(one, start + HEAD), &record(other, start + HEAD + usize::from(one.block_count))];
        visit(&pair[..1 + usize::from(other.block_count > 0)], &self.0);
    }

    /// Brings it into the cache. Read in a row, its misses overlap.
    pub fn fetch(&self) {
        std::hint::black_box(self.0.iter().step_by(8).fold(0, |all, span| all ^ span.start.0));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    /// Empties it into the last of some larger parcels. Those are of one size, so their memory is soon used again.
    pub fn move_to(&mut self, parcels: &mut Vec<Self>) {
        match parcels.last_mut().filter(|last| last.0.capacity() - last.0.len() >= self.0.len()) {
            Some(last) => last.0.append(&mut self.0),
            None => parcels.push_mut(Self(Vec::with_capacity(LARGE))).0.append(&mut self.0),
        }
    }
}
