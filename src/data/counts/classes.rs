//! Classes of fragments that fit the same isoforms at about the same places.

use std::cmp::Ordering;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Site;

/// One place of a class: a site, and ascending indices of the isoforms that fit there.
pub type ClassPlace<'a> = (Site, &'a [u32]);

/// Stored flat and packed, as a library has millions.
///
/// The models need them in canonical order and without repeats, which is how the stream reader leaves them.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    counts: Vec<u64>,
    /// The end of each class's places.
    ends: Vec<u32>,
    places: Vec<Packed>,
    /// Lists of isoforms, each after its length. Neighbouring places share them.
    lists: Vec<u32>,
    /// Where some recent lists start, by a hash of theirs.
    recent: [u32; 32],
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct Packed {
    /// As [`Site::key`].
    site: u128,
    list: u32,
}

impl Classes {
    /// Adds a class. Multi-mapped ones have several places, in ascending order.
    #[inline]
    pub fn push<'a>(&mut self, count: u64, places: impl IntoIterator<Item = ClassPlace<'a>>) {
        for (site, isoforms) in places {
            let list = self.share(isoforms);
            self.places.push(Packed { site: site.key(), list });
        }
        self.counts.push(count);
        self.ends.push(self.places.len() as u32);
    }

    #[inline]
    fn share(&mut self, isoforms: &[u32]) -> u32 {
        let hash = isoforms.iter().fold(0u32, |hash, &isoform| (hash ^ isoform).wrapping_mul(0x9e37_79b9));
        let slot = (hash >> 27) as usize;
        if self.lists.is_empty() || !self.list(self.recent[slot]).iter().eq(isoforms) {
            self.recent[slot] = self.lists.len() as u32;
            self.lists.push(isoforms.len() as u32);
            self.lists.extend_from_slice(isoforms);
        }
        self.recent[slot]
    }

    #[inline]
    fn list(&self, start: u32) -> &[u32] {
        &self.lists[start as usize + 1..][..self.lists[start as usize] as usize]
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    #[inline]
    pub fn count(&self, class: usize) -> u64 {
        self.counts[class]
    }

    /// The indices of a class's places, for [`Self::place`].
    #[inline]
    pub fn place_indices(&self, class: usize) -> Range<usize> {
        class.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[class] as usize
    }

    #[inline]
    pub fn place(&self, place: usize) -> ClassPlace<'_> {
        let Packed { site, list } = self.places[place];
        (Site::from_key(site), self.list(list))
    }

    #[inline]
    pub fn places(&self, class: usize) -> impl ExactSizeIterator<Item = ClassPlace<'_>> + Clone {
        self.place_indices(class).map(|place| self.place(place))
    }

    /// Canonical order is the lexicographic order of the classes' places.
    #[inline]
    fn compare(&self, class: usize, other: &Self, theirs: usize) -> Ordering {
        let first = |of: &Self, class| of.places[of.place_indices(class).start].site;
        first(self, class).cmp(&first(other, theirs)).then_with(|| self.places(class).cmp(other.places(theirs)))
    }

    /// Adds all of `other`'s classes after these.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        self.check_room_for(other)?;
        let (places, lists) = (self.places.len() as u32, self.lists.len() as u32);
        self.counts.extend_from_slice(&other.counts);
        self.ends.extend(other.ends.iter().map(|end| end + places));
        self.places.extend(other.places.iter().map(|&Packed { site, list }| Packed { site, list: list + lists }));
        self.lists.extend_from_slice(&other.lists);
        Ok(())
    }

    /// The sum of two sets of classes in canonical order.
    pub(super) fn plus(&self, other: &Self) -> Result<Self> {
        self.check_room_for(other)?;
        let (mut sum, mut theirs) = (Self::default(), (0..other.len()).peekable());
        for ours in 0..self.len() {
            let mut count = self.count(ours);
            while let Some(&class) = theirs.peek() {
                match other.compare(class, self, ours) {
                    Ordering::Less => sum.push(other.count(class), other.places(class)),
                    Ordering::Equal => count = count.saturating_add(other.count(class)),
                    Ordering::Greater => break,
                }
                theirs.next();
            }
            sum.push(count, self.places(ours));
        }
        theirs.for_each(|class| sum.push(other.count(class), other.places(class)));
        Ok(sum)
    }

    fn check_room_for(&self, other: &Self) -> Result<()> {
        let entries = self.places.len() + self.lists.len() + other.places.len() + other.lists.len();
        ensure!(entries <= u32::MAX as usize, "the classes name more than the limit of 2^32 places and isoforms");
        Ok(())
    }

    /// Gives each contig the index that `contigs` has for it.
    pub fn renumber_contigs(&mut self, contigs: &[u32]) {
        for place in &mut self.places {
            let site = Site::from_key(place.site);
            place.site = Site { contig: contigs[site.contig as usize], ..site }.key();
        }
    }

    /// Puts the classes in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        let compare = |a: usize, b: usize| self.compare(a, self, b);
        if (1..self.len()).into_par_iter().all(|class| compare(class - 1, class).is_lt()) {
            return;
        }
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.par_sort_unstable_by(|&a, &b| compare(a, b));
        let mut sorted = Self::default();
        for same in order.chunk_by(|&a, &b| compare(a, b).is_eq()) {
            let count = same.iter().map(|&class| self.count(class)).fold(0, u64::saturating_add);
            sorted.push(count, self.places(same[0]));
        }
        *self = sorted;
    }
}

/// However their lists are shared.
impl PartialEq for Classes {
    fn eq(&self, other: &Self) -> bool {
        self.counts == other.counts && (0..self.len()).all(|class| self.compare(class, other, class).is_eq())
    }
}
