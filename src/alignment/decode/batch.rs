//! The records of one chunk of a file. What a record means is settled here, for all formats alike.

use anyhow::{Result, ensure};
use noodles_sam::alignment::record::Flags;
use noodles_sam::alignment::record::cigar::Op;
use smallvec::SmallVec;

use super::cigar::{self, Shape};
use super::fields::{Fields, Rules, Start};
use super::name;
use super::tags::{self, Tags};
use crate::alignment::contigs::FileContig;
use crate::alignment::fragment::Rejection;
use crate::alignment::record::{NO_HIT, Record, Traits};
use crate::data::RecordFate;
use crate::reference::Span;

/// No short-read instrument gives more bases, even with its mates merged.
pub const LONGEST_READ: u64 = 1000;

/// The most places of one read.
pub const MOST_PLACES: u16 = u16::MAX;

/// Of two places that are as good, each is wrong half of the time, and -10 log10(1/2) is 3.
const HIGHEST_MAPQ_OF_A_TIE: u8 = 3;

/// Aligners clip fewer bases for a few mismatches.
const LONG_CLIP: u64 = 10;

#[derive(Clone, Default)]
pub struct Batch {
    /// Those that may be part of an aligned fragment.
    pub records: Vec<Record>,
    pub blocks: Vec<Span>,
    /// All records, by [`RecordFate`].
    pub tally: [u64; RecordFate::ALL.len()],
    /// Fragments of which no read is aligned.
    pub unmapped_fragments: u64,
    pub survey: Survey,
    /// What lies between the pieces of split reads, where those are on one contig and strand.
    pub split_gaps: Vec<(FileContig, Span)>,
}

/// How the primary aligned records look: it shows whether the aligner could splice.
#[derive(Clone, Copy, Default)]
pub struct Survey {
    pub reads: u64,
    pub bases: u64,
    pub spliced: u64,
    /// With a long clip, or an unmapped mate.
    pub broken: u64,
}

impl std::ops::AddAssign for Survey {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.reads += other.reads;
        self.bases += other.bases;
        self.spliced += other.spliced;
        self.broken += other.broken;
    }
}

impl Batch {
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.blocks.clear();
        self.split_gaps.clear();
        (self.tally, self.unmapped_fragments, self.survey) = Default::default();
    }

    /// For a library of long reads: lets those count like all others.
    pub fn accept_long_reads(&mut self) {
        let mut multi_mapped = 0;
        for record in self.records.iter_mut().filter(|record| record.traits.has(Traits::REJECTED_AS_LONG)) {
            record.traits = record.traits.with(Traits::REJECTED_AS_LONG, false);
            multi_mapped +=
                u64::from(record.places > 1 && !record.is_secondary() && record.traits.rejection().is_none());
        }
        self.tally[RecordFate::Unique as usize] +=
            std::mem::take(&mut self.tally[RecordFate::Long as usize]) - multi_mapped;
        self.tally[RecordFate::MultiMapped as usize] += multi_mapped;
    }

    /// Of an unmapped record, the specification lets no other field mean anything.
    #[inline]
    pub(super) fn push_unmapped(&mut self, flags: Flags) {
        let fate = fate_by_flags(flags).unwrap_or(RecordFate::Unmapped);
        self.tally[fate as usize] += 1;
        let stands_for_fragment = !flags.is_segmented() || (flags.is_mate_unmapped() && flags.is_first_segment());
        self.unmapped_fragments += u64::from(stands_for_fragment && is_primary(flags));
    }

    #[inline(always)]
    pub(super) fn push<I>(&mut self, fields: Fields, cigar: impl Fn() -> I, rules: Rules) -> Result<()>
    where
        I: Iterator<Item = Result<Op>>,
    {
        let Fields { name, flags, mate, bases, ref tags, .. } = fields;
        let first_block = self.blocks.len();
        let shape = match fields.start {
            Some(start) => cigar::walk(cigar, start.position, &mut self.blocks)?,
            None => Shape::default(),
        };
        let block_count = self.blocks.len() - first_block;
        let Some(start) = fields.start.filter(|_| block_count > 0) else {
            self.push_unmapped(flags);
            return Ok(());
        };
        ensure!(
            bases.count == 0 || shape.bases == bases.count as u64,
            "CIGAR covers {} bases, but SEQ has {}",
            shape.bases,
            bases.count
        );
        let second = match flags & (Flags::SEGMENTED | Flags::FIRST_SEGMENT | Flags::LAST_SEGMENT) {
            // Mates that do not say which is which are still one fragment.
            Flags::SEGMENTED => mate.is_some_and(|mate| (start, flags.is_reverse_complemented()) > (mate, false)),
            bits => bits == Flags::SEGMENTED | Flags::LAST_SEGMENT,
        };
        // Without a name, nothing tells which records are of one read.
        let (places, is_named) = (tags.places.unwrap_or(1).clamp(1, MOST_PLACES.into()) as u16, name != b"*");
        let may_tie = || fields.mapping_quality.is_some_and(|quality| quality.get() <= HIGHEST_MAPQ_OF_A_TIE);
        let is_ambiguous = tags.places.is_none() && is_named && (flags.is_secondary() || may_tie());
        let (name, suffix) = name::hash(name, tags.read_group);
        let traits = Traits::new(suffix)
            .with(Traits::REVERSE, flags.is_reverse_complemented())
            .with(Traits::SECOND, second)
            .with(Traits::SECONDARY, flags.is_secondary())
            .with(Traits::HAS_MATE, flags.is_segmented() & !flags.is_mate_unmapped())
            .with(Traits::MIDDLE, flags.contains(Flags::SEGMENTED | Flags::FIRST_SEGMENT | Flags::LAST_SEGMENT))
            .with(Traits::AMBIGUOUS, is_ambiguous)
            .with(Traits::DELETIONS, shape.has_deletions)
            .with(Traits::DUPLICATE, flags.is_duplicate())
            .with(Traits::REJECTED_AS_LONG, shape.bases.max(block_count as u64) > LONGEST_READ)
            .with(Traits::REJECTED_AS_DUPLICATE, flags.is_duplicate() & rules.ignore_duplicates)
            .with(Traits::QC_FAILED, flags.is_qc_fail());
        self.tally[fate(flags, traits.rejection(), places) as usize] += 1;

        let places = if is_named { places } else { 1 };
        if flags.is_supplementary() || (flags.is_secondary() && places == 1 && !is_ambiguous) {
            self.blocks.truncate(first_block);
            return Ok(());
        }
        let record = Record {
            name,
            link: link(start, mate, second),
            contig: start.contig,
            first_block: first_block as u32,
            score: tags.score.unwrap_or(0),
            block_count: block_count.min(u16::MAX.into()) as u16,
            // These fit unless the read is long, and then they only tell it from its namesakes.
            gc: bases.gc.unwrap_or(0) as u16,
            bases: bases.gc.map_or(0, |_| bases.count) as u16,
            places,
            hit: tags.hit.filter(|_| places > 1).unwrap_or(NO_HIT),
            traits,
        };
        self.records.push(record);
        if !flags.is_secondary() {
            let is_broken = (shape.clipped >= LONG_CLIP) | flags.contains(Flags::SEGMENTED | Flags::MATE_UNMAPPED);
            let spliced = (shape.has_skips | shape.has_deletions).into();
            self.survey += Survey { reads: 1, bases: shape.bases, spliced, broken: is_broken.into() };
            if !tags.pieces.is_empty() {
                self.note_split(fields.tags.pieces, rules);
            }
            if is_ambiguous && !tags.alternatives.is_empty() {
                self.push_alternatives(fields.tags, mate, rules);
            }
        }
        Ok(())
    }

    /// Adds as secondary records those of the places in XA that are as good as the last record.
    #[inline(never)]
    fn push_alternatives(&mut self, tags: Tags, mate: Option<Start>, rules: Rules) {
        let primary = &{ self.records[self.records.len() - 1] };
        let mut others = SmallVec::<_, 5>::new();
        for other in tags.alternatives() {
            let first_block = self.blocks.len();
            let shape = cigar::walk_text(other.cigar, other.position, &mut self.blocks);
            let block_count = self.blocks.len() - first_block;
            if let (Ok(shape), Ok(contig), 1..=LONGEST_READ) =
                (shape, rules.contigs.number(other.contig), block_count as u64)
            {
                let traits = primary.traits.with(Traits::SECONDARY, true).with(Traits::REVERSE, other.reverse);
                let record = Record {
                    link: link(Start { contig, position: other.position }, mate, primary.is_second()),
                    contig,
                    first_block: first_block as u32,
                    block_count: block_count as u16,
                    traits: traits.with(Traits::DELETIONS, shape.has_deletions),
                    ..*primary
                };
                others.push(((shape.clipped, other.edits), record));
            }
        }
        let best = others.iter().map(|(faults, _)| *faults).min().filter(|(_, edits)| tags.is_tied(*edits));
        self.records.extend(others.iter().filter(|(faults, _)| Some(*faults) == best).map(|(_, record)| record));
    }

    #[inline(never)]
    fn note_split(&mut self, pieces: &[u8], rules: Rules) {
        let primary = self.records[self.records.len() - 1];
        let (own, kept) = (primary.read(&self.blocks).span(), self.blocks.len());
        for piece in tags::pieces(pieces).filter(|piece| piece.reverse == primary.is_reverse()) {
            if rules.contigs.known().numbers.get(piece.contig) == Some(&primary.contig)
                && cigar::walk_text(piece.cigar, piece.position, &mut self.blocks).is_ok()
                && let Some(last) = self.blocks[kept..].last()
            {
                let gap = Span { start: own.end.min(last.end), end: own.start.max(piece.position) };
                self.split_gaps.extend((gap.start < gap.end).then_some((primary.contig, gap)));
            }
            self.blocks.truncate(kept);
        }
    }
}

fn is_primary(flags: Flags) -> bool {
    !flags.intersects(Flags::SECONDARY | Flags::SUPPLEMENTARY)
}

#[inline(always)]
fn fate_by_flags(flags: Flags) -> Option<RecordFate> {
    match flags {
        _ if flags.is_qc_fail() => Some(RecordFate::QcFailed),
        _ if flags.is_secondary() => Some(RecordFate::Secondary),
        _ => flags.is_supplementary().then_some(RecordFate::Supplementary),
    }
}

#[inline(always)]
fn fate(flags: Flags, rejection: Option<Rejection>, places: u16) -> RecordFate {
    fate_by_flags(flags).unwrap_or(match rejection {
        Some(Rejection::QcFailed) => RecordFate::QcFailed,
        Some(Rejection::Duplicate) => RecordFate::Duplicate,
        Some(Rejection::Long) => RecordFate::Long,
        None if places > 1 => RecordFate::MultiMapped,
        None => RecordFate::Unique,
    })
}

#[inline(always)]
fn link(own: Start, mate: Option<Start>, is_second: bool) -> u32 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let number = |start: Start| u64::from(start.contig.0) << 32 | u64::from(start.position.0);
    let (own, mate) = (number(own), mate.map_or(u64::MAX, number));
    let (first, second) = if is_second { (mate, own) } else { (own, mate) };
    ((first.wrapping_mul(ODD).rotate_left(32) ^ second).wrapping_mul(ODD) >> 32) as u32
}
