//! Makes fragments of the records that still wait when their file has ended.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};

use super::best::{Records, best_places};
use super::group;
use super::held::{Held, Pile, SHARDS, shard_of};
use super::mates::join_as_written;
use super::waiting::Waiting;
use crate::alignment::decode::MOST_PLACES;
use crate::alignment::record::Record;
use crate::reference::Span;

const UNREADABLE: &str = "the temporary file of multi-mapped reads cannot be read back";

/// Any number of threads may share each of its two rounds.
pub struct Leftovers {
    waiting: Waiting,
    next_shard: AtomicUsize,
    /// The fragments that have only secondary records.
    without_primary: Held,
    without_primary_count: AtomicU64,
    /// Of those, the ones that lack nothing else.
    lacking_only_primary: AtomicU64,
    /// Fragments that have their primary record, but fewer than NH.
    lacking_secondary: AtomicU64,
    tied_primaries: AtomicU64,
}

impl Leftovers {
    pub fn new(waiting: Waiting) -> Self {
        let [without_primary_count, lacking_only_primary, lacking_secondary, tied_primaries] = Default::default();
        let (next_shard, without_primary) = Default::default();
        Self {
            waiting,
            next_shard,
            without_primary,
            without_primary_count,
            lacking_only_primary,
            lacking_secondary,
            tied_primaries,
        }
    }

    /// The first round: hands on the records of each fragment that has a primary one.
    pub fn settle(&self, mut count: impl FnMut(&[Record], &[Span])) -> Result<()> {
        for shard in std::iter::repeat_with(|| self.next_shard.fetch_add(1, Relaxed)).take_while(|&it| it < SHARDS) {
            let mut pile = self.waiting.held.take(shard).context(UNREADABLE)?;
            std::mem::take(&mut *self.waiting.lock(shard)).drain_into(&mut pile);
            for_each_name(pile, |named, blocks| {
                self.settle_name(named, blocks, &mut |records| count(records, blocks))
            })?;
        }
        Ok(())
    }

    /// The second round: hands on the other fragments.
    pub fn settle_without_primary(&self, mut count: impl FnMut(&[Record], &[Span])) -> Result<()> {
        (0..SHARDS).try_for_each(|shard| {
            for_each_name(self.without_primary.take(shard).context(UNREADABLE)?, |records, blocks| {
                count(records, blocks)
            })
        })
    }

    /// How many fragments wait for the second round.
    pub fn without_primary(&self) -> u64 {
        self.without_primary_count.load(Relaxed)
    }

    /// Whether those are removed duplicates. Picard and samtools remove only a duplicate's primary records.
    ///
    /// A filter by region is blind to the flag, and leaves a primary record at least as often as all the others.
    pub fn are_removed_duplicates(&self) -> bool {
        const DEVIATIONS: f64 = 3.0;
        let [lost, kept] = [&self.lacking_only_primary, &self.lacking_secondary].map(|it| it.load(Relaxed) as f64);
        lost > 1.0 + kept + DEVIATIONS * (2.0 * kept).sqrt()
    }

    /// The primary records without NH that turned out not to be their read's only place.
    pub fn tied_primaries(&self) -> u64 {
        self.tied_primaries.load(Relaxed)
    }

    fn settle_name(&self, records: &mut [Record], blocks: &[Span], count: &mut impl FnMut(&[Record])) {
        let primaries = || records.iter().filter(|record| !record.is_secondary());
        if records.iter().any(|record| record.places > 1) {
            self.settle_with_nh(records, blocks, count);
        } else if primaries().any(Record::is_ambiguous) && group::have_other_bases(records) {
            let mut primaries: Records = primaries().copied().collect();
            let lone = join_as_written(&mut primaries, blocks, |first, second| count(&[*first, *second]));
            lone.chunks(1).for_each(count);
        } else if primaries().next().is_some() && primaries().all(Record::is_ambiguous) {
            let unique = |records: &[Record]| records.iter().filter(|it| it.is_unique() && !it.is_secondary()).count();
            let (before, best) = (unique(records), best_places(records, blocks));
            let after = best.iter().filter(|record| record.places == 1).count();
            self.tied_primaries.fetch_add(before.saturating_sub(after) as u64, Relaxed);
            count(&best);
        } else {
            // Secondary records are of no use where the primary one is sure of its place, or was counted already.
            let primaries: Records = primaries().copied().collect();
            let is_pair = matches!(&primaries[..], [a, b] if a.is_second() != b.is_second());
            if is_pair || primaries.iter().any(Record::is_middle) {
                count(&primaries);
            } else {
                // A read has one primary record, so these are different reads that share a name.
                primaries.chunks(1).for_each(count);
            }
        }
    }

    fn settle_with_nh(&self, records: &[Record], blocks: &[Span], count: &mut impl FnMut(&[Record])) {
        let missing = group::reads(records).filter_map(|read| {
            Some(usize::from(read.clone().map(|record| record.places).max()?).saturating_sub(read.count()))
        });
        let missing = missing.max().unwrap_or(0);
        if records.iter().all(Record::is_secondary) {
            self.without_primary_count.fetch_add(1, Relaxed);
            self.lacking_only_primary.fetch_add((missing == 1).into(), Relaxed);
            return self.without_primary.add(shard_of(&records[0]), records.iter(), blocks);
        }
        if missing > 0 {
            self.lacking_secondary.fetch_add(1, Relaxed);
        }
        // Nothing tells whose each secondary record is, so namesakes each get all the places.
        (0..group::namesakes(records)).for_each(|_| count(records));
    }
}

fn for_each_name(Pile { mut records, blocks }: Pile, mut visit: impl FnMut(&mut [Record], &[Span])) -> Result<()> {
    records.sort_unstable_by_key(|record| record.name);
    for named in records.chunk_by_mut(|a, b| { a.name } == { b.name }) {
        ensure!(
            named.len() <= 2 * usize::from(MOST_PLACES)
                || named.iter().all(|it| it.is_pairable() && !it.is_ambiguous()),
            "{} records share a read name, and the limit is {MOST_PLACES} places for a read",
            named.len()
        );
        group::split_by_suffix(named, |records| visit(records, &blocks));
    }
    Ok(())
}
