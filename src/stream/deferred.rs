//! Rows that are parsed only once the whole stream is known, if at all. Their text is smaller than what it stands for.

use std::ops::Range;

use anyhow::{Context, Result};

use super::fields::{Fields, Line};

/// The stretch of a block from the first of some rows to the last.
#[derive(Default)]
pub struct Deferred {
    /// Its first line in the block, and where it lies there.
    place: Option<(Line, Range<usize>)>,
    text: Box<[u8]>,
}

impl Deferred {
    #[inline]
    pub fn add(&mut self, line: Line, row: Range<usize>) {
        self.place.get_or_insert((line, row.clone())).1.end = row.end;
    }

    /// Call once all rows are added.
    pub fn copy_from(&mut self, block: &[u8]) {
        self.text = self.place.as_ref().map(|(_, rows)| block[rows.clone()].into()).unwrap_or_default();
    }

    /// `row` gets each one's kind and its line in the block, and must move on to the next. Rows of other kinds may lie between.
    pub fn parse(&self, first_line: Line, mut row: impl FnMut(&[u8], Line, &mut Fields) -> Result<()>) -> Result<()> {
        let (mut fields, mut line) = (Fields::new(&self.text), self.place.as_ref().map_or(0, |place| place.0));
        while fields.offset() < self.text.len() {
            row(fields.bytes().trim_ascii(), line, &mut fields)
                .with_context(|| format!("line {}", first_line + line))?;
            line += 1;
        }
        Ok(())
    }
}
