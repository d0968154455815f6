//! The records of one chunk of a file. What a record means is settled here, for SAM and BAM alike.

use anyhow::{Context, Result, ensure};
use noodles_sam::alignment::record::Flags;
use noodles_sam::alignment::record::cigar::Op;
use noodles_sam::alignment::record::data::field::{Tag, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::cigar;
use crate::alignment::contigs::FileContig;
use crate::alignment::fragment::Rejection;
use crate::alignment::record::{NO_HIT, Record, Traits};
use crate::data::RecordFate;
use crate::reference::{Position, Span};

/// No short-read instrument gives more bases, even with its mates merged.
pub const LONGEST_READ: u64 = 1000;

/// The most places of one read.
pub const MOST_PLACES: u16 = u16::MAX;

/// Where a record says that its read, or its mate, starts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Start {
    pub contig: FileContig,
    pub position: Position,
}

/// The fields that we use, as SAM or BAM gave them.
pub(super) struct Fields<'a> {
    pub name: &'a [u8],
    pub flags: Flags,
    pub start: Option<Start>,
    pub mate: Option<Start>,
    /// The length of SEQ, and its G and C bases; 0 where it is absent.
    pub bases: usize,
    pub gc: usize,
    pub tags: Tags,
}

#[derive(Default)]
pub(super) struct Tags {
    /// NH.
    pub places: Option<i64>,
    /// HI.
    pub hit: Option<i64>,
}

impl Tags {
    #[inline(always)]
    pub fn note(&mut self, tag: Tag, value: Value) -> Result<()> {
        match tag {
            Tag::ALIGNMENT_HIT_COUNT => self.places = Some(value.as_int().context("NH is not an integer")?),
            // Some tools use the name for other things; then positions must do.
            Tag::HIT_INDEX => self.hit = value.as_int(),
            _ => {}
        }
        Ok(())
    }

    /// Whether the record's further tags can be skipped.
    pub fn suffice(&self) -> bool {
        self.places.is_some_and(|places| places <= 1 || self.hit.is_some())
    }
}

#[derive(Clone, Default)]
pub struct Batch {
    /// Those that are part of an aligned fragment.
    pub records: Vec<Record>,
    pub blocks: Vec<Span>,
    /// All records, by [`RecordFate`].
    pub tally: [u64; RecordFate::ALL.len()],
    /// Fragments of which no read is aligned.
    pub unmapped_fragments: u64,
}

impl Batch {
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.blocks.clear();
        (self.tally, self.unmapped_fragments) = Default::default();
    }

    #[inline(always)]
    pub(super) fn push(
        &mut self,
        fields: Fields,
        cigar: impl Iterator<Item = Result<Op>>,
        ignore_duplicates: bool,
    ) -> Result<()> {
        let Fields { name, flags, start, mate, bases, gc, tags } = fields;
        let has = |bits: Flags| flags.intersects(bits);
        let places = tags.places.unwrap_or(1);
        ensure!(places >= 0, "NH is negative");
        ensure!(places <= MOST_PLACES.into(), "NH is {places}, and the limit is {MOST_PLACES} places for a read");
        let first_block = self.blocks.len();
        let Start { contig, position } = start.unwrap_or_default();
        let covered = cigar::walk(cigar, position, &mut self.blocks)?;
        ensure!(
            bases == 0 || covered == 0 || covered == bases as u64,
            "CIGAR covers {} bases, but SEQ has {bases}",
            covered
        );
        let block_count = self.blocks.len() - first_block;
        let aligned = !has(Flags::UNMAPPED) && start.is_some() && block_count > 0;
        let rejection = if has(Flags::QC_FAIL) {
            Some(Rejection::QcFailed)
        } else if ignore_duplicates && has(Flags::DUPLICATE) {
            Some(Rejection::Duplicate)
        } else {
            (covered > LONGEST_READ || block_count as u64 > LONGEST_READ).then_some(Rejection::Long)
        };
        self.tally[fate(flags, aligned, rejection, places) as usize] += 1;

        // Without NH, or without a name, nothing tells whether a secondary record's read was counted already.
        let places = if name == b"*" { 1 } else { places.max(1) as u16 };
        let counts = !has(Flags::SUPPLEMENTARY) && (!has(Flags::SECONDARY) || places > 1);
        if !aligned || !counts {
            let stands_for_fragment =
                !has(Flags::SEGMENTED) || (has(Flags::MATE_UNMAPPED) && has(Flags::FIRST_SEGMENT));
            self.unmapped_fragments += u64::from(stands_for_fragment && !has(Flags::SECONDARY | Flags::SUPPLEMENTARY));
            self.blocks.truncate(first_block);
            return Ok(());
        }
        let (stem, suffix) = if has(Flags::SEGMENTED) { split_suffix(name) } else { (name, 0) };
        let second = match flags & (Flags::SEGMENTED | Flags::FIRST_SEGMENT | Flags::LAST_SEGMENT) {
            // Mates that do not say which is which are still one fragment.
            Flags::SEGMENTED => mate.is_some() && (start, has(Flags::REVERSE_COMPLEMENTED)) > (mate, false),
            bits => bits == Flags::SEGMENTED | Flags::LAST_SEGMENT,
        };
        let is_whole = places == 1 && !has(Flags::SEGMENTED);
        self.records.push(Record {
            name: if is_whole { 0 } else { xxh3_64(stem) },
            link: if second { link(mate, start) } else { link(start, mate) },
            contig,
            first_block: first_block as u32,
            // These fit unless the read is long, and then they are not used.
            block_count: block_count.min(LONGEST_READ as usize) as u16,
            gc: gc as u16,
            bases: bases as u16,
            places,
            hit: tags.hit.filter(|_| places > 1).map_or(NO_HIT, |hit| hit as u16),
            traits: Traits::new(flags, second, suffix),
            rejection,
        });
        Ok(())
    }
}

fn fate(flags: Flags, aligned: bool, rejection: Option<Rejection>, places: i64) -> RecordFate {
    match rejection {
        Some(Rejection::QcFailed) => RecordFate::QcFailed,
        _ if flags.is_secondary() => RecordFate::Secondary,
        _ if flags.is_supplementary() => RecordFate::Supplementary,
        _ if !aligned => RecordFate::Unmapped,
        Some(Rejection::Duplicate) => RecordFate::Duplicate,
        Some(Rejection::Long) => RecordFate::Long,
        None if places > 1 => RecordFate::MultiMapped,
        None => RecordFate::Unique,
    }
}

/// Splits off the `.1`, `.2`, `/1` or `/2` by which the names of mates may differ.
fn split_suffix(name: &[u8]) -> (&[u8], u8) {
    match name {
        [stem @ .., b'.', digit @ (b'1' | b'2')] => (stem, digit - b'0'),
        [stem @ .., b'/', digit @ (b'1' | b'2')] => (stem, digit - b'0' + 2),
        _ => (name, 0),
    }
}

fn link(first: Option<Start>, second: Option<Start>) -> u32 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let number = |start: Option<Start>| {
        start.map_or(u64::MAX, |start| u64::from(start.contig.0) << 32 | u64::from(start.position.0))
    };
    ((number(first).wrapping_mul(ODD).rotate_left(32) ^ number(second)).wrapping_mul(ODD) >> 32) as u32
}
