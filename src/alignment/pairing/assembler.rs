//! Joins records into fragments: within a batch where that is possible, else through [`Waiting`].

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::held::{SHARDS, shard_of};
use super::waiting::Waiting;
use crate::alignment::decode::Batch;
use crate::alignment::record::Record;
use crate::reference::Span;

/// What is to be done with a record of the batch.
#[derive(Clone, Copy)]
enum Role {
    /// It waits, or is handed on with another record.
    Nothing,
    Single,
    /// It completes a pair with the record at this index.
    Pair(u32),
}

/// One thread's means of assembling.
pub struct Assembler {
    roles: Vec<Role>,
    /// The batch's records whose mates it has not shown so far.
    unpaired: HashTable<u32>,
    to_pair: [Vec<u32>; SHARDS],
    to_hold: [Vec<u32>; SHARDS],
}

impl Default for Assembler {
    fn default() -> Self {
        let lists = || std::array::from_fn(|_| Vec::new());
        Self { roles: Vec::new(), unpaired: HashTable::new(), to_pair: lists(), to_hold: lists() }
    }
}

impl Assembler {
    /// Hands on the records of each fragment that a batch completes, in its order: a sorted file stays nearly sorted.
    ///
    /// Records taken from `waiting` are added to the batch.
    pub fn assemble(&mut self, batch: &mut Batch, waiting: &Waiting, mut count: impl FnMut(&mut [Record], &[Span])) {
        self.pair_within(&batch.records);
        self.complete_from(waiting, batch);
        let Batch { records, blocks, .. } = batch;
        for (index, role) in self.roles.iter().enumerate() {
            match *role {
                Role::Nothing => {}
                Role::Single => count(&mut records[index..=index], blocks),
                // One mate that is sure of its place settles that of the other.
                Role::Pair(mate) if records[index].is_ambiguous() && records[mate as usize].is_ambiguous() => {
                    self.to_hold[shard_of(&records[index])].extend([index as u32, mate]);
                }
                Role::Pair(mate) => count(&mut [records[index], records[mate as usize]], blocks),
            }
        }
        for (shard, indices) in self.to_hold.iter_mut().enumerate().filter(|(_, indices)| !indices.is_empty()) {
            waiting.held.add(shard, indices.drain(..).map(|index| &records[index as usize]), blocks);
        }
    }

    /// Finds the single reads and the pairs of the batch, and sorts the other records by shard.
    fn pair_within(&mut self, records: &[Record]) {
        self.roles.clear();
        self.roles.resize(records.len(), Role::Nothing);
        let key_of = |index: &u32| records[*index as usize].pair_key();
        let mut index = 0;
        while let Some(record) = records.get(index) {
            if !record.is_pairable() {
                if record.places > 1 || record.is_ambiguous() {
                    self.to_hold[shard_of(record)].push(index as u32);
                } else {
                    self.roles[index] = Role::Single;
                }
            } else if records.get(index + 1).is_some_and(|next| next.is_mate_of(record) && next.is_pairable()) {
                // As aligners write them.
                self.roles[index] = Role::Pair(index as u32 + 1);
                index += 1;
            } else {
                let key = record.pair_key();
                match self.unpaired.entry(key, |other| key_of(other) == key, key_of) {
                    Entry::Occupied(other) if records[*other.get() as usize].is_mate_of(record) => {
                        self.roles[index] = Role::Pair(other.remove().0);
                    }
                    Entry::Occupied(_) => self.to_pair[shard_of(record)].push(index as u32),
                    Entry::Vacant(free) => drop(free.insert(index as u32)),
                }
            }
            index += 1;
        }
        for index in self.unpaired.drain() {
            self.to_pair[shard_of(&records[index as usize])].push(index);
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
                    self.roles[index as usize] = Role::Pair(records.len() as u32);
                    records.push(mate);
                }
            }
        }
    }
}
