//! The records of one file whose mates or further places are still to come, shared by all threads.

use std::sync::{Mutex, MutexGuard};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::held::{Held, Pile, SHARDS};
use crate::alignment::record::Record;
use crate::reference::Span;

const NONE: u32 = u32::MAX;

pub struct Waiting {
    unpaired: [Mutex<Shard>; SHARDS],
    /// Those of reads that may have several places.
    pub(super) held: Held,
}

/// The records of some of the names that wait for their mates.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Shard {
    store: Store,
    /// By [`Record::pair_key`]. A chain is longer than one only where names repeat.
    mates: HashTable<u32>,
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
        Self { unpaired: std::array::from_fn(|_| Mutex::default()), held: Held::default() }
    }
}

impl Waiting {
    pub(super) fn lock(&self, shard: usize) -> MutexGuard<'_, Shard> {
        self.unpaired[shard].lock().unwrap()
    }
}

impl Shard {
    /// Takes out a read's mate, with its blocks added to `blocks`, or else keeps the read.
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

    /// Adds all records that still wait to others.
    pub fn drain_into(self, Pile { records, blocks }: &mut Pile) {
        let waiting = self.mates.into_iter().flat_map(|head| self.store.chain(head));
        records.extend(waiting.map(|record| record.moved(&self.store.blocks, blocks)));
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
