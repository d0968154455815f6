//! GTF and GFF3: a feature on each line, with 1-based, closed coordinates.

use anyhow::Result;
use bstr::ByteSlice;
use memchr::memmem::Finder;
use smallvec::SmallVec;

use super::attributes::{self, Attributes};
use super::columns::{self, Columns, position};
use super::notes::Cause;
use super::parts::{Kind, Part, Parts};
use crate::reference::{Name, Position, Span, Strand};

/// A CDS follows its exon, and a UTR all the exons of its transcript, which are seldom more than this.
const RECENT_EXONS: usize = 32;

pub struct Parser {
    /// The columns that gave `owners`. The lines of a transcript mostly follow each other, and are looked up once.
    key: [Vec<u8>; 4],
    owners: Owners,
    /// The exons that `owners` got in this run of lines.
    exons: Vec<Span>,
    exon_number: Finder<'static>,
}

/// The transcripts that an exon or a coding part belongs to.
#[derive(Default)]
struct Owners {
    ids: SmallVec<[Name; 4]>,
    gene: Name,
    contig: Name,
    /// The line names only a gene, which `ids` holds.
    is_gene: bool,
}

impl Default for Parser {
    fn default() -> Self {
        Self {
            key: Default::default(),
            owners: Owners::default(),
            exons: Vec::new(),
            exon_number: Finder::new("exon_number"),
        }
    }
}

impl Parser {
    pub fn parse(&mut self, line: &[u8], parts: &mut Parts) -> Result<()> {
        let mut rest = Columns::of(line);
        let cells: [_; 8] = std::array::from_fn(|_| rest.next());
        let [Some(contig), _, Some(feature), Some(start), Some(end), _, Some(strand), Some(_)] = cells else {
            return if is_fasta(line) { Ok(()) } else { Err(columns::too_few(line, "GTF or GFF3", 9)) };
        };
        let Some(kind) = kind(feature) else { return Ok(()) };
        let column = attributes::unwrapped(rest.0.unwrap_or_default());
        let mut attributes = Attributes::owner(&column)?;
        // Ensembl and WormBase give a pseudogene's transcripts the type of their gene.
        let is_child = kind == Kind::Gene && !attributes.parents.is_empty() && feature.ends_with(b"pseudogene");
        let kind = if is_child { Kind::Transcript } else { kind };
        let place = |line| placed(kind, line, contig, [start, end], strand);
        if kind == Kind::Other && start == b"1" && column.contains_str("Is_circular=true") {
            let contig = parts.names.add(&attributes.decoded(contig));
            parts.circular.extend(position(end)?.map(|end| (contig, end.0)));
        }
        if kind.declares() {
            attributes.complete()?;
            self.exons.clear();
            return declare(place(parts.lines)?, contig, &attributes, parts);
        }
        let key = [contig, attributes.parents, attributes.transcript, attributes.gene];
        // memcmp is very slow on the dangling pointer of an empty slice: it took a third of the time.
        let same = |(kept, new): (&Vec<u8>, &[u8])| kept.len() == new.len() && (new.is_empty() || kept == new);
        if !self.key.iter().zip(key).all(same) || attributes.parents.is_empty() && attributes.transcript.is_empty() {
            for (kept, new) in self.key.iter_mut().zip(key) {
                new.clone_into(kept);
            }
            attributes.complete()?;
            self.owners = Owners::of(feature, contig, &attributes, parts);
            self.exons.clear();
        }
        let Owners { ref ids, gene, contig, is_gene } = self.owners;
        if ids.is_empty() {
            parts.notes.add(Cause::NoId, parts.lines, "");
        }
        let part = place(parts.lines)?;
        if kind == Kind::Exon {
            self.exons.push(part.span);
        } else if self.exons.iter().rev().take(RECENT_EXONS).any(|&exon| part.lies_in(exon)) {
            // It adds nothing, and such lines are half of most files.
            return Ok(());
        }
        let number = self.exon_number.find(&column).map_or(0, |at| first_number(&column[at + "exon_number".len()..]));
        let part = Part { gene, contig, number, kind: if is_gene { Kind::OfGene } else { kind }, ..part };
        parts.parts.extend(ids.iter().map(|&id| Part { id, ..part }));
        Ok(())
    }
}

impl Owners {
    fn of(feature: &[u8], contig: &[u8], attributes: &Attributes, parts: &mut Parts) -> Self {
        let mut add = |value| parts.names.add(&attributes.decoded(value));
        let (contig, gene) = (add(contig), add(attributes.gene));
        let parents = attributes.parents.split(|&byte| byte == b',');
        let mut ids: SmallVec<_> = parents.map(<[u8]>::trim_ascii).filter(|id| !id.is_empty()).map(&mut add).collect();
        let mut is_gene = false;
        if ids.is_empty() {
            // Prokka's CDS lines stand alone. The UTRs of NCBI's viruses do too, but they are no transcripts.
            let own =
                if feature.eq_ignore_ascii_case(b"CDS") || feature == b"SO:0000316" { attributes.id } else { b"" };
            let id = add(attributes.transcript).or(add(own));
            is_gene = id == Name::NONE;
            ids.extend(Some(id.or(gene)).filter(|&id| id != Name::NONE));
        }
        if let Some(&id) = ids.first() {
            parts.add_symbol(gene.or(id), &attributes.decoded(attributes.symbol));
        }
        Self { ids, gene, contig, is_gene }
    }
}

/// Adds the line of a gene, a transcript or another possible parent.
fn declare(part: Part, contig: &[u8], attributes: &Attributes, parts: &mut Parts) -> Result<()> {
    let mut add = |value| parts.names.add(&attributes.decoded(value));
    let parent = attributes.parents.split(|&byte| byte == b',').next().unwrap_or_default().trim_ascii();
    let (contig, gene) = (add(contig), add(if parent.is_empty() { attributes.gene } else { parent }));
    // In GTF, other lines carry the transcript_id as well: introns do, and in old GENCODE even genes.
    let is_transcript = attributes.id.is_empty() && part.kind == Kind::Transcript;
    let id = add(if is_transcript { attributes.transcript } else { attributes.id });
    if part.kind == Kind::Gene {
        let symbol = if attributes.symbol.is_empty() { attributes.name } else { attributes.symbol };
        parts.add_symbol(id.or(gene), &attributes.decoded(symbol));
    } else {
        parts.add_symbol(gene.or(id), &attributes.decoded(attributes.symbol));
    }
    if id == Name::NONE {
        return Ok(());
    }
    if part.kind == Kind::Transcript && !parent.is_empty() {
        parts.parents.entry(id).or_insert(gene);
    }
    let own = Part { id, gene, contig, ..part };
    parts.parts.push(own);
    for (start, end) in attributes.exons.split(|&byte| byte == b',').filter_map(|exon| exon.split_once_str("-")) {
        let Part { span, fault, .. } = placed(Kind::Exon, own.line, b".", [start, end], b".")?;
        parts.parts.push(Part { kind: Kind::Exon, span, fault: own.fault.or(fault), ..own });
    }
    Ok(())
}

/// A part with its place or its fault, and no names yet.
#[inline]
fn placed(kind: Kind, line: u32, contig: &[u8], [start, end]: [&[u8]; 2], strand: &[u8]) -> Result<Part> {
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

/// Nothing for the types that are many and never part or parent of a transcript.
#[inline]
fn kind(feature: &[u8]) -> Option<Kind> {
    let ends = |suffixes: &[&str]| {
        let tail = |suffix: &str| &feature[feature.len().saturating_sub(suffix.len())..];
        suffixes.iter().any(|suffix| tail(suffix).eq_ignore_ascii_case(suffix.as_bytes()))
    };
    // GFF3 allows the Sequence Ontology's accessions in place of its names.
    Some(match feature {
        b"exon" => Kind::Exon,
        b"CDS" => Kind::Coding,
        _ if ends(&["exon", "SO:0000147"]) => Kind::Exon,
        // A part of a protein, whose parent is a CDS.
        _ if ends(&["region_of_cds"]) => return None,
        _ if ends(&["nontranslating_cds"]) => Kind::Transcript,
        _ if ends(&["cds", "utr", "utr5", "utr3", "start_codon", "stop_codon", "SO:0000316"]) => Kind::Coding,
        _ if ends(&["transcript", "rna", "SO:0000234", "SO:0000673"]) => Kind::Transcript,
        _ if ends(&["gene", "SO:0000704"]) => Kind::Gene,
        _ if ends(&["protein", "polypeptide"]) => Kind::Protein,
        _ if ends(&["intron", "match", "match_part"]) => return None,
        _ => Kind::Other,
    })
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
