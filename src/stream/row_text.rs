//! Formats the columns of rows.

use super::fields::STRANDS;
use crate::reference::{Gene, Genes, Opposites, Pair};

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
        // Most are too short to pay for a call to memcpy.
        itoa::Buffer::new().format(value).bytes().for_each(|digit| self.0.push(digit));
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
