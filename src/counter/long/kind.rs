//! Tells a library of long reads from one of short reads, and both from a mixture.

use crate::alignment::{Batch, Survey};

pub const MIXED: &str = "the input mixes long and short reads";

/// Strays of the other kind are let pass up to one read in so many.
const ONE_IN: u64 = 100;
/// Few sequencers of short reads pass the first mean length, and none the second, even with mates merged.
const DOUBTFUL_MEAN: u64 = 300;
const LONG_MEAN: u64 = 500;
/// A sorted file may start with a deep gene of short RNA, so its kind is told from this many reads...
const ENOUGH_READS: u64 = 100_000;
/// ...and from up to this many, at about 70 bytes each, while it is in doubt.
const MOST_READS: u64 = 2_000_000;
const ENOUGH_LONG_READS: u64 = 1000;
/// The longest of the usual runs of single reads.
const MOST_CYCLES: usize = 151;

/// `long` of the surveyed reads are longer than any short read.
pub fn are_long(survey: Survey, long: u64) -> bool {
    long * ONE_IN > survey.reads || survey.bases > LONG_MEAN * survey.reads
}

/// Whether the start of a file is enough to judge it by.
pub fn is_told(survey: Survey, long: u64) -> bool {
    let is_in_doubt = survey.bases > DOUBTFUL_MEAN * survey.reads && !are_long(survey, long);
    (long >= ENOUGH_LONG_READS && are_long(survey, long))
        || survey.reads >= if is_in_doubt { MOST_READS } else { ENOUGH_READS }
}

/// The signs of short reads among long ones: mates, and many reads of one small length.
pub struct Company {
    mates: u64,
    by_length: [u64; MOST_CYCLES + 1],
}

impl Default for Company {
    fn default() -> Self {
        Self { mates: 0, by_length: [0; _] }
    }
}

impl Company {
    pub fn add_batch(&mut self, Batch { records, blocks, .. }: &Batch) {
        for record in records.iter().filter(|record| !record.is_secondary()) {
            let length: u32 = record.read(blocks).blocks.iter().map(|block| block.length()).sum();
            match self.by_length.get_mut(length as usize) {
                _ if record.has_mate() => self.mates += 1,
                Some(reads) => *reads += 1,
                None => {}
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.mates += other.mates;
        self.by_length.iter_mut().zip(other.by_length).for_each(|(sum, reads)| *sum += reads);
    }

    /// What shows short reads among so many aligned ones, if anything does.
    pub fn short_reads(&self, reads: u64) -> Option<String> {
        /// Even the deepest small RNA of a long-read library has not this share at one length.
        const ONE_LENGTH_IN: u64 = 20;
        const FEWEST: u64 = 5;
        let (most, length) = self.by_length.into_iter().zip(0..).max()?;
        if self.mates * ONE_IN > reads {
            return Some(format!("{} of {reads} aligned reads are mates of pairs", self.mates));
        }
        (most >= FEWEST && most * ONE_LENGTH_IN > reads)
            .then(|| format!("{most} of {reads} aligned reads have exactly {length} bases"))
    }
}
