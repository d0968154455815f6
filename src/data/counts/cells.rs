//! The ends of uniquely placed fragments, by cell of a locus.

use crate::reference::{ByDirection, BySide, Opposites, Position, Side};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub start: Position,
    pub ends: BySide<ByDirection<u32>>,
    /// The summed GC percentages of those fragments.
    pub gc: BySide<u64>,
}

impl Cell {
    /// Adds the counts of another, wherever that lies.
    pub fn add(&mut self, other: &Self) {
        for side in Side::BOTH {
            self.ends[side] = self.ends[side].zip(other.ends[side], u32::saturating_add);
        }
        self.gc = self.gc.zip(other.gc, u64::saturating_add);
    }
}

/// The counts of a [`Cell`], while each fits a byte. Nearly all do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FewEnds {
    pub ends: BySide<ByDirection<u8>>,
    pub gc: BySide<u16>,
}

impl FewEnds {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.ends == Default::default()
    }

    #[inline]
    pub fn at(self, start: Position) -> Cell {
        Cell { start, ends: self.ends.map(|side| side.map(u32::from)), gc: self.gc.map(u64::from) }
    }
}

/// The cells that hold anything. In canonical order they ascend, without repeats.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    packed: Vec<(Position, Packed)>,
    deep: Vec<Cell>,
}

#[derive(Clone, Copy, Debug)]
enum Packed {
    Few(FewEnds),
    /// An index into [`Cells::deep`].
    Deep(u32),
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: Cell) {
        let [left, right] = cell.ends.map(|side| side.into_array().into_iter().fold(0, u32::max)).into_array();
        let packed = match left.max(right) {
            0 => return,
            1..=255 => Packed::Few(FewEnds {
                ends: cell.ends.map(|side| side.map(|ends| ends as u8)),
                gc: cell.gc.map(|gc| gc as u16),
            }),
            _ => {
                self.deep.push(cell);
                Packed::Deep(self.deep.len() as u32 - 1)
            }
        };
        self.packed.push((cell.start, packed));
    }

    pub fn clear(&mut self) {
        self.packed.clear();
        self.deep.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cell> + Clone {
        self.packed.iter().map(|&(start, packed)| match packed {
            Packed::Few(few) => few.at(start),
            Packed::Deep(index) => self.deep[index as usize],
        })
    }

    /// Puts the cells in canonical order and sums repeats.
    pub fn canonicalise(&mut self) {
        if self.packed.is_sorted_by(|a, b| a.0 < b.0) {
            return;
        }
        self.packed.sort_by_key(|cell| cell.0);
        let (mut summed, mut sum) = (Self::default(), Cell::default());
        for cell in self.iter() {
            if cell.start == sum.start {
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
