//! The last column of GTF (`key "value";`) and of GFF3 (`key=value;`).

use std::borrow::Cow;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use memchr::memchr;
use memchr::memmem::Finder;

use super::columns::unquoted;

static REF_GENE: LazyLock<Finder> = LazyLock::new(|| Finder::new("ref_gene_id"));

/// The attributes that are of use, each empty if absent. The rest of the column is read only on demand.
#[derive(Default)]
pub struct Attributes<'a> {
    pub id: &'a [u8],
    /// A comma-separated list.
    pub parents: &'a [u8],
    pub transcript: &'a [u8],
    pub gene: &'a [u8],
    pub symbol: &'a [u8],
    /// That of the line's transcript or, on a gene's line in GFF3, of the gene.
    pub biotype: &'a [u8],
    pub gene_biotype: &'a [u8],
    pub ref_gene: &'a [u8],
    pub is_circular: &'a [u8],
    /// GFF3's `Name`, which on a gene's line is its symbol.
    pub name: &'a [u8],
    /// The list that `gffread --tlf` writes in place of exon lines, as in `1-100,201-300`.
    pub exons: &'a [u8],
    /// Whether values are percent-encoded.
    pub is_gff3: bool,
    pub unread: &'a [u8],
}

impl<'a> Attributes<'a> {
    /// Reads as far as is needed to know which transcript an exon belongs to.
    pub fn owner(column: &'a [u8]) -> Result<Self> {
        // Only GFF3 may have no attributes.
        let mut found = Self { unread: column, is_gff3: column == b".", ..Self::default() };
        found.read_until(Self::has_owner)?;
        Ok(found)
    }

    /// Reads on until the line's own id is known.
    pub fn read_id(&mut self) -> Result<()> {
        self.read_until(|found| !found.is_gff3 || !found.id.is_empty())
    }

    /// Reads on until its gene and its labels are known too.
    pub fn complete(&mut self) -> Result<()> {
        self.read_id()?;
        self.read_until(|found| ![found.gene, found.symbol, found.biotype].iter().any(|value| value.is_empty()))?;
        // Few files have it, and a search is much faster than reading all that is left.
        if REF_GENE.find(self.unread).is_some() { self.read_until(|_| false) } else { Ok(()) }
    }

    /// Each `Parent`, still encoded.
    pub fn each_parent(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        // Quotes may stand around each, or around the list.
        let list = Some(unquoted(self.parents)).filter(|list| !list.contains(&b'"')).unwrap_or(self.parents);
        list.split(|&byte| byte == b',').map(unquoted).filter(|parent| !parent.is_empty())
    }

    #[inline]
    fn read_until(&mut self, is_enough: impl Fn(&Self) -> bool) -> Result<()> {
        while !self.unread.is_empty() && !is_enough(self) {
            self.read_one()?;
        }
        Ok(())
    }

    pub fn decoded<'b>(&self, value: &'b [u8]) -> Cow<'b, [u8]> {
        if self.is_gff3 { percent_encoding::percent_decode(value).into() } else { value.into() }
    }

    pub fn has_owner(&self) -> bool {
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
                let value = &rest[usize::from(assigned)..end];
                (
                    if key == b"Parent" { value.trim_ascii() } else { unquoted(value) },
                    rest.get(end + 1..).unwrap_or_default(),
                )
            }
        };
        self.unread = unread;
        self.is_gff3 |= assigned;
        let slot = match key {
            b"transcript_id" => &mut self.transcript,
            b"gene_id" | b"geneID" => &mut self.gene,
            b"gene_name" | b"gene_symbol" | b"gene" | b"ref_gene_name" => &mut self.symbol,
            b"transcript_type" | b"transcript_biotype" | b"biotype" => &mut self.biotype,
            b"gene_type" | b"gene_biotype" => &mut self.gene_biotype,
            b"ref_gene_id" => &mut self.ref_gene,
            b"Is_circular" => &mut self.is_circular,
            // GTF that was converted from GFF3 keeps these as ordinary attributes.
            b"ID" if assigned => &mut self.id,
            b"Parent" if assigned => &mut self.parents,
            b"exons" if assigned => &mut self.exons,
            b"Name" | b"name" => &mut self.name,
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
