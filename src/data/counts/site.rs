//! Where the fragments of a class lie.

use std::cmp::Ordering;

use crate::reference::{BySide, Direction, Opposites, Position, Side, Span};

/// Which ends of a fragment were sequenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seen {
    Both,
    Left,
    Right,
}

impl Seen {
    /// The only end of a single read's fragment.
    #[inline]
    pub fn only(self) -> Option<Side> {
        (self != Self::Both).then(|| Side::second_if(self == Self::Right))
    }

    #[inline]
    pub fn shows(self, side: Side) -> bool {
        self.only().is_none_or(|only| only == side)
    }
}

/// Where the fragments of a class lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub contig: u32,
    pub direction: Direction,
    pub seen: Seen,
    /// They could also come from unspliced RNA or from DNA.
    pub unspliced: bool,
    /// Typical positions. At least one is known; an end that cannot matter is not.
    pub ends: BySide<Option<Position>>,
    /// The typical length on the first isoform, where the length differs between the candidates; else 0.
    /// Long reads show their length, and have their packed [`super::Flaws`] here.
    pub length: u16,
}

impl Site {
    /// The bits of a [`Self::key`] below the contig.
    pub const BITS_ON_CONTIG: u32 = 85;

    /// The leftmost end that is known.
    #[inline]
    pub fn position(&self) -> Position {
        self.ends[Side::Left].or(self.ends[Side::Right]).unwrap_or_default()
    }

    /// From its first known end to its last.
    #[inline]
    pub fn span(&self) -> Span {
        let start = self.position();
        Span { start, end: self.ends[Side::Right].map_or(start, |end| end.max(start)) + 1 }
    }

    /// The whole site as one number, to store and sort by: position first.
    #[inline]
    pub fn key(&self) -> u128 {
        let traits = (self.direction as u32) << 19
            | (self.seen as u32) << 17
            | u32::from(self.unspliced) << 16
            | u32::from(self.length);
        let right = self.ends[Side::Right].map_or(0, Position::one_based);
        let low = u64::from(self.ends[Side::Left].is_some()) << 52 | u64::from(right) << 20 | u64::from(traits);
        u128::from(self.contig) << Self::BITS_ON_CONTIG | u128::from(self.position().0) << 53 | u128::from(low)
    }

    #[inline]
    pub fn from_key(key: u128) -> Self {
        let bit = |at: u32| key >> at & 1 == 1;
        let right = ((key >> 20) as u32).checked_sub(1).map(Position);
        Self {
            contig: (key >> Self::BITS_ON_CONTIG) as u32,
            ends: BySide::new(bit(52).then_some(Position((key >> 53) as u32)), right),
            direction: Direction::second_if(bit(19)),
            seen: [Seen::Both, Seen::Left, Seen::Right, Seen::Right][(key >> 17) as usize & 3],
            unspliced: bit(16),
            length: key as u16,
        }
    }
}

impl Ord for Site {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Site {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
