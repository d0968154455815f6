//! Containers, blocks and numbers: sections 2, 7 and 8 of the CRAM specification.
//!
//! noodles keeps these to itself and unpacks every block. We take them apart to hand it only what counting needs.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use libdeflater::crc32;

const MAGIC: &[u8; 4] = b"CRAM";

const OVERRUN: &str = "the file is corrupt: a CRAM structure overruns its length";
const CUT: &str = "the file is truncated: it is cut short inside a CRAM container";

/// The position field of the container that marks a whole file: "EOF" in ASCII.
const END_OF_FILE: i32 = 0x45_4f46;

/// Whether these are the first bytes of a CRAM file, and not of a read's name.
pub fn starts(bytes: &[u8]) -> bool {
    matches!(bytes.strip_prefix(MAGIC), Some([] | [1..=4, ..]))
}

#[inline(always)]
pub fn bytes<'a>(source: &mut &'a [u8], size: usize) -> Result<&'a [u8]> {
    source.split_off(..size).context(OVERRUN)
}

/// The bytes before the next `end`.
#[inline]
pub fn until<'a>(source: &mut &'a [u8], end: u8) -> Result<&'a [u8]> {
    let length = memchr::memchr(end, source).context(OVERRUN)?;
    Ok(&bytes(source, length + 1)?[..length])
}

#[inline(always)]
pub fn array<const N: usize>(source: &mut &[u8]) -> Result<[u8; N]> {
    Ok(bytes(source, N)?.try_into()?)
}

/// A number in LTF-8: as many bytes follow the first as that has leading ones.
#[inline(always)]
pub fn long(source: &mut &[u8]) -> Result<u64> {
    let [first] = array(source)?;
    let rest = bytes(source, first.leading_ones() as usize)?;
    Ok(rest.iter().fold(u64::from(first) & (0xff >> rest.len()), |number, &byte| number << 8 | u64::from(byte)))
}

/// A number in ITF-8, which differs from LTF-8 in its longest form.
#[inline(always)]
pub fn number(source: &mut &[u8]) -> Result<i32> {
    if let [first @ 0..0x80, rest @ ..] = *source {
        *source = rest;
        return Ok((*first).into());
    }
    if source.first().is_some_and(|&first| first < 0xf0) {
        return Ok(long(source)? as i32);
    }
    let [first, a, b, c, last] = array(source)?;
    Ok(i32::from_be_bytes([first, a, b, c]) << 4 | i32::from(last & 0xf))
}

#[inline]
pub fn size(source: &mut &[u8]) -> Result<usize> {
    number(source)?.try_into().ok().context(OVERRUN)
}

/// Bytes that follow their number.
pub fn sized<'a>(source: &mut &'a [u8]) -> Result<&'a [u8]> {
    let size = size(source)?;
    bytes(source, size)
}

/// Writes ITF-8's longest form, which holds any number.
pub fn put_number(out: &mut Vec<u8>, number: i32) {
    let [first, a, b, c] = (number >> 4).to_be_bytes();
    out.extend([first | 0xf0, a, b, c, number as u8 & 0xf]);
}

pub fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as i32);
    out.extend_from_slice(bytes);
}

fn put_checksum(out: &mut Vec<u8>, start: usize) {
    out.extend(crc32(&out[start..]).to_le_bytes());
}

pub struct Block<'a> {
    pub method: u8,
    kind: u8,
    pub id: i32,
    pub packed: &'a [u8],
    pub unpacked_size: usize,
    /// All of it, as the file has it.
    pub whole: &'a [u8],
}

impl<'a> Block<'a> {
    const RAW: u8 = 0;
    const GZIP: u8 = 1;

    pub fn read(source: &mut &'a [u8]) -> Result<Self> {
        let start = *source;
        let ([method, kind], id) = (array(source)?, number(source)?);
        let (packed_size, unpacked_size) = (size(source)?, size(source)?);
        let packed = bytes(source, packed_size)?;
        let checksum = crc32(&start[..start.len() - source.len()]).to_le_bytes();
        ensure!(array(source)? == checksum, "the file is corrupt: a CRAM block does not match its checksum");
        Ok(Self { method, kind, id, packed, unpacked_size, whole: &start[..start.len() - source.len()] })
    }

    /// The content of a block that holds a header.
    pub fn header(&self) -> Result<Cow<'a, [u8]>> {
        match self.method {
            Self::RAW => Ok(self.packed.into()),
            Self::GZIP => {
                let mut content = Vec::new();
                flate2::bufread::GzDecoder::new(self.packed)
                    .take(self.unpacked_size as u64)
                    .read_to_end(&mut content)?;
                Ok(content.into())
            }
            method => bail!("a CRAM header is packed by method {method}, where only gzip is usual"),
        }
    }

    /// Writes this block with another content.
    pub fn put_with(&self, content: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        out.extend([Self::RAW, self.kind]);
        put_number(out, self.id);
        put_number(out, content.len() as i32);
        put_sized(out, content);
        put_checksum(out, start);
    }
}

/// Writes a container of one slice, which starts at `landmark` in its blocks.
pub fn put_container(blocks: &[u8], landmark: usize, out: &mut Vec<u8>) {
    out.clear();
    out.extend((blocks.len() as u32).to_le_bytes());
    // No contig, position, span or counts: the slice has its own.
    put_number(out, -1);
    out.extend([0, 0, 0, 0, 0, 0, 1]);
    put_number(out, landmark as i32);
    put_checksum(out, 0);
    out.extend_from_slice(blocks);
}

#[derive(Default)]
pub struct Container {
    pub blocks: Vec<u8>,
    /// Where each slice starts in the blocks.
    pub landmarks: Vec<usize>,
}

/// Reads containers, and checks that the last one marks a whole file.
pub struct Reader<R> {
    input: R,
    header: Vec<u8>,
    after_end_marker: bool,
}

impl<R: BufRead> Reader<R> {
    /// Reads the file's definition.
    pub fn new(input: R) -> Result<Self> {
        const DEFINITION: usize = 26;
        let mut reader = Self { input, header: Vec::new(), after_end_marker: false };
        let (major, minor) = reader.take(DEFINITION).map(|definition| (definition[4], definition[5]))?;
        ensure!(
            major == 3 && minor <= 1,
            "this is CRAM {major}.{minor}, and we read 3.0 and 3.1. Pipe it in: \
             `samtools view -u -T genome.fa FILE | nurd-count -a genes.gtf`"
        );
        Ok(reader)
    }

    /// Reads the next container, or an empty one at the end. Returns whether the file has ended.
    pub fn read(&mut self, container: &mut Container) -> Result<bool> {
        const MOST_SLICES: i32 = 1 << 16;
        const DAMAGED: &str = "the file is corrupt: a CRAM container's header does not match its checksum";
        container.landmarks.clear();
        container.blocks.clear();
        if self.input.fill_buf()?.is_empty() {
            ensure!(self.after_end_marker, "the file is truncated: it lacks the end-of-file (EOF) container");
            return Ok(true);
        }
        self.header.clear();
        let length: [u8; 4] = self.take(4)?.try_into()?;
        ensure!(&length != MAGIC, "a second CRAM file starts here. Name the files one by one, or use `samtools cat`");
        let (_contig, position, _span, records) = (self.number()?, self.number()?, self.number()?, self.number()?);
        let (_records_before, _bases, _blocks) = (self.varying(8)?.len(), self.varying(8)?.len(), self.number()?);
        let slices = self.number()?;
        ensure!(slices <= MOST_SLICES, DAMAGED);
        for _ in 0..slices {
            container.landmarks.push(self.number()? as usize);
        }
        let checksum = crc32(&self.header).to_le_bytes();
        ensure!(self.take(4)? == checksum, DAMAGED);
        let length = u32::from_le_bytes(length) as usize;
        ensure!(self.input.by_ref().take(length as u64).read_to_end(&mut container.blocks)? == length, CUT);
        self.after_end_marker = records == 0 && position == END_OF_FILE;
        Ok(false)
    }

    fn take(&mut self, size: usize) -> Result<&[u8]> {
        ensure!(self.input.by_ref().take(size as u64).read_to_end(&mut self.header)? == size, CUT);
        Ok(&self.header[self.header.len() - size..])
    }

    /// The bytes of a number, of which at most `most` follow the first.
    fn varying(&mut self, most: u32) -> Result<&[u8]> {
        let first = *self.input.fill_buf()?.first().context(CUT)?;
        self.take(1 + first.leading_ones().min(most) as usize)
    }

    fn number(&mut self) -> Result<i32> {
        number(&mut self.varying(4)?)
    }
}
