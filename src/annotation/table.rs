//! refFlat, genePred and BED12: a transcript on each line, with 0-based, half-open coordinates.

use anyhow::Result;
use bstr::ByteSlice;
use smallvec::SmallVec;

use super::columns::{self, Columns, integer, position, within_limit};
use super::notes::Cause;
use super::parts::{Kind, Part, Parts};
use crate::reference::{Position, Span, Strand};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    GenePred,
    /// genePred after UCSC's bin column.
    Binned,
    /// genePred after a gene column.
    RefFlat,
    Bed12,
}

type Exons = SmallVec<Span, 32>;

impl Layout {
    /// Gene ids may be numbers too, so a first column is a bin only if most rows hold their own bin there, or 0, or
    /// if the gene has a later column.
    pub fn binned_or_refflat<'a>(rows: impl Iterator<Item = Vec<&'a [u8]>>) -> Self {
        let is_binned = |row: &[&[u8]]| {
            let [first, start, end] = [0, 4, 5].map(|at| row.get(at).copied().and_then(integer));
            let first = first?;
            Some(first == 0 || Some(first) == bin(start?, end?) || !name2(&row[1..]).is_empty())
        };
        let votes: isize = rows.map(|row| if is_binned(&row) == Some(true) { 1 } else { -1 }).sum();
        if votes > 0 { Self::Binned } else { Self::RefFlat }
    }

    pub fn parse(self, line: &[u8], parts: &mut Parts) -> Result<()> {
        let mut row: SmallVec<&[u8], 16> = Columns::of(line).take(16).collect();
        let (dialect, width) = match self {
            Self::GenePred => ("genePred", 10),
            Self::Binned => ("genePred with a bin column", 11),
            Self::RefFlat => ("refFlat", 11),
            Self::Bed12 => ("BED12", 12),
        };
        // The empty lists of a row without exons went with the padding at its end.
        if row.len() == width - 2 && row[width - 3] == b"0" {
            row.resize(width, b"");
        }
        if row.len() < width {
            return Err(columns::too_few(line, dialect, width));
        }
        let ([id, gene, contig, strand], exons) = if self == Self::Bed12 {
            ([row[3], bed_gene(&row), row[0], row[5]], bed_exons(&row)?)
        } else {
            let own = &row[width - 10..];
            let gene = if self == Self::RefFlat { row[0] } else { name2(own) };
            ([own[0], gene, own[1], own[2]], genepred_exons(own)?)
        };
        if id.is_empty() {
            parts.notes.add(Cause::NoId, parts.lines, "");
            return Ok(());
        }
        let strand = columns::strand(strand);
        let fault = exons.as_ref().err().copied();
        let fault = fault.or(strand.is_none().then_some(Cause::BadStrand));
        let fault = fault.or(contig.is_empty().then_some(Cause::NoContig));
        let [contig, gene, id] = [contig, gene, id].map(|name| parts.names.add(name));
        let (line, strand) = (parts.lines, strand.unwrap_or(Strand::Unknown));
        let part = |&span| Part { id, gene, contig, line, span, strand, kind: Kind::Block, number: 0, fault };
        parts.parts.extend(exons.as_deref().unwrap_or(&[Span::default()]).iter().map(part));
        Ok(())
    }
}

/// The gene of an extended genePred row. knownGene has no score before that column, and an alignment id in it.
fn name2<'a>(row: &[&'a [u8]]) -> &'a [u8] {
    match row.get(10..12) {
        Some(&[score, name]) if integer(score).is_some() || row.len() >= 15 => name,
        _ => b"",
    }
}

/// BED has no column for the gene, but `gffread --bed` adds one of attributes.
fn bed_gene<'a>(row: &[&'a [u8]]) -> &'a [u8] {
    let gene = |column: &&'a [u8]| column.split_str(";").find_map(|attribute| attribute.strip_prefix(b"geneID="));
    row.get(12).and_then(gene).unwrap_or_default()
}

/// UCSC's smallest bin that holds a range. Bins of 2^17 bases nest in eights; past 2^29 there is a second set.
fn bin(start: u64, end: u64) -> Option<u64> {
    let (base, levels) = if end <= 1 << 29 { (0, 5) } else { (4681, 6) };
    (0..levels).find_map(|level| {
        let (shift, coarser_bins) = (17 + 3 * level, ((1 << (3 * (levels - 1 - level))) - 1) / 7);
        (start >> shift == end.saturating_sub(1) >> shift).then_some(base + coarser_bins + (start >> shift))
    })
}

fn genepred_exons(row: &[&[u8]]) -> Result<Result<Exons, Cause>> {
    exons(row[7], [row[8], row[9]], |start, end| Ok(Span { start, end }))
}

fn bed_exons(row: &[&[u8]]) -> Result<Result<Exons, Cause>> {
    let (Some(first), Some(last)) = (position(row[1])?, position(row[2])?) else {
        return Ok(Err(Cause::BadCoordinate));
    };
    let exons = exons(row[9], [row[11], row[10]], |offset, size| {
        let start = within_limit(u64::from(first.0 + offset.0))?;
        Ok(Span { start, end: within_limit(u64::from(start.0 + size.0))? })
    })?;
    Ok(exons
        .and_then(|exons| if exons.iter().all(|exon| exon.end <= last) { Ok(exons) } else { Err(Cause::BadBlocks) }))
}

/// Pairs two comma-separated lists. The outer error ends the run, the inner one costs only the transcript.
fn exons(
    count: &[u8],
    lists: [&[u8]; 2],
    exon: impl Fn(Position, Position) -> Result<Span>,
) -> Result<Result<Exons, Cause>> {
    let [mut firsts, mut seconds] =
        lists.map(|list| list.strip_suffix(b",").unwrap_or(list).split(|&byte| byte == b','));
    let mut exons = Exons::new();
    for _ in 0..integer(count).unwrap_or(0) {
        let (Some(first), Some(second)) = (firsts.next(), seconds.next()) else { return Ok(Err(Cause::BadBlocks)) };
        let (Some(first), Some(second)) = (position(first.trim_ascii())?, position(second.trim_ascii())?) else {
            return Ok(Err(Cause::BadCoordinate));
        };
        let exon = exon(first, second)?;
        if exon.end < exon.start {
            return Ok(Err(Cause::EndBeforeStart));
        }
        exons.extend((exon.start < exon.end).then_some(exon));
    }
    Ok(if exons.is_empty() || firsts.chain(seconds).next().is_some() { Err(Cause::BadBlocks) } else { Ok(exons) })
}
