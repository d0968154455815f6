//! The cells of a cluster, with the fragment ends seen in each.
//!
//! Where ends are sparse, the stream's cells are joined: finer ones would cost time and tell nothing. An intron is one
//! cell, and has no ends: its fragments are counted by window.

use std::ops::Range;

use super::gc;
use crate::data::Cell;
use crate::model::fragment::library::Library;
use crate::model::fragment::outliers::plausible_leak;
use crate::reference::grid::{Pieces, Segment};
use crate::reference::{BySide, Direction, Opposites, Position, Side, Span, Strand};

/// Cells are joined until they hold about this many ends, or are this many.
const ENOUGH_ENDS: f32 = 6.0;
const MOST_JOINED: u32 = 8;
/// Isoforms times segments beyond which a locus's short segments are joined too, so that it is not quadratic.
const CROWDED: usize = 1 << 20;
const CROWDED_WIDTH: u32 = 64;

/// One locus of the cluster.
pub struct Member {
    pub locus: usize,
    pub segments: Vec<Segment>,
    pub cells: Range<usize>,
    /// The stream's cells that hold ends, and the ends of multi-mapped fragments by their first split. Ascending.
    pub fine: Vec<Cell>,
    pub shared_ends: Vec<SharedEnd>,
}

#[derive(Clone, Copy)]
pub struct SharedEnd {
    pub position: Position,
    pub side: Side,
    pub direction: Direction,
    pub fragments: f32,
}

/// All but `members` are per cell, locus after locus.
#[derive(Default)]
pub struct Cells {
    pub members: Vec<Member>,
    pub spans: Vec<Span>,
    pub exonic: Vec<bool>,
    pub ends: Vec<BySide<f32>>,
    /// The part of `ends` that is multi-mapped.
    pub shared: Vec<BySide<f32>>,
    /// The GC percentage of the fragments; empty if unknown.
    pub gc: Vec<BySide<f32>>,
}

impl Member {
    pub fn segment_at(&self, position: Position) -> Segment {
        self.segments[self.segments[1..].partition_point(|segment| segment.span.start <= position)]
    }
}

impl Cells {
    pub fn add_locus(&mut self, library: &Library, locus: usize) {
        let (protocol, isoforms) = (&library.protocol, &library.loci.loci[locus].isoforms);
        let guests = library.shares.in_locus(locus);
        let mut shared_ends = Vec::with_capacity(2 * guests.len());
        for &(fragments, guest) in guests.iter().filter(|guest| guest.0 > 0.0) {
            let (site, _) = guest.place();
            let end = |side| Some(SharedEnd { position: site.ends[side]?, side, direction: site.direction, fragments });
            shared_ends.extend(Side::BOTH.into_iter().filter(|&side| site.seen.shows(side)).filter_map(end));
        }
        shared_ends.sort_by_key(|end| end.position);
        let (segments, first) = (library.loci.loci[locus].segments(library.genes), self.len());
        let mut member = Member {
            locus,
            segments,
            cells: first..first,
            fine: library.counts.by_locus[locus].cells.iter().collect(),
            shared_ends,
        };
        self.cut(&member, isoforms.len());
        member.cells.end = self.len();

        // Where all genes lie on one strand, the other's ends are only as many as leak there.
        let strand = isoforms
            .iter()
            .map(|&it| library.genes.strand_of(it as usize))
            .reduce(|a, b| if a == b { a } else { Strand::Unknown });
        let chances = protocol.directions(strand.unwrap_or(Strand::Unknown));
        let wrong = Direction::second_if(chances[Direction::Reverse] < chances[Direction::Forward]);
        let (mut fine, mut shared_ends) = (member.fine.iter().peekable(), member.shared_ends.iter().peekable());
        let cells = member.cells.len();
        let (mut totals, mut widths) = (Vec::with_capacity(cells), Vec::with_capacity(cells));
        self.ends.reserve(cells);
        self.shared.reserve(cells);
        for (span, &exonic) in self.spans[first..].iter().zip(&self.exonic[first..]) {
            let (mut sum, mut shared) = (Cell::default(), BySide::both(0.0));
            while let Some(cell) = fine.next_if(|cell| cell.start < span.end) {
                sum.add(cell);
            }
            while let Some(end) = shared_ends.next_if(|end| end.position < span.end) {
                shared[end.side] += f64::from(end.fragments);
            }
            if !exonic {
                (sum, shared) = Default::default();
            }
            let ends = sum.ends.zip(shared, |ends, shared| {
                let (right, wrong_ends) = (f64::from(ends[wrong.opposite()]), f64::from(ends[wrong]));
                let limit =
                    || plausible_leak(right, chances[wrong], 0.5 * protocol.dna() * f64::from(span.length())).max(1.0);
                (right + if wrong_ends > 1.0 { wrong_ends.min(limit()) } else { wrong_ends } + shared) as f32
            });
            self.ends.push(ends);
            self.shared.push(shared.map(|shared| shared as f32));
            if exonic {
                let total = |ends: crate::reference::ByDirection<u32>, gc| gc::Total {
                    percent: gc as f32,
                    fragments: ends.map(|it| it as f32).sum(),
                };
                totals.push(sum.ends.zip(sum.gc, total));
                widths.push(span.length() as f32);
            }
        }
        if let Some(usual) = protocol.mean_gc().map(|usual| usual as f32) {
            let mut percentages = gc::percentages(&totals, &widths, usual, protocol).into_iter();
            let of_cell = |&exonic: &bool| exonic.then(|| percentages.next()).flatten().unwrap_or(BySide::both(usual));
            self.gc.extend(self.exonic[first..].iter().map(of_cell));
        }
        self.members.push(member);
    }

    /// Adds the spans of a locus's joined cells.
    fn cut(&mut self, member: &Member, isoforms: usize) {
        let (crowded, mut rows) = (member.segments.len() * isoforms > CROWDED, member.fine.iter().peekable());
        self.spans.reserve(member.segments.len() + member.fine.len());
        self.exonic.reserve(member.segments.len() + member.fine.len());
        for segment in &member.segments {
            let mut ends = 0.0;
            while let Some(row) = rows.next_if(|row| row.start < segment.span.end) {
                ends += row.ends.map(|ends| ends.map(|it| it as f32).sum()).sum();
            }
            let fine = segment.cells();
            let joined = ((ENOUGH_ENDS * fine.count as f32 / ends) as u32).min(MOST_JOINED - 1) + 1;
            let groups = Pieces::new(Span::new(0, fine.count), if segment.exonic { joined } else { u32::MAX });
            let mut start = segment.span.start;
            for group in 1..=groups.count {
                let end = if group == groups.count { segment.span.end } else { fine.cut(groups.cut(group).0) };
                let continues =
                    crowded && segment.exonic && self.len() > member.cells.start && self.exonic[self.len() - 1];
                match self.spans.last_mut() {
                    Some(last) if continues && last.length() < CROWDED_WIDTH => last.end = end,
                    _ => {
                        self.spans.push(Span { start, end });
                        self.exonic.push(segment.exonic);
                    }
                }
                start = end;
            }
        }
    }

    /// One empty cell over a whole contig.
    pub fn whole(gc: Option<f64>) -> Self {
        let member = Member { locus: 0, segments: Vec::new(), cells: 0..1, fine: Vec::new(), shared_ends: Vec::new() };
        Self {
            members: vec![member],
            spans: vec![Span::new(0, u32::MAX)],
            exonic: vec![true],
            ends: vec![BySide::default()],
            shared: vec![BySide::default()],
            gc: gc.map(|percent| BySide::both(percent as f32)).into_iter().collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn width(&self, cell: usize) -> f32 {
        self.spans[cell].length() as f32
    }

    /// The nearest cell, for positions outside the member.
    pub fn cell_of(&self, member: usize, position: Position) -> usize {
        let Range { start, end } = self.members[member].cells;
        start + self.spans[start + 1..end].partition_point(|span| span.start <= position)
    }

    pub fn under(&self, member: usize, span: Span) -> Range<usize> {
        self.cell_of(member, span.start)..self.cell_of(member, span.end - 1) + 1
    }
}
