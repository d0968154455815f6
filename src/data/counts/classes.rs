//! Classes of fragments that fit the same isoforms at about the same places.

use std::cmp::Ordering;
use std::ops::Range;

use super::site::Site;

/// One place of a class: a site, and ascending indices of the isoforms that fit there.
pub type ClassPlace<'a> = (Site, &'a [u32]);

/// Stored flat and packed, as a library has millions.
///
/// In canonical order there are no repeats. The classes of one place come first, by their isoforms and then by their
/// site; those of several places follow in the same way.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    classes: Vec<Class>,
    places: Vec<Packed>,
    /// Lists of isoforms, each after its length. Neighbouring places share them.
    lists: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(Rust, packed(4))]
struct Class {
    count: u64,
    /// Of its places.
    end: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct Packed {
    /// As [`Site::key`].
    site: u128,
    list: u32,
}

#[inline]
fn index(length: usize) -> u32 {
    u32::try_from(length).expect("one locus holds under 16 GB of classes")
}

impl Classes {
    /// Adds a class. Multi-mapped ones have several places, in ascending order.
    #[inline]
    pub fn push<'a>(&mut self, count: u64, places: impl IntoIterator<Item = ClassPlace<'a>>) {
        for (site, isoforms) in places {
            let last = self.places.last().map(|place| place.list).filter(|&list| self.list(list).iter().eq(isoforms));
            let list = last.unwrap_or_else(|| {
                self.lists.push(isoforms.len() as u32);
                self.lists.extend_from_slice(isoforms);
                index(self.lists.len() - isoforms.len() - 1)
            });
            self.places.push(Packed { site: site.key(), list });
        }
        self.classes.push(Class { count, end: index(self.places.len()) });
    }

    #[inline]
    fn list(&self, start: u32) -> &[u32] {
        &self.lists[start as usize + 1..][..self.lists[start as usize] as usize]
    }

    pub fn clear(&mut self) {
        self.classes.clear();
        self.places.clear();
        self.lists.clear();
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    #[inline]
    pub fn count(&self, class: usize) -> u64 {
        self.classes[class].count
    }

    #[inline]
    fn place_indices(&self, class: usize) -> Range<usize> {
        class.checked_sub(1).map_or(0, |before| self.classes[before].end as usize)..self.classes[class].end as usize
    }

    #[inline]
    pub fn places(&self, class: usize) -> impl ExactSizeIterator<Item = ClassPlace<'_>> + Clone {
        self.places[self.place_indices(class)].iter().map(|place| (Site::from_key(place.site), self.list(place.list)))
    }

    #[inline]
    pub fn place(&self, class: usize, rank: usize) -> ClassPlace<'_> {
        let Packed { site, list } = self.places[self.place_indices(class).start + rank];
        (Site::from_key(site), self.list(list))
    }

    /// In canonical order: the classes of one place, each with its count.
    #[inline]
    pub fn unique(&self) -> impl Iterator<Item = (u64, ClassPlace<'_>)> + Clone {
        let classes = self.classes[..self.multi_mapped().start].iter().zip(&self.places);
        classes.map(|(class, place)| (class.count, (Site::from_key(place.site), self.list(place.list))))
    }

    /// In canonical order: the indices of the classes of several places.
    pub fn multi_mapped(&self) -> Range<usize> {
        let first = (0..self.len()).rev().take_while(|&class| self.classes[class].end as usize > class + 1).last();
        first.unwrap_or(self.len())..self.len()
    }

    fn compare(&self, one: usize, other: usize) -> Ordering {
        let [(many, a), (also_many, b)] = [one, other]
            .map(|class| self.place_indices(class))
            .map(|places| (places.len() > 1, self.places[places.start]));
        let by_list = || if a.list == b.list { Ordering::Equal } else { self.list(a.list).cmp(self.list(b.list)) };
        (many.cmp(&also_many).then_with(by_list))
            .then_with(|| { a.site }.cmp(&{ b.site }))
            .then_with(|| self.places(one).cmp(self.places(other)))
    }

    /// Puts the classes in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        if (1..self.len()).all(|class| self.compare(class - 1, class).is_lt()) {
            return;
        }
        let mut order: Vec<usize> = (0..self.len()).collect();
        // The stable sort merges sorted runs, such as lanes, in linear time.
        order.sort_by(|&a, &b| self.compare(a, b));
        let mut sorted = Self::default();
        for same in order.chunk_by(|&a, &b| self.compare(a, b).is_eq()) {
            let count = same.iter().map(|&class| self.count(class)).fold(0, u64::saturating_add);
            sorted.push(count, self.places(same[0]));
        }
        *self = sorted;
    }
}

/// However their lists are shared.
impl PartialEq for Classes {
    fn eq(&self, other: &Self) -> bool {
        self.classes == other.classes && (0..self.len()).all(|class| self.places(class).eq(other.places(class)))
    }
}
