//! A slice's header and blocks: section 8.5 of the CRAM specification.

use anyhow::Result;

use super::codecs;
use super::framing::{self, Block, array, long, number, put_number, size};
use super::selection::Selection;

/// The id of the block in which we embed the reference. Writers number theirs from 0, or by three letters of a tag.
pub const REFERENCE_BLOCK: i32 = i32::MAX;

pub struct Slice<'a> {
    first: Block<'a>,
    /// As noodles is to see it.
    pub header: SliceHeader,
    /// For noodles to unpack.
    packed: Vec<Block<'a>>,
    /// By id.
    pub unpacked: Vec<(i32, Vec<u8>)>,
    pub skipped: Vec<Block<'a>>,
}

impl<'a> Slice<'a> {
    pub fn read(mut source: &'a [u8], selection: &Selection, needs_reference: bool) -> Result<Self> {
        let first = Block::read(&mut source)?;
        let mut header = SliceHeader::read(&first.header()?)?;
        let (mut packed, mut unpacked, mut skipped) = (vec![Block::read(&mut source)?], Vec::new(), Vec::new());
        for _ in 1..header.blocks {
            let block = Block::read(&mut source)?;
            if selection.skipped.contains(&block.id) && header.embedded != Some(block.id) {
                skipped.push(block);
            } else if let Some(content) = codecs::unpack(&block)? {
                unpacked.push((block.id, content));
            } else {
                packed.push(block);
            }
        }
        header.blocks = packed.len();
        if needs_reference && header.contig >= 0 {
            // noodles would load the whole contig, twice over, and panic at a slice that overhangs it.
            header.embedded.get_or_insert(REFERENCE_BLOCK);
        }
        Ok(Self { first, header, packed, unpacked, skipped })
    }

    /// Writes it as a container of its own. `first` is the first block of the one that it came in.
    pub fn frame(&self, first: &Block, selection: &Selection, out: &mut Vec<u8>) {
        let mut blocks = Vec::new();
        first.put_with(&selection.header, &mut blocks);
        let landmark = blocks.len();
        self.first.put_with(&self.header.to_bytes(), &mut blocks);
        self.packed.iter().for_each(|block| blocks.extend_from_slice(block.whole));
        framing::put_container(&blocks, landmark, out);
    }
}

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
    fn read(mut source: &[u8]) -> Result<Self> {
        let source = &mut source;
        let (contig, start, span, records) = (number(source)?, number(source)?, number(source)?, number(source)?);
        let (records_before, blocks) = (long(source)?, size(source)?);
        (0..size(source)?).try_for_each(|_| number(source).map(drop))?;
        let embedded = Some(number(source)?).filter(|&id| id >= 0);
        let checksum = Some(array(source)?).filter(|sum| *sum != [0; 16]);
        Ok(Self { contig, start, span, records, records_before, blocks, embedded, checksum })
    }

    /// Without the list of blocks and the checksum, of which noodles needs neither.
    fn to_bytes(&self) -> Vec<u8> {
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
