//! SAM text: section 1 of the SAM specification. The fields that we use are checked, the others skipped.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use memchr::{memchr, memchr_iter};
use noodles_sam::record::Cigar;
use rustc_hash::FxHashMap;

use super::batch::{Batch, Fields, Start, Tags};
use super::seam::{LARGEST_RECORD, Whole};
use crate::alignment::contigs::{Contigs, FileContig, LONGEST_CONTIG};
use crate::reference::Position;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const LONGEST_NAME: usize = 254;

/// Reads the header, if there is one. Returns its contigs and the number of its lines.
pub fn read_header(input: &mut impl BufRead) -> Result<(Contigs, u64)> {
    if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    let (mut contigs, mut lines, mut line) = (Contigs::default(), 0, Vec::new());
    while let [b'@' | b'\r' | b'\n', ..] = input.fill_buf()? {
        line.clear();
        lines += 1;
        let size = input.take(LARGEST_RECORD as u64 + 1).read_until(b'\n', &mut line)?;
        ensure!(size <= LARGEST_RECORD, "line {lines}: it is longer than {LARGEST_RECORD} bytes, the limit");
        read_header_line(line.trim_ascii_end(), &mut contigs).with_context(|| format!("line {lines}"))?;
    }
    Ok((contigs, lines))
}

fn read_header_line(line: &[u8], contigs: &mut Contigs) -> Result<()> {
    let value = |tag: &str| {
        let mut values =
            line.split_str("\t").filter_map(|field| field.strip_prefix(tag.as_bytes())?.strip_prefix(b":"));
        let value = values.next().with_context(|| format!("the @SQ line has no {tag} field after a tab"))?;
        ensure!(values.next().is_none(), "the @SQ line has two {tag} fields");
        Ok(value)
    };
    ensure!(!line.contains(&b'\r'), "lines end in a bare carriage return. Mend that with `tr '\\r' '\\n'`");
    match line {
        [b'@', b'S', b'Q', ..] => contigs.declare(value("SN")?, number("LN", value("LN")?, u64::MAX)?),
        [] | [b'@', b'A'..=b'Z', b'A'..=b'Z'] | [b'@', b'A'..=b'Z', b'A'..=b'Z', b'\t' | b' ', ..] => Ok(()),
        _ => bail!("it starts with @, but is not a SAM header line"),
    }
}

pub fn whole_lines(bytes: &[u8]) -> Whole {
    Whole { bytes: crate::io::whole_lines(bytes), records: memchr_iter(b'\n', bytes).count() as u64 }
}

/// Decodes the lines that follow the file's first `before`.
pub fn decode(bytes: &[u8], before: u64, contigs: &Contigs, ignore_duplicates: bool, batch: &mut Batch) -> Result<()> {
    let mut parser = Parser { contigs, known: FxHashMap::default(), last: (b"*", None) };
    for (line, number) in ByteSlice::lines(bytes).zip(before + 1..) {
        let line = line.trim_ascii_end();
        if !line.is_empty() {
            let pushed = parser.push(line, ignore_duplicates, batch);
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
    contigs: &'a Contigs,
    /// The contigs of this chunk, so that threads rarely meet at the file's.
    known: FxHashMap<&'a [u8], FileContig>,
    last: (&'a [u8], Option<FileContig>),
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn push(&mut self, mut line: &'a [u8], ignore_duplicates: bool, batch: &mut Batch) -> Result<()> {
        ensure!(line.len() <= LARGEST_RECORD, "it is longer than {LARGEST_RECORD} bytes, the limit");
        let name = long_field(&mut line);
        let is_name = name.iter().fold(true, |good, byte| good & matches!(byte, b'!'..=b'?' | b'A'..=b'~'));
        ensure!(is_name && (1..=LONGEST_NAME).contains(&name.len()), "QNAME {} is not a read name", quoted(name));
        let flags = (number("FLAG", short_field(&mut line), u16::MAX.into())? as u16).into();
        let contig = self.contig(short_field(&mut line)).context("RNAME")?;
        let start = start(contig, "POS", short_field(&mut line))?;
        let _mapq = short_field(&mut line);
        let cigar = short_field(&mut line);
        ensure!(!cigar.is_empty(), "CIGAR is empty");
        let mate_contig = match short_field(&mut line) {
            b"=" => contig,
            b"*" => None,
            name => self.contig(name).context("RNEXT")?,
        };
        let mate = self::start(mate_contig, "PNEXT", short_field(&mut line))?;
        let _tlen = short_field(&mut line);
        let (sequence, qualities) = (long_field(&mut line), long_field(&mut line));
        let (bases, gc) = if sequence == b"*" { (0, 0) } else { (sequence.len(), count_gc(sequence)?) };
        // QUAL is not used, but its length shows a line that was cut.
        ensure!(
            qualities == b"*" || (qualities.len() == bases && bases > 0),
            "SEQ has {bases} bases, but QUAL has {}",
            qualities.len()
        );
        let operations = Cigar::new(if cigar == b"*" { &[] } else { cigar });
        let operations =
            operations.iter().map(|it| it.ok().with_context(|| format!("CIGAR {} is malformed", quoted(cigar))));
        batch.push(
            Fields { name, flags, start, mate, bases, gc, tags: read_tags(line)? },
            operations,
            ignore_duplicates,
        )
    }

    #[inline]
    fn contig(&mut self, name: &'a [u8]) -> Result<Option<FileContig>> {
        if name != self.last.0 {
            let index = match self.known.get(name) {
                Some(&index) => Some(index),
                None if name == b"*" => None,
                None => Some(*self.known.entry(name).or_insert(self.contigs.index(name)?)),
            };
            self.last = (name, index);
        }
        Ok(self.last.1)
    }
}

/// Splits off a field of a few bytes, for which a call to `memchr` costs more than it saves.
#[inline(always)]
fn short_field<'a>(line: &mut &'a [u8]) -> &'a [u8] {
    split_field(line, line.iter().position(|&byte| byte == b'\t'))
}

#[inline(always)]
fn long_field<'a>(line: &mut &'a [u8]) -> &'a [u8] {
    split_field(line, memchr(b'\t', line))
}

#[inline(always)]
fn split_field<'a>(line: &mut &'a [u8], tab: Option<usize>) -> &'a [u8] {
    let field;
    (field, *line) = tab.map_or((*line, &[][..]), |tab| (&line[..tab], &line[tab + 1..]));
    field
}

#[inline]
fn decimal(text: &[u8]) -> Option<u64> {
    let digits = Some(text).filter(|text| (1..=18).contains(&text.len()))?;
    digits.iter().try_fold(0, |number, byte| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0')))
}

#[inline]
fn number(field: &str, text: &[u8], limit: u64) -> Result<u64> {
    match decimal(text) {
        Some(number) if number <= limit => Ok(number),
        Some(number) => bail!("{field} is {number}, and the limit is {limit}"),
        None => bail!("{field} {} is not a whole number of 0 or more", quoted(text)),
    }
}

#[inline]
fn start(contig: Option<FileContig>, field: &str, position: &[u8]) -> Result<Option<Start>> {
    let position = (number(field, position, LONGEST_CONTIG.into())? as u32).checked_sub(1).map(Position);
    Ok(contig.zip(position).map(|(contig, position)| Start { contig, position }))
}

/// Sums bytes without a branch, so that it compiles to vector instructions.
#[inline]
fn count_gc(sequence: &[u8]) -> Result<usize> {
    let (mut gc, mut valid) = (0, !sequence.is_empty());
    for part in sequence.chunks(u8::MAX.into()) {
        let count = |test: fn(u8) -> bool| usize::from(part.iter().map(|&base| u8::from(test(base))).sum::<u8>());
        gc += count(|base| base | 0x24 == b'g');
        valid &= count(|base| base.is_ascii_alphabetic() | (base == b'=') | (base == b'.')) == part.len();
    }
    ensure!(valid, "SEQ {} is not a sequence of bases", quoted(sequence));
    Ok(gc)
}

#[inline]
fn read_tags(mut line: &[u8]) -> Result<Tags> {
    let integer = |value: &[u8]| match value.strip_prefix(b"i:")? {
        [b'-', digits @ ..] => Some(-(decimal(digits)? as i64)),
        [b'+', digits @ ..] | digits => Some(decimal(digits)? as i64),
    };
    let mut tags = Tags::default();
    while !line.is_empty() && !tags.suffice() {
        match short_field(&mut line) {
            [b'N', b'H', b':', value @ ..] => tags.places = Some(integer(value).context("NH is not an integer")?),
            [b'H', b'I', b':', value @ ..] => tags.hit = integer(value),
            _ => {}
        }
    }
    Ok(tags)
}

/// The start of a field, for a message.
#[cold]
fn quoted(field: &[u8]) -> String {
    format!("{:?}", field[..field.len().min(60)].as_bstr())
}
