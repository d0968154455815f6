//! The names and labels on one line of GTF or GFF3.

use super::attributes::Attributes;
use super::notes::Cause;
use super::ontology;
use super::parts::Parts;
use crate::reference::{Labels, Name};

/// The columns of a line that are of use.
pub struct Line<'a> {
    pub contig: &'a [u8],
    pub source: &'a [u8],
    pub feature: &'a [u8],
    pub start: &'a [u8],
    pub end: &'a [u8],
    pub attributes: Attributes<'a>,
}

impl Line<'_> {
    pub fn names_transcript(&self) -> bool {
        !self.attributes.parents.is_empty() || !self.attributes.transcript.is_empty()
    }

    pub fn name(&self, value: &[u8], parts: &mut Parts) -> Name {
        parts.names.add(&self.attributes.decoded(value))
    }

    /// As [`Self::name`], for a value that is often the `last` one.
    #[inline]
    pub fn name_again(&self, value: &[u8], last: &mut Name, parts: &mut Parts) -> Name {
        if value.is_empty() {
            return Name::NONE;
        }
        if parts.names[*last].as_bytes() != value || value.contains(&b'%') {
            *last = self.name(value, parts);
        }
        *last
    }

    /// GFF3 asks for an `ID` only where a feature has children or several lines.
    pub fn own_id(&self, parts: &mut Parts) -> Name {
        let Self { contig, feature, start, end, ref attributes, .. } = *self;
        if !attributes.id.is_empty() {
            return self.name(attributes.id, parts);
        }
        let called = if attributes.name.is_empty() { feature } else { attributes.name };
        let id = self.name(&[called, b"@", contig, b":", start, b"-", end].concat(), parts);
        parts.notes.add(Cause::Unnamed, parts.lines, &parts.names[id]);
        id
    }

    pub fn label_transcript(&self, id: Name, gene: Name, last: &mut Labels<Name>, parts: &mut Parts) {
        let Attributes { symbol, biotype, gene_biotype, ref_gene, .. } = self.attributes;
        let biotype = match biotype {
            [] if !self.attributes.is_gff3 && ontology::is_biotype(self.source) => self.source,
            [] => gene_biotype,
            own => own,
        };
        let labels = Labels { symbol, biotype, ref_gene };
        *last = labels.zip(*last).map(|(label, mut last)| self.name_again(label, &mut last, parts));
        parts.labels.transcripts.offer(id, *last);
        parts.labels.genes.offer(gene, Labels { symbol: last.symbol, ..Labels::default() });
    }
}
