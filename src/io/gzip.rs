//! Inflates text that is gzipped or bgzipped.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;

const MAGIC: [u8; 2] = [0x1f, 0x8b];

pub fn inflated(mut file: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    let mut start = Vec::new();
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
    let gzipped = start == MAGIC;
    let file = Cursor::new(start).chain(file);
    if !gzipped {
        return Ok(Box::new(file));
    }
    let member = GzDecoder::new(BufReader::with_capacity(1 << 16, file));
    Ok(Box::new(Members { member: Some(member), is_empty: true }))
}

/// Reads gzip members one after another. flate2's reader for that would not notice a bgzip file cut between blocks.
struct Members<R> {
    member: Option<GzDecoder<R>>,
    is_empty: bool,
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |cause: &dyn std::fmt::Display| io::Error::other(format!("cut or damaged gzip data: {cause}"));
        while let Some(mut member) = self.member.take() {
            let length = member.read(buffer).map_err(|error| damaged(&error))?;
            if length > 0 || buffer.is_empty() {
                self.is_empty &= length == 0;
                self.member = Some(member);
                return Ok(length);
            }
            let is_bgzf = member.header().and_then(|header| header.extra()).is_some_and(|tag| tag.starts_with(b"BC"));
            let mut rest = member.into_inner();
            if !rest.fill_buf()?.is_empty() {
                *self = Self { member: Some(GzDecoder::new(rest)), is_empty: true };
            } else if is_bgzf && !self.is_empty {
                return Err(damaged(&"bgzip's end-of-file block is missing"));
            }
        }
        Ok(0)
    }
}
