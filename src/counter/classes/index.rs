//! Finds the isoforms of one locus that a fragment fits.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::ops::Range;
use std::sync::OnceLock;

use super::trim::Trimmed;
use crate::counter::junctions::Junctions;
use crate::reference::grid::{LONGEST_FRAGMENT, Segment, TRIM};
use crate::reference::loci::{Locus, with_flanks};
use crate::reference::{Borders, BySide, Genes, Position, Span, Strand};

/// An isoform's exon; the outer ones include the flanks.
#[derive(Clone, Copy)]
struct Exon {
    span: Span,
    /// A position minus its offset in the isoform.
    shift: u32,
    /// An index into [`Index::isoforms`].
    isoform: u32,
}

/// How a fragment lies on an isoform.
#[derive(Clone, Copy)]
pub struct Match {
    pub isoform: u32,
    pub strand: Strand,
    /// From each end to the isoform's end on the same side, before trimming.
    pub to_tip: BySide<i32>,
    pub length: i32,
}

/// An isoform whose exons a fragment's reads follow.
#[derive(Clone, Copy)]
pub struct Course {
    isoform: u32,
    size: i32,
    strand: Strand,
    /// Of the exons that hold the fragment's ends.
    shifts: BySide<u32>,
}

impl Course {
    #[inline(always)]
    pub fn at(self, ends: BySide<Position>) -> Match {
        let Self { isoform, size, strand, shifts } = self;
        let [from, to] = ends.zip(shifts, |end, shift| end.0.wrapping_sub(shift) as i32).into_array();
        let (trim, length) = (TRIM as i32, to - from + 1 + 2 * TRIM as i32);
        Match { isoform, strand, to_tip: BySide::new(from - trim, size - 1 - to - trim), length }
    }
}

impl Match {
    /// It fits unless one is negative: it would lie in either flank alone, or be a pair that is too long.
    #[inline(always)]
    pub fn margins(&self, is_pair: bool) -> [i32; 3] {
        let [left, right] = self.to_tip.map(|to_tip| to_tip + self.length - 1 - TRIM as i32).into_array();
        [left, right, if is_pair { LONGEST_FRAGMENT as i32 - 1 - self.length } else { 0 }]
    }

    #[inline(always)]
    pub fn fits(&self, is_pair: bool) -> bool {
        let [left, right, length] = self.margins(is_pair);
        left | right | length >= 0
    }
}

/// What is known of a segment.
#[derive(Clone, Copy, Default)]
struct Facts {
    first_cell: u32,
    /// The part of [`Index::overlaps`] that has its exons, among a few others.
    window: [u32; 2],
    /// The furthest end of the unspliced RNAs that cover it.
    unspliced_to: Position,
}

pub struct Index {
    /// Of the segments, with the end of the last.
    starts: Borders,
    /// Per segment, and one more.
    facts: Vec<Facts>,
    /// The exons on each window of segments.
    overlaps: Vec<u32>,
    /// Isoform by isoform, with an empty one at the end.
    exons: Vec<Exon>,
    /// Number in the annotation, length and strand.
    isoforms: Vec<(u32, i32, Strand)>,
    /// Made when a spliced fragment first fits nothing.
    junctions: OnceLock<Junctions>,
    /// Of `exons`. Made only for a crowded locus.
    borders: OnceLock<Vec<Position>>,
}

/// Segments share a window until this share of the exons on them has changed. A list for each segment would grow with
/// the square of a gene's isoforms; so there are at most twice this many entries for each exon.
const CHANGED_ONE_IN: u32 = 8;

/// Lists exons, given the segments under each. Returns the lists, and sets each segment's part of them.
fn list_by_window(under: &[Range<usize>], facts: &mut [Facts]) -> Vec<u32> {
    let mut changes = vec![[0u32; 2]; facts.len()];
    for segments in under {
        changes[segments.start][0] += 1;
        changes[segments.end][1] += 1;
    }
    // Per window: the next free entry of its list.
    let (mut windows, mut window_of) = (Vec::with_capacity(facts.len()), Vec::with_capacity(facts.len()));
    let (mut depth, mut changed, mut listed) = (0, 0, 0);
    for [starting, ending] in changes {
        (depth, changed) = (depth + starting - ending, changed + starting + ending);
        if changed * CHANGED_ONE_IN >= depth || windows.is_empty() {
            windows.push(listed);
            (changed, listed) = (0, listed + depth);
        } else {
            listed += starting;
        }
        window_of.push(windows.len() - 1);
    }
    for (facts, &window) in facts.iter_mut().zip(&window_of) {
        facts.window = [windows[window], *windows.get(window + 1).unwrap_or(&listed)];
    }
    let mut overlaps = vec![0; listed as usize];
    for (segments, exon) in under.iter().zip(0..) {
        for free in &mut windows[window_of[segments.start]..=window_of[segments.end - 1]] {
            overlaps[*free as usize] = exon;
            *free += 1;
        }
    }
    overlaps
}

/// The segment that holds a position of the locus.
#[inline(always)]
fn search(starts: &Borders, position: Position, guess: usize) -> usize {
    starts.passed_near(position, guess).unwrap_or_else(|| starts.passed(position, 0, starts.count())) - 1
}

impl Index {
    pub fn new(locus: &Locus, genes: &Genes) -> Self {
        let segments = locus.segments(genes);
        let starts = Borders::new(segments.iter().map(|segment| segment.span.start).chain([locus.span.end]));
        let size: usize = locus.isoforms.iter().map(|&number| genes.isoforms[number as usize].exons.len()).sum();
        let (mut exons, mut isoforms) = (Vec::with_capacity(size + 1), Vec::with_capacity(locus.isoforms.len()));
        for (&number, isoform) in locus.isoforms.iter().zip(0..) {
            let (first, mut offset) = (exons.len(), 0);
            for &span in &genes.isoforms[number as usize].exons {
                exons.push(Exon { span, shift: span.start.0 - offset, isoform });
                offset += span.length();
            }
            let (last, flanked) = (exons.len() - 1, with_flanks(genes.isoforms[number as usize].span()));
            (exons[first].span.start, exons[last].span.end) = (flanked.start, flanked.end);
            isoforms.push((number, offset as i32, genes.strand_of(number as usize)));
        }

        let mut facts = Vec::with_capacity(segments.len() + 1);
        let (mut primaries, mut next) = (locus.primaries(genes).into_iter().peekable(), Facts::default());
        for segment in &segments {
            while let Some(primary) = primaries.next_if(|primary| primary.span.start <= segment.span.start) {
                next.unspliced_to = next.unspliced_to.max(primary.span.end);
            }
            facts.push(next);
            next.first_cell += if segment.exonic { segment.cells().count } else { 0 };
        }
        facts.push(next);
        let mut last = 0;
        let under = |exon: &Exon| {
            let first = search(&starts, exon.span.start, last);
            last = search(&starts, exon.span.end - 1, first);
            first..last + 1
        };
        let overlaps = list_by_window(&Vec::from_iter(exons.iter().map(under)), &mut facts);
        exons.push(Exon { span: Span::default(), shift: 0, isoform: u32::MAX });
        Self { starts, facts, overlaps, exons, isoforms, junctions: OnceLock::new(), borders: OnceLock::new() }
    }

    pub fn junctions(&self) -> &Junctions {
        self.junctions.get_or_init(|| {
            let neighbours = self.exons.windows(2).filter(|pair| pair[0].isoform == pair[1].isoform);
            neighbours.map(|pair| Span { start: pair[0].span.end, end: pair[1].span.start }).collect()
        })
    }

    /// Brings a small index into the cache. Read in a row its misses overlap; met by a search, each waits for the last.
    pub fn fetch(&self) {
        const MOST_EXONS: usize = 2048;
        fn touch<T>(items: &[T], word: impl Fn(&T) -> u32) -> u32 {
            items.iter().step_by(64 / size_of::<T>()).fold(0, |all, item| all ^ word(item))
        }
        if self.exons.len() <= MOST_EXONS {
            black_box([
                touch(self.starts.as_numbers(), |&start| start),
                touch(&self.facts, |facts| facts.first_cell),
                touch(&self.overlaps, |&exon| exon),
                touch(&self.exons, |exon| exon.shift),
                touch(&self.isoforms, |isoform| isoform.0),
            ]);
        }
    }

    /// The same for one position in each of several. Each step needs the one before, so it is taken for all at once.
    pub fn fetch_at(places: &[(&Self, Position)]) {
        const MOST_CANDIDATES: u32 = 64;
        fn touch(words: impl Iterator<Item = u32>) {
            black_box(words.fold(0, u32::wrapping_add));
        }
        touch(places.iter().map(|(index, _)| (index.starts.count() + index.facts.len() + index.isoforms.len()) as u32));
        let starts = places.iter().map(|(index, _)| index.starts.as_numbers());
        touch(starts.map(|starts| (0..8).fold(0, |all, part| all ^ starts[starts.len() * part / 8])));
        let segments = Vec::from_iter(places.iter().map(|&(index, position)| (index, index.segment_of(position, 0))));
        let windows = Vec::from_iter(segments.iter().map(|&(index, segment)| (index, index.facts[segment].window)));
        let lists = windows.iter().map(|&(index, [from, to])| {
            (index, &index.overlaps[from as usize..to.min(from + MOST_CANDIDATES) as usize])
        });
        touch(lists.clone().map(|(index, list)| list.first().unwrap_or(&0) ^ index.isoforms[0].0));
        let mut exons: Vec<&Exon> = Vec::with_capacity(8 * places.len());
        lists.for_each(|(index, list)| exons.extend(list.iter().map(|&exon| &index.exons[exon as usize])));
        touch(exons.iter().map(|exon| exon.shift));
    }

    /// Whether no exon or flank lies on a segment.
    pub fn is_bare(&self, segment: usize) -> bool {
        self.facts[segment].window[0] == self.facts[segment].window[1]
    }

    /// The segment that holds a position of the locus; it is found quickly near `guess`.
    #[inline(always)]
    pub fn segment_of(&self, position: Position, guess: usize) -> usize {
        search(&self.starts, position, guess)
    }

    #[inline(always)]
    pub fn segment(&self, segment: usize) -> Segment {
        let starts = &self.starts.as_numbers()[segment..][..2];
        Segment {
            span: Span::new(starts[0], starts[1]),
            exonic: self.first_cell(segment) < self.first_cell(segment + 1),
        }
    }

    pub fn segments(&self) -> impl ExactSizeIterator<Item = Segment> {
        (0..self.facts.len() - 1).map(|segment| self.segment(segment))
    }

    /// The exonic cells before a segment.
    pub fn first_cell(&self, segment: usize) -> u32 {
        self.facts[segment].first_cell
    }

    /// Whether unspliced RNA reaches from a segment to a position.
    pub fn has_unspliced(&self, segment: usize, last: Position) -> bool {
        last < self.facts[segment].unspliced_to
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

    /// How many exons a fragment that starts in a segment is tried on.
    #[inline]
    pub fn candidates(&self, segment: usize) -> u32 {
        self.facts[segment].window[1] - self.facts[segment].window[0]
    }

    /// Positions of one number lie in the same exons and flanks.
    pub fn stretch_of(&self, position: Position) -> u32 {
        let borders = self.borders.get_or_init(|| {
            let borders = self.exons.iter().flat_map(|exon| [exon.span.start, exon.span.end]);
            Vec::from_iter(BTreeSet::from_iter(borders))
        });
        borders.partition_point(|&border| border <= position) as u32
    }

    /// By ascending isoform. `left` starts in `segment`, and not to the right of `right`.
    #[inline(always)]
    pub fn each_course(&self, segment: usize, left: &Trimmed, right: Option<&Trimmed>, mut visit: impl FnMut(Course)) {
        let [from, to] = self.facts[segment].window.map(|border| border as usize);
        let course = |first: u32| {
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
            let (isoform, size, strand) = self.isoforms[exon.isoform as usize];
            Some(Course { isoform, size, strand, shifts: BySide::new(exon.shift, self.exons[reached].shift) })
        };
        for &first in &self.overlaps[from..to] {
            if let Some(course) = course(first) {
                visit(course);
            }
        }
    }
}
