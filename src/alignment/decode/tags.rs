//! The optional fields that we use.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use memchr::memchr;
use noodles_sam::alignment::record::data::field::{self, Tag};

use crate::reference::Position;

/// bwa's list of a read's other places. Other aligners use the name for other things.
const ALTERNATIVE_HITS: Tag = Tag::new(b'X', b'A');
/// bwa's score for the best of those.
const NEXT_SCORE: Tag = Tag::new(b'X', b'S');

#[derive(Clone, Copy, Default)]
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

/// As far as we tell their types apart.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i64),
    Text(&'a [u8]),
    Other,
}

impl<'a> Value<'a> {
    /// Takes one off the front of some bytes, as BAM and CRAM hold it after the letter of its type.
    ///
    /// noodles takes 15 ns for each, and stops at htslib's type `d`.
    #[inline(always)]
    pub fn take_binary(kind: u8, bytes: &mut &'a [u8]) -> Option<Self> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            bytes.split_off(..N)?.try_into().ok()
        }
        // Nearly all are small numbers.
        if kind == b'C' {
            return Some(Self::Integer(u8::from_le_bytes(take(bytes)?).into()));
        }
        Some(match kind {
            b'c' => Self::Integer(i8::from_le_bytes(take(bytes)?).into()),
            b'S' => Self::Integer(u16::from_le_bytes(take(bytes)?).into()),
            b's' => Self::Integer(i16::from_le_bytes(take(bytes)?).into()),
            b'I' => Self::Integer(u32::from_le_bytes(take(bytes)?).into()),
            b'i' => Self::Integer(i32::from_le_bytes(take(bytes)?).into()),
            b'Z' | b'H' => {
                let (_, text) = bytes.split_off(..=memchr(0, bytes)?)?.split_last()?;
                if kind == b'Z' { Self::Text(text) } else { Self::Other }
            }
            _ => {
                let (kind, count) = match kind {
                    b'B' => (take::<1>(bytes)?[0], u32::from_le_bytes(take(bytes)?)),
                    _ => (kind, 1),
                };
                let size = match kind {
                    b'A' | b'c' | b'C' => 1,
                    b's' | b'S' => 2,
                    b'i' | b'I' | b'f' => 4,
                    b'd' => 8,
                    _ => return None,
                };
                bytes.split_off(..size * count as usize).map(|_| Self::Other)?
            }
        })
    }
}

impl<'a> From<field::Value<'a>> for Value<'a> {
    fn from(value: field::Value<'a>) -> Self {
        match value {
            field::Value::String(text) => Self::Text(text),
            _ => value.as_int().map_or(Self::Other, Self::Integer),
        }
    }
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
        let number = if let Value::Integer(number) = value { Some(number) } else { None };
        match (tag, value) {
            (Tag::ALIGNMENT_HIT_COUNT, Value::Integer(places @ 0..)) => self.places = Some(places as u32),
            (Tag::ALIGNMENT_HIT_COUNT, _) => bail!("NH is not an integer of 0 or more"),
            (Tag::HIT_INDEX, _) => self.hit = number.map(|hit| hit as u16),
            (Tag::ALIGNMENT_SCORE, _) => self.score = number.map(|score| score as i32),
            (NEXT_SCORE, _) => self.next_score = number.map(|score| score as i32),
            (Tag::EDIT_DISTANCE, _) => self.edits = number.map(|edits| edits as i32),
            (Tag::READ_GROUP, Value::Text(text)) => self.read_group = text,
            (ALTERNATIVE_HITS, Value::Text(text)) => self.alternatives = text,
            (Tag::OTHER_ALIGNMENTS, Value::Text(text)) => self.pieces = text,
            _ => {}
        }
        Ok(())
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
}

/// Where the rest of a split read lies. Each piece is `contig,position,-,CIGAR,MAPQ,edits;`.
pub fn pieces(listed: &[u8]) -> impl Iterator<Item = Listed<'_>> {
    listed.split_str(";").filter_map(|entry| {
        let [contig, position, strand, cigar, _, edits] = parts(entry)?;
        Listed::new(contig, position, strand, cigar, edits)
    })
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
