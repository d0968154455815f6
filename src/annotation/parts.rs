//! What the lines of any dialect come down to.

use rustc_hash::FxHashMap;

use super::labels::Given;
use super::notes::{Cause, Notes};
use crate::reference::{Name, Names, Span, Strand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An exon from a row of refFlat, genePred or BED12. Its line holds the whole transcript.
    Block,
    Exon,
    Cds,
    /// A UTR, a start or stop codon, or another stretch of the spliced transcript.
    Region,
    /// An exon of GFF3 without a parent, under its own id.
    LoneExon,
    /// An exon or coding part whose GTF line names a gene but no transcript.
    OfGene,
    Transcript,
    Gene,
    /// Becomes a gene or, if it has a parent, a transcript.
    Pseudogene,
    /// TAIR gives each CDS a protein as a second parent.
    Protein,
    /// Any other feature with an id. It is a transcript if exons name it as their parent.
    Other,
}

impl Kind {
    /// Whether the line is the feature `id` itself, rather than a piece of it.
    pub fn declares(self) -> bool {
        matches!(self, Self::Transcript | Self::Gene | Self::Pseudogene | Self::Protein | Self::Other)
    }

    /// Whether it counts only where exon lines are missing.
    pub fn is_coding(self) -> bool {
        matches!(self, Self::Cds | Self::Region)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub id: Name,
    /// The gene, or in GFF3 the parent, of `id`.
    pub gene: Name,
    pub contig: Name,
    pub line: u32,
    pub span: Span,
    pub strand: Strand,
    pub kind: Kind,
    /// GTF's `exon_number`; 0 if absent or too large.
    pub number: u8,
    /// Why `span` or `strand` means nothing.
    pub fault: Option<Cause>,
}

impl Part {
    pub fn lies_in(&self, span: Span) -> bool {
        span.start <= self.span.start && self.span.end <= span.end
    }
}

#[derive(Default)]
pub struct Parts {
    pub parts: Vec<Part>,
    pub names: Names,
    pub labels: Given,
    /// The `ID` of each CDS line that has one and a parent, by ascending line.
    pub cds_ids: Vec<(u32, Name)>,
    /// The line of each gene, with the two names that other lines may know it by.
    pub gene_lines: Vec<(u32, [Name; 2])>,
    /// Whether features have GFF3's `ID`, which joins their lines.
    pub has_ids: bool,
    /// The `Parent` of each GFF3 transcript.
    pub parents: FxHashMap<Name, Name>,
    /// Circular contigs and their lengths.
    pub circular: FxHashMap<Name, u32>,
    pub notes: Notes,
    /// The lines so far, including the one being parsed.
    pub lines: u32,
}

impl Parts {
    /// Adds the parts of the lines that follow.
    pub fn append(&mut self, next: Self) {
        let names: Vec<Name> = next.names.iter().map(|text| self.names.add_text(text)).collect();
        let renamed = |name: Name| names[name.index()];
        self.parts.extend(next.parts.iter().map(|part| Part {
            id: renamed(part.id),
            gene: renamed(part.gene),
            contig: renamed(part.contig),
            line: self.lines + part.line,
            ..*part
        }));
        self.labels.transcripts.append(&next.labels.transcripts, &names);
        self.labels.genes.append(&next.labels.genes, &names);
        self.cds_ids.extend(next.cds_ids.iter().map(|&(line, id)| (self.lines + line, renamed(id))));
        self.gene_lines.extend(next.gene_lines.iter().map(|&(line, ids)| (self.lines + line, ids.map(renamed))));
        self.has_ids |= next.has_ids;
        for (id, parent) in next.parents {
            self.parents.entry(renamed(id)).or_insert(renamed(parent));
        }
        self.circular.extend(next.circular.iter().map(|(&contig, &length)| (renamed(contig), length)));
        self.notes.append(next.notes, self.lines);
        self.lines += next.lines;
    }
}
