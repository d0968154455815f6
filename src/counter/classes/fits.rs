//! What the classes of a locus fit, each kind stored once: the isoforms of the first place, and any further places.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::data::Site;

/// Marks the last base of a list.
const LAST: u32 = 1 << 31;

#[derive(Default)]
pub struct Fits {
    /// The encoded fits, each after its length.
    words: Vec<u32>,
    starts: HashTable<u32>,
}

/// A list of isoforms, as pairs of a base and a mask of the 32 numbers from there on. Most lists need one pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Isoforms<'a>(&'a [[u32; 2]]);

impl<'a> Isoforms<'a> {
    pub fn new(encoded: &'a [u32]) -> Self {
        Self(encoded.as_chunks().0)
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&[base, mask]| {
            let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| (base & !LAST) + rest.trailing_zeros())
        })
    }
}

impl Ord for Isoforms<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().cmp(other.iter())
    }
}

impl PartialOrd for Isoforms<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn at(words: &[u32], start: u32) -> &[u32] {
    &words[start as usize + 1..][..words[start as usize] as usize]
}

impl Fits {
    /// Appends the site of a place that is not a class's first. Its isoforms follow.
    pub fn encode_site(key: u128, words: &mut Vec<u32>) {
        words.extend([96, 64, 32, 0].map(|shift| (key >> shift) as u32));
    }

    /// Appends a place's ascending [`Isoforms`].
    #[inline]
    pub fn encode(mut isoforms: impl Iterator<Item = u32>, words: &mut Vec<u32>) {
        let [mut base, mut mask] = isoforms.next().map_or([0, 0], |first| [first, 1]);
        for isoform in isoforms {
            if isoform - base >= u32::BITS {
                words.extend([base, mask]);
                [base, mask] = [isoform, 0];
            }
            mask |= 1 << (isoform - base);
        }
        words.extend([base | LAST, mask]);
    }

    /// The same number for the same encoded places.
    fn intern(&mut self, encoded: &[u32]) -> u32 {
        let (words, hash) = (&mut self.words, FxBuildHasher.hash_one(encoded));
        if let Some(&start) = self.starts.find(hash, |&start| at(words, start).iter().eq(encoded)) {
            return start;
        }
        let start = u32::try_from(words.len()).expect("the classes of a locus take less than 16 GiB");
        // Doubling would leave a third of all loci's words unused.
        if words.capacity() <= words.len() + encoded.len() {
            words.reserve_exact(words.len() / 4 + 4 * encoded.len());
        }
        words.push(encoded.len() as u32);
        words.extend_from_slice(encoded);
        self.starts.insert_unique(hash, start, |&start| FxBuildHasher.hash_one(at(words, start)));
        start
    }

    #[inline]
    pub fn places(&self, first: Site, number: u32) -> impl Iterator<Item = (Site, Isoforms<'_>)> {
        let (mut rest, mut first) = (at(&self.words, number), Some(first));
        std::iter::from_fn(move || {
            let site = first.take().or_else(|| {
                Some(Site::from_key(rest.split_off(..4)?.iter().fold(0, |key, &word| key << 32 | u128::from(word))))
            })?;
            let pairs = 1 + rest.iter().step_by(2).position(|base| base & LAST != 0)?;
            Some((site, Isoforms::new(rest.split_off(..2 * pairs)?)))
        })
    }
}

/// One thread's numbers for short lists of isoforms, which most fragments have. The isoforms tell their locus.
pub struct Recent(Box<[([u32; 2], u32); 256]>);

impl Default for Recent {
    fn default() -> Self {
        Self(Box::new([([0; 2], 0); _]))
    }
}

impl Recent {
    /// As [`Fits::intern`]. The first place must fit an isoform, if it is the only one.
    #[inline(always)]
    pub fn intern(&mut self, fits: &mut Fits, encoded: &[u32]) -> u32 {
        let &[base, mask] = encoded else { return fits.intern(encoded) };
        let (known, number) = &mut self.0[((base.rotate_left(16) ^ mask).wrapping_mul(0x9e37_79b9) >> 24) as usize];
        if *known != [base, mask] {
            (*known, *number) = ([base, mask], fits.intern(encoded));
        }
        *number
    }
}
