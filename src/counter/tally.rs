//! What became of every record and every fragment.

use anyhow::{Result, ensure};

use super::classes::Fit;
use super::long::{MIXED, are_long};
use crate::alignment::{Batch, Fragment, LONGEST_READ, Place, Rejection, Survey};
use crate::data::{FragmentFate, RecordFate, Tallies, Unit};

#[derive(Default)]
pub struct Tally {
    records: [u64; RecordFate::ALL.len()],
    fragments: [u64; FragmentFate::ALL.len()],
    /// Of the fragments, whatever their fate.
    pub orphans: u64,
    /// Fragments that are flagged as duplicates, and not left out.
    pub kept_duplicates: u64,
    /// Those of the duplicates of which a tool has left only secondary records.
    pub removed_duplicates: u64,
    pub survey: Survey,
}

impl Tally {
    pub fn records(&self, fate: RecordFate) -> u64 {
        self.records[fate as usize]
    }

    pub fn fragments(&self, fate: FragmentFate) -> u64 {
        self.fragments[fate as usize]
    }

    pub fn all_records(&self) -> u64 {
        self.records.iter().sum()
    }

    pub fn all_fragments(&self) -> u64 {
        self.fragments.iter().sum()
    }

    pub fn aligned_fragments(&self) -> u64 {
        self.all_fragments() - self.fragments(FragmentFate::Unmapped)
    }

    pub fn add(&mut self, other: &Self) {
        add_each(&mut self.records, &other.records);
        add_each(&mut self.fragments, &other.fragments);
        self.orphans += other.orphans;
        self.kept_duplicates += other.kept_duplicates;
        self.removed_duplicates += other.removed_duplicates;
        self.survey += other.survey;
    }

    pub fn add_records(&mut self, batch: &Batch) {
        add_each(&mut self.records, &batch.tally);
        self.fragments[FragmentFate::Unmapped as usize] += batch.unmapped_fragments;
        self.survey += batch.survey;
    }

    pub fn add_removed_duplicates(&mut self, fragments: u64) {
        self.fragments[FragmentFate::Duplicate as usize] += fragments;
        self.removed_duplicates += fragments;
    }

    /// Records without NH are taken for unique until their read's other places are known.
    pub fn move_to_multi_mapped(&mut self, records: u64) {
        self.records[RecordFate::Unique as usize] -= records;
        self.records[RecordFate::MultiMapped as usize] += records;
    }

    /// Counts a fragment here. Unless it is rejected, `fit` counts it in the classes, if there are any.
    #[inline]
    pub fn add_fragment(&mut self, fragment: Fragment, fit: impl FnOnce(&[Place]) -> Option<Fit>) {
        let fate = match fragment.rejection {
            Some(Rejection::QcFailed) => FragmentFate::QcFailed,
            Some(Rejection::Duplicate) => FragmentFate::Duplicate,
            Some(Rejection::Long) => FragmentFate::Long,
            None if fragment.places.is_empty() => FragmentFate::UnannotatedContig,
            None => match fit(fragment.places) {
                None => FragmentFate::Aligned,
                Some(Fit::Isoform) => FragmentFate::Isoform,
                Some(Fit::Unspliced) => FragmentFate::Unspliced,
                Some(Fit::Nothing) => FragmentFate::NoIsoform,
                Some(Fit::Intergenic) => FragmentFate::Intergenic,
            },
        };
        self.fragments[fate as usize] += 1;
        self.orphans += u64::from(fragment.orphan);
        self.kept_duplicates += u64::from(fragment.duplicate & fragment.rejection.is_none());
    }

    /// Refuses long reads among short ones, though a stray contig may be dropped.
    ///
    /// Part of a file is only judged by the number of long reads, so that the verdict does not depend on the order.
    pub fn check_read_lengths(&self, is_whole_file: bool) -> Result<()> {
        const MANY: u64 = 1000;
        let (long, aligned) = (self.records(RecordFate::Long), self.survey.reads);
        ensure!(
            long < MANY && !(is_whole_file && are_long(self.survey, long)),
            "{MIXED}: after a start of short reads, {long} of {aligned} aligned reads have over {LONGEST_READ} bases. \
             Count each kind on its own"
        );
        Ok(())
    }

    pub fn rows(&self) -> Tallies {
        let records = RecordFate::ALL.map(|(fate, name)| ((Unit::Records, name.into()), self.records(fate)));
        let fragments = FragmentFate::ALL.map(|(fate, name, _)| ((Unit::Fragments, name.into()), self.fragments(fate)));
        records
            .into_iter()
            .chain(fragments)
            .filter(|((_, fate), count): &((_, String), _)| fate != "aligned" || *count > 0)
            .collect()
    }
}

fn add_each(totals: &mut [u64], counts: &[u64]) {
    totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
}
