//! Joins records into fragments: within a batch where that is possible, else through [`Waiting`].

use anyhow::{Result, ensure};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::group;
use super::waiting::{SHARDS, Waiting};
use crate::alignment::decode::{Batch, MOST_PLACES};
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
    /// It completes a multi-mapped fragment, whose records lie between these indices.
    Places(u32, u32),
}

/// One thread's means of assembling.
pub struct Assembler {
    roles: Vec<Role>,
    /// The batch's records whose mates it has not shown so far.
    unpaired: HashTable<u32>,
    by_shard: [Vec<u32>; SHARDS],
}

impl Default for Assembler {
    fn default() -> Self {
        Self { roles: Vec::new(), unpaired: HashTable::new(), by_shard: std::array::from_fn(|_| Vec::new()) }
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
                Role::Pair(mate) => count(&mut [records[index], records[mate as usize]], blocks),
                Role::Places(start, end) => count(&mut records[start as usize..end as usize], blocks),
            }
        }
    }

    /// Hands on what is left in `waiting` when the file has ended. Any number of threads may share that work.
    pub fn finish(waiting: &Waiting, mut count: impl FnMut(&mut [Record], &[Span])) -> Result<()> {
        for shard in 0..SHARDS {
            let taken = std::mem::take(&mut *waiting.lock(shard));
            let (mut records, blocks) = taken.into_records();
            records.sort_unstable_by_key(|record| record.name);
            for named in records.chunk_by_mut(|a, b| { a.name } == { b.name }) {
                ensure!(
                    named.len() <= 2 * usize::from(MOST_PLACES) || named.iter().all(|record| record.places == 1),
                    "{} records share a read name, and the limit is {MOST_PLACES} places for a read",
                    named.len()
                );
                group::settle(named, &mut |records| count(records, &blocks));
            }
        }
        Ok(())
    }

    /// Finds the single reads and the pairs of the batch, and sorts the other records by shard.
    fn pair_within(&mut self, records: &[Record]) {
        self.roles.clear();
        self.roles.resize(records.len(), Role::Nothing);
        let key_of = |index: &u32| records[*index as usize].pair_key();
        let mut index = 0;
        while let Some(record) = records.get(index) {
            if record.places > 1 {
                self.by_shard[Waiting::shard_of(record)].push(index as u32);
            } else if !record.has_mate() {
                self.roles[index] = Role::Single;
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
                    Entry::Occupied(_) => self.by_shard[Waiting::shard_of(record)].push(index as u32),
                    Entry::Vacant(free) => drop(free.insert(index as u32)),
                }
            }
            index += 1;
        }
        for index in self.unpaired.drain() {
            self.by_shard[Waiting::shard_of(&records[index as usize])].push(index);
        }
    }

    fn complete_from(&mut self, waiting: &Waiting, batch: &mut Batch) {
        let Batch { records, blocks, .. } = batch;
        // Threads that started at the same shard would queue behind each other at every one.
        let first = records.first().map_or(0, Waiting::shard_of);
        for shard in (first..SHARDS).chain(0..first) {
            if self.by_shard[shard].is_empty() {
                continue;
            }
            let mut waiting = waiting.lock(shard);
            for index in self.by_shard[shard].drain(..) {
                let (record, added) = (records[index as usize], records.len() as u32);
                if record.places > 1 {
                    waiting.gather(&record, blocks, records);
                } else {
                    records.extend(waiting.pair(&record, blocks));
                }
                self.roles[index as usize] = match records.len() as u32 - added {
                    0 => Role::Nothing,
                    1 => Role::Pair(added),
                    size => Role::Places(added, added + size),
                };
            }
        }
    }
}
