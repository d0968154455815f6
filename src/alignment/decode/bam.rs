//! The BAM format, after inflating: section 4.2 of the SAM specification.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use noodles_bam::RecordRef;
use noodles_sam::alignment::record::data::field::Tag;

use super::batch::Batch;
use super::fields::{Bases, Fields, Rules, Start};
use super::header::Header;
use super::seam::{LARGEST_RECORD, Whole};
use super::tags::{Tags, Value};
use crate::alignment::contigs::{Contig, Contigs};

pub const MAGIC: &[u8; 4] = b"BAM\x01";

const FIXED_FIELDS: usize = 32;
const OVERRUN: &str = "the record is corrupt: its fields overrun its length";

/// The list of contigs counts, and the text only adds to it.
pub fn read_header(input: &mut impl Read) -> Result<Header> {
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
    let mut text = Vec::new();
    copy(input, text_size, &mut text)?;
    let header = Header::from_text(&text).unwrap_or_default();
    let (mut contigs, mut name) = (Contigs::default(), Vec::new());
    for _ in 0..number(input)? {
        let size = number(input)?;
        ensure!(size as usize <= LARGEST_RECORD, "the BAM header is corrupt: a contig's name has {size} bytes");
        name.clear();
        copy(input, size, &mut name)?;
        let (name, length) = (name.strip_suffix(b"\0").unwrap_or(&name), u64::from(number(input)?));
        let described = header.contigs.named(name).unwrap_or_else(|| Contig { name: name.into(), ..Contig::default() });
        contigs.declare(Contig { length: Some(length).filter(|&length| length > 0), ..described })?;
    }
    Ok(Header { contigs, ..header })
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
pub fn decode(mut bytes: &[u8], before: u64, rules: Rules, batch: &mut Batch) -> Result<()> {
    let mut number = before;
    while !bytes.is_empty() {
        number += 1;
        split_record(&mut bytes)
            .and_then(|record| push(record, rules, batch))
            .with_context(|| format!("record {number}"))?;
    }
    Ok(())
}

/// Decodes the whole records at the start of some bytes. Its errors name no record.
pub fn decode_whole(bytes: &[u8], rules: Rules, batch: &mut Batch) -> Result<Whole> {
    let (mut rest, mut records) = (bytes, 0);
    while let Some((size, after)) = rest.split_first_chunk() {
        let size = u32::from_le_bytes(*size) as usize;
        ensure!(size + 4 <= LARGEST_RECORD, "it is corrupt, or longer than {LARGEST_RECORD} bytes, the limit");
        let Some((record, next)) = after.split_at_checked(size) else { break };
        push(record, rules, batch)?;
        (rest, records) = (next, records + 1);
    }
    Ok(Whole { bytes: bytes.len() - rest.len(), records })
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
fn push(bytes: &[u8], rules: Rules, batch: &mut Batch) -> Result<()> {
    let record = view(bytes).context(OVERRUN)?;
    if record.flags().is_unmapped() {
        batch.push_unmapped(record.flags());
        return Ok(());
    }
    let (cigar, sequence) = (record.cigar(), record.sequence());
    // noodles takes any array in a CG tag for operations, and panics if its size does not suit them.
    ensure!(cigar.as_bytes().len() % 4 == 0, "the record is corrupt: its CG tag holds no CIGAR");
    let mate = Start::new(record.mate_reference_sequence_id(), record.mate_alignment_start(), rules.contigs);
    let fields = Fields {
        name: record.name().filter(|name| !name.is_empty()).map_or(b"*", |name| name),
        flags: record.flags(),
        start: Start::new(record.reference_sequence_id(), record.alignment_start(), rules.contigs)?,
        mate: mate.unwrap_or(None),
        mapping_quality: record.mapping_quality(),
        bases: Bases::of_half_bytes(sequence.as_bytes(), sequence.len()),
        tags: read_tags(record.data().as_bytes())?,
    };
    batch.push(fields, || cigar.iter().map(|operation| operation.ok().context("CIGAR has an unknown operation")), rules)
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
fn read_tags(mut bytes: &[u8]) -> Result<Tags<'_>> {
    let mut tags = Tags::default();
    while let Some((&[first, second, kind], mut rest)) = bytes.split_first_chunk()
        && let Some(value) = Value::take_binary(kind, &mut rest)
    {
        tags.note(Tag::new(first, second), value)?;
        bytes = rest;
    }
    ensure!(
        bytes.is_empty() || tags.places.is_some(),
        "the record is corrupt: a tag overruns it, or is of no known type"
    );
    Ok(tags)
}
