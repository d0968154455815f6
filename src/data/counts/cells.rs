//! The ends of uniquely placed fragments, by cell of the genome.

use std::ops::Range;

use crate::reference::{Position, Span};

/// Outer indices are `[left, right]` ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub contig: u32,
    pub start: Position,
    /// Inner index: the first read lies on the `[forward, reverse]` strand.
    pub ends: [[u32; 2]; 2],
    /// The summed GC percentages of those fragments.
    pub gc: [u64; 2],
}

impl Cell {
    /// Adds the counts of another, wherever that lies.
    pub fn add(&mut self, other: &Self) {
        for (sum, ends) in self.ends.as_flattened_mut().iter_mut().zip(other.ends.as_flattened()) {
            *sum = sum.saturating_add(*ends);
        }
        self.gc = [0, 1].map(|side| self.gc[side].saturating_add(other.gc[side]));
    }
}

/// The counts of a [`Cell`], while each fits a byte. Nearly all do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FewEnds {
    pub ends: [[u8; 2]; 2],
    pub gc: [u16; 2],
}

impl FewEnds {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.ends == [[0; 2]; 2]
    }

    #[inline]
    pub fn at(self, contig: u32, start: Position) -> Cell {
        Cell { contig, start, ends: self.ends.map(|side| side.map(u32::from)), gc: self.gc.map(u64::from) }
    }
}

/// The cells that hold anything. In canonical order they ascend by contig and start, without repeats.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    /// Contig, start and counts. Without ends, the two GC totals are the halves of an index into `deep`.
    packed: Vec<(u32, Position, FewEnds)>,
    deep: Vec<Cell>,
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: Cell) {
        let most = cell.ends.as_flattened().iter().fold(0, |most, &ends| ends.max(most));
        let few = if most == 0 {
            return;
        } else if most <= u8::MAX.into() {
            FewEnds { ends: cell.ends.map(|side| side.map(|ends| ends as u8)), gc: cell.gc.map(|gc| gc as u16) }
        } else {
            let index = self.deep.len();
            self.deep.push(cell);
            FewEnds { ends: [[0; 2]; 2], gc: [index as u16, (index >> 16) as u16] }
        };
        self.packed.push((cell.contig, cell.start, few));
    }

    pub fn len(&self) -> usize {
        self.packed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    #[inline]
    pub fn range(&self, indices: Range<usize>) -> impl Iterator<Item = Cell> {
        self.packed[indices].iter().map(|&(contig, start, few)| match few.is_empty() {
            true => Cell { contig, start, ..self.deep[usize::from(few.gc[0]) | usize::from(few.gc[1]) << 16] },
            false => few.at(contig, start),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Cell> {
        self.range(0..self.len())
    }

    /// Those that start in a span.
    pub fn within(&self, contig: usize, span: Span) -> impl Iterator<Item = Cell> {
        let before = |position| self.packed.partition_point(|cell| (cell.0 as usize, cell.1) < (contig, position));
        self.range(before(span.start)..before(span.end))
    }

    /// Adds all of `other`'s cells after these.
    pub fn append(&mut self, other: &Self) {
        match other.deep.is_empty() {
            true => self.packed.extend_from_slice(&other.packed),
            false => other.iter().for_each(|cell| self.push(cell)),
        }
    }

    /// Gives each contig the index that `contigs` has for it.
    pub fn renumber_contigs(&mut self, contigs: &[u32]) {
        self.packed.iter_mut().for_each(|cell| cell.0 = contigs[cell.0 as usize]);
    }

    /// Puts the cells in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        let key = |&(contig, start, _): &(u32, Position, FewEnds)| (contig, start);
        if self.packed.is_sorted_by(|a, b| key(a) < key(b)) {
            return;
        }
        // The stable sort merges sorted runs, such as lanes, in linear time.
        self.packed.sort_by_key(key);
        let (mut summed, mut sum) = (Self::default(), Cell::default());
        for cell in self.iter() {
            if (cell.contig, cell.start) == (sum.contig, sum.start) {
                sum.add(&cell);
            } else {
                summed.push(std::mem::replace(&mut sum, cell));
            }
        }
        summed.push(sum);
        *self = summed;
    }
}

impl PartialEq for Cells {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
