//! The fields that we use of an aligned record, as SAM, BAM or CRAM gave them.

use std::io;

use anyhow::{Result, bail};
use noodles_sam::alignment::record::{Flags, MappingQuality};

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

    /// Of BAM's half-bytes, sixteen at a time. Their four bits stand for A, C, G and T; `=` has none set.
    #[inline(always)]
    pub fn of_half_bytes(packed: &[u8], count: usize) -> Self {
        const LOW_BITS: u64 = 0x1111_1111_1111_1111;
        let (mut gc, mut is_hidden) = (0, 0);
        let mut add = |word: u64| {
            let marks = ((word >> 1) ^ (word >> 2)) & !(word | (word >> 3)) & LOW_BITS;
            let by_byte = (marks + (marks >> 4)) & 0x0f0f_0f0f_0f0f_0f0f;
            gc += (by_byte.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize;
            is_hidden |= word.wrapping_sub(LOW_BITS) & !word & (LOW_BITS << 3);
        };
        let (words, rest) = packed.split_at(count / 16 * 8);
        words.as_chunks().0.iter().for_each(|word| add(u64::from_le_bytes(*word)));
        // The last eight bytes, if there are so many, without the padding and with N for what was counted.
        let last = packed.last_chunk().map_or_else(
            || rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
            |last| u64::from_be_bytes(*last),
        );
        add((last >> (count % 2 * 4)) | (u64::MAX << (count % 16 * 4)));
        Self { count, gc: (is_hidden == 0).then_some(gc) }
    }
}
