//! The records of one file whose mates or further places are still to come, shared by all threads.

use std::sync::{Mutex, MutexGuard};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::group::{self, Completion};
use crate::alignment::record::Record;
use crate::reference::Span;

/// Enough that threads rarely meet, and that no table is large when it grows.
pub(super) const SHARDS: usize = 64;

const NONE: u32 = u32::MAX;

pub struct Waiting([Mutex<Shard>; SHARDS]);

/// The waiting records of some of the names.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Shard {
    store: Store,
    /// Uniquely placed reads by [`Record::pair_key`]. A chain is longer than one only where names repeat.
    mates: HashTable<u32>,
    /// Multi-mapped reads by name.
    groups: HashTable<(u32, Completion)>,
}

/// Chains of records with their blocks, in memory that is used again.
#[derive(Default)]
struct Store {
    links: Vec<Link>,
    blocks: Vec<Span>,
    /// Chains of spent links, by the number of blocks that they have room for.
    spare: Vec<u32>,
}

struct Link {
    record: Record,
    next: u32,
}

impl Default for Waiting {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

impl Waiting {
    /// Uses bits of the hash that the tables do not.
    pub(super) fn shard_of(record: &Record) -> usize {
        (record.name >> 48) as usize % SHARDS
    }

    pub(super) fn lock(&self, shard: usize) -> MutexGuard<'_, Shard> {
        self.0[shard].lock().unwrap()
    }
}

impl Shard {
    /// Takes out a uniquely placed read's mate, with its blocks added to `blocks`, or else keeps the read.
    pub fn pair(&mut self, record: &Record, blocks: &mut Vec<Span>) -> Option<Record> {
        let (key, store) = (record.pair_key(), &mut self.store);
        let key_of = |head: &u32| store.record(*head).pair_key();
        match self.mates.entry(key, |head| key_of(head) == key, key_of) {
            Entry::Occupied(mut entry) if store.record(*entry.get()).is_mate_of(record) => {
                let mate = store.pop(entry.get_mut(), blocks);
                if *entry.get() == NONE {
                    entry.remove();
                }
                Some(mate)
            }
            entry => {
                store.push(entry.or_insert(NONE).into_mut(), record, blocks);
                None
            }
        }
    }

    /// Keeps a record of a multi-mapped read. If it was its fragment's last, moves them all to `whole`.
    pub fn gather(&mut self, record: &Record, blocks: &mut Vec<Span>, whole: &mut Vec<Record>) {
        let (name, store) = (record.name, &mut self.store);
        let name_of = |group: &(u32, Completion)| store.record(group.0).name;
        let entry = self.groups.entry(name, |group| name_of(group) == name, name_of);
        let mut entry = entry.or_insert((NONE, Completion::default()));
        let (head, completion) = entry.get_mut();
        store.push(head, record, blocks);
        if completion.is_reached_by(record) && group::is_one_fragment(store.chain(*head)) {
            while *head != NONE {
                whole.push(store.pop(head, blocks));
            }
            entry.remove();
        }
    }

    /// All records that still wait, and their blocks.
    pub fn into_records(self) -> (Vec<Record>, Vec<Span>) {
        let heads = self.mates.into_iter().chain(self.groups.into_iter().map(|group| group.0));
        (heads.flat_map(|head| self.store.chain(head)).copied().collect(), self.store.blocks)
    }
}

impl Store {
    fn record(&self, link: u32) -> &Record {
        &self.links[link as usize].record
    }

    fn chain(&self, head: u32) -> impl Iterator<Item = &Record> + Clone {
        let first = self.links.get(head as usize);
        std::iter::successors(first, |link| self.links.get(link.next as usize)).map(|link| &link.record)
    }

    fn push(&mut self, head: &mut u32, record: &Record, blocks: &[Span]) {
        let next = *head;
        if let Some(spare) = self.spare.get_mut(usize::from(record.block_count)).filter(|spare| **spare != NONE) {
            let link = &mut self.links[*spare as usize];
            (*head, *spare) = (*spare, link.next);
            *link = Link { record: Record { first_block: link.record.first_block, ..*record }, next };
            self.blocks[link.record.blocks()].copy_from_slice(&blocks[record.blocks()]);
        } else {
            *head = self.links.len() as u32;
            self.links.push(Link { record: record.moved(blocks, &mut self.blocks), next });
        }
    }

    fn pop(&mut self, head: &mut u32, blocks: &mut Vec<Span>) -> Record {
        let link = &mut self.links[*head as usize];
        let size = usize::from(link.record.block_count);
        if self.spare.len() <= size {
            self.spare.resize(size + 1, NONE);
        }
        (*head, link.next, self.spare[size]) = (link.next, self.spare[size], *head);
        link.record.moved(&self.blocks, blocks)
    }
}
