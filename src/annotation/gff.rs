//! GTF and GFF3: a feature on each line, with 1-based, closed coordinates.

use anyhow::Result;
use bstr::ByteSlice;
use memchr::memmem::Finder;
use smallvec::SmallVec;

use super::attributes::{self, Attributes};
use super::columns::{self, Columns, position};
use super::gff_line::Line;
use super::notes::Cause;
use super::ontology;
use super::parts::{Kind, Part, Parts};
use crate::reference::{Labels, Name, Position, Span, Strand};

/// A CDS follows its exon, and a UTR all the exons of its transcript, which are seldom more than this.
const RECENT_EXONS: usize = 32;

pub struct Parser {
    /// The columns that gave `owners`. The lines of a transcript mostly follow each other, and are looked up once.
    key: Key,
    /// The start of the last column, where that alone gave `owners`, so that a line that repeats it is not parsed.
    prefix: Vec<u8>,
    last: Last,
    owners: Owners,
    /// The exons that `owners` got in this run of lines.
    exons: Vec<Span>,
    exon_number: Finder<'static>,
}

#[derive(Default)]
struct Key {
    parents: Vec<u8>,
    transcript: Vec<u8>,
    gene: Vec<u8>,
}

impl Key {
    /// Takes a line's values, and says whether they are the same as before.
    fn update(&mut self, new: &Attributes) -> bool {
        let update = |kept: &mut Vec<u8>, new: &[u8]| {
            // memcmp is very slow on the dangling pointer of an empty slice: it took a third of the time.
            let is_same = kept.len() == new.len() && (new.is_empty() || kept == new);
            if !is_same {
                new.clone_into(kept);
            }
            is_same
        };
        update(&mut self.parents, new.parents)
            & update(&mut self.transcript, new.transcript)
            & update(&mut self.gene, new.gene)
    }
}

/// The names that the lines before had. Comparing with them is faster than looking a name up.
#[derive(Default)]
struct Last {
    contig: Name,
    gene: Name,
    transcript: Name,
    labels: Labels<Name>,
    /// The line of `transcript` gave its gene and symbol, so that the exon that follows need not be read for them.
    is_labelled: bool,
}

/// The transcripts that an exon or a coding part belongs to.
#[derive(Default)]
struct Owners {
    ids: SmallVec<Name, 4>,
    gene: Name,
    contig: Name,
    /// What the line is if it names no transcript, and `ids` holds its gene or the line's own id.
    stands_in: Option<Kind>,
}

impl Default for Parser {
    fn default() -> Self {
        Self {
            key: Default::default(),
            owners: Owners::default(),
            exons: Vec::new(),
            prefix: Vec::new(),
            last: Last::default(),
            exon_number: Finder::new("exon_number"),
        }
    }
}

impl Parser {
    pub fn parse(&mut self, text: &[u8], parts: &mut Parts) -> Result<()> {
        let mut rest = Columns::of(text);
        let cells: [_; 8] = std::array::from_fn(|_| rest.next());
        let [Some(contig), Some(source), Some(feature), Some(start), Some(end), _, Some(strand), Some(_)] = cells
        else {
            return if is_fasta(text) { Ok(()) } else { Err(columns::too_few(text, "GTF or GFF3", 9)) };
        };
        let Some(kind) = ontology::kind(feature) else { return Ok(()) };
        let column = attributes::unwrapped(rest.rest().unwrap_or_default());
        let mut part = located(kind, parts.lines, contig, [start, end], strand)?;
        let is_on_contig = parts.names[self.owners.contig].as_bytes() == contig;
        if kind.declares() || !is_on_contig || self.prefix.is_empty() || !column.starts_with(&self.prefix) {
            let mut line = Line { contig, source, feature, start, end, attributes: Attributes::owner(&column)? };
            if kind == Kind::Pseudogene {
                // Ensembl and WormBase give a pseudogene's transcripts the type of their gene.
                part.kind = if line.attributes.parents.is_empty() { Kind::Gene } else { Kind::Transcript };
            }
            if kind.declares() {
                line.attributes.complete()?;
                self.exons.clear();
                return self.declare(part, &line, parts);
            }
            let read = &column[..column.len() - line.attributes.unread.len()];
            let is_telling = line.attributes.has_owner() && read.ends_with(b";");
            (if is_telling { read } else { &[] }).clone_into(&mut self.prefix);
            if !self.key.update(&line.attributes) || !is_on_contig || !line.names_transcript() {
                self.owners = self.owners_of(kind, &mut line, parts)?;
                self.exons.clear();
            }
        }
        let Owners { ref ids, gene, contig, stands_in } = self.owners;
        if ids.is_empty() {
            parts.notes.add(Cause::NoId, parts.lines, "");
        }
        if kind == Kind::Exon {
            self.exons.push(part.span);
        } else if self.exons.iter().rev().take(RECENT_EXONS).any(|&exon| part.lies_in(exon)) {
            // It adds nothing, and such lines are half of most files.
            return Ok(());
        } else if kind == Kind::Cds && !self.key.parents.is_empty() {
            let mut attributes = Attributes::owner(&column)?;
            attributes.read_id()?;
            let id = parts.names.add(&attributes.decoded(attributes.id));
            parts.cds_ids.extend((id != Name::NONE).then_some((parts.lines, id)));
        }
        // The numbers tell copies apart, which a `Parent` cannot have.
        let numbered = if self.key.parents.is_empty() { self.exon_number.find(&column) } else { None };
        let number = numbered.map_or(0, |at| first_number(&column[at + "exon_number".len()..]));
        let part = Part { gene, contig, number, kind: stands_in.unwrap_or(kind), ..part };
        parts.parts.extend(ids.iter().map(|&id| Part { id, ..part }));
        Ok(())
    }

    fn owners_of(&mut self, kind: Kind, line: &mut Line, parts: &mut Parts) -> Result<Owners> {
        let mut ids = SmallVec::<_, 4>::new();
        let last = &mut self.last;
        let declared = last.transcript;
        if !line.attributes.parents.is_empty() {
            ids.extend(line.attributes.each_parent().map(|id| line.name_again(id, &mut last.transcript, parts)));
        }
        if ids.is_empty() && !line.attributes.transcript.is_empty() {
            ids.push(line.name_again(line.attributes.transcript, &mut last.transcript, parts));
        }
        let is_labelled = std::mem::take(&mut last.is_labelled) && ids.first() == Some(&declared);
        if !is_labelled {
            line.attributes.complete()?;
        }
        let contig = line.name_again(line.contig, &mut last.contig, parts);
        let gene = line.name_again(line.attributes.gene, &mut last.gene, parts);
        let mut stands_in = None;
        if ids.is_empty() {
            // Prokka's CDS lines stand alone. The UTRs of NCBI's viruses do too, but they are no transcripts.
            let is_alone = line.attributes.is_gff3 && gene == Name::NONE;
            let id = match kind {
                Kind::Cds if is_alone || !line.attributes.id.is_empty() => line.own_id(parts),
                Kind::Exon if is_alone => {
                    stands_in = Some(Kind::LoneExon);
                    line.own_id(parts)
                }
                _ => {
                    stands_in = Some(Kind::OfGene);
                    gene
                }
            };
            ids.extend((id != Name::NONE).then_some(id));
        }
        if let Some(&id) = ids.first().filter(|_| !is_labelled) {
            line.label_transcript(id, gene, &mut last.labels, parts);
        }
        Ok(Owners { ids, gene, contig, stands_in })
    }

    /// Adds the line of a gene, a transcript or another possible parent.
    fn declare(&mut self, part: Part, line: &Line, parts: &mut Parts) -> Result<()> {
        let attributes = &line.attributes;
        let parent = attributes.each_parent().next();
        let last = &mut self.last;
        let contig = line.name_again(line.contig, &mut last.contig, parts);
        let gene = line.name_again(parent.unwrap_or(attributes.gene), &mut last.gene, parts);
        parts.has_ids |= !attributes.id.is_empty();
        // In GTF, other lines carry the transcript_id as well: introns do, and in old GENCODE even genes.
        let id = match part.kind {
            Kind::Transcript if attributes.id.is_empty() && !attributes.transcript.is_empty() => {
                line.name(attributes.transcript, parts)
            }
            Kind::Transcript if attributes.is_gff3 => line.own_id(parts),
            _ => line.name(attributes.id, parts),
        };
        if part.kind == Kind::Gene {
            let symbol = if attributes.symbol.is_empty() { attributes.name } else { attributes.symbol };
            let biotype = [attributes.gene_biotype, attributes.biotype].into_iter().find(|value| !value.is_empty());
            let labels = Labels { symbol, biotype: biotype.unwrap_or_default(), ref_gene: &[] };
            last.labels = labels.zip(last.labels).map(|(label, mut last)| line.name_again(label, &mut last, parts));
            parts.labels.genes.offer(id.or(gene), last.labels);
            parts.gene_lines.push((parts.lines, [id.or(gene), gene.or(id)]));
        } else {
            line.label_transcript(id, gene, &mut last.labels, parts);
            (last.transcript, last.is_labelled) = (id, last.labels.symbol != Name::NONE && gene != Name::NONE);
        }
        let is_landmark = part.kind == Kind::Other && part.fault.is_none() && part.span.start == Position(0);
        if is_landmark && attributes.is_circular.eq_ignore_ascii_case(b"true") {
            parts.circular.insert(contig, part.span.length());
        }
        if id == Name::NONE {
            return Ok(());
        }
        if part.kind == Kind::Transcript && parent.is_some() {
            parts.parents.entry(id).or_insert(gene);
        }
        let own = Part { id, gene, contig, ..part };
        parts.parts.push(own);
        for (start, end) in attributes.exons.split(|&byte| byte == b',').filter_map(|exon| exon.split_once_str("-")) {
            let Part { span, fault, .. } = located(Kind::Exon, own.line, b".", [start, end], b".")?;
            parts.parts.push(Part { kind: Kind::Exon, span, fault: own.fault.or(fault), ..own });
        }
        Ok(())
    }
}

/// A part with its span or its fault, and no names yet.
#[inline]
fn located(kind: Kind, line: u32, contig: &[u8], [start, end]: [&[u8]; 2], strand: &[u8]) -> Result<Part> {
    let strand = columns::strand(strand);
    let span = match (position(start)?, position(end)?) {
        (None | Some(Position(0)), _) | (_, None) => Err(Cause::BadCoordinate),
        (Some(start), Some(end)) if end < start => Err(Cause::EndBeforeStart),
        _ if strand.is_none() => Err(Cause::BadStrand),
        _ if contig.is_empty() => Err(Cause::NoContig),
        (Some(start), Some(end)) => Ok(Span { start: start - 1, end }),
    };
    let (span, fault, strand) = (span.unwrap_or_default(), span.err(), strand.unwrap_or(Strand::Unknown));
    Ok(Part { id: Name::NONE, gene: Name::NONE, contig: Name::NONE, line, span, strand, kind, number: 0, fault })
}

/// The number at the start of ` "12"; ...` or `=12;...`, or 0.
fn first_number(text: &[u8]) -> u8 {
    let digits = text.iter().skip_while(|byte| b" =\"".contains(byte)).take_while(|byte| byte.is_ascii_digit());
    digits.map(|digit| digit - b'0').try_fold(0u8, |sum, digit| sum.checked_mul(10)?.checked_add(digit)).unwrap_or(0)
}

/// GFF3 may end in sequences. They are skipped line by line, so that files joined with `cat` lose nothing.
fn is_fasta(line: &[u8]) -> bool {
    line.starts_with(b">") || line.iter().all(|byte| byte.is_ascii_alphabetic() || b"*-".contains(byte))
}
