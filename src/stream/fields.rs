//! Reads the columns of one row after another, in a single pass over the bytes.

use anyhow::{Error, Result, anyhow, ensure};
use bstr::ByteSlice;

use crate::data::LARGEST_WEIGHT;
use crate::reference::{Position, Strand};

/// A line number: from 0 within a block, and from 1 within the stream.
pub type Line = u32;

/// Doubles, which awk and R compute in, hold whole numbers up to here.
pub const LARGEST_COUNT: u64 = 1 << 53;

pub const AFTER_END: &str = "a row follows the `end` row, which must be the last";

pub const STRANDS: [(Strand, &str); 4] =
    [(Strand::Forward, "+"), (Strand::Reverse, "-"), (Strand::Unknown, "."), (Strand::Unknown, "?")];

/// A cursor in text that ends in a newline. It rests on the first byte of a column, or on the row's newline.
pub struct Fields<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// All text from the cursor on.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Passes a column of this length.
    #[inline]
    pub fn pass(&mut self, length: usize) {
        self.at += length + usize::from(self.text[self.at + length] == b'\t');
    }

    /// The next column; empty past the last.
    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| byte == b'\t' || byte == b'\n').unwrap_or(0);
        self.pass(length);
        &rest[..length]
    }

    /// As [`Self::bytes`], but faster on long columns.
    #[inline]
    pub fn long_bytes(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = memchr::memchr2(b'\t', b'\n', rest).unwrap_or(0);
        self.pass(length);
        &rest[..length]
    }

    /// The first column. Nothing for a blank row or a comment, which is passed.
    #[inline]
    pub fn kind(&mut self) -> Option<&'a [u8]> {
        let kind = self.bytes().trim_ascii();
        if kind.starts_with(b"#") || kind.is_empty() && self.is_done() {
            self.skip_row();
            return None;
        }
        Some(kind)
    }

    /// Passes the format version of a stream or a pool.
    pub fn version(&mut self, of: &str, newest: u64) -> Result<()> {
        let version = self.count("format version")?;
        ensure!(version <= newest, "the {of} has format version {version}, newer than this NURD's {newest}");
        ensure!(version > 0, "there is no format version {version}");
        Ok(())
    }

    /// Passes the next column if it is `expected`.
    #[inline]
    pub fn eat(&mut self, expected: &[u8]) -> bool {
        let rest = &self.text[self.at..];
        let found = rest.get(expected.len()) == Some(&b'\t') && rest.iter().zip(expected).all(|(a, b)| a == b);
        self.at += if found { expected.len() + 1 } else { 0 };
        found
    }

    pub fn text(&mut self, what: &str) -> Result<&'a str> {
        let field = self.long_bytes();
        field.to_str().ok().filter(|text| !text.is_empty()).ok_or_else(|| wrong(what, field, "UTF-8 text"))
    }

    /// A column that may be absent, or hold what R fills short rows with.
    pub fn optional(&mut self) -> &'a [u8] {
        Some(self.bytes()).filter(|&field| field != b"NA").unwrap_or_default()
    }

    #[inline(always)]
    pub fn integer(&mut self, what: &str, least: u64, most: u64) -> Result<u64> {
        let rest = &self.text[self.at..];
        let (value, length) = digits(rest);
        if (1..=16).contains(&length) && matches!(rest[length], b'\t' | b'\n') && (least..=most).contains(&value) {
            self.pass(length);
            return Ok(value);
        }
        spelled_integer(what, self.bytes(), least, most)
    }

    #[inline(always)]
    pub fn count(&mut self, what: &str) -> Result<u64> {
        self.integer(what, 0, LARGEST_COUNT)
    }

    /// A 1-based coordinate, as a 0-based one.
    #[inline(always)]
    pub fn position(&mut self, what: &str) -> Result<Position> {
        Ok(Position(self.integer(what, 1, u32::MAX.into())? as u32 - 1))
    }

    pub fn number(&mut self, what: &str) -> Result<f64> {
        let field = self.bytes();
        number(field).ok_or_else(|| wrong(what, field, "a finite number"))
    }

    pub fn weight(&mut self) -> Result<f64> {
        let field = self.bytes();
        let weight = number(field).filter(|weight| (0.0..=LARGEST_WEIGHT).contains(weight));
        weight.map(f64::abs).ok_or_else(|| wrong("weight", field, "a number from 0 to 1e15"))
    }

    #[inline(always)]
    pub fn choice<T: Copy>(&mut self, what: &str, names: &[(T, &str)]) -> Result<T> {
        if let [letter, b'\t', ..] = self.text[self.at..]
            && let Some(&(value, _)) = names.iter().find(|(_, name)| name.as_bytes() == [letter])
        {
            self.at += 2;
            return Ok(value);
        }
        choose(what, self.bytes(), names)
    }

    /// Whether nothing is left of the row but the padding of a spreadsheet or of R.
    #[inline]
    pub fn is_done(&self) -> bool {
        let mut rest = Self { ..*self };
        while rest.text[rest.at] != b'\n' {
            if !matches!(rest.bytes().trim_ascii(), b"" | b"NA") {
                return false;
            }
        }
        true
    }

    /// Moves to the next row, past whatever is left of this one.
    #[inline]
    pub fn skip_row(&mut self) {
        let rest = &self.text[self.at..];
        self.at += 1 + if rest[0] == b'\n' { 0 } else { memchr::memchr(b'\n', rest).unwrap_or(0) };
    }

    /// Moves to the next row; a column that is left is an error.
    #[inline]
    pub fn finish_row(&mut self) -> Result<()> {
        if !self.is_done() {
            return Err(anyhow!("too many columns, from {:?} on", excerpt(self.bytes())));
        }
        self.skip_row();
        Ok(())
    }
}

/// The value and the number of the leading digits. The value holds for up to 19.
///
/// The first eight are read as one word: a loop would mispredict the end of nearly every number.
#[inline(always)]
pub fn digits(bytes: &[u8]) -> (u64, usize) {
    const ONES: u64 = u64::MAX / 0xff;
    let (mut value, mut length) = (0, 0);
    if let Some(&word) = bytes.first_chunk() {
        let word = u64::from_le_bytes(word) ^ (ONES * b'0' as u64);
        length = ((word | word.wrapping_add(ONES * (0x80 - 10))) & (ONES * 0x80)).trailing_zeros() as usize / 8;
        let pairs = (word.unbounded_shl(64 - 8 * length as u32).wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        value = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
        if length < 8 {
            return (value, length);
        }
    }
    while let Some(digit @ b'0'..=b'9') = bytes.get(length).filter(|_| length < 19) {
        (value, length) = (10 * value + u64::from(digit - b'0'), length + 1);
    }
    (value, length)
}

/// Takes the first item off a list such as `12-15,19-20`, as its first and last number.
#[inline(always)]
pub fn take_range(list: &mut &[u8]) -> Option<(u32, u32)> {
    let take = |list: &mut &[u8]| {
        let (value, length) = digits(list);
        *list = &list[length..];
        u32::try_from(value).ok().filter(|&value| value > 0 && length <= 10)
    };
    let first = take(list)?;
    *list = list.strip_prefix(b"-")?;
    let last = take(list)?;
    if !list.is_empty() {
        *list = list.strip_prefix(b",")?;
    }
    (first <= last).then_some((first, last))
}

fn number(field: &[u8]) -> Option<f64> {
    field.trim_ascii().to_str().ok()?.parse().ok().filter(|value: &f64| value.is_finite())
}

/// A whole number in any spelling, such as `1e+05` or `12.0`.
#[cold]
pub fn spelled_integer(what: &str, field: &[u8], least: u64, most: u64) -> Result<u64> {
    let value = number(field).filter(|value| value.fract() == 0.0 && (least as f64..=most as f64).contains(value));
    let range = if most == LARGEST_COUNT { format!("{least} to 2^53") } else { format!("{least} to {most}") };
    value.map(|value| value as u64).ok_or_else(|| wrong(what, field, &format!("a whole number from {range}")))
}

#[inline(always)]
pub fn choose<T: Copy>(what: &str, field: &[u8], names: &[(T, &str)]) -> Result<T> {
    names.iter().find(|(_, name)| name.as_bytes() == field).map(|&(value, _)| value).ok_or_else(|| {
        let names: Vec<&str> = names.iter().map(|&(_, name)| name).collect();
        wrong(what, field, &format!("one of {}", names.join(" ")))
    })
}

#[cold]
pub fn wrong(what: &str, field: &[u8], expected: &str) -> Error {
    match field {
        [] => anyhow!("the {what} is missing"),
        _ => anyhow!("the {what} is {:?}, but must be {expected}", excerpt(field)),
    }
}

pub fn excerpt(field: &[u8]) -> &bstr::BStr {
    field[..field.len().min(60)].as_bstr()
}
