//! What the classes of a locus fit, each kind stored once: the isoforms of the first place, and any further places.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::counts::{ClassPlace, Site};

#[derive(Default)]
pub struct Fits {
    /// The encoded fits, each after its length.
    words: Vec<u32>,
    starts: HashTable<u32>,
}

fn at(words: &[u32], start: u32) -> &[u32] {
    &words[start as usize + 1..][..words[start as usize] as usize]
}

impl Fits {
    /// Appends a place: its site unless it is a class's first, the number of its isoforms, and those.
    #[inline]
    pub fn encode(site: Option<u128>, isoforms: impl ExactSizeIterator<Item = u32>, words: &mut Vec<u32>) {
        if let Some(key) = site {
            words.extend([96, 64, 32, 0].map(|shift| (key >> shift) as u32));
        }
        words.push(isoforms.len() as u32);
        words.extend(isoforms);
    }

    /// The same number for the same encoded places.
    #[inline]
    pub fn intern(&mut self, encoded: &[u32]) -> u32 {
        let (words, hash) = (&mut self.words, FxBuildHasher.hash_one(encoded));
        if let Some(&start) = self.starts.find(hash, |&start| at(words, start).iter().eq(encoded)) {
            return start;
        }
        let start = u32::try_from(words.len()).expect("the classes of a locus take less than 16 GiB");
        words.push(encoded.len() as u32);
        words.extend_from_slice(encoded);
        self.starts.insert_unique(hash, start, |&start| FxBuildHasher.hash_one(at(words, start)));
        start
    }

    /// Frees what only [`Self::intern`] needs.
    pub fn close(&mut self) {
        self.starts = HashTable::new();
    }

    #[inline]
    pub fn places(&self, first: Site, number: u32) -> impl Iterator<Item = ClassPlace<'_>> {
        let (mut rest, mut first) = (at(&self.words, number), Some(first));
        std::iter::from_fn(move || {
            let site = first.take().or_else(|| {
                Some(Site::from_key(rest.split_off(..4)?.iter().fold(0, |key, &word| key << 32 | u128::from(word))))
            })?;
            let size = *rest.split_off_first()? as usize;
            Some((site, rest.split_off(..size)?))
        })
    }
}
