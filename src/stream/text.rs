//! Cuts a stream's text into blocks of whole lines, and undoes what editors and R do to it.

use std::io::{ErrorKind, Read};

use anyhow::{Result, bail};
use bstr::ByteSlice;

use crate::io::{LineChunks, inflated};

const LONGEST_LINE: usize = 64 << 20;

pub struct Text(LineChunks);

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
        let mut chunks = LineChunks::new(reader, LONGEST_LINE);
        chunks.put_back(&start);
        Ok(Self(chunks))
    }

    /// Up to `blocks` blocks; none at the end.
    pub fn batch(&mut self, blocks: usize) -> Result<Vec<Vec<u8>>> {
        std::iter::from_fn(|| self.block().transpose()).take(blocks).collect()
    }

    fn block(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = Vec::new();
        match self.0.fill(&mut block) {
            Err(error) if error.kind() == ErrorKind::QuotaExceeded => bail!("a line is {error}"),
            filled => Ok(filled?.then_some(block)),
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
