//! Notices fragments that would count twice: in a file that repeats another, or as mates that were aligned apart.

use crate::alignment::{Batch, FileContig};
use crate::reference::Position;

/// How many single reads are looked at: those whose names have the lowest hashes, so that mates come together.
const SAMPLE: usize = 2000;

/// Neither depends on the order of the records.
#[derive(Default)]
pub struct Repeats {
    fingerprint: Fingerprint,
    singles: Vec<Single>,
    /// No name with a higher hash is in the sample.
    highest_name: Option<u64>,
}

/// Equal for files of the same alignments.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fingerprint {
    records: u64,
    sum: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Single {
    name: u64,
    contig: FileContig,
    start: Position,
    reverse: bool,
}

impl Repeats {
    pub fn add_batch(&mut self, Batch { records, blocks, .. }: &Batch) {
        let highest_name = self.highest_name.unwrap_or(u64::MAX);
        for record in records {
            let (name, read) = (record.name, record.read(blocks));
            let start = read.blocks[0].start;
            self.fingerprint.sum = self.fingerprint.sum.wrapping_add(name.wrapping_mul(u64::from(start.0) << 1 | 1));
            if name <= highest_name && !record.has_mate() && !record.is_secondary() {
                self.singles.push(Single { name, contig: record.contig, start, reverse: read.reverse });
            }
        }
        self.fingerprint.records += records.len() as u64;
        if self.singles.len() > 2 * SAMPLE {
            self.thin();
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.fingerprint.records += other.fingerprint.records;
        self.fingerprint.sum = self.fingerprint.sum.wrapping_add(other.fingerprint.sum);
        self.singles.extend(&other.singles);
        self.thin();
    }

    fn thin(&mut self) {
        self.singles.sort_unstable();
        self.singles.truncate(SAMPLE);
        self.highest_name = self.singles.get(SAMPLE - 1).map(|single| single.name);
    }

    /// Nothing for a file so small that another may equal it by design.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        const FEWEST_RECORDS: u64 = 1000;
        Some(self.fingerprint).filter(|fingerprint| fingerprint.records >= FEWEST_RECORDS)
    }

    /// Says so if most single reads are really mates. Call it on the sum of all threads.
    pub fn unpaired_mates(&self) -> Option<String> {
        const FEWEST_PAIRS: usize = 10;
        /// Most mates are closer, introns included; reads that share a name by chance seldom are.
        const NEAR: u32 = 10_000;
        let names = || self.singles.chunk_by(|a, b| a.name == b.name);
        let are_mates =
            |a: &Single, b: &Single| a.contig == b.contig && a.reverse != b.reverse && b.start - a.start < NEAR;
        let pairs = names().filter(|named| matches!(named, [a, b] if are_mates(a, b))).count();
        (pairs >= FEWEST_PAIRS && 2 * pairs > names().count()).then(|| {
            "the mates of pairs were aligned as single reads, so each fragment would count twice. Align them as \
             pairs; minimap2 does that with `-x splice:sr`, from version 2.29"
                .into()
        })
    }
}
