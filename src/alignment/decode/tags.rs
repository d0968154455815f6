//! The optional fields that we use.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use noodles_sam::alignment::record::data::field::{Tag, Value};

use crate::reference::Position;

/// bwa's list of a read's other places. Other aligners use the name for other things.
const ALTERNATIVE_HITS: Tag = Tag::new(b'X', b'A');
/// bwa's score for the best of those.
const NEXT_SCORE: Tag = Tag::new(b'X', b'S');

#[derive(Default)]
pub struct Tags<'a> {
    /// NH.
    pub places: Option<u32>,
    /// HI.
    pub hit: Option<u16>,
    /// AS.
    pub score: Option<i32>,
    next_score: Option<i32>,
    /// NM.
    edits: Option<i32>,
    pub read_group: &'a [u8],
    /// XA.
    pub alternatives: &'a [u8],
    /// SA.
    pub pieces: &'a [u8],
}

/// An alignment that a tag lists.
pub struct Listed<'a> {
    pub contig: &'a [u8],
    pub position: Position,
    pub reverse: bool,
    pub cigar: &'a [u8],
    pub edits: i32,
}

impl<'a> Tags<'a> {
    pub const USED: [Tag; 4] = [Tag::ALIGNMENT_HIT_COUNT, Tag::HIT_INDEX, Tag::READ_GROUP, Tag::OTHER_ALIGNMENTS];
    pub const USED_WITHOUT_NH: [Tag; 4] = [Tag::ALIGNMENT_SCORE, NEXT_SCORE, Tag::EDIT_DISTANCE, ALTERNATIVE_HITS];

    /// A value of another type than the specification's is passed over, but for NH, on which counts depend.
    #[inline(always)]
    pub fn note(&mut self, tag: Tag, value: Value<'a>) -> Result<()> {
        match (tag, value) {
            (Tag::ALIGNMENT_HIT_COUNT, value) => match value.as_int() {
                Some(places @ 0..) => self.places = Some(places as u32),
                _ => bail!("NH is not an integer of 0 or more"),
            },
            (Tag::HIT_INDEX, value) => self.hit = value.as_int().map(|hit| hit as u16),
            (Tag::ALIGNMENT_SCORE, value) => self.score = value.as_int().map(|score| score as i32),
            (NEXT_SCORE, value) => self.next_score = value.as_int().map(|score| score as i32),
            (Tag::EDIT_DISTANCE, value) => self.edits = value.as_int().map(|edits| edits as i32),
            (Tag::READ_GROUP, Value::String(text)) => self.read_group = text,
            (ALTERNATIVE_HITS, Value::String(text)) => self.alternatives = text,
            (Tag::OTHER_ALIGNMENTS, Value::String(text)) => self.pieces = text,
            _ => {}
        }
        Ok(())
    }

    /// A value as BAM and CRAM hold it, with the letter of its type.
    #[inline(always)]
    pub fn note_binary(&mut self, tag: Tag, kind: u8, value: &'a [u8]) -> Result<()> {
        match (kind, value) {
            (b'C', &[byte]) => self.note(tag, Value::UInt8(byte)),
            (b'c', &[byte]) => self.note(tag, Value::Int8(byte as i8)),
            (b'S', &[a, b]) => self.note(tag, Value::UInt16(u16::from_le_bytes([a, b]))),
            (b's', &[a, b]) => self.note(tag, Value::Int16(i16::from_le_bytes([a, b]))),
            (b'I', &[a, b, c, d]) => self.note(tag, Value::UInt32(u32::from_le_bytes([a, b, c, d]))),
            (b'i', &[a, b, c, d]) => self.note(tag, Value::Int32(i32::from_le_bytes([a, b, c, d]))),
            (b'Z', [text @ .., _]) => self.note(tag, Value::String(text.as_bstr())),
            _ => self.note(tag, Value::Character(kind)),
        }
    }

    /// Whether the best of the alternatives, which has so many edits, is as good as the record's own alignment.
    ///
    /// Scores come first, because CRAM does not keep NM.
    pub fn is_tied(&self, edits: i32) -> bool {
        match self.score.zip(self.next_score) {
            Some((own, next)) => next >= own,
            None => self.edits.is_none_or(|own| edits <= own),
        }
    }

    /// The read's other places. Each is `contig,-position,CIGAR,edits;`.
    pub fn alternatives(&self) -> impl Iterator<Item = Listed<'a>> {
        self.alternatives.split_str(";").filter_map(|entry| {
            let [contig, position, cigar, edits] = parts(entry)?;
            let (strand, position) = position.split_at_checked(1)?;
            Listed::new(contig, position, strand, cigar, edits)
        })
    }

    /// Where the rest of a split read lies. Each piece is `contig,position,-,CIGAR,MAPQ,edits;`.
    pub fn pieces(&self) -> impl Iterator<Item = Listed<'a>> {
        self.pieces.split_str(";").filter_map(|entry| {
            let [contig, position, strand, cigar, _, edits] = parts(entry)?;
            Listed::new(contig, position, strand, cigar, edits)
        })
    }
}

fn parts<const N: usize>(entry: &[u8]) -> Option<[&[u8]; N]> {
    entry.split_str(",").collect::<smallvec::SmallVec<_, 6>>()[..].try_into().ok()
}

impl<'a> Listed<'a> {
    fn new(contig: &'a [u8], position: &[u8], strand: &[u8], cigar: &'a [u8], edits: &[u8]) -> Option<Self> {
        let number = |text: &[u8]| text.to_str().ok()?.parse::<i32>().ok();
        let position = Position(number(position).filter(|&position| position > 0)? as u32 - 1);
        let reverse = [b"+", b"-"].iter().position(|sign| *sign == strand)? == 1;
        Some(Self { contig, position, reverse, cigar, edits: number(edits).unwrap_or(0) })
    }
}
