//! Lines, tab-separated columns, and the values that all dialects share.

use anyhow::{Result, anyhow, ensure};

use super::limits::MAX_POSITION;
use crate::io::Tabbed;
use crate::reference::{Position, Strand};

/// The lines of a text, with their ends.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    bstr::ByteSlice::lines_with_terminator(text)
}

/// A line without its end and byte order mark; nothing for blank lines, comments and the genome browser's lines.
pub fn record(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
    let start = line.trim_ascii_start();
    let is_comment = start.is_empty() || start.starts_with(b"#") || start.starts_with(b"\"#");
    (!is_comment && !start.starts_with(b"track ") && !start.starts_with(b"browser ")).then_some(line)
}

/// Takes columns off the front of a line.
pub struct Columns<'a>(Tabbed<'a>);

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn of(line: &'a [u8]) -> Self {
        Self(Tabbed::new(line))
    }

    /// All further columns as they stand, if there are any.
    #[inline(always)]
    pub fn rest(&self) -> Option<&'a [u8]> {
        self.0.rest()
    }
}

impl<'a> Iterator for Columns<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.rest().map(|_| unquoted(self.0.field()))
    }
}

/// Without the padding and quotes that spreadsheets and R add.
#[inline]
pub fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner,
        cell => cell,
    }
}

/// A whole number, also as R (`1e+05`) and pandas (`100.0`) write it. A spreadsheet's `1.23E+08` has lost digits.
#[inline(always)]
pub fn integer(cell: &[u8]) -> Option<u64> {
    let digit = |sum: u64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0'));
    let digits = if (1..19).contains(&cell.len()) { cell.iter().try_fold(0, digit) } else { None };
    digits.or_else(|| {
        let value: f64 = str::from_utf8(cell).ok()?.parse().ok()?;
        (value >= 0.0 && value.fract() == 0.0 && !cell.contains(&b'E')).then_some(value as u64)
    })
}

/// Nothing for a cell that is no number; an error for a number past the limit.
#[inline(always)]
pub fn position(cell: &[u8]) -> Result<Option<Position>> {
    integer(cell).map(within_limit).transpose()
}

#[inline]
pub fn within_limit(position: u64) -> Result<Position> {
    ensure!(position <= MAX_POSITION.into(), "position {position} is past the limit of {MAX_POSITION}");
    Ok(Position(position as u32))
}

pub fn strand(cell: &[u8]) -> Option<Strand> {
    match cell {
        b"+" => Some(Strand::Forward),
        b"-" => Some(Strand::Reverse),
        // Bioconductor writes `*`.
        b"." | b"?" | b"*" => Some(Strand::Unknown),
        _ => None,
    }
}

/// The error for a line that is not one of its dialect.
pub fn too_few(line: &[u8], dialect: &str, wanted: usize) -> anyhow::Error {
    let found = Columns::of(line).count();
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
    let cause = if words >= wanted { "tabs are missing" } else { "the line is cut or is no record" };
    anyhow!("{dialect} has {wanted} tab-separated columns, not {found}: {cause}")
}
