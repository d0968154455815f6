//! The counts of one locus. A whole genome has millions of cells and classes, so each gets only a byte to count in.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fits::{Fits, Recent};
use crate::data::{Cell, FewEnds, Junction, LocusCounts, Site, Window};
use crate::reference::grid::Segment;
use crate::reference::{BySide, Direction, Opposites, Position, Side, Span};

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
    /// Of each end that was sequenced and lies in an exon.
    pub cells: BySide<Option<u32>>,
    pub direction: Direction,
    pub gc_percent: u8,
}

/// A uniquely placed fragment that fits no isoform.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unfit {
    pub window: Position,
    pub direction: Direction,
    pub unspliced: bool,
}

#[derive(Default)]
pub struct Tables {
    cells: Vec<FewEnds>,
    fits: Fits,
    classes: HashTable<Class>,
    windows: FxHashMap<Unfit, u32>,
    junctions: FxHashMap<Span, u32>,
    overflow: Option<Box<Overflow>>,
}

#[derive(Default)]
struct Overflow {
    cells: FxHashMap<u32, Cell>,
    classes: FxHashMap<Class, u64>,
}

impl Tables {
    pub fn reserve_cells(&mut self, cells: u32) {
        if self.cells.is_empty() {
            self.cells = vec![FewEnds::default(); cells as usize];
        }
    }

    #[inline]
    pub fn add_ends(&mut self, Ends { cells, direction, gc_percent }: Ends) {
        for side in Side::BOTH {
            let Some(cell) = cells[side] else { continue };
            let few = &mut self.cells[cell as usize];
            few.ends[side][direction] += 1;
            few.gc[side] += u16::from(gc_percent);
            if few.ends[side][direction] == u8::MAX {
                let mut moved = Cell::default();
                (moved.ends[side][direction], moved.gc[side]) = ((u8::MAX - KEPT).into(), few.gc[side].into());
                (few.ends[side][direction], few.gc[side]) = (KEPT, 0);
                self.overflow.get_or_insert_default().cells.entry(cell).or_default().add(&moved);
            }
        }
    }

    #[inline]
    pub fn add_unfit(&mut self, unfit: Unfit, fragments: usize) {
        let sum = self.windows.entry(unfit).or_default();
        *sum = sum.saturating_add(fragments as u32);
    }

    #[inline]
    pub fn add_junction(&mut self, intron: Span, reads: usize) {
        let sum = self.junctions.entry(intron).or_default();
        *sum = sum.saturating_add(reads as u32);
    }

    /// Counts a fragment, given the key of its first site and the rest as [`Fits::encode`] gives it.
    #[inline]
    pub fn add_class(&mut self, site: u128, fits: &[u32], recent: &mut Recent) {
        let key = Class(site << Class::SITE_SHIFT | u128::from(recent.intern(&mut self.fits, fits)) << u8::BITS);
        let hash = |class: &Class| FxBuildHasher.hash_one(class.uncounted());
        let class = self.classes.entry(hash(&key), |class| class.uncounted() == key, hash).or_insert(key).into_mut();
        class.0 += 1;
        if class.0 as u8 == u8::MAX {
            class.0 = key.0 | u128::from(KEPT);
            *self.overflow.get_or_insert_default().classes.entry(key).or_default() += u64::from(u8::MAX - KEPT);
        }
    }

    /// The counts in canonical order.
    pub fn unpack(&self, contig: u32, segments: impl Iterator<Item = Segment>) -> LocusCounts {
        let mut counts = LocusCounts::default();
        self.unpack_classes(contig, &mut counts);
        let (mut cells, mut first) = (self.cells.as_slice(), 0);
        for pieces in segments.filter(|segment| segment.exonic).map(|segment| segment.cells()) {
            let Some(own) = cells.split_off(..pieces.count as usize) else { break };
            for (few, piece) in own.iter().zip(0..).filter(|(few, _)| !few.is_empty()) {
                let mut cell = few.at(pieces.piece(piece).start);
                self.overflow.as_ref().and_then(|more| more.cells.get(&(first + piece))).inspect(|more| cell.add(more));
                counts.cells.push(cell);
            }
            first += pieces.count;
        }
        counts.windows.extend(self.windows.iter().map(|(unfit, &count)| {
            let mut window = Window { start: unfit.window, ..Window::default() };
            (if unfit.unspliced { &mut window.unspliced } else { &mut window.spliced })[unfit.direction] = count;
            window
        }));
        counts.junctions.extend(self.junctions.iter().map(|(&intron, &reads)| Junction { intron, reads }));
        counts.canonicalise();
        counts
    }

    fn unpack_classes(&self, contig: u32, counts: &mut LocusCounts) {
        let site = |class: Class| Site { contig, ..Site::from_key(class.site()) };
        let mut classes: Vec<Class> = self.classes.iter().copied().collect();
        classes.sort_unstable_by_key(|class| (class.fits(), class.site()));
        // Sorting the few kinds of fit leaves next to nothing for `canonicalise`.
        let mut kinds: Vec<&[Class]> = classes.chunk_by(|a, b| a.fits() == b.fits()).collect();
        kinds.sort_by_cached_key(|kind| {
            let mut places = self.fits.places(site(kind[0]), kind[0].fits());
            let first = places.next().map(|(site, isoforms)| (isoforms, site));
            (places.next().is_some(), first)
        });
        let (mut places, mut isoforms) = (Vec::new(), Vec::new());
        for kind in kinds {
            places.clear();
            isoforms.clear();
            places.extend(self.fits.places(site(kind[0]), kind[0].fits()).map(|(site, fitting)| {
                let start = isoforms.len();
                fitting.iter().for_each(|isoform| isoforms.push(isoform));
                (site, start..isoforms.len())
            }));
            for &class in kind {
                places[0].0 = site(class);
                let places = places.iter().map(|(site, list)| (*site, &isoforms[list.clone()]));
                counts.classes.push(self.count(class), places);
            }
        }
    }

    #[inline]
    fn count(&self, class: Class) -> u64 {
        let overflow = self.overflow.as_ref().filter(|_| class.0 as u8 >= KEPT);
        u64::from(class.0 as u8) + overflow.and_then(|more| more.classes.get(&class.uncounted())).unwrap_or(&0)
    }
}
