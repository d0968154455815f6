//! Where the fragments of a class lie.

use std::cmp::Ordering;

use crate::reference::Position;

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
    /// The bits of a [`Self::key`] below the contig.
    pub const BITS_ON_CONTIG: u32 = 85;

    /// The leftmost end that is known.
    #[inline]
    pub fn position(&self) -> Position {
        self.ends[0].or(self.ends[1]).unwrap_or_default()
    }

    /// The whole site as one number, to store and sort by: position first, so that a locus's classes lie together.
    #[inline]
    pub fn key(&self) -> u128 {
        let traits = u32::from(self.reverse) << 19
            | (self.seen as u32) << 17
            | u32::from(self.unspliced) << 16
            | u32::from(self.length);
        let right = self.ends[1].map_or(0, |right| right.one_based());
        let low = u64::from(self.ends[0].is_some()) << 52 | u64::from(right) << 20 | u64::from(traits);
        u128::from(self.contig) << Self::BITS_ON_CONTIG | u128::from(self.position().0) << 53 | u128::from(low)
    }

    #[inline]
    pub fn from_key(key: u128) -> Self {
        let bit = |at: u32| key >> at & 1 == 1;
        Self {
            contig: (key >> Self::BITS_ON_CONTIG) as u32,
            ends: [bit(52).then_some(Position((key >> 53) as u32)), ((key >> 20) as u32).checked_sub(1).map(Position)],
            reverse: bit(19),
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
