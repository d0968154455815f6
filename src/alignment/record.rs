//! An aligned record, cut down to what counting needs.

use std::ops::Range;

use noodles_sam::alignment::record::Flags;

use super::contigs::FileContig;
use super::fragment::{Read, Rejection};
use crate::reference::Span;

/// Stands for a missing HI tag.
pub const NO_HIT: u16 = u16::MAX;

/// Packed, because millions may have to wait for their mates.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct Record {
    /// A hash of the name without its `suffix`.
    pub(super) name: u64,
    /// A hash of its own and its mate's position: equal for mates that point at each other.
    pub(super) link: u32,
    pub contig: FileContig,
    /// Its blocks are kept beside it, by whatever holds it.
    pub(super) first_block: u32,
    pub(super) block_count: u16,
    pub(super) gc: u16,
    pub(super) bases: u16,
    /// NH, and at least 1.
    pub(super) places: u16,
    /// HI, or [`NO_HIT`].
    pub(super) hit: u16,
    pub(super) traits: Traits,
    pub(super) rejection: Option<Rejection>,
}

/// A record's yes-or-no properties, in one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Traits(u8);

impl Traits {
    /// The separator and digit of a name such as `r7.1` or `r7/2`, as a number; 0 for other names.
    const SUFFIX: u8 = 0b111;
    const REVERSE: u8 = 1 << 3;
    const SECOND: u8 = 1 << 4;
    const SECONDARY: u8 = 1 << 5;
    const HAS_MATE: u8 = 1 << 6;
    const MIDDLE: u8 = 1 << 7;

    pub fn new(flags: Flags, second: bool, suffix: u8) -> Self {
        let bit = |set: bool, bit: u8| u8::from(set) * bit;
        Self(
            suffix
                | bit(flags.is_reverse_complemented(), Self::REVERSE)
                | bit(second, Self::SECOND)
                | bit(flags.contains(Flags::SEGMENTED | Flags::FIRST_SEGMENT | Flags::LAST_SEGMENT), Self::MIDDLE)
                | bit(flags.is_secondary(), Self::SECONDARY)
                | bit(flags.is_segmented() && !flags.is_mate_unmapped(), Self::HAS_MATE),
        )
    }
}

impl Record {
    /// Whether this is the only place of a read that counts.
    pub fn is_unique(&self) -> bool {
        self.places == 1 && self.rejection.is_none()
    }

    pub(super) fn is_second(&self) -> bool {
        self.traits.0 & Traits::SECOND != 0
    }

    pub(super) fn is_middle(&self) -> bool {
        self.traits.0 & Traits::MIDDLE != 0
    }

    pub(super) fn is_secondary(&self) -> bool {
        self.traits.0 & Traits::SECONDARY != 0
    }

    /// Whether its flags promise an aligned mate.
    pub(super) fn has_mate(&self) -> bool {
        self.traits.0 & Traits::HAS_MATE != 0
    }

    /// Whether it is whole with one more record: its mate's.
    pub(super) fn is_pairable(&self) -> bool {
        self.places == 1 && self.has_mate()
    }

    pub(super) fn suffix(&self) -> u8 {
        self.traits.0 & Traits::SUFFIX
    }

    /// What mates have in common, as a hash.
    pub(super) fn pair_key(&self) -> u64 {
        self.name ^ (u64::from(self.link) * 0x1_0000_0001)
    }

    pub(super) fn is_mate_of(&self, other: &Self) -> bool {
        (self.name, self.link) == (other.name, other.link) && self.is_second() != other.is_second()
    }

    pub(super) fn blocks(&self) -> Range<usize> {
        self.first_block as usize..self.first_block as usize + usize::from(self.block_count)
    }

    /// The record with a copy of its blocks, made at the end of `to`.
    #[inline]
    pub fn moved(&self, from: &[Span], to: &mut Vec<Span>) -> Self {
        let first_block = to.len() as u32;
        to.extend(from[self.blocks()].iter().copied());
        Self { first_block, ..*self }
    }

    /// `blocks` are all those of its holder.
    #[inline]
    pub fn read<'a>(&self, blocks: &'a [Span]) -> Read<'a> {
        Read {
            blocks: &blocks[self.blocks()],
            reverse: self.traits.0 & Traits::REVERSE != 0,
            second: self.is_second(),
            gc: self.gc.into(),
            bases: self.bases.into(),
        }
    }
}
