//! The counts of one locus. A whole genome has millions of cells and classes, so each gets only a byte to count in.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fits::{Fits, Isoforms};
use crate::data::{Cell, FewEnds, Site};

/// A full byte hands all but this to the overflow. So a smaller count has never overflowed.
const KEPT: u8 = 128;

/// A class in one number. From the top: the site of its first place, less the contig; its [`Fits`]; a byte of count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(u128);

impl Class {
    const SITE_SHIFT: u32 = 128 - Site::BITS_ON_CONTIG;

    fn site(self) -> u128 {
        self.0 >> Self::SITE_SHIFT
    }

    fn fits(self) -> u32 {
        (self.0 >> u8::BITS) as u32
    }

    fn uncounted(self) -> Self {
        Self(self.0 & !u128::from(u8::MAX))
    }
}

/// The ends of a uniquely placed fragment.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    /// Of the `[left, right]` end, if it was sequenced.
    pub cells: [Option<u32>; 2],
    pub reverse: bool,
    pub gc_percent: u8,
}

#[derive(Default)]
pub struct Tables {
    cells: Vec<FewEnds>,
    fits: Fits,
    classes: HashTable<Class>,
    /// The same, after [`Self::sort`].
    sorted: Box<[Class]>,
    overflow: Option<Box<Overflow>>,
}

#[derive(Default)]
struct Overflow {
    cells: FxHashMap<u32, Cell>,
    classes: FxHashMap<Class, u64>,
}

impl Tables {
    pub fn new(cells: u32) -> Self {
        Self { cells: vec![FewEnds::default(); cells as usize], ..Self::default() }
    }

    #[inline]
    pub fn add_ends(&mut self, Ends { cells, reverse, gc_percent }: Ends) {
        for (side, cell) in cells.into_iter().enumerate() {
            let Some(cell) = cell else { continue };
            let (few, strand) = (&mut self.cells[cell as usize], usize::from(reverse));
            few.ends[side][strand] += 1;
            few.gc[side] += u16::from(gc_percent);
            if few.ends[side][strand] == u8::MAX {
                let mut moved = Cell::default();
                (moved.ends[side][strand], moved.gc[side]) = ((u8::MAX - KEPT).into(), few.gc[side].into());
                (few.ends[side][strand], few.gc[side]) = (KEPT, 0);
                self.overflow.get_or_insert_default().cells.entry(cell).or_default().add(&moved);
            }
        }
    }

    /// Counts a fragment, given the key of its first site and the rest as [`Fits::encode`] gives it.
    #[inline]
    pub fn add_class(&mut self, site: u128, fits: &[u32]) {
        let key = Class(site << Class::SITE_SHIFT | u128::from(self.fits.intern(fits)) << u8::BITS);
        let hash = |class: &Class| FxBuildHasher.hash_one(class.uncounted());
        let class = self.classes.entry(hash(&key), |class| class.uncounted() == key, hash).or_insert(key).into_mut();
        class.0 += 1;
        if class.0 as u8 == u8::MAX {
            class.0 = key.0 | u128::from(KEPT);
            *self.overflow.get_or_insert_default().classes.entry(key).or_default() += u64::from(u8::MAX - KEPT);
        }
    }

    /// Ends the counting, and puts the classes in canonical order. Returns their number.
    pub fn sort(&mut self) -> usize {
        self.fits.close();
        self.sorted = std::mem::take(&mut self.classes).into_iter().collect();
        self.sorted.sort_unstable();
        for same in self.sorted.chunk_by_mut(|a, b| a.site() == b.site()) {
            let site = Site::from_key(same[0].site());
            same.sort_unstable_by(|a, b| self.fits.places(site, a.fits()).cmp(self.fits.places(site, b.fits())));
        }
        self.sorted.len()
    }

    pub fn sorted(&self) -> &[Class] {
        &self.sorted
    }

    #[inline]
    pub fn count(&self, class: Class) -> u64 {
        let overflow = self.overflow.as_ref().filter(|_| class.0 as u8 >= KEPT);
        u64::from(class.0 as u8) + overflow.and_then(|more| more.classes.get(&class.uncounted())).unwrap_or(&0)
    }

    #[inline]
    pub fn places(&self, class: Class, contig: u32) -> impl Iterator<Item = (Site, Isoforms<'_>)> {
        self.fits.places(Site { contig, ..Site::from_key(class.site()) }, class.fits())
    }

    /// The counts of a cell, if it has any. Where it lies is left to the caller.
    #[inline]
    pub fn cell(&self, index: u32) -> Option<Cell> {
        let few = Some(self.cells[index as usize]).filter(|few| !few.is_empty())?;
        let mut cell = few.at(0, Default::default());
        let overflow = self.overflow.as_ref().filter(|_| few.ends.as_flattened().iter().any(|&ends| ends >= KEPT));
        overflow.and_then(|more| more.cells.get(&index)).inspect(|more| cell.add(more));
        Some(cell)
    }
}
