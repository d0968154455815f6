//! The molecules of one locus, laid over its cells and its classes. Nothing here depends on a curve.
//!
//! A *place* on an isoform is a trimmed end's distance from the outer edge of the 3' flank.

use std::ops::Range;

use super::cells::Cells;
use crate::data::Seen;
use crate::model::fragment::tables::STEP;
use crate::model::fragment::{Library, Part};
use crate::reference::loci::{FLANK, LONGEST_FRAGMENT, NEAR_TIP, TIP_ZONES, TRIM, with_flanks};
use crate::reference::{Isoform, Position, Span, Strand};

/// The first place that is not near the tip.
pub const CLEAR_OF_TIP: u32 = (NEAR_TIP - TIP_ZONES[0]) as u32;

/// No length is impossible, so that one odd pair cannot outweigh all others.
const ODD_LENGTH: f64 = 1e-8;

/// An isoform.
pub struct Track {
    pub isoform: usize,
    pub gene: usize,
    pub strand: Strand,
    pub length: u32,
    /// Its part of [`Layout::pieces`], and of any array over grid steps.
    pub pieces: Range<usize>,
    pub steps: Range<usize>,
}

impl Track {
    pub fn places(&self) -> u32 {
        self.length + 2 * FLANK
    }

    /// The side, left or right, of `[5', 3']` ends.
    pub fn sides(&self) -> [usize; 2] {
        if self.strand == Strand::Reverse { [1, 0] } else { [0, 1] }
    }
}

/// The places of a track that share a cell and a grid step.
#[derive(Clone, Copy)]
pub struct Piece {
    pub slot: u32,
    pub from: u32,
    pub to: u32,
}

/// A gene's unspliced RNA.
pub struct Unspliced {
    pub gene: usize,
    pub strand: Strand,
    pub span: Span,
    pub slots: Range<usize>,
}

/// How a class lies on one molecule.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Tracks, then unspliced RNAs.
    pub molecule: u32,
    /// The places of the `[5', 3']` ends, on a track.
    pub places: [u32; 2],
    /// The chance of its orientation and length.
    pub chance: f32,
}

pub struct Row {
    pub count: f64,
    pub seen: Seen,
    pub shared: bool,
    pub entries: Range<usize>,
}

pub struct Layout {
    pub cells: Cells,
    pub tracks: Vec<Track>,
    pub unspliced: Vec<Unspliced>,
    pub pieces: Vec<Piece>,
    pub steps: usize,
    pub rows: Vec<Row>,
    pub entries: Vec<Entry>,
}

/// Turns positions into offsets in one isoform. It is quick where they come nearly in order.
struct Offsets<'a> {
    exons: &'a [Span],
    exon: usize,
    before: i64,
}

impl Offsets<'_> {
    fn of(&mut self, position: Position) -> i64 {
        while self.exon > 0 && position < self.exons[self.exon].start {
            self.exon -= 1;
            self.before -= i64::from(self.exons[self.exon].length());
        }
        while self.exon + 1 < self.exons.len() && position >= self.exons[self.exon].end {
            self.before += i64::from(self.exons[self.exon].length());
            self.exon += 1;
        }
        self.before + i64::from(position.0) - i64::from(self.exons[self.exon].start.0)
    }
}

impl Layout {
    pub fn new(library: &Library, index: usize) -> Self {
        let (genes, locus) = (library.genes, &library.loci.loci[index]);
        let cells = Cells::new(library, index);
        let unspliced = locus.primaries(genes).into_iter().map(|primary| Unspliced {
            gene: primary.gene,
            strand: genes.genes[primary.gene].strand,
            span: primary.span,
            slots: cells.slots(primary.span, genes.genes[primary.gene].strand),
        });
        let mut unspliced: Vec<_> = unspliced.collect();
        // Like the order of pieces, this one is the same from either strand, so that mirroring changes no sum.
        unspliced.sort_by_key(|unspliced| unspliced.gene);
        let steps = |&isoform: &u32| (genes.isoforms[isoform as usize].length() + 2 * FLANK) / STEP;
        let pieces = Vec::with_capacity(2 * locus.isoforms.iter().map(steps).sum::<u32>() as usize);
        let (tracks, rows) = (Vec::with_capacity(locus.isoforms.len()), Vec::with_capacity(library.parts[index].len()));
        let entries = Vec::with_capacity(4 * rows.capacity());
        let mut layout = Self { cells, tracks, unspliced, pieces, steps: 0, rows, entries };
        for &isoform in &locus.isoforms {
            layout.add_track(isoform as usize, &genes.isoforms[isoform as usize], library.strand_of(isoform as usize));
        }
        let offsets = |track: &Track| Offsets { exons: &genes.isoforms[track.isoform].exons, exon: 0, before: 0 };
        let mut offsets: Vec<_> = layout.tracks.iter().map(offsets).collect();
        for part in &library.parts[index] {
            layout.add_row(library, part, &mut offsets);
        }
        layout.drop_unseen_unspliced();
        layout
    }

    /// Unspliced RNA needs a fragment that no isoform fits. Else it would only take up what a curve explains badly.
    fn drop_unseen_unspliced(&mut self) {
        let mut seen = vec![false; self.molecules()];
        seen[..self.tracks.len()].fill(true);
        // A row's isoforms come first.
        let only_unspliced = |row: &&Row| self.entries[row.entries.start].molecule as usize >= self.tracks.len();
        for row in self.rows.iter().filter(only_unspliced) {
            self.entries[row.entries.clone()].iter().for_each(|entry| seen[entry.molecule as usize] = true);
        }
        if seen.contains(&false) {
            let mut kept = 0;
            for row in &mut self.rows {
                let start = kept;
                for entry in row.entries.clone() {
                    self.entries[kept] = self.entries[entry];
                    kept += usize::from(seen[self.entries[kept].molecule as usize]);
                }
                row.entries = start..kept;
            }
            self.entries.truncate(kept);
        }
    }

    /// Isoforms of one exon, and no fragments.
    pub fn of_lengths(lengths: &[u32], strand: Strand, gc: Option<f64>) -> Self {
        let (tracks, unspliced, pieces, rows, entries) = Default::default();
        let mut layout = Self { cells: Cells::whole(gc), tracks, unspliced, pieces, steps: 0, rows, entries };
        for (index, length) in lengths.iter().enumerate() {
            let exons = [Span::new(FLANK, FLANK + length)].into();
            layout.add_track(index, &Isoform { id: "".into(), gene: index, exons, labels: Default::default() }, strand);
        }
        layout
    }

    pub fn molecules(&self) -> usize {
        self.tracks.len() + self.unspliced.len()
    }

    fn add_track(&mut self, index: usize, isoform: &Isoform, strand: Strand) {
        let (span, flanked, first_piece) = (isoform.span(), with_flanks(isoform.span()), self.pieces.len());
        let (first_slot, length) = (self.cells.first_slot(strand), isoform.length());
        let flanks = [Span { start: flanked.start, end: span.start }, Span { start: span.end, end: flanked.end }];
        let mut offset = FLANK - flanks[0].length();
        let (mut cell, places) = (self.cells.cell_of(flanked.start), length + 2 * FLANK);
        let to_border = |offset: u32| {
            if strand == Strand::Reverse { STEP - offset % STEP } else { (places - offset - 1) % STEP + 1 }
        };
        for span in [&flanks[..1], &isoform.exons, &flanks[1..]].into_iter().flatten() {
            let mut position = span.start;
            while position < span.end {
                while self.cells.borders[cell + 1] <= position {
                    cell += 1;
                }
                let width = self.cells.borders[cell + 1].min(span.end) - position;
                let slot = (first_slot + cell) as u32;
                let (mut from, end) = (offset, offset + width);
                while from < end {
                    let to = end.min(from + to_border(from));
                    self.pieces.push(if strand == Strand::Reverse {
                        Piece { slot, from, to }
                    } else {
                        Piece { slot, from: places - to, to: places - from }
                    });
                    from = to;
                }
                (position, offset) = (position + width, offset + width);
            }
        }
        if strand != Strand::Reverse {
            self.pieces[first_piece..].reverse();
        }
        let steps = self.steps..self.steps + places.div_ceil(STEP) as usize;
        self.steps = steps.end;
        let pieces = first_piece..self.pieces.len();
        self.tracks.push(Track { isoform: index, gene: isoform.gene, strand, length, pieces, steps });
    }

    fn add_row(&mut self, library: &Library, part: &Part, offsets: &mut [Offsets]) {
        let (site, isoforms) = library.counts.classes.place(part.place as usize);
        let (protocol, first_entry) = (&library.protocol, self.entries.len());
        let apart = protocol.mean_length as i64 - 1 - 2 * i64::from(TRIM);
        // The class's length minus the distance between its typical ends.
        let mut excess = None;
        let mut chance = |strand, distance: i64| {
            let length = distance + *excess.get_or_insert(i64::from(site.length) - distance);
            let of_length = || protocol.lengths[length.clamp(0, LONGEST_FRAGMENT as i64 - 1) as usize] + ODD_LENGTH;
            protocol.orientations(strand)[usize::from(site.reverse)] * if site.length > 0 { of_length() } else { 1.0 }
        };
        for molecule in isoforms.iter().map(|&isoform| library.ranks[isoform as usize]) {
            let (track, offsets) = (&self.tracks[molecule as usize], &mut offsets[molecule as usize]);
            let (last, clear) = (i64::from(track.places()) - 1, i64::from(CLEAR_OF_TIP));
            let (left, right) = match site.ends.map(|end| Some(offsets.of(end?) + i64::from(FLANK))) {
                [Some(left), Some(right)] => (left, right),
                [Some(left), None] => (left, (left + apart).min(last - clear)),
                [None, Some(right)] => ((right - apart).max(clear), right),
                [None, None] => continue,
            };
            let chance = chance(track.strand, right - left) as f32;
            let places = if track.strand == Strand::Reverse { [right, left] } else { [last - left, last - right] };
            if chance > 0.0 {
                self.entries.push(Entry { molecule, places: places.map(|place| place.clamp(0, last) as u32), chance });
            }
        }
        if site.unspliced {
            let (left, right) = (site.position(), site.ends[1].unwrap_or(site.position()));
            let covering = self.unspliced.iter().zip(self.tracks.len() as u32..);
            for (unspliced, molecule) in covering.filter(|(it, _)| it.span.start <= left && right < it.span.end) {
                let chance = chance(unspliced.strand, i64::from(right.0) - i64::from(left.0)) as f32;
                if chance > 0.0 {
                    self.entries.push(Entry { molecule, places: [0; 2], chance });
                }
            }
        }
        if self.entries.len() > first_entry {
            self.rows.push(Row {
                count: part.count.into(),
                seen: site.seen,
                shared: part.shared,
                entries: first_entry..self.entries.len(),
            });
        }
    }
}

/// Of a single read: 0 if it shows its fragment's 5' end, 1 for the 3' end.
pub fn seen_end(seen: Seen, track: &Track) -> Option<usize> {
    (seen != Seen::Both).then(|| usize::from((seen == Seen::Right) != (track.strand == Strand::Reverse)))
}
