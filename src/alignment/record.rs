//! An aligned record, cut down to what counting needs.

use std::borrow::Borrow;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::contigs::FileContig;
use super::fragment::{Read, Rejection};
use crate::reference::Span;

/// Stands for a missing HI tag.
pub const NO_HIT: u16 = u16::MAX;

/// Packed, because millions may have to wait for their mates.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Record {
    /// A hash of its read group, and of its name without the `suffix`.
    pub name: u64,
    /// A hash of its own and its mate's position: equal for mates that point at each other.
    pub(super) link: u32,
    pub contig: FileContig,
    /// Its blocks are kept beside it, by whatever holds it.
    pub(super) first_block: u32,
    /// Higher is better, on the aligner's own scale.
    pub(super) score: i32,
    pub(super) block_count: u16,
    pub(super) gc: u16,
    pub(super) bases: u16,
    /// NH, and at least 1.
    pub(super) places: u16,
    /// HI, or [`NO_HIT`].
    pub(super) hit: u16,
    pub(super) traits: Traits,
}

/// A record's yes-or-no properties, and the suffix of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Traits(u16);

impl Traits {
    /// The separator and digit of a name such as `r7.1` or `r7/2`, as a number; 0 for other names.
    const SUFFIX: u16 = 0b1111;
    pub const REVERSE: u16 = 1 << 4;
    pub const SECOND: u16 = 1 << 5;
    pub const SECONDARY: u16 = 1 << 6;
    /// Its flags promise an aligned mate.
    pub const HAS_MATE: u16 = 1 << 7;
    /// Of a template with three or more segments.
    pub const MIDDLE: u16 = 1 << 8;
    /// It has no NH, and its read may have other places that are as good.
    pub const AMBIGUOUS: u16 = 1 << 9;
    pub const DELETIONS: u16 = 1 << 10;
    /// Flagged so, whether or not that rejects it.
    pub const DUPLICATE: u16 = 1 << 11;
    pub const REJECTED_AS_LONG: u16 = 1 << 12;
    pub const REJECTED_AS_DUPLICATE: u16 = 1 << 13;
    pub const QC_FAILED: u16 = 1 << 14;
    const REJECTED: u16 = Self::REJECTED_AS_LONG | Self::REJECTED_AS_DUPLICATE | Self::QC_FAILED;

    pub fn new(suffix: u8) -> Self {
        Self(suffix.into())
    }

    #[inline(always)]
    pub fn with(self, bits: u16, set: bool) -> Self {
        Self((self.0 & !bits) | (u16::from(set) * bits))
    }

    #[inline(always)]
    pub fn has(self, bits: u16) -> bool {
        self.0 & bits != 0
    }

    /// Those that hold for a whole fragment if they hold for one of its records.
    #[inline]
    pub fn of_fragment(records: &[impl Borrow<Record>]) -> Self {
        Self(records.iter().fold(0, |all, record| all | record.borrow().traits.0) & (Self::REJECTED | Self::DUPLICATE))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn rejection(self) -> Option<Rejection> {
        match self.0 & Self::REJECTED {
            0 => None,
            Self::QC_FAILED.. => Some(Rejection::QcFailed),
            Self::REJECTED_AS_DUPLICATE.. => Some(Rejection::Duplicate),
            _ => Some(Rejection::Long),
        }
    }
}

impl Record {
    /// Whether this is the only place of a read that counts.
    pub fn is_unique(&self) -> bool {
        self.places == 1 && !self.traits.has(Traits::REJECTED)
    }

    pub(super) fn is_second(&self) -> bool {
        self.traits.has(Traits::SECOND)
    }

    pub(super) fn is_reverse(&self) -> bool {
        self.traits.has(Traits::REVERSE)
    }

    pub(super) fn is_middle(&self) -> bool {
        self.traits.has(Traits::MIDDLE)
    }

    pub fn is_secondary(&self) -> bool {
        self.traits.has(Traits::SECONDARY)
    }

    pub(super) fn is_ambiguous(&self) -> bool {
        self.traits.has(Traits::AMBIGUOUS)
    }

    /// Whether its flags promise an aligned mate.
    pub fn has_mate(&self) -> bool {
        self.traits.has(Traits::HAS_MATE)
    }

    /// Whether it and its mate's record may be all of their fragment.
    pub(super) fn is_pairable(&self) -> bool {
        self.places == 1 && self.has_mate() && !self.is_secondary()
    }

    pub(super) fn suffix(&self) -> u16 {
        self.traits.0 & Traits::SUFFIX
    }

    /// What mates have in common, as a hash.
    pub(super) fn pair_key(&self) -> u64 {
        self.name ^ (u64::from(self.link) * 0x1_0000_0001)
    }

    pub(super) fn is_mate_of(&self, other: &Self) -> bool {
        ({ self.name } == { other.name }) & (self.link == other.link) & (self.is_second() != other.is_second())
    }

    pub(super) fn blocks(&self) -> Range<usize> {
        self.first_block as usize..self.first_block as usize + usize::from(self.block_count)
    }

    /// The record with a copy of its blocks, made at the end of `to`.
    #[inline(always)]
    pub fn moved(&self, from: &[Span], to: &mut Vec<Span>) -> Self {
        let first_block = to.len() as u32;
        from[self.blocks()].iter().for_each(|&block| to.push(block));
        Self { first_block, ..*self }
    }

    /// `blocks` are all those of its holder.
    #[inline]
    pub fn read<'a>(&self, blocks: &'a [Span]) -> Read<'a> {
        Read {
            blocks: &blocks[self.blocks()],
            has_deletions: self.traits.has(Traits::DELETIONS),
            reverse: self.is_reverse(),
            second: self.is_second(),
            gc: self.gc.into(),
            bases: self.bases.into(),
        }
    }
}
