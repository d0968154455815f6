//! SAM text: section 1 of the SAM specification. A field is checked only where a fault in it can change a count.
//!
//! The fields are split here, in place: noodles copies each one, which slows the pipe from samtools by a fifth.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use memchr::memchr_iter;
use noodles_sam::alignment::record::data::field::Tag;
use noodles_sam::alignment::record::{Flags, MappingQuality};
use noodles_sam::record::Cigar;
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::cigar;
use super::fields::{Bases, Fields, Rules, Start};
use super::header::Header;
use super::seam::{LARGEST_RECORD, Whole};
use super::tags::{Tags, Value};
use crate::alignment::contigs::FileContig;
use crate::io::{self, Tabbed};
use crate::reference::Position;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const BARE_RETURNS: &str = "lines end in a bare carriage return. Mend that with `tr '\\r' '\\n'`";
const LAST_POSITION: u64 = i32::MAX as u64;

/// Reads the header, if there is one. Returns it and the number of its lines.
pub fn read_header(input: &mut impl BufRead) -> Result<(Header, u64)> {
    if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    let (mut header, mut lines, mut line) = (Header::default(), 0, Vec::new());
    while let [b'@' | b'\r' | b'\n', ..] = input.fill_buf()? {
        line.clear();
        lines += 1;
        let size = input.take(LARGEST_RECORD as u64 + 1).read_until(b'\n', &mut line)?;
        ensure!(size <= LARGEST_RECORD, "line {lines}: it is longer than {LARGEST_RECORD} bytes, the limit");
        let added = check_header_line(&line).and_then(|()| header.add_line(line.trim_ascii_end()));
        added.with_context(|| format!("line {lines}"))?;
    }
    Ok((header, lines))
}

/// Records must not pass for a header.
fn check_header_line(line: &[u8]) -> Result<()> {
    let has_inner_return = line.trim_ascii_end().contains(&b'\r');
    ensure!(
        !has_inner_return || (line.ends_with(b"\n") && line.starts_with(b"@") && !line.contains_str("\r@")),
        BARE_RETURNS
    );
    let mut fields = line.split_str("\t");
    let is_record = !line.starts_with(b"@CO\t") && fields.nth(1).and_then(flags).is_some() && fields.count() >= 9;
    ensure!(!is_record, "it starts with @, but is not a SAM header line");
    Ok(())
}

pub fn whole_lines(bytes: &[u8]) -> Whole {
    Whole { bytes: io::whole_lines(bytes), records: memchr_iter(b'\n', bytes).count() as u64 }
}

/// Decodes the lines that follow the file's first `before`.
pub fn decode(bytes: &[u8], before: u64, rules: Rules, batch: &mut Batch) -> Result<()> {
    let first = ByteSlice::lines(bytes).next().unwrap_or_default().trim_ascii();
    ensure!(!first.contains(&b'\r') || first.contains(&0), "line {}: {BARE_RETURNS}", before + 1);
    let mut parser = Parser { rules, known: FxHashMap::default(), last: (b"*", None) };
    for (line, number) in ByteSlice::lines(bytes).zip(before + 1..) {
        let line = line.trim_ascii_end();
        if !line.is_empty() {
            let pushed = parser.push(line, batch);
            pushed.map_err(|error| explain(line).unwrap_or(error).context(format!("line {number}")))?;
        }
    }
    Ok(())
}

/// What is wrong with a line that is no SAM record at all; its first bad field would only mislead.
#[cold]
fn explain(line: &[u8]) -> Option<anyhow::Error> {
    let fields = line.split_str("\t").count();
    let cause = match line {
        [b'@', _, _, b'\t', ..] => "a header line comes after alignments. Name joined files one by one".into(),
        _ if line.contains(&0) => "this is neither SAM text nor BAM".into(),
        _ if fields == 1 && line.fields().count() >= 11 => "SAM needs tabs between its fields, not spaces".into(),
        _ if fields < 11 => format!("a SAM record has 11 or more tab-separated fields, but this line has {fields}"),
        _ => return None,
    };
    Some(anyhow::Error::msg::<String>(cause))
}

struct Parser<'a> {
    rules: Rules<'a>,
    /// The contigs of this chunk, so that threads rarely meet at the file's.
    known: FxHashMap<&'a [u8], FileContig>,
    last: (&'a [u8], Option<FileContig>),
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn push(&mut self, line: &'a [u8], batch: &mut Batch) -> Result<()> {
        ensure!(line.len() <= LARGEST_RECORD, "it is longer than {LARGEST_RECORD} bytes, the limit");
        let mut line = Tabbed::new(line);
        let (name, flag, contig, position) = (line.field(), line.field(), line.field(), line.field());
        let (quality, cigar, mate_contig, mate_position) = (line.field(), line.field(), line.field(), line.field());
        let (_length, sequence, qualities) = (line.field(), line.field(), line.field());
        let flags = flags(flag).with_context(|| format!("FLAG {} is not a whole number of 0 or more", quoted(flag)))?;
        let sequence = if sequence == b"*" { &[] } else { sequence };
        // QUAL is not used, but its length shows a line that was cut.
        ensure!(
            qualities == b"*" || (qualities.len() == sequence.len() && !(sequence.is_empty() && line.is_done())),
            "SEQ has {} bases, but QUAL has {}",
            sequence.len(),
            qualities.len()
        );
        if flags.is_unmapped() {
            batch.push_unmapped(flags);
            return Ok(());
        }
        ensure!(!cigar.is_empty(), "CIGAR is empty");
        let (contig, position) = (self.contig(contig).context("RNAME")?, number("POS", position)?);
        ensure!(position <= LAST_POSITION, "POS is {position}, and the limit is {LAST_POSITION}");
        let mate = match mate_contig {
            b"*" => None,
            b"=" => start(contig, number("PNEXT", mate_position)?),
            // A filter may have taken the mate's contig out of the header.
            name => start(self.contig(name).unwrap_or(None), number("PNEXT", mate_position)?),
        };
        let fields = Fields {
            name: if name.is_empty() { b"*" } else { name },
            flags,
            start: start(contig, position),
            mate,
            mapping_quality: decimal(quality).and_then(|quality| MappingQuality::new(quality.try_into().ok()?)),
            bases: Bases::of_letters(sequence),
            tags: read_tags(line)?,
        };
        let cigar = Cigar::new(if cigar == b"*" { &[] } else { cigar });
        batch.push(fields, || cigar::operations(&cigar), self.rules)
    }

    #[inline]
    fn contig(&mut self, name: &'a [u8]) -> Result<Option<FileContig>> {
        if name != self.last.0 {
            let number = match self.known.get(name) {
                Some(&number) => Some(number),
                None if name == b"*" => None,
                None => Some(*self.known.entry(name).or_insert(self.rules.contigs.number(name)?)),
            };
            self.last = (name, number);
        }
        Ok(self.last.1)
    }
}

#[inline(always)]
fn decimal(text: &[u8]) -> Option<u64> {
    let digits = Some(text.strip_prefix(b"+").unwrap_or(text)).filter(|text| (1..=18).contains(&text.len()))?;
    digits.iter().try_fold(0, |number, byte| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0')))
}

#[inline(always)]
fn number(field: &str, text: &[u8]) -> Result<u64> {
    decimal(text).with_context(|| format!("{field} {} is not a whole number of 0 or more", quoted(text)))
}

/// Old versions of samtools wrote them in hexadecimal on request, and htslib still reads that.
#[inline(always)]
fn flags(text: &[u8]) -> Option<Flags> {
    let bits = match text {
        [b'0', b'x' | b'X', digits @ ..] => u32::from_str_radix(digits.to_str().ok()?, 16).ok()?,
        // As in htslib, a number that overflows sets every bit, and so marks the record as unmapped.
        _ => decimal(text)?.try_into().unwrap_or(u32::MAX),
    };
    // Bits that the specification does not define are to be ignored.
    Some((bits as u16).into())
}

#[inline(always)]
fn start(contig: Option<FileContig>, one_based: u64) -> Option<Start> {
    Some(Start { contig: contig?, position: Position(one_based.checked_sub(1)?.try_into().ok()?) })
}

#[inline(always)]
fn read_tags(mut line: Tabbed<'_>) -> Result<Tags<'_>> {
    let integer = |text: &[u8]| match text {
        [b'-', digits @ ..] => Some(i32::try_from(-(decimal(digits)? as i64)).ok()?.into()),
        digits => Some(u32::try_from(decimal(digits)?).ok()?.into()),
    };
    let mut tags = Tags::default();
    while !line.is_done() {
        // Some aligners append a FASTQ title's comment as it stands.
        let &[first @ (b'A'..), second @ (b'0'..), b':', kind @ (b'A'..), b':', ref text @ ..] = line.field() else {
            continue;
        };
        let value = if kind == b'i' { integer(text).map_or(Value::Other, Value::Integer) } else { Value::Text(text) };
        tags.note(Tag::new(first, second), value)?;
    }
    Ok(tags)
}

/// The start of a field, for a message.
#[cold]
fn quoted(field: &[u8]) -> String {
    format!("{:?}", field[..field.len().min(60)].as_bstr())
}
