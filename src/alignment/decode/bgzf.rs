//! BGZF blocks. Reading and inflating are apart, so that a thread inflates what it will itself parse.

use std::io::{self, Cursor, ErrorKind, Read};

use anyhow::{Result, ensure};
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
    /// As in the file.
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
    /// A gzip member that does not start as blocks usually do.
    Member,
}

/// Reads blocks, and checks that the last one is the empty block that marks a whole file.
pub struct Reader<R> {
    input: R,
    /// What was read past the last run.
    ahead: Vec<u8>,
    after_empty_block: bool,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, ahead: Vec::new(), after_empty_block: false }
    }

    /// Reads blocks that hold about `size` bytes.
    pub fn read(&mut self, size: usize, run: &mut Blocks) -> Result<Next> {
        const CUT: &str = "the file is truncated: it is cut short inside a BGZF block";
        run.blocks.clear();
        run.bytes.resize(run.bytes.len().max(self.ahead.len()), 0);
        run.bytes[..self.ahead.len()].copy_from_slice(&self.ahead);
        let (mut end, mut filled, mut total) = (0, self.ahead.len(), 0);
        let next = loop {
            if total.max(end) >= size {
                break Next::Blocks;
            }
            if !self.fill(&mut run.bytes, &mut filled, end + HEADER)? {
                ensure!(filled == end, CUT);
                ensure!(self.after_empty_block, "the file is truncated: it lacks the end-of-file (EOF) block");
                break Next::Nothing;
            }
            let header = &run.bytes[end..][..HEADER];
            if is_gzip(header) && !could_start_block(header) {
                break Next::Member;
            }
            let length = usize::from(u16::from_le_bytes([header[16], header[17]])) + 1;
            ensure!(
                could_start_block(header) && length >= HEADER + TRAILER,
                "the file is corrupt: a BGZF block has a bad header"
            );
            end += length;
            ensure!(self.fill(&mut run.bytes, &mut filled, end)?, CUT);
            let word = |at: usize| u32::from_le_bytes(run.bytes[at..at + 4].try_into().unwrap());
            let block = Block { end, checksum: word(end - TRAILER), inflated: word(end - 4) as usize };
            ensure!(block.inflated <= LARGEST_BLOCK, "the file is corrupt: a BGZF block has a bad size");
            self.after_empty_block = block.inflated == 0;
            total += block.inflated;
            run.blocks.push(block);
        };
        run.bytes[end..filled].clone_into(&mut self.ahead);
        Ok(next)
    }

    /// Reads straight into `bytes`, as a buffer would copy the whole file once more. False if it ends before `wanted`.
    fn fill(&mut self, bytes: &mut Vec<u8>, filled: &mut usize, wanted: usize) -> io::Result<bool> {
        while *filled < wanted {
            bytes.resize(bytes.len().max(*filled + LARGEST_BLOCK), 0);
            match self.input.read(&mut bytes[*filled..][..LARGEST_BLOCK]) {
                Ok(0) => return Ok(false),
                Ok(size) => *filled += size,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// All that follows the last run.
    pub fn into_rest(self) -> impl Read {
        Cursor::new(self.ahead).chain(self.input)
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
            Deflated(block, &self.bytes[std::mem::replace(&mut start, block.end) + HEADER..block.end - TRAILER])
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
