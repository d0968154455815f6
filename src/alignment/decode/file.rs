//! A SAM, BAM or CRAM file that many threads read at once.

use std::io::BufRead;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Error, Result, bail};
use bstr::ByteSlice;

use super::batch::Batch;
use super::cram::{self, Cram, Genome};
use super::fields::Rules;
use super::header::Header;
use super::seam::Seam;
use super::source::{CHUNK, Chunk, LONG_CHUNK, Sequential, Source};
use super::{bam, sam};
use crate::io::Input;

/// How to read a sample's files.
#[derive(Clone)]
pub struct Reading {
    pub ignore_duplicates: bool,
    /// For CRAM.
    pub genome: Option<Arc<Genome>>,
}

pub struct AlignmentFile {
    pub name: String,
    pub header: Header,
    format: Format,
    ignore_duplicates: bool,
    /// The source and the number of its next chunk, until it has ended or failed.
    source: Mutex<Option<(Source, u64)>>,
    seam: Seam,
    /// The fault in the earliest chunk, so that the message does not depend on the threads.
    fault: Mutex<Option<(u64, Error)>>,
}

enum Format {
    Sam,
    Bam,
    Cram(Box<Cram>),
}

/// One thread's means of reading.
#[derive(Default)]
pub struct Decoder(Chunk, cram::Buffers);

impl AlignmentFile {
    /// Reads the header.
    pub fn open(input: Input, reading: Reading) -> Result<Self> {
        let (Input { name, reader }, Reading { ignore_duplicates, genome }) = (input, reading);
        let read_header = || -> Result<_> {
            let mut source = Source::new(reader)?;
            if let Source::Cram(containers) = &mut source {
                let mut first = cram::Container::default();
                containers.read(&mut first)?;
                let (cram, header) = Cram::new(&first, genome)?;
                return Ok((Format::Cram(cram.into()), header, 0, (Vec::new(), source)));
            }
            let mut start = Sequential::new(source);
            let format = Format::of(start.fill_buf()?)?;
            let (header, lines) = match format {
                Format::Bam => (bam::read_header(&mut start)?, 0),
                _ => sam::read_header(&mut start)?,
            };
            Ok((format, header, lines, start.into_rest()))
        };
        let (format, header, lines, (rest, source)) = read_header().with_context(|| name.clone())?;
        let (source, seam) = (Mutex::new(Some((source, 0))), Seam::new(rest, lines));
        Ok(Self { name, header, format, ignore_duplicates, source, seam, fault: Mutex::default() })
    }

    /// Fills a batch from the next chunk. Returns false at the end or after a fault: see [`Self::outcome`].
    pub fn read(&self, Decoder(chunk, buffers): &mut Decoder, batch: &mut Batch) -> bool {
        let by_block = matches!(self.format, Format::Bam) && self.seam.is_clean();
        let Some((number, taken)) = self.take(chunk, if by_block { LONG_CHUNK } else { CHUNK }) else {
            return false;
        };
        if by_block && taken.is_ok() && self.decode_by_block(number, chunk, batch) {
            return true;
        }
        taken.and_then(|()| self.decode(number, chunk, buffers, batch)).unwrap_or_else(|error| {
            self.fail_at(number, error);
            false
        })
    }

    /// Ends the reading on all threads, for a reason of the caller's.
    pub fn fail(&self, error: Error) {
        self.fail_at(u64::MAX, error);
    }

    /// Whether all went well. Call it when all threads have stopped reading.
    pub fn outcome(&self) -> Result<()> {
        self.fault.lock().unwrap().take().map_or(Ok(()), |(_, error)| Err(error.context(self.name.clone())))
    }

    fn take(&self, chunk: &mut Chunk, size: usize) -> Option<(u64, Result<()>)> {
        let mut open = self.source.lock().unwrap();
        let (source, next) = open.as_mut()?;
        let (number, taken) = (*next, source.read(chunk, size));
        *next += 1;
        if taken.is_err() || chunk.is_last {
            *open = None;
        }
        Some((number, taken))
    }

    fn rules(&self) -> Rules<'_> {
        Rules { contigs: &self.header.contigs, ignore_duplicates: self.ignore_duplicates }
    }

    /// Decodes each BAM block while it is in the nearest cache, on the guess that the first starts with a record.
    ///
    /// Returns false if the guess was wrong or there is a fault. [`Self::decode`] then starts anew, and names it.
    fn decode_by_block(&self, number: u64, chunk: &mut Chunk, batch: &mut Batch) -> bool {
        batch.clear();
        let mut records = 0;
        let decoded = chunk.inflate_by_block(|bytes| {
            let whole = bam::decode_whole(bytes, self.rules(), batch)?;
            records += whole.records;
            Ok(whole.bytes)
        });
        matches!(decoded, Ok(true))
            && (!chunk.is_last || chunk.bytes().is_empty())
            && self.seam.confirm(number, records, chunk.bytes())
    }

    fn decode(&self, number: u64, chunk: &mut Chunk, buffers: &mut cram::Buffers, batch: &mut Batch) -> Result<bool> {
        let rules = self.rules();
        batch.clear();
        chunk.inflate()?;
        let decoded = match &self.format {
            Format::Sam => (self.seam.mend(number, chunk, sam::whole_lines)?)
                .map(|before| sam::decode(chunk.bytes(), before, rules, batch)),
            Format::Bam => (self.seam.mend(number, chunk, bam::whole_records)?)
                .map(|before| bam::decode(chunk.bytes(), before, rules, batch)),
            Format::Cram(cram) => Some(cram.decode(&chunk.container, rules, buffers, batch)),
        };
        Ok(decoded.transpose()?.is_some())
    }

    fn fail_at(&self, number: u64, error: Error) {
        self.seam.break_at(number);
        *self.source.lock().unwrap() = None;
        let mut fault = self.fault.lock().unwrap();
        if fault.as_ref().is_none_or(|(earliest, _)| number < *earliest) {
            *fault = Some((number, error));
        }
    }
}

impl Format {
    /// Tells the format from the first inflated bytes, and names those that users mistake for ours.
    fn of(start: &[u8]) -> Result<Self> {
        const ALIGN: &str = "not alignments. Align the reads to the genome first, for example with \
            `hisat2 -x INDEX -1 reads_1.fq -2 reads_2.fq | nurd-count -a genes.gtf`, or with STAR";
        let is_fastq =
            || start.split_str("\n").nth(2).is_some_and(|line| line.starts_with(b"+") && !line.contains(&b'\t'));
        match start {
            [] => bail!("the input is empty. If a command feeds it, see whether that failed"),
            _ if start.starts_with(bam::MAGIC) => Ok(Self::Bam),
            _ if cram::starts(start) => bail!("this is gzipped CRAM. Unpack it: `gzip -dc FILE | nurd-count ...`"),
            [b'@', ..] if is_fastq() => bail!("this is FASTQ, {ALIGN}"),
            [b'>', ..] if start.split_str("\n").nth(1).is_some_and(|line| !line.contains(&b'\t')) => {
                bail!("this is FASTA, {ALIGN}")
            }
            [b'B', b'Z', b'h', _, b'1', b'A', ..] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                bail!(
                    "this is compressed with bzip2, xz or zstd. Unpack it into a pipe: `xz -dc FILE | nurd-count ...`"
                )
            }
            _ => Ok(Self::Sam),
        }
    }
}
