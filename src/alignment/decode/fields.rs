//! The fields that we use of an aligned record, as SAM, BAM or CRAM gave them.

use std::io;

use anyhow::{Result, bail};
use noodles_sam::alignment::record::{Flags, MappingQuality};

use wide::u64x2;

use super::tags::Tags;
use crate::alignment::contigs::{Contigs, FileContig};
use crate::reference::Position;

/// What a record's meaning depends on, beside itself.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub contigs: &'a Contigs,
    pub ignore_duplicates: bool,
}

pub struct Fields<'a> {
    pub name: &'a [u8],
    pub flags: Flags,
    pub start: Option<Start>,
    pub mate: Option<Start>,
    pub mapping_quality: Option<MappingQuality>,
    pub bases: Bases,
    pub tags: Tags<'a>,
}

/// Where a record says that its read, or its mate, starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Start {
    pub contig: FileContig,
    pub position: Position,
}

impl Start {
    /// From what noodles gives for BAM and CRAM.
    #[inline(always)]
    pub fn new(
        contig: Option<io::Result<usize>>,
        position: Option<io::Result<noodles_core::Position>>,
        contigs: &Contigs,
    ) -> Result<Option<Self>> {
        match (contig, position) {
            (None, _) | (_, None) => Ok(None),
            (Some(Ok(contig)), Some(Ok(position))) if contig < contigs.declared => {
                Ok(Some(Self { contig: FileContig(contig as u32), position: Position(position.get() as u32 - 1) }))
            }
            (_, Some(Err(_))) => bail!("its position is negative"),
            _ => bail!("its contig's number is not in the header"),
        }
    }
}

/// What SEQ holds.
#[derive(Clone, Copy)]
pub struct Bases {
    pub count: usize,
    /// G and C. Not known where `=` stands for the reference's base.
    pub gc: Option<usize>,
}

impl Bases {
    /// Sums bytes without a branch, so that it compiles to vector instructions.
    #[inline]
    pub fn of_letters(letters: &[u8]) -> Self {
        let (mut gc, mut is_hidden) = (0, false);
        for part in letters.chunks(u8::MAX.into()) {
            gc += usize::from(part.iter().map(|&base| u8::from(base | 0x24 == b'g')).sum::<u8>());
            is_hidden |= part.iter().fold(false, |any, &base| any | (base == b'='));
        }
        Self { count: letters.len(), gc: (!is_hidden).then_some(gc) }
    }

    /// Of BAM's half-bytes, 32 at a time. Their four bits stand for A, C, G and T; `=` has none set.
    #[inline(always)]
    pub fn of_half_bytes(packed: &[u8], count: usize) -> Self {
        const WIDTH: usize = 16;
        /// From byte n on, this leaves the last n bytes as they are, and makes N of the others.
        const BLANKS: [u8; 2 * WIDTH] = bytemuck::must_cast([[0xffu8; WIDTH], [0; WIDTH]]);
        let (low_bits, mut gc, mut is_hidden) = (u64x2::splat(u64::MAX / 0xf), 0, u64x2::splat(0));
        let mut marks = |word: u64x2| {
            is_hidden |= (word - low_bits) & !word;
            ((word >> 1u32) ^ (word >> 2u32)) & !(word | (word >> 3u32)) & low_bits
        };
        let (words, rest) = packed.split_at(count / (2 * WIDTH) * WIDTH);
        let last = packed.last_chunk::<WIDTH>().copied().unwrap_or_else(|| {
            std::array::from_fn(|byte| (byte + packed.len()).checked_sub(WIDTH).map_or(0, |byte| packed[byte]))
        });
        let blanks: [u8; WIDTH] = *BLANKS[rest.len()..].first_chunk().expect("the rest is at most a word");
        let padding = u64x2::from_array([0, u64::from_be(0x0f * (count % 2) as u64)]);
        let mut sums = marks(bytemuck::cast::<_, u64x2>(last) | bytemuck::cast::<_, u64x2>(blanks) | padding);
        let (mut words, mut is_done) = (words.as_chunks::<WIDTH>().0, false);
        // A half-byte holds the sum of both halves of 7 words, and a byte that of all its half-bytes.
        while !is_done {
            let some = words.split_off(..words.len().min(6)).unwrap_or_default();
            some.iter().for_each(|&word| sums += marks(bytemuck::cast(word)));
            let [one, other] = std::mem::take(&mut sums).to_array();
            let by_byte = ((one + other) & (u64::MAX / 0x11)) + ((one + other) >> 4 & (u64::MAX / 0x11));
            (gc, is_done) = (gc + (by_byte.wrapping_mul(u64::MAX / 0xff) >> 56) as usize, words.is_empty());
        }
        let [one, other] = (is_hidden & (low_bits << 3u32)).to_array();
        Self { count, gc: (one | other == 0).then_some(gc) }
    }
}
