//! The last column of GTF (`key "value";`) and of GFF3 (`key=value;`).

use std::borrow::Cow;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use memchr::memchr;

use super::columns::unquoted;

/// The attributes that place a line, each empty if absent. The rest of the column is read only on demand.
#[derive(Default)]
pub struct Attributes<'a> {
    pub id: &'a [u8],
    /// A comma-separated list.
    pub parents: &'a [u8],
    pub transcript: &'a [u8],
    pub gene: &'a [u8],
    pub symbol: &'a [u8],
    /// GFF3's `Name`, which on a gene's line is its symbol.
    pub name: &'a [u8],
    /// The list that `gffread --tlf` writes in place of exon lines, as in `1-100,201-300`.
    pub exons: &'a [u8],
    /// Whether values are percent-encoded.
    pub is_gff3: bool,
    unread: &'a [u8],
}

impl<'a> Attributes<'a> {
    /// Reads as far as is needed to know which transcript an exon belongs to.
    pub fn owner(column: &'a [u8]) -> Result<Self> {
        let mut found = Self { unread: column, ..Self::default() };
        while !found.unread.is_empty() && !found.has_owner() {
            found.read_one()?;
        }
        Ok(found)
    }

    /// Reads on until the line's own id, its gene and the gene's symbol are known too.
    pub fn complete(&mut self) -> Result<()> {
        let lacks_id = |found: &Self| found.is_gff3 && found.id.is_empty();
        while !self.unread.is_empty() && (self.gene.is_empty() || self.symbol.is_empty() || lacks_id(self)) {
            self.read_one()?;
        }
        Ok(())
    }

    pub fn decoded(&self, value: &'a [u8]) -> Cow<'a, [u8]> {
        if self.is_gff3 { percent_encoding::percent_decode(value).into() } else { value.into() }
    }

    fn has_owner(&self) -> bool {
        if self.is_gff3 { !self.parents.is_empty() } else { !self.transcript.is_empty() && !self.gene.is_empty() }
    }

    #[inline]
    fn read_one(&mut self) -> Result<()> {
        let text = self.unread.trim_ascii_start();
        let ends_key = |byte: &u8| matches!(byte, b' ' | b'=' | b'"' | b';' | b'\t');
        let (key, rest) = text.split_at(text.iter().position(ends_key).unwrap_or(text.len()));
        let rest = rest.trim_ascii_start();
        let assigned = rest.first() == Some(&b'=');
        let (value, unread) = match rest {
            [b'"', quoted @ ..] => match memchr(b'"', quoted) {
                Some(end) => (&quoted[..end], quoted[end + 1..].strip_prefix(b";").unwrap_or(&quoted[end + 1..])),
                None if key.ends_with(b"_id") => bail!("the quote after {} is not closed", key.as_bstr()),
                None => (quoted, &[][..]),
            },
            _ => {
                let end = memchr(b';', rest).unwrap_or(rest.len());
                (unquoted(&rest[usize::from(assigned)..end]), rest.get(end + 1..).unwrap_or_default())
            }
        };
        self.unread = unread;
        self.is_gff3 |= assigned;
        let slot = match key {
            b"transcript_id" => &mut self.transcript,
            b"gene_id" | b"geneID" => &mut self.gene,
            b"gene_name" | b"gene_symbol" | b"gene" | b"ref_gene_name" => &mut self.symbol,
            // GTF that was converted from GFF3 keeps these as ordinary attributes.
            b"ID" if assigned => &mut self.id,
            b"Parent" if assigned => &mut self.parents,
            b"exons" if assigned => &mut self.exons,
            b"Name" => &mut self.name,
            _ => return Ok(()),
        };
        if slot.is_empty() {
            *slot = value;
        }
        Ok(())
    }
}

/// Undoes the quoting of a whole column by a spreadsheet (`""`) or by R (`\"`).
pub fn unwrapped(column: &[u8]) -> Cow<'_, [u8]> {
    match column.trim_ascii() {
        [b'"', inner @ .., b'"'] if inner.contains(&b'\\') => inner.replace("\\\"", "\"").into(),
        [b'"', inner @ .., b'"'] => inner.replace("\"\"", "\"").into(),
        column => column.into(),
    }
}
