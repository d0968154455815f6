//! Columns that hold an item for each of a row's classes, cells, windows or junctions.
//!
//! Commas part the items. An empty item repeats the one before, and `+n` adds n to the number before. A column with
//! fewer items than its row goes on as if with empty ones.

use std::hint::select_unpredictable;

use anyhow::{Result, ensure};

use super::fields::{Fields, digits, spelled_integer, wrong};
use super::row_text::{NUMBER_ROOM, Text, put_number};

/// The writer starts another row after this many items, so that rows stay easy to look at.
pub const MOST_ITEMS: usize = 500;

/// What the items of a column are.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Whole numbers up to this one.
    Count(u64),
    /// 1-based, or missing, which is read as 0.
    Position,
    /// One of these letters, read as its rank.
    Letter(&'static str),
}

/// A column's items, as numbers.
#[derive(Default)]
pub struct List {
    values: Vec<u64>,
    /// What each further item adds.
    step: u64,
}

impl List {
    /// What an item is cannot be foreseen, so only a fault or an unusual spelling takes a branch.
    #[inline(always)]
    pub fn parse(&mut self, fields: &mut Fields, what: &str, kind: Kind) -> Result<()> {
        let (least, most) = kind.range();
        self.values.clear();
        // Steps from no number stay past every limit.
        let (text, mut at, mut number) = (fields.rest(), 0, 1 << 60);
        // The last item that was not empty: whether it adds to the number before, what, and whether it was missing.
        let (mut adds, mut amount, mut is_missing) = (true, 0, false);
        loop {
            let (start, first) = (at, text[at]);
            let is_step = !matches!(kind, Kind::Letter(_)) & (first == b'+');
            let is_dot = matches!(kind, Kind::Position) & (first == b'.');
            let (value, length) = match kind {
                Kind::Letter(letters) => {
                    let rank = letters.bytes().zip(1..).fold(0, |all, (it, rank)| all + u64::from(it == first) * rank);
                    (rank.wrapping_sub(1), usize::from(rank > 0))
                }
                _ => digits(&text[at + usize::from(is_step)..]),
            };
            at += usize::from(is_step | is_dot) + length;
            let is_empty = at == start;
            adds = (is_empty & adds) | is_step | is_dot;
            is_missing = (is_empty & is_missing) | is_dot;
            amount = select_unpredictable(is_empty, amount, value);
            number = select_unpredictable(adds, number, 0u64).wrapping_add(amount);
            let is_whole = (length <= 16) & !(is_step & (length == 0));
            let is_in_range = is_missing | (number.wrapping_sub(least) <= most - least);
            if !(is_whole & is_in_range & matches!(text[at], b',' | b'\t' | b'\n')) {
                at = start + text[start..].iter().take_while(|byte| !b",\t\n".contains(byte)).count();
                number = spelled(what, &text[start..at], kind)?;
                (adds, amount, is_missing) = (false, number, false);
            }
            self.values.push(select_unpredictable(is_missing, 0, number));
            if text[at] != b',' {
                break;
            }
            at += 1;
        }
        self.step = if adds { amount } else { 0 };
        fields.pass(at);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Continues the column to the length of its row.
    #[inline]
    pub fn fill(&mut self, length: usize, kind: Kind) -> Result<()> {
        let (last, further) = (self.values[self.values.len() - 1], (length - self.values.len()) as u64);
        if further > 0 {
            let most = kind.range().1;
            ensure!(
                self.step.saturating_mul(further) <= most - last,
                "the steps of a list lead past the limit of {most}"
            );
            self.values.extend((1..further + 1).map(|item| last + item * self.step));
        }
        Ok(())
    }
}

impl Kind {
    #[inline(always)]
    fn range(self) -> (u64, u64) {
        match self {
            Self::Count(most) => (0, most),
            Self::Position => (1, u32::MAX.into()),
            Self::Letter(letters) => (0, letters.len() as u64 - 1),
        }
    }
}

impl std::ops::Index<usize> for List {
    type Output = u64;

    #[inline]
    fn index(&self, item: usize) -> &u64 {
        &self.values[item]
    }
}

/// An item in another spelling, such as `1e+05`, or else why it is wrong.
#[cold]
fn spelled(what: &str, item: &[u8], kind: Kind) -> Result<u64> {
    let (least, most) = kind.range();
    match kind {
        Kind::Letter(letters) => Err(wrong(what, item, &format!("one of {}", letters.replace("", " ").trim()))),
        _ if item.starts_with(b"+") => Err(wrong(what, item, &format!("a step from a number, to at most {most}"))),
        _ => spelled_integer(what, item, least, most),
    }
}

impl Text {
    /// A row's first list has all its items, so that it tells their number. Any other stops at the last that is not empty.
    #[inline(always)]
    pub fn list(&mut self, values: impl ExactSizeIterator<Item = u64>, kind: Kind, is_first: bool) {
        let mut at = self.0.len();
        self.0.resize(at + values.len() * (2 + NUMBER_ROOM), 0);
        let (text, mut end, mut separator) = (&mut self.0[..], at, b'\t');
        // Each item is written, and kept only if it is news. Its sign is `+`, `.` or none.
        let (mut before, mut number) = ((b'?', 0), u64::MAX);
        for value in values {
            let is_position = matches!(kind, Kind::Position);
            let (is_missing, is_step) = (is_position & (value == 0), is_position & (number <= value));
            let sign = select_unpredictable(is_missing, b'.', select_unpredictable(is_step, b'+', 0));
            let amount = select_unpredictable(is_step, value.wrapping_sub(number), value);
            number = select_unpredictable(is_missing, number, value);
            text[at..][..2].copy_from_slice(&[std::mem::replace(&mut separator, b','), sign]);
            let start = at + 1 + usize::from(sign != 0);
            let length = match kind {
                Kind::Letter(letters) => {
                    text[start] = letters.as_bytes()[value as usize];
                    1
                }
                _ => select_unpredictable(is_missing, 0, put_number(&mut text[start..], amount)),
            };
            let is_news = (before.0 != sign) | (before.1 != amount);
            before = (sign, amount);
            at = select_unpredictable(is_news, start + length, at + 1);
            end = select_unpredictable(is_news, at, end);
        }
        self.0.truncate(if is_first { at } else { end });
    }
}
