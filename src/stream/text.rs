//! Cuts a stream's text into blocks of whole lines, and undoes what editors and R do to it.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use crate::io::inflated;

/// Small enough to stay in cache from reading to parsing.
const BLOCK: usize = 1 << 18;
const LONGEST_LINE: usize = 64 << 20;

pub struct Text {
    reader: Box<dyn Read + Send>,
    /// The start of the next block.
    carried: Vec<u8>,
}

impl Text {
    pub fn new(reader: Box<dyn Read + Send>) -> Result<Self> {
        let (mut reader, mut start) = (inflated(reader)?, Vec::new());
        reader.by_ref().take(4).read_to_end(&mut start)?;
        match start[..] {
            [0xef, 0xbb, 0xbf, ..] => drop(start.drain(..3)),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("the text is UTF-16; save it as UTF-8"),
            [b'B', b'A', b'M', 1] | [b'C', b'R', b'A', b'M'] | [b'@', ..] => {
                bail!("these are reads, not a stream; count their alignments first: nurd-count -a genes.gtf FILE")
            }
            _ => {}
        }
        Ok(Self { reader, carried: start })
    }

    /// Up to `blocks` blocks; none at the end.
    pub fn batch(&mut self, blocks: usize) -> Result<Vec<Vec<u8>>> {
        std::iter::from_fn(|| self.block().transpose()).take(blocks).collect()
    }

    fn block(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = std::mem::take(&mut self.carried);
        loop {
            let held = block.len();
            ensure!(held <= LONGEST_LINE, "a line is longer than the limit of {} MiB", LONGEST_LINE >> 20);
            block.reserve(BLOCK);
            if self.reader.by_ref().take(BLOCK as u64).read_to_end(&mut block)? < BLOCK {
                return Ok(Some(block).filter(|block| !block.is_empty()));
            }
            // A CR in the last byte may be half of a CRLF.
            let fresh = &block[held..block.len() - 1];
            if let Some(last) = memchr::memrchr(b'\n', fresh).or_else(|| memchr::memrchr(b'\r', fresh)) {
                let end = held + last + 1 + usize::from(block[held + last..].starts_with(b"\r\n"));
                self.carried = block.split_off(end);
                return Ok(Some(block));
            }
        }
    }
}

/// Ends lines in LF, and unquotes the rows whose kind is quoted, as R's write.table leaves them.
pub fn tidied(block: Vec<u8>) -> Vec<u8> {
    if memchr::memchr2(b'\r', b'"', &block).is_none() {
        return block;
    }
    let mut tidy = Vec::with_capacity(block.len());
    for line in block.replace("\r\n", "\n").replace("\r", "\n").lines_with_terminator() {
        if !line.starts_with(b"\"") {
            tidy.extend_from_slice(line);
            continue;
        }
        let fields = line.trim_end_with(|end| end == '\n').split_str("\t").map(|field| match field {
            [b'"', inner @ .., b'"'] => inner.replace("\\\"", "\"").replace("\"\"", "\""),
            _ => field.to_vec(),
        });
        tidy.extend(bstr::join("\t", fields));
        tidy.push(b'\n');
    }
    tidy
}
