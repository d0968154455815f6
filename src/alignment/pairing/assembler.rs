//! Joins records into fragments: within a batch where that is possible, else through [`Waiting`].

use std::hint::select_unpredictable;

use super::held::{SHARDS, shard_of};
use super::waiting::Waiting;
use crate::alignment::decode::Batch;
use crate::alignment::record::Record;
use crate::reference::Span;

const NONE: u32 = u32::MAX;

/// One thread's means of assembling.
pub struct Assembler {
    /// The records of each fragment that is complete. A single read's is there twice.
    fragments: Vec<[u32; 2]>,
    /// By their [`Record::pair_key`], the batch's records whose mates it has not shown so far. A later one pushes an
    /// earlier one out, to [`Waiting`].
    unpaired: Vec<u32>,
    to_pair: [Vec<u32>; SHARDS],
    to_hold: [Vec<u32>; SHARDS],
}

impl Default for Assembler {
    fn default() -> Self {
        let lists = || std::array::from_fn(|_| Vec::new());
        Self { fragments: Vec::new(), unpaired: Vec::new(), to_pair: lists(), to_hold: lists() }
    }
}

impl Assembler {
    /// Hands on the records of each fragment that a batch completes, nearly in its order: a sorted file stays nearly sorted.
    ///
    /// Records taken from `waiting` are added to the batch.
    pub fn assemble(&mut self, batch: &mut Batch, waiting: &Waiting, mut count: impl FnMut(&[&Record], &[Span])) {
        self.pair_within(&batch.records);
        let within = self.fragments.len();
        self.complete_from(waiting, batch);
        self.fragments[within..].sort_unstable_by_key(|&[index, _]| index);
        let Batch { records, blocks, .. } = batch;
        for &[index, mate] in &self.fragments {
            let pair = [&records[index as usize], &records[mate as usize]];
            // One mate that is sure of its place settles that of the other.
            if pair[0].is_ambiguous() && pair[1].is_ambiguous() {
                self.to_hold[shard_of(pair[0])].extend([index, mate]);
            } else {
                count(&pair[..1 + usize::from(index != mate)], blocks);
            }
        }
        for (shard, indices) in self.to_hold.iter_mut().enumerate().filter(|(_, indices)| !indices.is_empty()) {
            waiting.held.add(shard, indices.drain(..).map(|index| &records[index as usize]), blocks);
        }
    }

    /// Finds the single reads and the pairs of the batch, and sorts the other records by shard.
    fn pair_within(&mut self, records: &[Record]) {
        self.fragments.resize(records.len(), [NONE; 2]);
        self.unpaired.resize(records.len().next_power_of_two(), NONE);
        let (mut complete, mask) = (0, self.unpaired.len() - 1);
        for (record, index) in records.iter().zip(0..) {
            if record.is_pairable() {
                // Without a branch, since whether a read comes before its mate cannot be foreseen.
                let slot = &mut self.unpaired[record.pair_key() as usize & mask];
                let other = (*slot).min(index);
                let is_mate = records[other as usize].is_mate_of(record);
                *slot = select_unpredictable(is_mate, NONE, index);
                self.fragments[complete] = [index, other];
                complete += usize::from(is_mate);
                if select_unpredictable(is_mate, index, other) != index {
                    self.to_pair[shard_of(&records[other as usize])].push(other);
                }
            } else if record.places > 1 || record.is_ambiguous() {
                self.to_hold[shard_of(record)].push(index);
            } else {
                self.fragments[complete] = [index; 2];
                complete += 1;
            }
        }
        self.fragments.truncate(complete);
        for slot in self.unpaired.iter_mut().filter(|slot| **slot != NONE) {
            self.to_pair[shard_of(&records[*slot as usize])].push(std::mem::replace(slot, NONE));
        }
    }

    fn complete_from(&mut self, waiting: &Waiting, batch: &mut Batch) {
        let Batch { records, blocks, .. } = batch;
        // Threads that started at the same shard would queue behind each other at every one.
        let first = records.first().map_or(0, shard_of);
        for shard in (first..SHARDS).chain(0..first) {
            if self.to_pair[shard].is_empty() {
                continue;
            }
            let mut waiting = waiting.lock(shard);
            for index in self.to_pair[shard].drain(..) {
                if let Some(mate) = waiting.pair(&records[index as usize], blocks) {
                    self.fragments.push([index, records.len() as u32]);
                    records.push(mate);
                }
            }
        }
    }
}
