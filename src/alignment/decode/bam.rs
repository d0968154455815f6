//! The BAM format, after inflating: section 4.2 of the SAM specification.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use memchr::memchr;

use super::batch::{Batch, Fields, Locus, Tags};
use super::seam::{LARGEST_RECORD, Whole};
use crate::alignment::contigs::Contigs;
use crate::reference::Position;

pub const MAGIC: &[u8; 4] = b"BAM\x01";

const FIXED_FIELDS: usize = 32;
const OVERRUN: &str = "the record is corrupt: its fields overrun its length";

/// Reads the list of contigs. The header's text has nothing more that we use.
pub fn read_header(input: &mut impl Read) -> Result<Contigs> {
    fn copy(input: &mut impl Read, size: u32, out: &mut impl io::Write) -> Result<()> {
        let copied = io::copy(&mut input.take(size.into()), out)?;
        ensure!(copied == u64::from(size), "the file is truncated: it is cut short inside the BAM header");
        Ok(())
    }
    fn number(input: &mut impl Read) -> Result<u32> {
        let mut bytes = [0; 4];
        copy(input, 4, &mut &mut bytes[..])?;
        Ok(u32::from_le_bytes(bytes))
    }
    let _magic = number(input)?;
    let text_size = number(input)?;
    copy(input, text_size, &mut io::sink())?;
    let (mut contigs, mut name) = (Contigs::default(), Vec::new());
    for _ in 0..number(input)? {
        let size = number(input)?;
        ensure!(size as usize <= LARGEST_RECORD, "the BAM header is corrupt: a contig's name has {size} bytes");
        name.clear();
        copy(input, size, &mut name)?;
        contigs.declare(name.strip_suffix(b"\0").unwrap_or(&name), number(input)?.into())?;
    }
    Ok(contigs)
}

pub fn whole_records(bytes: &[u8]) -> Whole {
    let (mut rest, mut records) = (bytes, 0);
    while let Some((size, after)) = rest.split_first_chunk() {
        let size = u32::from_le_bytes(*size) as usize;
        match after.get(size..) {
            Some(next) => (rest, records) = (next, records + 1),
            // Left in the chunk, so that decoding refuses it.
            None if size + 4 > LARGEST_RECORD => rest = &[],
            None => break,
        }
    }
    Whole { bytes: bytes.len() - rest.len(), records }
}

/// Decodes the records that follow the file's first `before`.
pub fn decode(
    mut bytes: &[u8],
    before: u64,
    contigs: &Contigs,
    ignore_duplicates: bool,
    batch: &mut Batch,
) -> Result<()> {
    let mut number = before;
    while !bytes.is_empty() {
        number += 1;
        split_record(&mut bytes)
            .and_then(|record| batch.push(fields(record, contigs.lengths.len())?, ignore_duplicates))
            .with_context(|| format!("record {number}"))?;
    }
    Ok(())
}

fn split_record<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    const CUT: &str = "the file is truncated: it is cut short inside this record";
    let (size, rest) = bytes.split_first_chunk().context(CUT)?;
    let length = u32::from_le_bytes(*size) as usize;
    if length + 4 > LARGEST_RECORD {
        ensure!(size != MAGIC, "a second BAM file starts here. Name the files one by one, or use `samtools cat`");
        bail!("it is corrupt, or longer than {LARGEST_RECORD} bytes, the limit");
    }
    let (record, rest) = rest.split_at_checked(length).context(CUT)?;
    *bytes = rest;
    Ok(record)
}

#[inline(always)]
fn fields(record: &[u8], contigs: usize) -> Result<Fields<'_>> {
    let (fixed, rest) = record.split_first_chunk::<FIXED_FIELDS>().context(OVERRUN)?;
    let half = |at: usize| u16::from_le_bytes([fixed[at], fixed[at + 1]]);
    let word = |at: usize| i32::from_le_bytes([fixed[at], fixed[at + 1], fixed[at + 2], fixed[at + 3]]);
    let bases = word(16) as u32 as usize;
    let (name, rest) = rest.split_at_checked(fixed[8].into()).context(OVERRUN)?;
    let (cigar, rest) = rest.split_at_checked(4 * usize::from(half(12))).context(OVERRUN)?;
    let tags = rest.get(bases.div_ceil(2) + bases..).context(OVERRUN)?;
    Ok(Fields {
        name: name.strip_suffix(b"\0").context("the record is corrupt: its name has no end")?,
        flags: half(14),
        locus: locus(word(0), word(4), contigs)?,
        mate: locus(word(20), word(24), contigs)?,
        cigar: cigar.as_chunks().0,
        bases,
        gc: count_gc(rest, bases),
        tags: read_tags(tags)?,
    })
}

#[inline]
fn locus(contig: i32, position: i32, contigs: usize) -> Result<Option<Locus>> {
    ensure!((-1..contigs as i32).contains(&contig), "contig number {contig} is not in the header");
    ensure!(position >= -1, "position {position} is negative");
    Ok((contig >= 0 && position >= 0).then_some((contig as u32, Position(position as u32))))
}

/// Counts C and G among the first `bases` half-bytes, sixteen at a time.
#[inline]
fn count_gc(packed: &[u8], bases: usize) -> usize {
    const LOW_BITS: u64 = 0x1111_1111_1111_1111;
    // The four bits stand for A, C, G and T. Of them C or G must be set, and no other.
    let count = |word: u64| {
        let marks = ((word >> 1) ^ (word >> 2)) & !(word | (word >> 3)) & LOW_BITS;
        let by_byte = (marks + (marks >> 4)) & 0x0f0f_0f0f_0f0f_0f0f;
        (by_byte.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
    };
    let (words, rest) = packed.split_at(bases / 16 * 8);
    // Qualities follow, so a whole word can nearly always be loaded.
    let last = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
    let last = u64::from_be_bytes(last) & !(u64::MAX >> (bases % 16 * 4));
    words.as_chunks().0.iter().map(|word| count(u64::from_le_bytes(*word))).sum::<usize>() + count(last)
}

#[inline(always)]
fn read_tags(mut bytes: &[u8]) -> Result<Tags> {
    let mut tags = Tags::default();
    while !bytes.is_empty() && !tags.suffice() {
        let (&[first, second, kind], rest) = bytes.split_first_chunk().context(OVERRUN)?;
        let value;
        (value, bytes) = value_size(kind, rest).and_then(|size| rest.split_at_checked(size)).context(OVERRUN)?;
        match &[first, second] {
            b"NH" => tags.places = Some(integer(kind, value).context("NH is not an integer")?),
            // Some tools use the name for other things; then positions must do.
            b"HI" => tags.hit = integer(kind, value),
            _ => {}
        }
    }
    Ok(tags)
}

#[inline]
fn value_size(kind: u8, value: &[u8]) -> Option<usize> {
    let scalar = |kind| match kind {
        b'A' | b'c' | b'C' => Some(1),
        b's' | b'S' => Some(2),
        b'i' | b'I' | b'f' => Some(4),
        b'd' => Some(8),
        _ => None,
    };
    match (kind, value) {
        (b'Z' | b'H', _) => Some(memchr(0, value)? + 1),
        (b'B', [element, rest @ ..]) => Some(5 + scalar(*element)? * u32::from_le_bytes(*rest.first_chunk()?) as usize),
        _ => scalar(kind),
    }
}

#[inline]
fn integer(kind: u8, value: &[u8]) -> Option<i64> {
    Some(match (kind, value) {
        (b'C', &[byte]) => byte.into(),
        (b'c', &[byte]) => (byte as i8).into(),
        (b'S', &[a, b]) => u16::from_le_bytes([a, b]).into(),
        (b's', &[a, b]) => i16::from_le_bytes([a, b]).into(),
        (b'I', &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
        (b'i', &[a, b, c, d]) => i32::from_le_bytes([a, b, c, d]).into(),
        _ => return None,
    })
}
