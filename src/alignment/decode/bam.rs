//! The BAM format, after inflating: section 4.2 of the SAM specification.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use memchr::memchr;
use noodles_bam::RecordRef;

use super::batch::{Batch, Fields, Start, Tags};
use super::seam::{LARGEST_RECORD, Whole};
use crate::alignment::contigs::{Contigs, FileContig};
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
            .and_then(|record| push(record, contigs.lengths.len(), ignore_duplicates, batch))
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
fn push(bytes: &[u8], contigs: usize, ignore_duplicates: bool, batch: &mut Batch) -> Result<()> {
    let record = view(bytes).context(OVERRUN)?;
    let (cigar, sequence) = (record.cigar(), record.sequence());
    // noodles takes any array in a CG tag for operations, and panics if its size does not suit them.
    ensure!(cigar.as_bytes().len() % 4 == 0, "the record is corrupt: its CG tag holds no CIGAR");
    let fields = Fields {
        name: record.name().map_or(b"*", |name| name),
        flags: record.flags(),
        start: start(record.reference_sequence_id(), record.alignment_start(), contigs)?,
        mate: start(record.mate_reference_sequence_id(), record.mate_alignment_start(), contigs)?,
        bases: sequence.len(),
        gc: count_gc(sequence.as_bytes(), sequence.len()),
        tags: read_tags(&record, bytes)?,
    };
    let operations = cigar.iter().map(|operation| operation.ok().context("CIGAR has an unknown operation"));
    batch.push(fields, operations, ignore_duplicates)
}

/// The record, unless its name, CIGAR, bases and qualities overrun it: noodles' accessors would panic at that.
#[inline(always)]
fn view(bytes: &[u8]) -> Option<RecordRef<'_>> {
    let (fixed, rest) = bytes.split_first_chunk::<FIXED_FIELDS>()?;
    let (name, operations) = (usize::from(fixed[8]), usize::from(u16::from_le_bytes([fixed[12], fixed[13]])));
    let bases = u32::from_le_bytes([fixed[16], fixed[17], fixed[18], fixed[19]]) as usize;
    RecordRef::new(bytes).filter(|_| name + 4 * operations + bases.div_ceil(2) + bases <= rest.len())
}

#[inline(always)]
fn start(
    contig: Option<io::Result<usize>>,
    start: Option<io::Result<noodles_core::Position>>,
    contigs: usize,
) -> Result<Option<Start>> {
    let contig = match contig {
        None => None,
        Some(Ok(contig)) if contig < contigs => Some(FileContig(contig as u32)),
        Some(_) => bail!("a contig's number is not in the header"),
    };
    let start = start.transpose().ok().context("a position is negative")?;
    Ok(contig.zip(start).map(|(contig, start)| Start { contig, position: Position(start.get() as u32 - 1) }))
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
    // The last eight bytes, if there are so many, less those that the whole words hold and the padding.
    let last = packed.last_chunk().map_or_else(
        || rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        |last| u64::from_be_bytes(*last),
    );
    let last = (last >> (bases % 2 * 4)) & !(u64::MAX << (bases % 16 * 4));
    words.as_chunks().0.iter().map(|word| count(u64::from_le_bytes(*word))).sum::<usize>() + count(last)
}

#[inline(always)]
fn read_tags(record: &RecordRef, bytes: &[u8]) -> Result<Tags> {
    let mut tags = Tags::default();
    for field in record.data().iter() {
        let Ok((tag, value)) = field else { return read_tags_past_double(record, bytes) };
        tags.note(tag, value)?;
        if tags.suffice() {
            break;
        }
    }
    Ok(tags)
}

/// htslib knows a type `d` that the specification and noodles do not. Reads the tags of a copy without such fields.
#[cold]
fn read_tags_past_double(record: &RecordRef, bytes: &[u8]) -> Result<Tags> {
    const DOUBLE_FIELD: usize = 11;
    let (head, mut rest) = bytes.split_at(bytes.len() - record.data().as_bytes().len());
    let mut copy = head.to_vec();
    while let Some(size) = field_size(rest) {
        let field = rest.split_off(..size).context(OVERRUN)?;
        copy.extend_from_slice(if size == DOUBLE_FIELD && field[2] == b'd' { &[] } else { field });
    }
    ensure!(rest.is_empty() && copy.len() < bytes.len(), OVERRUN);
    read_tags(&view(&copy).context(OVERRUN)?, &copy)
}

fn field_size(field: &[u8]) -> Option<usize> {
    let scalar = |kind| match kind {
        b'A' | b'c' | b'C' => Some(1),
        b's' | b'S' => Some(2),
        b'i' | b'I' | b'f' => Some(4),
        b'd' => Some(8),
        _ => None,
    };
    let value = match field.get(2..)? {
        [b'Z' | b'H', text @ ..] => memchr(0, text)? + 1,
        [b'B', element, rest @ ..] => 5 + scalar(*element)? * u32::from_le_bytes(*rest.first_chunk()?) as usize,
        other => scalar(*other.first()?)?,
    };
    Some(3 + value)
}
