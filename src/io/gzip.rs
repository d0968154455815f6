//! Inflates a file that is gzipped or bgzipped.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use super::input::peek;

const MAGIC: [u8; 2] = [0x1f, 0x8b];

pub fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(&MAGIC)
}

pub fn inflated(file: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    let (start, file) = peek(file, MAGIC.len())?;
    if !is_gzip(&start) {
        return Ok(file);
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
            let length = member.read(buffer).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => damaged(&"the file is truncated"),
                _ => damaged(&error),
            })?;
            if length > 0 || buffer.is_empty() {
                self.is_empty &= length == 0;
                self.member = Some(member);
                return Ok(length);
            }
            let is_bgzf = member.header().and_then(|header| header.extra()).is_some_and(has_block_size);
            let mut rest = member.into_inner();
            if !rest.fill_buf()?.is_empty() {
                *self = Self { member: Some(GzDecoder::new(rest)), is_empty: true };
            } else if is_bgzf && !self.is_empty {
                return Err(damaged(&"the file is truncated, for bgzip's end-of-file block is missing"));
            }
        }
        Ok(0)
    }
}

/// Whether a member's extra field has the subfield that marks BGZF.
fn has_block_size(mut subfields: &[u8]) -> bool {
    while let Some((&[first, second, low, high], rest)) = subfields.split_first_chunk() {
        if [first, second] == *b"BC" {
            return true;
        }
        subfields = rest.get(u16::from_le_bytes([low, high]).into()..).unwrap_or_default();
    }
    false
}
