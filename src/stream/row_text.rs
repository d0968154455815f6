//! Formats the columns of rows.

use super::fields::STRANDS;
use super::fragment_rows::{REVERSE, SEEN};
use crate::data::ClassPlace;
use crate::reference::{Gene, Genes, Opposites, Pair};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// One digit in each byte, the first in the lowest. Halves, quarters and eighths are each split by one multiplication.
#[inline(always)]
fn eight_digits(value: u64) -> u64 {
    let halves = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
    let quarters = hundreds | (halves - 100 * hundreds) << 16;
    let tens = ((quarters * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (quarters - 10 * tens) << 8
}

/// Rows in the making. Each column brings the tab before it.
pub struct Text(pub Vec<u8>);

impl Text {
    #[inline(always)]
    pub fn row(&mut self, kind: &str) -> &mut Self {
        self.0.extend_from_slice(kind.as_bytes());
        self
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.push(b'\t');
        self.row(text)
    }

    #[inline(always)]
    pub fn after(&mut self, separator: u8, value: impl Into<u64>) -> &mut Self {
        // Fixed-size copies that are then cut: most numbers are too short to pay for a loop or a call to memcpy.
        let (value, start) = (value.into(), self.0.len());
        let (high, low) = (value / 100_000_000, eight_digits(value % 100_000_000));
        self.0.push(separator);
        if high > 0 {
            itoa::Buffer::new().format(high).bytes().for_each(|digit| self.0.push(digit));
            self.0.extend_from_slice(&(low | ZEROS).to_le_bytes());
        } else {
            let leading = (low | 1 << 56).trailing_zeros() / 8;
            self.0.extend_from_slice(&((low | ZEROS) >> (8 * leading)).to_le_bytes());
            self.0.truncate(start + 9 - leading as usize);
        }
        self
    }

    #[inline(always)]
    pub fn integer(&mut self, value: impl Into<u64>) -> &mut Self {
        self.after(b'\t', value)
    }

    #[inline(always)]
    pub fn pair<K: Opposites>(&mut self, values: Pair<K, impl Into<u64>>) -> &mut Self {
        let [first, second] = values.into_array();
        self.integer(first).integer(second)
    }

    #[inline(always)]
    pub fn choice<T: PartialEq>(&mut self, value: T, names: &[(T, &str)]) -> &mut Self {
        self.text(names.iter().find(|(named, _)| *named == value).map_or("", |(_, name)| name))
    }

    pub fn location(&mut self, genes: &Genes, gene: &Gene) -> &mut Self {
        self.text(&genes.contigs[gene.contig]).choice(gene.strand, &STRANDS)
    }

    pub fn place(&mut self, genes: &Genes, (site, isoforms): ClassPlace) {
        self.text(&genes.contigs[site.contig as usize]);
        let (strand, seen) = (REVERSE[usize::from(site.reverse)].1, SEEN[site.seen as usize].1);
        let flags = [strand.as_bytes()[0], seen.as_bytes()[0], b'0' + u8::from(site.unspliced)];
        self.0.extend_from_slice(&[b'\t', flags[0], b'\t', flags[1], b'\t', flags[2]]);
        for end in site.ends {
            match end {
                Some(position) => self.integer(position.one_based()),
                None => self.text("."),
            };
        }
        self.integer(site.length);
        if isoforms.is_empty() {
            self.text(".");
        }
        for (index, range) in isoforms.chunk_by(|a, b| a + 1 == *b).enumerate() {
            self.after(if index == 0 { b'\t' } else { b',' }, range[0] + 1);
            if let [_, .., last] = range {
                self.after(b'-', last + 1);
            }
        }
    }

    pub fn end(&mut self) {
        self.0.push(b'\n');
    }
}

#[test]
fn numbers_are_written_as_the_standard_library_writes_them() {
    let powers = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), 10u64.pow(power) / 7 * 9]);
    for value in (0..20_000).chain((0..100_000_000).step_by(9_973)).chain(powers) {
        assert_eq!(Text(b"x".into()).integer(value).0, format!("x\t{value}").as_bytes());
    }
}
