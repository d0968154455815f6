//! Reads without the bases at their ends that aligners place badly.

use crate::alignment::Read;
use crate::reference::{Position, Span};

/// For a second try. An aligner does not splice so few bases off a read, and often runs them into the intron instead.
pub const WIDE_TRIM: u32 = 8;

#[derive(Clone, Copy)]
pub struct Trimmed<'a> {
    /// Those that are left. The outer borders of the outer ones are `first` and `last` instead.
    pub blocks: &'a [Span],
    pub first: Position,
    pub last: Position,
}

impl<'a> Trimmed<'a> {
    #[inline(always)]
    pub fn new(&Read { blocks, .. }: &Read<'a>, trim: u32) -> Self {
        let (first, last) = (blocks[0], blocks[blocks.len() - 1]);
        if first.length().min(last.length()) > 2 * trim {
            return Self { blocks, first: first.start + trim, last: last.end - 1 - trim };
        }
        Self::of_short_ends(blocks, trim)
    }

    #[inline(always)]
    fn of_short_ends(mut blocks: &'a [Span], trim: u32) -> Self {
        let spare = (blocks.iter().map(|block| block.length()).sum::<u32>() - 1) / 2;
        let [mut left, mut right] = [trim.min(spare); 2];
        while blocks[0].length() <= left {
            left -= blocks[0].length();
            blocks = &blocks[1..];
        }
        while blocks[blocks.len() - 1].length() <= right {
            right -= blocks[blocks.len() - 1].length();
            blocks = &blocks[..blocks.len() - 1];
        }
        Self { blocks, first: blocks[0].start + left, last: blocks[blocks.len() - 1].end - 1 - right }
    }
}
