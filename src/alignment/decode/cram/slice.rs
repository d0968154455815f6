//! A slice's header: section 8.5 of the CRAM specification.

use anyhow::Result;

use super::framing::{array, long, number, put_number, size};

pub struct SliceHeader {
    /// The number of its contig, or below 0 for several contigs or none.
    pub contig: i32,
    /// 1-based.
    pub start: i32,
    pub span: i32,
    pub records: i32,
    pub records_before: u64,
    pub blocks: usize,
    /// The block that holds its stretch of the reference.
    pub embedded: Option<i32>,
    /// The MD5 sum of that stretch.
    pub checksum: Option<[u8; 16]>,
}

impl SliceHeader {
    pub fn read(mut source: &[u8]) -> Result<Self> {
        let source = &mut source;
        let (contig, start, span, records) = (number(source)?, number(source)?, number(source)?, number(source)?);
        let (records_before, blocks) = (long(source)?, size(source)?);
        (0..size(source)?).try_for_each(|_| number(source).map(drop))?;
        let embedded = Some(number(source)?).filter(|&id| id >= 0);
        let checksum = Some(array(source)?).filter(|sum| *sum != [0; 16]);
        Ok(Self { contig, start, span, records, records_before, blocks, embedded, checksum })
    }

    /// Without the list of blocks and the checksum, of which noodles needs neither.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        [self.contig, self.start, self.span, self.records].into_iter().for_each(|field| put_number(&mut out, field));
        // LTF-8's longest form.
        out.push(0xff);
        out.extend(self.records_before.to_be_bytes());
        [self.blocks as i32, 0, self.embedded.unwrap_or(-1)].into_iter().for_each(|field| put_number(&mut out, field));
        out.extend([0; 16]);
        out
    }
}
