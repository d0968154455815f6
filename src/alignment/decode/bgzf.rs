//! BGZF blocks. Reading and inflating are apart, so that a thread inflates what it will itself parse.

use std::io::{BufRead, ErrorKind, Read};

use anyhow::{Result, bail, ensure};
use libdeflater::{Decompressor, crc32};

use crate::io::is_gzip;

pub const HEADER: usize = 18;
const TRAILER: usize = 8;
const LARGEST_BLOCK: usize = 1 << 16;

/// Whether these bytes, however few, agree with the start of a block.
pub fn could_start_block(bytes: &[u8]) -> bool {
    let fixed = [(0, 0x1f), (1, 0x8b), (2, 8), (3, 4), (10, 6), (11, 0), (12, b'B'), (13, b'C'), (14, 2), (15, 0)];
    fixed.iter().all(|&(place, value)| bytes.get(place).is_none_or(|&byte| byte == value))
}

/// A run of blocks, still deflated.
#[derive(Default)]
pub struct Blocks {
    /// Each block's deflated data and trailer.
    bytes: Vec<u8>,
    blocks: Vec<Block>,
}

struct Block {
    end: usize,
    checksum: u32,
    inflated: usize,
}

/// What follows a run of blocks.
pub enum Next {
    Blocks,
    Nothing,
    /// A gzip member that starts with these bytes, and not as blocks usually do.
    Member([u8; HEADER]),
}

/// Reads blocks, and checks that the last one is the empty block that marks a whole file.
pub struct Reader<R> {
    input: R,
    after_empty_block: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, after_empty_block: false }
    }

    /// Reads blocks that hold about `size` bytes.
    pub fn read(&mut self, size: usize, run: &mut Blocks) -> Result<Next> {
        run.blocks.clear();
        let (mut end, mut total) = (0, 0);
        while total.max(end) < size {
            if self.input.fill_buf()?.is_empty() {
                ensure!(self.after_empty_block, "the file is truncated: it lacks the end-of-file (EOF) block");
                return Ok(Next::Nothing);
            }
            let mut header = [0; HEADER];
            read_part(&mut self.input, &mut header)?;
            if is_gzip(&header) && !could_start_block(&header) {
                return Ok(Next::Member(header));
            }
            let length = usize::from(u16::from_le_bytes([header[16], header[17]])) + 1;
            ensure!(
                could_start_block(&header) && length >= HEADER + TRAILER,
                "the file is corrupt: a BGZF block has a bad header"
            );
            let start = end;
            end += length - HEADER;
            run.bytes.resize(run.bytes.len().max(end), 0);
            read_part(&mut self.input, &mut run.bytes[start..end])?;
            let word = |at: usize| u32::from_le_bytes(run.bytes[at..at + 4].try_into().unwrap());
            let block = Block { end, checksum: word(end - TRAILER), inflated: word(end - 4) as usize };
            ensure!(block.inflated <= LARGEST_BLOCK, "the file is corrupt: a BGZF block has a bad size");
            self.after_empty_block = block.inflated == 0;
            total += block.inflated;
            run.blocks.push(block);
        }
        Ok(Next::Blocks)
    }

    pub fn into_inner(self) -> R {
        self.input
    }
}

fn read_part(input: &mut impl Read, part: &mut [u8]) -> Result<()> {
    match input.read_exact(part) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            bail!("the file is truncated: it is cut short inside a BGZF block")
        }
        outcome => Ok(outcome?),
    }
}

impl Blocks {
    pub fn inflated_size(&self) -> usize {
        self.blocks.iter().map(|block| block.inflated).sum()
    }

    /// `out` has [`Self::inflated_size`].
    pub fn inflate(&self, inflater: &mut Decompressor, mut out: &mut [u8]) -> Result<()> {
        self.each().try_for_each(|block| block.inflate(inflater, out.split_off_mut(..block.inflated_size()).unwrap()))
    }

    pub fn each(&self) -> impl Iterator<Item = Deflated<'_>> {
        let mut start = 0;
        self.blocks.iter().map(move |block| {
            Deflated(block, &self.bytes[std::mem::replace(&mut start, block.end)..block.end - TRAILER])
        })
    }
}

pub struct Deflated<'a>(&'a Block, &'a [u8]);

impl Deflated<'_> {
    pub fn inflated_size(&self) -> usize {
        self.0.inflated
    }

    pub fn inflate(&self, inflater: &mut Decompressor, out: &mut [u8]) -> Result<()> {
        let is_whole = inflater.deflate_decompress(self.1, out).is_ok_and(|size| size == out.len());
        ensure!(
            is_whole && crc32(out) == self.0.checksum,
            "the file is corrupt: a BGZF block does not match its checksum"
        );
        Ok(())
    }
}
