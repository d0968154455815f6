//! Columns that hold an item for each of a row's classes, cells, windows or junctions.
//!
//! Commas part the items. An empty item repeats the one before, and `+n` adds n to the number before. A column with
//! fewer items than its row goes on as if with empty ones.

use anyhow::{Result, ensure};

use super::fields::{Fields, digits, spelled_integer, wrong};
use super::row_text::Text;

/// The writer starts another row after this many items, so that rows stay easy to look at.
pub const MOST_ITEMS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Value(u64),
    Step(u64),
    /// `.`
    Missing,
}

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
    #[inline]
    pub fn parse(&mut self, fields: &mut Fields, what: &str, kind: Kind) -> Result<()> {
        let (least, most) = match kind {
            Kind::Count(most) => (0, most),
            Kind::Position => (1, u32::MAX.into()),
            Kind::Letter(letters) => (0, letters.len() as u64),
        };
        self.values.clear();
        let (text, mut at, mut item, mut number) = (fields.rest(), 0, None, None);
        loop {
            let start = at;
            match (text[at], kind) {
                (b',' | b'\t' | b'\n', _) => {}
                (letter, Kind::Letter(letters)) => {
                    item = letters.bytes().position(|known| known == letter).map(|rank| Item::Value(rank as u64));
                    at += 1;
                }
                (b'.', Kind::Position) => (item, at) = (Some(Item::Missing), at + 1),
                (first, _) => {
                    at += usize::from(first == b'+');
                    let (value, length) = digits(&text[at..]);
                    item = (1..=16).contains(&length).then_some(if first == b'+' {
                        Item::Step(value)
                    } else {
                        Item::Value(value)
                    });
                    at += length;
                }
            }
            let value = match item {
                Some(Item::Value(value)) => Some(value),
                Some(Item::Step(step)) => number.map(|before| before + step),
                _ => None,
            };
            let is_valid = item == Some(Item::Missing) || value.is_some_and(|value| (least..=most).contains(&value));
            if !is_valid || !matches!(text[at], b',' | b'\t' | b'\n') {
                at = start + text[start..].iter().take_while(|byte| !b",\t\n".contains(byte)).count();
                item = Some(Item::Value(spelled(what, &text[start..at], kind, least, most)?));
                number = item.and_then(Item::value);
            } else {
                number = value.or(number);
            }
            self.values.push(if item == Some(Item::Missing) { 0 } else { number.unwrap_or(0) });
            if text[at] != b',' {
                break;
            }
            at += 1;
        }
        self.step = if let Some(Item::Step(step)) = item { step } else { 0 };
        fields.pass(at);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Continues the column to the length of its row.
    #[inline]
    pub fn fill(&mut self, length: usize, kind: Kind) -> Result<()> {
        let mut last = self.values[self.values.len() - 1];
        while self.values.len() < length {
            last += self.step;
            let most = if let Kind::Count(most) = kind { most } else { u32::MAX.into() };
            ensure!(last <= most, "the steps of a list lead past the limit of {most}");
            self.values.push(last);
        }
        Ok(())
    }
}

impl Item {
    fn value(self) -> Option<u64> {
        if let Self::Value(value) = self { Some(value) } else { None }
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
fn spelled(what: &str, item: &[u8], kind: Kind, least: u64, most: u64) -> Result<u64> {
    match kind {
        Kind::Letter(letters) => Err(wrong(what, item, &format!("one of {}", letters.replace("", " ").trim()))),
        _ if item.starts_with(b"+") => Err(wrong(what, item, &format!("a step from a number, to at most {most}"))),
        _ => spelled_integer(what, item, least, most),
    }
}

impl Text {
    /// The row's first list, which has all its items, so that it tells their number.
    #[inline]
    pub fn first_list(&mut self, values: impl Iterator<Item = u64>, kind: Kind) -> &mut Self {
        self.items(values, kind);
        self
    }

    /// Any further one, which stops at the last item that is not empty.
    #[inline]
    pub fn list(&mut self, values: impl Iterator<Item = u64>, kind: Kind) -> &mut Self {
        let end = self.items(values, kind);
        self.0.truncate(end);
        self
    }

    /// Returns where the last item ends that is not empty.
    #[inline]
    fn items(&mut self, values: impl Iterator<Item = u64>, kind: Kind) -> usize {
        let (mut before, mut number, mut end) = (None, None, 0);
        for value in values {
            let item = match (kind, number) {
                (Kind::Position, _) if value == 0 => Item::Missing,
                (Kind::Position, Some(number)) if number <= value => Item::Step(value - number),
                _ => Item::Value(value),
            };
            number = if item == Item::Missing { number } else { Some(value) };
            self.0.push(if before.is_none() { b'\t' } else { b',' });
            if before.replace(item) != Some(item) {
                match (item, kind) {
                    (Item::Missing, _) => self.0.push(b'.'),
                    (Item::Value(rank), Kind::Letter(letters)) => self.0.push(letters.as_bytes()[rank as usize]),
                    (Item::Value(value), _) => drop(self.number(value)),
                    (Item::Step(step), _) => drop(self.after(b'+', step)),
                }
                end = self.0.len();
            }
        }
        end
    }
}
