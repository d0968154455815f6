//! Formats the rows of tables, on all threads.

use std::io::{self, Write};

use super::spreadsheet::as_text;
use crate::io::write_chunks;

/// Numbers have four decimals.
const SCALE: f64 = 1e4;

/// A number as a row holds it.
pub fn printed(value: f64) -> f64 {
    (value * SCALE).round() / SCALE
}

pub fn write_rows<T: Sync>(
    mut out: impl Write,
    header: &str,
    items: &[T],
    format: impl Fn(&mut Row, &T) + Sync,
) -> io::Result<()> {
    writeln!(out, "{header}")?;
    write_chunks(&mut out, items.len(), 2048, |chunk| {
        let mut row = Row(Vec::with_capacity(1 << 18));
        for item in &items[chunk] {
            format(&mut row, item);
            row.0.pop();
            row.0.push(b'\n');
        }
        row.0
    })?;
    out.flush()
}

/// Text in the making. Each column brings the tab after it.
pub struct Row(Vec<u8>);

impl Row {
    /// For users' text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.cell(&as_text(text))
    }

    fn cell(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(b'\t');
        self
    }

    pub fn missing(&mut self) -> &mut Self {
        self.cell("NA")
    }

    pub fn integer(&mut self, value: u32) -> &mut Self {
        self.cell(itoa::Buffer::new().format(value))
    }

    pub fn numbers<const N: usize>(&mut self, values: [f64; N]) -> &mut Self {
        for value in values {
            assert!(value.is_finite(), "a model gave {value}");
            if value == 0.0 {
                // As most of a table is.
                self.cell("0.0000");
                continue;
            }
            let (units, scale) = ((value * SCALE).round(), SCALE as u64);
            let mut digits = itoa::Buffer::new();
            let (whole, fraction) = match units < u64::MAX as f64 {
                true => (digits.format(units as u64 / scale), units as u64 % scale),
                false => (digits.format(value as u128), 0),
            };
            self.0.extend_from_slice(whole.as_bytes());
            self.0.push(b'.');
            self.cell(&itoa::Buffer::new().format(scale + fraction)[1..]);
        }
        self
    }
}
