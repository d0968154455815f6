//! A file's bytes in chunks, whether it is plain, gzip, BGZF or CRAM.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::ops::Range;

use anyhow::Result;
use libdeflater::Decompressor;

use super::bgzf::{self, Next};
use super::cram;
use crate::io::{inflated, peek};

/// Small enough to stay in a core's cache, large enough to hold both mates of most pairs.
pub const CHUNK: usize = 1 << 19;
/// Where only one block at a time is inflated, fewer mates need be parted.
pub const LONG_CHUNK: usize = 1 << 22;

/// Room before a chunk for the start of a record that the last chunk cut.
const HEADROOM: usize = 1 << 12;

type Bytes = Box<dyn Read + Send>;

pub enum Source {
    Plain(Bytes),
    Bgzf(bgzf::Reader<Bytes>),
    Cram(cram::Reader<BufReader<Bytes>>),
}

/// One thread's buffers.
#[derive(Default)]
pub struct Chunk {
    /// CRAM comes here, and all else in `buffer`.
    pub container: cram::Container,
    deflated: bgzf::Blocks,
    is_deflated: bool,
    inflater: Decompressor,
    buffer: Vec<u8>,
    filled: Range<usize>,
    pub is_last: bool,
}

impl Source {
    pub fn new(input: Bytes) -> Result<Self> {
        let (start, input) = peek(input, bgzf::HEADER)?;
        Ok(if !start.is_empty() && bgzf::could_start_block(&start) {
            Self::Bgzf(bgzf::Reader::new(input))
        } else if cram::starts(&start) {
            Self::Cram(cram::Reader::new(BufReader::with_capacity(1 << 16, input))?)
        } else {
            Self::Plain(inflated(input)?)
        })
    }

    /// Reads the next chunk, and leaves for [`Chunk::inflate`] what can be done in parallel.
    pub fn read(&mut self, chunk: &mut Chunk, size: usize) -> Result<()> {
        match self {
            Self::Bgzf(reader) => {
                let next = reader.read(size, &mut chunk.deflated)?;
                (chunk.is_last, chunk.is_deflated) = (matches!(next, Next::Nothing), true);
                if let Next::Member = next
                    && let Self::Bgzf(reader) = std::mem::replace(self, Self::Plain(Box::new(io::empty())))
                {
                    *self = Self::Plain(inflated(Box::new(reader.into_rest()))?);
                }
            }
            Self::Cram(reader) => chunk.is_last = reader.read(&mut chunk.container)?,
            Self::Plain(input) => {
                let mut free = chunk.make_room(CHUNK);
                while !free.is_empty() {
                    match input.read(free) {
                        Ok(0) => break,
                        Ok(size) => free = &mut free[size..],
                        Err(error) if error.kind() == ErrorKind::Interrupted => {}
                        Err(error) => return Err(error.into()),
                    }
                }
                let unused = free.len();
                chunk.filled.end -= unused;
                (chunk.is_last, chunk.is_deflated) = (unused > 0, false);
            }
        }
        Ok(())
    }
}

impl Chunk {
    fn make_room(&mut self, size: usize) -> &mut [u8] {
        self.filled = HEADROOM..HEADROOM + size;
        self.buffer.resize(self.buffer.len().max(self.filled.end), 0);
        &mut self.buffer[self.filled.clone()]
    }

    pub fn inflate(&mut self) -> Result<()> {
        if self.is_deflated {
            self.make_room(self.deflated.inflated_size());
            self.deflated.inflate(&mut self.inflater, &mut self.buffer[self.filled.clone()])?;
        }
        Ok(())
    }

    /// Inflates block by block, while `take` uses up the start of what is there and says how much. The rest stays.
    ///
    /// Returns false if the chunk is not of blocks.
    pub fn inflate_by_block(&mut self, mut take: impl FnMut(&[u8]) -> Result<usize>) -> Result<bool> {
        let Self { deflated, inflater, buffer, filled, is_deflated: true, .. } = self else { return Ok(false) };
        *filled = 0..0;
        for block in deflated.each() {
            if filled.start > 0 {
                buffer.copy_within(filled.clone(), 0);
            }
            let (kept, end) = (filled.len(), filled.len() + block.inflated_size());
            buffer.resize(buffer.len().max(end), 0);
            block.inflate(inflater, &mut buffer[kept..end])?;
            *filled = take(&buffer[..end])?..end;
        }
        Ok(true)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.filled.clone()]
    }

    pub fn prepend(&mut self, bytes: &[u8]) {
        let Range { start, end } = self.filled;
        if let Some(earlier) = start.checked_sub(bytes.len()) {
            self.buffer[earlier..start].copy_from_slice(bytes);
            self.filled = earlier..end;
        } else {
            self.buffer.truncate(end);
            self.buffer.splice(..start, bytes.iter().copied());
            self.filled = 0..self.buffer.len();
        }
    }

    pub fn truncate(&mut self, size: usize) {
        self.filled.end = self.filled.start + size;
    }
}

/// Reads a source from its start on one thread, as a header needs.
pub struct Sequential {
    source: Source,
    chunk: Chunk,
}

impl Sequential {
    pub fn new(source: Source) -> Self {
        Self { source, chunk: Chunk::default() }
    }

    /// The bytes that were read ahead, and the source of the further ones.
    pub fn into_rest(self) -> (Vec<u8>, Source) {
        (self.chunk.bytes().to_vec(), self.source)
    }
}

impl BufRead for Sequential {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.filled.is_empty() && !self.chunk.is_last {
            self.source.read(&mut self.chunk, CHUNK).and_then(|()| self.chunk.inflate()).map_err(io::Error::other)?;
        }
        Ok(self.chunk.bytes())
    }

    fn consume(&mut self, size: usize) {
        self.chunk.filled.start += size;
    }
}

impl Read for Sequential {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let size = self.fill_buf()?.read(out)?;
        self.consume(size);
        Ok(size)
    }
}
