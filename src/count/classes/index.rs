//! Finds the isoforms of one locus that a fragment fits.

use super::trim::Trimmed;
use crate::genes::{Genes, Position, Span};
use crate::loci::{LONGEST_FRAGMENT, Locus, Segment, TRIM, with_flanks};

/// An isoform's exon; the outer ones include the flanks.
#[derive(Clone, Copy)]
struct Exon {
    span: Span,
    /// A position minus its offset in the isoform.
    shift: u32,
    /// An index into [`Index::isoforms`].
    isoform: u32,
}

/// How a fragment lies on an isoform that it fits.
#[derive(Clone, Copy)]
pub struct Match {
    pub isoform: u32,
    /// From the `[left, right]` end to the isoform's end on the same side, before trimming.
    pub to_tip: [i32; 2],
    pub length: i32,
}

pub struct Index {
    starts: Vec<Position>,
    pub segments: Vec<Segment>,
    /// Per segment, and one more: its first cell.
    pub first_cells: Vec<u32>,
    /// Per segment, and one more: where its part of `overlaps` starts.
    first_overlaps: Vec<u32>,
    /// The exons on each segment.
    overlaps: Vec<u32>,
    /// Isoform by isoform, with an empty one at the end.
    exons: Vec<Exon>,
    /// Number in the annotation, and length.
    isoforms: Vec<(u32, i32)>,
    /// Per segment: the furthest end of the unspliced RNAs that cover it.
    unspliced_to: Vec<Position>,
}

fn running_totals(counts: impl Iterator<Item = u32>) -> Vec<u32> {
    let totals = counts.scan(0, |total, count| {
        *total += count;
        Some(*total)
    });
    std::iter::once(0).chain(totals).collect()
}

impl Index {
    pub fn new(locus: &Locus, genes: &Genes) -> Self {
        let segments = locus.segments(genes);
        let starts: Vec<Position> = segments.iter().map(|segment| segment.span.start).collect();
        let (mut exons, mut isoforms) = (Vec::new(), Vec::with_capacity(locus.isoforms.len()));
        for (&number, isoform) in locus.isoforms.iter().zip(0..) {
            let (first, mut offset) = (exons.len(), 0);
            for &span in &genes.isoforms[number as usize].exons {
                exons.push(Exon { span, shift: span.start - offset, isoform });
                offset += span.length();
            }
            let (last, flanked) = (exons.len() - 1, with_flanks(genes.isoforms[number as usize].span()));
            (exons[first].span.start, exons[last].span.end) = (flanked.start, flanked.end);
            isoforms.push((number, offset as i32));
        }

        let under = |span: Span| {
            let first = starts.partition_point(|&start| start <= span.start) - 1;
            first..first + starts[first..].iter().take_while(|&&start| start < span.end).count()
        };
        let ranges: Vec<_> = exons.iter().map(|exon| under(exon.span)).collect();
        let mut depths = vec![0; segments.len()];
        ranges.iter().cloned().flatten().for_each(|segment| depths[segment] += 1);
        let first_overlaps = running_totals(depths.into_iter());
        let (mut overlaps, mut next) = (vec![0; first_overlaps[segments.len()] as usize], first_overlaps.clone());
        for (range, exon) in ranges.into_iter().zip(0..) {
            for slot in &mut next[range] {
                overlaps[*slot as usize] = exon;
                *slot += 1;
            }
        }
        exons.push(Exon { span: Span::default(), shift: 0, isoform: u32::MAX });
        exons.shrink_to_fit();

        let (mut primaries, mut reach) = (locus.primaries(genes).into_iter().peekable(), 0);
        let unspliced_to = starts.iter().map(|&start| {
            while let Some(primary) = primaries.next_if(|primary| primary.span.start <= start) {
                reach = reach.max(primary.span.end);
            }
            reach
        });
        let unspliced_to = unspliced_to.collect();
        let first_cells = running_totals(segments.iter().map(|segment| segment.cells().count));
        Self { starts, segments, first_cells, first_overlaps, overlaps, exons, isoforms, unspliced_to }
    }

    /// The segment that holds a position of the locus; `guess` is tried first.
    pub fn segment_of(&self, position: Position, guess: usize) -> usize {
        match self.segments.get(guess) {
            Some(segment) if (segment.span.start..segment.span.end).contains(&position) => guess,
            _ => self.starts.partition_point(|&start| start <= position) - 1,
        }
    }

    /// Whether unspliced RNA reaches from a segment to a position.
    pub fn has_unspliced(&self, segment: usize, last: Position) -> bool {
        last < self.unspliced_to[segment]
    }

    /// The exon that a read ends in, if it starts in `exon` and follows that isoform.
    #[inline]
    fn follow(&self, mut exon: usize, read: &Trimmed) -> Option<usize> {
        for junction in read.blocks.windows(2) {
            let (this, next) = (self.exons[exon], self.exons[exon + 1]);
            if this.span.end != junction[0].end || next.span.start != junction[1].start || next.isoform != this.isoform
            {
                return None;
            }
            exon += 1;
        }
        (read.last < self.exons[exon].span.end).then_some(exon)
    }

    /// Appends the matches by ascending isoform. `left` starts in `segment`, and not to the right of `right`.
    pub fn matches(&self, segment: usize, left: &Trimmed, right: Option<&Trimmed>, found: &mut Vec<Match>) {
        let last = right.map_or(left.last, |right| right.last.max(left.last));
        let overlaps = self.first_overlaps[segment] as usize..self.first_overlaps[segment + 1] as usize;
        found.extend(self.overlaps[overlaps].iter().filter_map(|&first| {
            let exon = self.exons[first as usize];
            if !(exon.span.start..exon.span.end).contains(&left.first) {
                return None;
            }
            let mut reached = self.follow(first as usize, left)?;
            if let Some(right) = right {
                let mut next = first as usize;
                while self.exons[next].span.end <= right.first && self.exons[next].isoform == exon.isoform {
                    next += 1;
                }
                if self.exons[next].isoform != exon.isoform || right.first < self.exons[next].span.start {
                    return None;
                }
                reached = reached.max(self.follow(next, right)?);
            }
            let (isoform, size) = self.isoforms[exon.isoform as usize];
            let from = left.first.wrapping_sub(exon.shift) as i32;
            let to = last.wrapping_sub(self.exons[reached].shift) as i32;
            let (trim, length) = (TRIM as i32, to - from + 1 + 2 * TRIM as i32);
            let fits = from < size && to >= 0 && (length < LONGEST_FRAGMENT as i32 || right.is_none());
            fits.then_some(Match { isoform, to_tip: [from - trim, size - 1 - to - trim], length })
        }));
    }
}
