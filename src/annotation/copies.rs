//! Divides the parts that share an id and a contig into transcripts.

use super::notes::Cause;
use super::parts::{Kind, Part};
use crate::reference::{Name, Span, Strand};

/// No intron is known to be longer; gffread parts transcripts at this distance too.
const LONGEST_INTRON: u32 = 7_000_000;
/// Weaker signs of a second copy, such as a change of strand, count only beyond the distance of a usual intron.
const APART: u32 = 10_000;

/// Receives a transcript's own line, if any, and its pieces: at least one, sorted by position.
pub type Found<'a> = dyn FnMut(Option<&Part>, &[Part]) + 'a;

/// `declared` holds the lines of the feature itself and `pieces` its exons and coding parts, both in file order.
pub fn divide(declared: &mut Vec<Part>, pieces: &mut [Part], found: &mut Found) -> Result<(), Cause> {
    if pieces[0].kind == Kind::Block {
        pieces.chunk_by_mut(|a, b| a.line == b.line).for_each(|row| found(None, usable(row)));
        return Ok(());
    }
    if declared.len() > 1 {
        if let Some(starts) = in_file_order(declared, pieces) {
            for (own, range) in declared.iter().zip(starts.windows(2)) {
                found(Some(own), usable(&mut pieces[range[0]..range[1]]));
            }
            return Ok(());
        }
        declared.sort_unstable_by_key(|own| (own.span, own.line));
        declared.dedup_by_key(|own| own.span);
        if declared.windows(2).any(|pair| pair[1].span.start < pair[0].span.end) {
            return Err(Cause::Entangled);
        }
        // A piece without a position may belong to any of the copies.
        if let Some(cause) = pieces.iter().find_map(|piece| piece.fault) {
            return Err(cause);
        }
        pieces.sort_unstable_by_key(|piece| piece.span);
    }
    let owner = |piece: &Part| declared.partition_point(|own| own.span.start < piece.span.end).saturating_sub(1);
    for pieces in pieces.chunk_by_mut(|a, b| owner(a) == owner(b)) {
        match declared.get(owner(&pieces[0])) {
            Some(own) if pieces.iter().all(|piece| piece.lies_in(own.span)) => found(Some(own), usable(pieces)),
            own => undeclared(pieces, &mut |_, copy| found(own.filter(|own| !is_stranger(own, copy)), copy)),
        }
    }
    Ok(())
}

/// In GFF3, lines with one `ID` are one feature. Replaces them by one line, unless they show signs of copies, and
/// says whether it did. Those of a transcript that hold no exon are its exons.
pub fn join_lines(declared: &mut Vec<Part>, pieces: &mut Vec<Part>) -> bool {
    let mut lines = declared.clone();
    lines.sort_unstable_by_key(|own| (own.span, own.line));
    lines.dedup_by_key(|own| own.span);
    let mut exons: Vec<Span> = pieces.iter().filter(|piece| piece.kind == Kind::Exon).map(|exon| exon.span).collect();
    exons.sort_unstable();
    let inside = |own: &Part| {
        let [first, end] = [own.span.start, own.span.end].map(|at| exons.partition_point(|exon| exon.start < at));
        &exons[first..end]
    };
    let lengths = |own: &Part| -> Vec<u32> {
        let spans = Some(inside(own)).filter(|exons| !exons.is_empty()).unwrap_or(std::slice::from_ref(&own.span));
        spans.iter().map(|span| span.length()).collect()
    };
    let belong_together = |a: &Part, b: &Part| {
        let is_copy = gap(a, b) > LONGEST_INTRON || gap(a, b) > APART && lengths(a) == lengths(b);
        a.span.end <= b.span.start && (a.gene, a.strand, a.fault, b.fault) == (b.gene, b.strand, None, None) && !is_copy
    };
    let (Some(span), [first, _, ..]) = (extent(&lines), &lines[..]) else { return false };
    if !lines.windows(2).all(|pair| belong_together(&pair[0], &pair[1])) {
        return false;
    }
    let empty = lines.iter().filter(|own| own.kind == Kind::Transcript && inside(own).is_empty());
    pieces.extend(empty.map(|own| Part { kind: Kind::Exon, ..*own }));
    *declared = vec![Part { span, line: declared[0].line, ..*first }];
    true
}

/// Whether a line is that of another gene's transcript: NCBI's GTF gives many genes `unknown_transcript_1`.
fn is_stranger(own: &Part, copy: &[Part]) -> bool {
    let is_apart = |piece: &Part| piece.span.end <= own.span.start || own.span.end <= piece.span.start;
    own.fault.is_none() && copy.iter().all(|piece| ![Name::NONE, own.gene].contains(&piece.gene) && is_apart(piece))
}

/// Where each transcript's pieces start, if each line is followed by pieces that just fill its bounds.
fn in_file_order(declared: &[Part], pieces: &[Part]) -> Option<Vec<usize>> {
    let after = |own: &Part| pieces.partition_point(|piece| piece.line < own.line);
    let starts: Vec<usize> = declared.iter().map(after).chain([pieces.len()]).collect();
    let fills = |(own, range): (&Part, &[usize])| extent(&pieces[range[0]..range[1]]) == Some(own.span);
    (starts[0] == 0 && declared.iter().zip(starts.windows(2)).all(fills)).then_some(starts)
}

/// With no line that bounds the transcript, copies show in gene ids, exon numbers, distances and repeats.
fn undeclared(pieces: &mut [Part], found: &mut Found) {
    let first_gene = pieces.iter().fold(Name::NONE, |gene, piece| gene.or(piece.gene));
    pieces.sort_unstable_by_key(|piece| piece.gene.or(first_gene));
    for pieces in pieces.chunk_by_mut(|a, b| a.gene.or(first_gene) == b.gene.or(first_gene)) {
        let pieces = usable(pieces);
        if pieces.iter().any(|piece| piece.fault.is_some()) {
            found(None, pieces);
        } else if let Some(copies) = numbered_copies(pieces) {
            copies.iter().for_each(|copy| found(None, copy));
        } else {
            let turns = |a: &Part, b: &Part| a.strand != b.strand && ![a.strand, b.strand].contains(&Strand::Unknown);
            let joined = |a: &Part, b: &Part| gap(a, b) <= if turns(a, b) { APART } else { LONGEST_INTRON };
            pieces.chunk_by(joined).flat_map(|near| near.chunks(period(near))).for_each(|copy| found(None, copy));
        }
    }
}

/// The copies, if the exon numbers run through 1 to n, up or down, more than once.
fn numbered_copies(pieces: &[Part]) -> Option<Vec<&[Part]>> {
    pieces.iter().filter(|piece| piece.number == 1).nth(1)?;
    let (mut copies, mut rest) = (Vec::new(), pieces);
    while let Some(first) = rest.first() {
        let is_next = |(index, piece): &(usize, &Part)| match first.number {
            1 => usize::from(piece.number) == 1 + index,
            top => usize::from(piece.number) + index == usize::from(top) && piece.number > 0,
        };
        let length = rest.iter().enumerate().take_while(is_next).count();
        let (copy, after) = rest.split_at(length);
        let last = copy.last().filter(|last| first.number == 1 || last.number == 1)?;
        // Some converters number every exon 1.
        if after.first().is_some_and(|next| gap(last, next) <= if length == 1 { APART } else { 0 }) {
            return None;
        }
        copies.push(copy);
        rest = after;
    }
    Some(copies)
}

/// The number of exons after which the same run of exons starts again, further away than any of its introns.
fn period(pieces: &[Part]) -> usize {
    let length = |piece: &Part| piece.span.length();
    let intron = |after: usize| gap(&pieces[after], &pieces[after + 1]);
    let repeats = |&period: &usize| {
        let introns = || (0..pieces.len() - 1).filter(|after| (after + 1) % period != 0);
        let widest = || introns().map(intron).fold(APART, u32::max);
        pieces.len().is_multiple_of(period)
            && pieces.iter().zip(&pieces[period..]).all(|(a, b)| length(a) == length(b))
            // Exons that all have one length show no repeat by themselves.
            && (pieces.iter().any(|piece| length(piece) != length(&pieces[0]))
                || introns().all(|after| intron(after) == intron(after % period)))
            && (period - 1..pieces.len() - 1).step_by(period).map(intron).min() > Some(widest())
    };
    (2..=pieces.len() / 2).find(repeats).unwrap_or(pieces.len())
}

/// Sorts the pieces by position, and leaves out the coding ones that the exons account for.
fn usable(pieces: &mut [Part]) -> &[Part] {
    pieces.sort_unstable_by_key(|piece| (piece.kind.is_coding(), piece.span));
    let exons = pieces.partition_point(|piece| !piece.kind.is_coding());
    let mut kept = exons;
    for index in exons..pieces.len() {
        if exons == 0 || adds_to(&pieces[..exons], &pieces[index]) {
            pieces.swap(kept, index);
            kept += 1;
        }
    }
    pieces[..kept].sort_unstable_by_key(|piece| piece.span);
    &pieces[..kept]
}

/// Whether a coding part shows a missing exon, or runs on past the first or last. It never moves a splice site:
/// some files write a CDS or a split stop codon straight across an intron.
fn adds_to(exons: &[Part], coding: &Part) -> bool {
    let Span { start, end } = coding.span;
    let before = exons.partition_point(|exon| exon.span.end < start);
    let after = exons.partition_point(|exon| exon.span.start <= end);
    let adds = match exons.get(before..after) {
        Some([]) => true,
        Some([exon]) => before == 0 && start < exon.span.start || after == exons.len() && exon.span.end < end,
        _ => false,
    };
    adds && coding.fault.is_none()
}

fn extent(pieces: &[Part]) -> Option<Span> {
    pieces.iter().map(|piece| piece.span).reduce(Span::joined)
}

fn gap(left: &Part, right: &Part) -> u32 {
    right.span.start.0.saturating_sub(left.span.end.0)
}
