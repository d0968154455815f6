//! Cuts a text into chunks of whole lines, for threads to parse apart.

use std::io::{self, ErrorKind, Read};

use memchr::{memchr2, memrchr};

/// Small enough to be in the core's cache still when it is parsed.
const CHUNK: usize = 1 << 18;

pub struct LineChunks {
    text: Box<dyn Read + Send>,
    /// The start of the next chunk.
    rest: Vec<u8>,
    longest_line: usize,
}

/// The bytes that whole lines take at the start of a text. Lines end in LF, CRLF or, where there is no LF, in CR.
pub fn whole_lines(text: &[u8]) -> usize {
    // A CR in the last byte may be half of a CRLF.
    let last = memrchr(b'\n', text).or_else(|| memrchr(b'\r', text.split_last()?.1));
    last.map_or(0, |last| last + 1)
}

impl LineChunks {
    /// A line of over `longest_line` bytes is an error of the kind [`ErrorKind::QuotaExceeded`].
    pub fn new(text: Box<dyn Read + Send>, longest_line: usize) -> Self {
        Self { text, rest: Vec::new(), longest_line }
    }

    /// Makes `bytes` the start of the next chunk.
    pub fn put_back(&mut self, bytes: &[u8]) {
        self.rest.splice(..0, bytes.iter().copied());
    }

    /// Replaces `chunk` by the next lines. False at the end of the text.
    pub fn fill(&mut self, chunk: &mut Vec<u8>) -> io::Result<bool> {
        chunk.clear();
        chunk.append(&mut self.rest);
        let mut searched = 0;
        loop {
            chunk.reserve(CHUNK);
            let added = self.text.by_ref().take(CHUNK as u64).read_to_end(chunk)?;
            let fresh = &chunk[searched..];
            if searched + memchr2(b'\n', b'\r', fresh).unwrap_or(fresh.len()) > self.longest_line {
                let cause = format!("longer than the limit of {} MiB", self.longest_line >> 20);
                return Err(io::Error::new(ErrorKind::QuotaExceeded, cause));
            }
            match whole_lines(fresh) {
                _ if added < CHUNK => return Ok(!chunk.is_empty()),
                0 => searched = chunk.len() - 1,
                whole => {
                    self.rest.extend(chunk.drain(searched + whole..));
                    return Ok(true);
                }
            }
        }
    }
}
