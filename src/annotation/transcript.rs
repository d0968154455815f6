//! Makes a valid transcript of its pieces, and gives copies distinct names.

use super::notes::{Cause, Notes};
use super::parts::{Kind, Part};
use crate::reference::{Name, Names, Span, Strand};

/// Few introns are longer, so where only the id joins two exons across more, the user is told.
const RARE_INTRON: u32 = 500_000;

/// A ribosome skips a base or two where it shifts its frame, and no intron is that short.
const FRAMESHIFT: u32 = 2;

/// What a transcript was made from.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Pieces,
    /// Its own line, which has no children.
    OwnLine,
    SeveralLines,
    /// Pieces whose parent is a gene.
    Gene,
    LoneExon,
}

pub struct Transcript {
    pub basis: Basis,
    pub id: Name,
    /// Replaces an id that several transcripts have.
    pub distinct_name: Option<Box<str>>,
    pub gene: Name,
    pub contig: Name,
    pub strand: Strand,
    /// Its first line, which sets its row in the result.
    pub line: u32,
    pub exons: Box<[Span]>,
}

impl Transcript {
    /// `own` is the transcript's own line. The pieces, at least one, are sorted by position.
    pub fn repaired(own: Option<&Part>, pieces: &[Part], name: &str, notes: &mut Notes) -> Option<Self> {
        if let Some((line, cause)) = pieces.iter().filter_map(|piece| Some((piece.line, piece.fault?))).min() {
            notes.add(cause, line, name);
            return None;
        }
        let line = own.into_iter().chain(pieces).map(|part| part.line).min()?;
        let mut note = |cause| notes.add(cause, line, name);
        let mut strands = pieces.iter().map(|piece| piece.strand).filter(|&strand| strand != Strand::Unknown);
        let declared = own.map_or(Strand::Unknown, |own| own.strand);
        let strand = strands.next().unwrap_or(declared);
        if strands.any(|other| other != strand) {
            note(Cause::BothStrands);
            return None;
        }
        if declared != strand && declared != Strand::Unknown {
            note(Cause::StrandOfExons);
        }
        let coding = pieces.iter().filter(|piece| piece.kind.is_coding()).count();
        let skip = if coding == pieces.len() { FRAMESHIFT } else { 0 };
        if skip > 0 && pieces.windows(2).any(|pair| (1..=skip).any(|gap| pair[0].span.end + gap == pair[1].span.start))
        {
            note(Cause::Frameshift);
        }
        let (exons, overlap) = merged(pieces, skip);
        let extent = Span { start: exons[0].start, end: exons[exons.len() - 1].end };
        let is_unconfirmed = own.is_none() && pieces[0].kind != Kind::Block && pieces[0].number == 0;
        if is_unconfirmed && exons.windows(2).any(|pair| pair[1].start - pair[0].end > RARE_INTRON) {
            note(Cause::LongIntron);
        }
        let bounds = own.filter(|own| own.kind == Kind::Transcript && own.fault.is_none());
        match pieces[0].kind {
            Kind::OfGene => note(Cause::NamedAfterGene),
            _ if coding == pieces.len() => note(Cause::NoExons),
            _ if coding > 0 => note(Cause::CodingOutsideExons),
            _ if overlap => note(Cause::MergedExons),
            // The sign of a file that was cut between two lines.
            _ if bounds.is_some_and(|own| !own.lies_in(extent)) => note(Cause::ShorterThanDeclared),
            _ => {}
        }
        let gene = own.into_iter().chain(pieces).fold(Name::NONE, |gene, part| gene.or(part.gene));
        let Part { id, contig, kind, .. } = pieces[0];
        let basis = match kind {
            Kind::Transcript => Basis::OwnLine,
            Kind::LoneExon => Basis::LoneExon,
            _ => Basis::Pieces,
        };
        let mut transcript = Self { basis, id, distinct_name: None, gene, contig, strand, line, exons };
        // Without exon lines, the transcript's line alone shows its UTRs.
        if let Some(own) = bounds.filter(|own| coding == pieces.len() && own.span.overlap(extent) == extent.length()) {
            transcript.extend_to(own.span);
        }
        Some(transcript)
    }

    pub fn extent(&self) -> Span {
        Span { start: self.exons[0].start, end: self.exons[self.exons.len() - 1].end }
    }

    /// Moves the outer ends of the first and last exon out to `bounds`.
    pub fn extend_to(&mut self, bounds: Span) {
        let last = self.exons.len() - 1;
        (self.exons[0].start, self.exons[last].end) = (bounds.start, bounds.end);
    }
}

/// The union of the pieces and of gaps up to `skip`, and whether any two overlap.
fn merged(pieces: &[Part], skip: u32) -> (Box<[Span]>, bool) {
    let (mut exons, mut overlap) = (Vec::<Span>::with_capacity(pieces.len()), false);
    for piece in pieces {
        match exons.last_mut() {
            Some(last) if piece.span.start <= last.end + skip => {
                overlap |= piece.span.start < last.end;
                last.end = last.end.max(piece.span.end);
            }
            _ => exons.push(piece.span),
        }
    }
    (exons.into(), overlap)
}

/// Drops exact repeats among the transcripts of one id, and names the rest by position, whatever their order in the file.
pub fn tell_apart(copies: &mut Vec<Transcript>, names: &Names, notes: &mut Notes) {
    fn identity<'a>(copy: &'a Transcript, names: &'a Names) -> (&'a str, &'a [Span], Strand, &'a str) {
        (&names[copy.contig], &copy.exons, copy.strand, &names[copy.gene])
    }
    copies.sort_unstable_by(|a, b| (identity(a, names), a.line).cmp(&(identity(b, names), b.line)));
    copies.dedup_by(|copy, kept| {
        let is_repeat = identity(copy, names) == identity(kept, names);
        if is_repeat {
            notes.add(Cause::Repeated, copy.line, &names[copy.id]);
        }
        is_repeat
    });
    let [first, _, ..] = &copies[..] else { return };
    notes.add(Cause::Copies, copies.iter().fold(first.line, |line, copy| line.min(copy.line)), &names[first.id]);
    for neighbours in copies.chunk_by_mut(|a, b| (a.contig, a.exons[0].start) == (b.contig, b.exons[0].start)) {
        let Transcript { id, contig, exons, .. } = &neighbours[0];
        // With no `@` after the one put in here, the names made from two ids cannot be the same.
        let contig = names[*contig].replace('%', "%25").replace('@', "%40");
        let name = format!("{}@{contig}:{}", &names[*id], exons[0].start.one_based());
        let candidates = std::iter::once(name.clone()).chain((2..).map(|serial: usize| format!("{name}_{serial}")));
        for (copy, name) in neighbours.iter_mut().zip(candidates.filter(|name| !names.contains(name))) {
            copy.distinct_name = Some(name.into());
        }
    }
}
