//! Formats the columns of rows.

use std::sync::LazyLock;

use super::fields::STRANDS;
use crate::reference::{Gene, Genes, Opposites, Pair};

pub const NUMBER_ROOM: usize = 20;

/// The digits of the numbers below 10,000, from the lowest byte on.
static SHORT_NUMBERS: LazyLock<[u32; 10_000]> = LazyLock::new(|| {
    std::array::from_fn(|number| {
        itoa::Buffer::new().format(number).bytes().rfold(0, |all, it| all << 8 | u32::from(it))
    })
});

/// Writes a number at the start of [`NUMBER_ROOM`] bytes, and returns its length. Most are short, and take no branch.
#[inline(always)]
pub fn put_number(room: &mut [u8], value: u64) -> usize {
    if let Some(digits) = SHORT_NUMBERS.get(value as usize) {
        room[..4].copy_from_slice(&digits.to_le_bytes());
        return 4 - digits.leading_zeros() as usize / 8;
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    room[..digits.len()].copy_from_slice(digits);
    digits.len()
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
        self.0.push(separator);
        self.number(value.into())
    }

    #[inline(always)]
    pub fn number(&mut self, value: u64) -> &mut Self {
        let start = self.0.len();
        self.0.extend_from_slice(&[0; NUMBER_ROOM]);
        let length = put_number(&mut self.0[start..], value);
        self.0.truncate(start + length);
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

    pub fn end(&mut self) {
        self.0.push(b'\n');
    }
}
