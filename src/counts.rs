//! What is counted in a library, as the stream holds it.

use std::cmp::Ordering;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::genes::{Position, Span};

/// Reads by orientation: `[sense, antisense]`.
pub type Oriented = [u64; 2];

/// The counts of the papers' models, for one gene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExonCounts {
    /// Ascending and disjoint. Exons that are absent hold no reads.
    pub exons: Vec<(Span, Oriented)>,
    /// Ten bins from the 5' end; only where the gene's id has a single isoform, and that has reads.
    pub bins: Option<Box<[Oriented; 10]>>,
}

/// The counts of the `fragment` model. Its positions are those of trimmed fragment ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FragmentCounts {
    pub classes: Classes,
    /// By ascending contig and start.
    pub cells: Vec<Cell>,
    /// Pairs by length, where all isoforms that they fit agree on it.
    pub lengths: Vec<u64>,
    /// The fragments in `cells` that had no SEQ, and so are missing from the GC totals.
    pub without_bases: u64,
}

/// The ends of uniquely placed fragments in one cell of the genome. Outer indices are `[left, right]` ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub contig: u32,
    pub start: Position,
    /// Inner index: the first read lies on the `[forward, reverse]` strand.
    pub ends: [[u32; 2]; 2],
    /// The summed GC percentages of those fragments.
    pub gc: [u64; 2],
}

/// Which ends of a fragment were sequenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seen {
    Both,
    Left,
    Right,
}

/// Where the fragments of a class lie, and what they fit there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub contig: u32,
    /// The first read lies on the reverse strand, or the second on the forward one.
    pub reverse: bool,
    pub seen: Seen,
    /// They could also come from unspliced RNA.
    pub unspliced: bool,
    /// Typical positions of the `[left, right]` end. At least one is known; an end that cannot matter is not.
    pub ends: [Option<Position>; 2],
    /// The typical length on the first isoform, where the length differs between the candidates; else 0.
    pub length: u16,
}

impl Site {
    /// The leftmost end that is known.
    pub fn position(&self) -> Position {
        self.ends[0].or(self.ends[1]).unwrap_or(0)
    }
}

/// By position first, so that the classes of a locus lie together.
impl Ord for Site {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let rest = |site: &Self| (site.ends, site.reverse, site.seen, site.unspliced, site.length);
        (self.contig, self.position()).cmp(&(other.contig, other.position())).then_with(|| rest(self).cmp(&rest(other)))
    }
}

impl PartialOrd for Site {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// Classes of fragments that fit the same isoforms at about the same places, stored flat.
///
/// The models need them in canonical order and without repeats, which is how the stream reader leaves them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Classes {
    /// Each class's count, and the end of its places.
    classes: Vec<(u64, u32)>,
    /// Each place's site, and the end of its isoforms.
    places: Vec<(Site, u32)>,
    isoforms: Vec<u32>,
}

/// One place of a class: a site, and ascending indices of the isoforms that fit there.
pub type ClassPlace<'a> = (Site, &'a [u32]);

impl Classes {
    /// Adds a class. Multi-mapped ones have several places, in ascending order.
    pub fn push<'a>(&mut self, count: u64, places: impl IntoIterator<Item = ClassPlace<'a>>) {
        for (site, isoforms) in places {
            self.isoforms.extend_from_slice(isoforms);
            self.places.push((site, self.isoforms.len() as u32));
        }
        self.classes.push((count, self.places.len() as u32));
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    pub fn count(&self, class: usize) -> u64 {
        self.classes[class].0
    }

    /// The indices of a class's places, for [`Self::place`].
    pub fn place_indices(&self, class: usize) -> Range<usize> {
        class.checked_sub(1).map_or(0, |before| self.classes[before].1 as usize)..self.classes[class].1 as usize
    }

    pub fn place(&self, place: usize) -> ClassPlace<'_> {
        let start = place.checked_sub(1).map_or(0, |before| self.places[before].1 as usize);
        (self.places[place].0, &self.isoforms[start..self.places[place].1 as usize])
    }

    /// A class's places. Canonical order is the lexicographic order of these.
    pub fn places(&self, class: usize) -> impl ExactSizeIterator<Item = ClassPlace<'_>> + Clone {
        self.place_indices(class).map(|place| self.place(place))
    }

    /// Adds all of `other`'s classes after these.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        self.check_room_for(other)?;
        let (places, isoforms) = (self.places.len() as u32, self.isoforms.len() as u32);
        self.classes.extend(other.classes.iter().map(|&(count, end)| (count, end + places)));
        self.places.extend(other.places.iter().map(|&(site, end)| (site, end + isoforms)));
        self.isoforms.extend_from_slice(&other.isoforms);
        Ok(())
    }

    /// The sum of two sets of classes in canonical order.
    fn plus(&self, other: &Self) -> Result<Self> {
        self.check_room_for(other)?;
        let (mut sum, mut theirs) = (Self::default(), (0..other.len()).peekable());
        for ours in 0..self.len() {
            let mut count = self.count(ours);
            while let Some(&class) = theirs.peek() {
                match other.places(class).cmp(self.places(ours)) {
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
        let entries = self.entries() + other.entries();
        ensure!(entries <= u32::MAX as usize, "the classes name more than the limit of 2^32 places and isoforms");
        Ok(())
    }

    /// The places and their isoforms, counted together. Indices hold up to `u32::MAX` of them.
    pub fn entries(&self) -> usize {
        self.places.len() + self.isoforms.len()
    }

    pub fn sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        self.places.iter_mut().map(|(site, _)| site)
    }

    /// Puts the classes in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        let compare = |a: usize, b: usize| self.places(a).cmp(self.places(b));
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

impl FragmentCounts {
    /// Puts classes and cells in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        self.classes.canonicalise();
        self.canonicalise_cells();
    }

    /// Adds another lane's counts. Both must be in canonical order.
    pub fn add(&mut self, lane: Self) -> Result<()> {
        self.lengths.resize(self.lengths.len().max(lane.lengths.len()), 0);
        self.lengths.iter_mut().zip(lane.lengths).for_each(|(total, count)| *total = total.saturating_add(count));
        self.without_bases = self.without_bases.saturating_add(lane.without_bases);
        self.cells.extend(lane.cells);
        self.canonicalise_cells();
        self.cells.shrink_to_fit();
        self.classes = self.classes.plus(&lane.classes)?;
        Ok(())
    }

    fn canonicalise_cells(&mut self) {
        let key = |cell: &Cell| (cell.contig, cell.start);
        if self.cells.is_sorted_by(|a, b| key(a) < key(b)) {
            return;
        }
        // The stable sort merges sorted runs, such as lanes, in linear time.
        self.cells.sort_by_key(key);
        self.cells.dedup_by(|repeat, kept| {
            let same = key(repeat) == key(kept);
            if same {
                for (sum, ends) in kept.ends.as_flattened_mut().iter_mut().zip(repeat.ends.as_flattened()) {
                    *sum = sum.saturating_add(*ends);
                }
                add(&mut kept.gc, repeat.gc);
            }
            same
        });
    }
}

/// Adds one pair of counts to another.
pub fn add(sum: &mut [u64; 2], counts: [u64; 2]) {
    *sum = [sum[0].saturating_add(counts[0]), sum[1].saturating_add(counts[1])];
}
