//! A read's CIGAR and bases from how it differs from the reference: section 10.6 of the CRAM specification.
//!
//! noodles hands out each base through a virtual call, which takes a quarter of all the time. So we do this part
//! wherever its series can be read apart from the others.

use anyhow::{Context, Result, bail};
use noodles_sam::alignment::record::cigar::Op;
use noodles_sam::alignment::record::cigar::op::Kind;

use super::encodings::Encodings;
use super::framing::bytes;
use super::series::{Series, Strings, Values};

const OFF_REFERENCE: &str = "the read does not lie on the reference that its slice has";
const BASES: [u8; 5] = *b"ACGTN";

/// The stretch of the reference under a slice.
#[derive(Clone, Copy, Default)]
pub struct Window<'a> {
    /// 1-based.
    pub start: usize,
    pub bases: &'a [u8],
}

/// Reads the features of a slice's records, each in its turn.
pub struct Features<'a> {
    reference: Window<'a>,
    substitutions: [u8; 5],
    flags: Values<'a>,
    read_lengths: Values<'a>,
    counts: Values<'a>,
    codes: Values<'a>,
    steps: Values<'a>,
    substitution_codes: Values<'a>,
    single_bases: Values<'a>,
    deletions: Values<'a>,
    skips: Values<'a>,
    hard_clips: Values<'a>,
    stretches: Strings<'a>,
    insertions: Strings<'a>,
    soft_clips: Strings<'a>,
}

impl<'a> Features<'a> {
    pub fn new(series: Series<'a>, reference: Window<'a>) -> Option<Self> {
        let (values, strings) = (|name| series.values(name), |name| series.strings(name));
        Some(Self {
            reference,
            substitutions: series.encodings.substitutions,
            flags: values(b"CF")?,
            read_lengths: values(b"RL")?,
            counts: values(b"FN")?,
            codes: values(b"FC")?,
            steps: values(b"FP")?,
            substitution_codes: values(b"BS")?,
            single_bases: values(b"BA")?,
            deletions: values(b"DL")?,
            skips: values(b"RS")?,
            hard_clips: values(b"HC")?,
            stretches: strings(b"BB")?,
            insertions: strings(b"IN")?,
            soft_clips: strings(b"SC")?,
        })
    }

    /// The block of the records' numbers of features. Given zeros for it, noodles reads none.
    pub fn block_of_counts(encodings: &Encodings) -> Option<i32> {
        encodings.own_blocks(encodings.of_series(b"FN")?)?.pop()
    }

    #[inline]
    pub fn skip_unmapped(&mut self) -> Result<()> {
        let (_flags, length) = (self.flags.number()?, self.read_lengths.number()?);
        if let Values::Block(bases) = &mut self.single_bases {
            bytes(bases, length)?;
        }
        Ok(())
    }

    /// Replaces `cigar` and `sequence` by those of the next record, which starts at a 1-based position.
    #[inline]
    pub fn read_mapped(&mut self, position: usize, cigar: &mut Vec<Op>, sequence: &mut Vec<u8>) -> Result<()> {
        const NO_SEQUENCE: usize = 0x8;
        let (has_sequence, length) = (self.flags.number()? & NO_SEQUENCE == 0, self.read_lengths.number()?);
        let reference = self.reference.bases;
        cigar.clear();
        sequence.clear();
        let offset = position.wrapping_sub(self.reference.start);
        let mut read = Read { cigar, sequence, has_sequence, reference, offset, length: 0 };
        let mut before = usize::MAX;
        for _ in 0..self.counts.number()? {
            let code = self.codes.byte()?;
            before = before.wrapping_add(self.steps.number()?);
            if matches!(code, b'Q' | b'q') {
                continue;
            }
            read.match_up_to(before.min(length))?;
            match code {
                b'X' => {
                    let base =
                        substitute(&self.substitutions, reference.get(read.offset), self.substitution_codes.byte()?);
                    read.add_bases(Kind::Match, &[base]);
                }
                b'b' => read.add_bases(Kind::Match, self.stretches.next()?),
                b'B' => read.add_bases(Kind::Match, &[self.single_bases.byte()?]),
                b'I' => read.add_bases(Kind::Insertion, self.insertions.next()?),
                b'i' => read.add_bases(Kind::Insertion, &[self.single_bases.byte()?]),
                b'S' => read.add_bases(Kind::SoftClip, self.soft_clips.next()?),
                b'D' => read.add(Kind::Deletion, self.deletions.number()?),
                b'N' => read.add(Kind::Skip, self.skips.number()?),
                b'H' => read.add(Kind::HardClip, self.hard_clips.number()?),
                b'P' => {}
                _ => bail!("the file is corrupt: a read has a feature of code {code}"),
            }
        }
        read.match_up_to(length)
    }
}

/// A read in the making.
struct Read<'a> {
    cigar: &'a mut Vec<Op>,
    sequence: &'a mut Vec<u8>,
    has_sequence: bool,
    reference: &'a [u8],
    /// How far it has come on `reference`.
    offset: usize,
    length: usize,
}

impl Read<'_> {
    #[inline(always)]
    fn add(&mut self, kind: Kind, length: usize) {
        self.cigar.push(Op::new(kind, length));
        self.offset = self.offset.wrapping_add(usize::from(kind.consumes_reference()) * length);
        self.length += usize::from(kind.consumes_read()) * length;
    }

    #[inline(always)]
    fn add_bases(&mut self, kind: Kind, bases: &[u8]) {
        if self.has_sequence {
            self.sequence.extend_from_slice(bases);
        }
        self.add(kind, bases.len());
    }

    #[inline(always)]
    fn match_up_to(&mut self, length: usize) -> Result<()> {
        match length.saturating_sub(self.length) {
            0 => {}
            more if self.has_sequence => {
                let bases = self.reference.get(self.offset..).and_then(|rest| rest.get(..more));
                self.add_bases(Kind::Match, bases.context(OFF_REFERENCE)?);
            }
            more => self.add(Kind::Match, more),
        }
        Ok(())
    }
}

/// Each base has a byte of the matrix, which gives the other four a code of two bits each.
#[inline]
fn substitute(matrix: &[u8; 5], reference: Option<&u8>, code: u8) -> u8 {
    let own = BASES.iter().position(|base| Some(*base) == reference.map(u8::to_ascii_uppercase)).unwrap_or(4);
    let other = (0..4).find(|other| matrix[own] >> (6 - 2 * other) & 3 == code).unwrap_or(3);
    BASES[other + usize::from(other >= own)]
}
