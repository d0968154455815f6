//! One thread's part of the counting.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::counter::ClassCounter;
use super::crowds::{CROWD, Crowds};
use super::fits::{Fits, Isoforms, Recent};
use super::index::{Course, Index, Match};
use super::site::{Exact, Summary, widest};
use super::tables::{Ends, Unfit};
use super::trim::{Trimmed, WIDE_TRIM};
use crate::alignment::{Place, Read};
use crate::counter::junctions::Tolerance;
use crate::data::{FragmentTotals, Seen};
use crate::reference::grid::{LONGEST_FRAGMENT, Segment, TRIM};
use crate::reference::{BySide, Direction, Position, Side, Span};

/// What became of a fragment, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It fits an isoform.
    Isoform,
    /// It fits only a gene's unspliced span.
    Unspliced,
    /// It lies in a gene but fits nothing there.
    Nothing,
    /// It lies outside all genes.
    Intergenic,
}

/// So many fragments of one locus are counted under one lock, so that threads do not fight over a deep gene.
const MOST_HELD: usize = 128;

/// A place where the fragment in hand fits.
struct Fitting {
    locus: usize,
    exact: Exact,
    /// The first cell of each end's segment.
    first_cells: BySide<u32>,
    /// Its parts of the worker's lists.
    matches: Range<usize>,
    crowded: Range<usize>,
    introns: Range<usize>,
    /// G and C bases, and all bases.
    gc: u32,
    bases: u32,
}

impl Fitting {
    /// Appends its isoforms, given the worker's lists.
    #[inline(always)]
    fn encode(&self, matches: &[Match], crowded: &[u32], words: &mut Vec<u32>) {
        match self.crowded.is_empty() {
            true => Fits::encode(matches[self.matches.clone()].iter().map(|fit| fit.isoform), words),
            false => words.extend_from_slice(&crowded[self.crowded.clone()]),
        }
    }
}

/// A place's reads without their outer bases.
struct Outline<'a> {
    left: Trimmed<'a>,
    right: Option<Trimmed<'a>>,
    ends: BySide<Position>,
}

/// Fragments of one locus that are ready for its tables.
#[derive(Default)]
struct Held {
    locus: usize,
    fragments: usize,
    /// The key of each class's first site, and where its encoded fits end.
    classes: Vec<(u128, usize)>,
    fits: Vec<u32>,
    ends: Vec<Ends>,
    unfit: Vec<Unfit>,
    introns: Vec<Span>,
}

pub struct ClassWorker<'a> {
    counter: &'a ClassCounter<'a>,
    last_locus: usize,
    last_segments: BySide<usize>,
    fittings: Vec<Fitting>,
    matches: Vec<Match>,
    crowds: Crowds,
    /// The encoded isoforms of places in a crowd, whose matches are only a few that stand for all.
    crowded: Vec<u32>,
    introns: Vec<Span>,
    /// Of a multi-mapped fragment: site keys, each with its encoded isoforms in `words`.
    sites: Vec<(u128, Range<usize>)>,
    words: Vec<u32>,
    held: Held,
    recent: Recent,
    fetched_locus: usize,
    totals: FragmentTotals,
}

impl<'a> Outline<'a> {
    #[inline(always)]
    fn new(place: &Place<'a>, trim: u32) -> Self {
        let read = Trimmed::new(&place.read, trim);
        let Some(mate) = place.mate.as_ref().map(|mate| Trimmed::new(mate, trim)) else {
            return Self { left: read, right: None, ends: BySide::new(read.first, read.last) };
        };
        let is_swapped = mate.first < read.first;
        let pick = |one: Trimmed<'a>, other: Trimmed<'a>| Trimmed {
            blocks: select_unpredictable(is_swapped, other.blocks, one.blocks),
            first: select_unpredictable(is_swapped, other.first, one.first),
            last: select_unpredictable(is_swapped, other.last, one.last),
        };
        let (left, right) = (pick(read, mate), pick(mate, read));
        Self { left, right: Some(right), ends: BySide::new(left.first, right.last.max(left.last)) }
    }

    #[inline]
    fn each_intron(&self, mut visit: impl FnMut(Span)) {
        for read in [Some(&self.left), self.right.as_ref()].into_iter().flatten() {
            read.blocks.windows(2).for_each(|blocks| visit(Span { start: blocks[0].end, end: blocks[1].start }));
        }
    }

    #[inline]
    fn is_unspliced(&self) -> bool {
        (self.left.blocks.len() == 1)
            & self.right.is_none_or(|right| right.blocks.len() == 1)
            & (self.ends[Side::Right] - self.ends[Side::Left] < LONGEST_FRAGMENT as u32 - 1 - 2 * TRIM)
    }
}

/// Rounded in the direction of the first read, so that it is the same from either strand.
fn middle(ends: BySide<Position>, direction: Direction) -> Position {
    ends[Side::Left] + (ends[Side::Right] - ends[Side::Left] + u32::from(direction == Direction::Forward)) / 2
}

impl<'a> ClassWorker<'a> {
    pub fn new(counter: &'a ClassCounter) -> Self {
        Self {
            counter,
            last_locus: 0,
            last_segments: BySide::default(),
            fittings: Vec::new(),
            matches: Vec::new(),
            crowds: Crowds::default(),
            crowded: Vec::new(),
            introns: Vec::new(),
            sites: Vec::new(),
            words: Vec::new(),
            held: Held::default(),
            recent: Recent::default(),
            fetched_locus: 0,
            totals: FragmentTotals { lengths: vec![0; LONGEST_FRAGMENT], without_bases: 0 },
        }
    }

    /// Counts one fragment, given all its places on annotated contigs, in any order.
    pub fn add(&mut self, places: &[Place]) -> Fit {
        self.fittings.clear();
        self.matches.clear();
        self.crowded.clear();
        self.introns.clear();
        let fit = places.iter().map(|place| self.fit(place)).min().unwrap_or(Fit::Intergenic);
        match (&self.fittings[..], places) {
            ([], [place]) => self.add_unfit(place),
            ([], _) => {}
            ([_], _) => self.add_unique(),
            _ => self.add_multi_mapped(),
        }
        fit
    }

    /// Brings into the cache what fragments at these contigs and positions will need.
    pub fn expect(&self, places: impl Iterator<Item = (usize, Position)>) {
        let loci: Vec<_> =
            places.filter_map(|(contig, at)| Some((self.counter.loci.find(contig, at, 0)?, at))).collect();
        Index::fetch_at(&Vec::from_iter(loci.iter().map(|&(locus, at)| (self.counter.index(locus), at))));
    }

    fn fit(&mut self, place: &Place) -> Fit {
        match self.fit_as_given(place) {
            Fit::Nothing => self.fit_snapped(place).map_or(Fit::Nothing, |fit| fit.min(Fit::Nothing)),
            fit => fit,
        }
    }

    /// Tries again with the junctions moved onto annotated ones.
    #[inline(never)]
    fn fit_snapped(&mut self, place: &Place) -> Option<Fit> {
        let spliced = [Some(place.read), place.mate].into_iter().flatten().find(|read| read.blocks.len() > 1)?;
        let locus = self.counter.loci.find(place.contig, spliced.blocks[0].end, self.last_locus)?;
        let (junctions, mut blocks, mut mate_blocks) = (self.counter.index(locus).junctions(), vec![], vec![]);
        let snap = |read: Read, blocks: &mut _| junctions.snap(&read, Tolerance::SHORT_READS, blocks);
        let has_moved = snap(place.read, &mut blocks) | place.mate.is_some_and(|mate| snap(mate, &mut mate_blocks));
        let mate = place.mate.map(|mate| Read { blocks: &mate_blocks, ..mate });
        has_moved.then(|| self.fit_as_given(&Place { read: Read { blocks: &blocks, ..place.read }, mate, ..*place }))
    }

    fn fit_as_given(&mut self, place: &Place) -> Fit {
        let before = self.fittings.len();
        let fit = self.fit_trimmed(place, TRIM);
        if fit == Fit::Isoform {
            return fit;
        }
        let after = self.fittings.len();
        if self.fittings[before..].first().is_some_and(|fitting| self.lies_deep_in_intron(fitting)) {
            return fit;
        }
        if self.fit_trimmed(place, WIDE_TRIM) == Fit::Isoform {
            self.fittings.drain(before..after);
            return Fit::Isoform;
        }
        self.fittings.truncate(after);
        fit
    }

    /// Whether the wider trim cannot bring the left end of an unspliced fragment onto an exon.
    fn lies_deep_in_intron(&self, Fitting { locus, exact, .. }: &Fitting) -> bool {
        self.counter.index(*locus).is_bare(self.last_segments[Side::Left])
            && exact.ends[Side::Left] + WIDE_TRIM < exact.segments[Side::Left].span.end
    }

    fn fit_trimmed(&mut self, place: &Place, trim: u32) -> Fit {
        let loci = &self.counter.loci;
        let outline @ Outline { left, right, ends } = Outline::new(place, trim);
        let Some(locus) = loci.find(place.contig, ends[Side::Left], self.last_locus) else {
            return loci
                .find(place.contig, ends[Side::Right], self.last_locus)
                .map_or(Fit::Intergenic, |_| Fit::Nothing);
        };
        self.last_locus = locus;
        if ends[Side::Right] >= loci.end_of(locus) {
            return Fit::Nothing;
        }
        let index = self.counter.index(locus);
        let segments = ends.zip(self.last_segments, |end, guess| index.segment_of(end, guess));
        self.last_segments = segments;
        let first = self.matches.len();
        let (segment, mate) = (segments[Side::Left], right.as_ref());
        let (mut summary, first_word) = (Summary::EMPTY, self.crowded.len());
        let mut add = |course: Course| {
            let fit = course.at(ends);
            if fit.fits(mate.is_some()) {
                summary.add(&fit);
                self.matches.push(fit);
            }
        };
        if index.candidates(segment) < CROWD {
            index.each_course(segment, &left, mate, add);
        } else {
            let (deputies, isoforms) = self.crowds.find((locus, index, segment), (&left, mate), ends);
            deputies.iter().for_each(|&course| add(course));
            self.crowded.extend_from_slice(isoforms);
        }

        let (matches, unspliced) = (first..self.matches.len(), outline.is_unspliced());
        let fit = match matches.is_empty() {
            false => Fit::Isoform,
            true if unspliced && index.has_unspliced(segments[Side::Left], ends[Side::Right]) => Fit::Unspliced,
            true => return Fit::Nothing,
        };
        let exact = Exact {
            contig: place.contig as u32,
            direction: place.read.direction(),
            seen: match (right, place.read.reverse) {
                (Some(_), _) => Seen::Both,
                (None, false) => Seen::Left,
                (None, true) => Seen::Right,
            },
            unspliced,
            ends,
            segments: segments.map(|segment| index.segment(segment)),
            summary,
        };
        let first_cells = segments.map(|segment| index.first_cell(segment));
        let (gc, bases) = place.mate.map_or((0, 0), |mate| (mate.gc, mate.bases));
        let (gc, bases, first) = (gc + place.read.gc, bases + place.read.bases, self.introns.len());
        outline.each_intron(|intron| self.introns.push(intron));
        self.fittings.push(Fitting {
            locus,
            exact,
            first_cells,
            matches,
            crowded: first_word..self.crowded.len(),
            introns: first..self.introns.len(),
            gc,
            bases,
        });
        fit
    }

    fn add_unique(&mut self) {
        self.make_room(self.fittings[0].locus);
        let Fitting { locus, ref exact, first_cells, ref introns, gc, bases, .. } = self.fittings[0];
        let cells = BySide::from_fn(|side| {
            let segment = exact.segments[side];
            (exact.seen.shows(side) && segment.exonic)
                .then(|| first_cells[side] + segment.cells().index_of(exact.ends[side]))
        });
        if cells != BySide::default() {
            self.totals.without_bases += u64::from(bases == 0);
            let gc_percent = (100 * gc + bases / 2).checked_div(bases).unwrap_or(0) as u8;
            self.held.ends.push(Ends { cells, direction: exact.direction, gc_percent });
        }
        let Some(first) = self.matches.first() else {
            let (middle, index) = (middle(exact.ends, exact.direction), self.counter.index(locus));
            let window =
                index.segment(index.segment_of(middle, self.last_segments[Side::Left])).windows().around(middle);
            return self.held.unfit.push(Unfit { window: window.start, direction: exact.direction, unspliced: true });
        };
        if exact.seen == Seen::Both {
            self.totals.lengths[first.length as usize] += u64::from(exact.summary.lengths == [first.length; 2]);
        }
        self.fittings[0].encode(&self.matches, &self.crowded, &mut self.held.fits);
        let site = exact.site(&self.matches, exact.lengths(), false);
        self.held.classes.push((site.key(), self.held.fits.len()));
        self.held.introns.extend(self.introns[introns.clone()].iter().copied());
    }

    /// Counts a fragment that fits neither an isoform nor unspliced RNA.
    fn add_unfit(&mut self, place: &Place) {
        let (outline, direction, loci) = (Outline::new(place, TRIM), place.read.direction(), &self.counter.loci);
        let unspliced = outline.is_unspliced();
        // The middle of a spliced one may be genes away, so the start of its first read stands in.
        let first = outline.ends[if direction == Direction::Forward { Side::Left } else { Side::Right }];
        let middle = if unspliced { middle(outline.ends, direction) } else { first };
        let Some(locus) = loci.find_next(place.contig, middle, self.last_locus) else { return };
        let segment = if loci.loci[locus].span.contains(middle) {
            let index = self.counter.index(locus);
            index.segment(index.segment_of(middle, self.last_segments[Side::Left]))
        } else if let Some(span) = loci.gap_before(locus) {
            Segment { span, exonic: false }
        } else {
            return;
        };
        self.make_room(locus);
        self.held.unfit.push(Unfit { window: segment.windows().around(middle).start, direction, unspliced });
        let span = loci.loci[locus].span;
        outline.each_intron(|it| self.held.introns.extend((span.start < it.start && it.end < span.end).then_some(it)));
    }

    fn add_multi_mapped(&mut self) {
        self.make_room(self.fittings.iter().fold(usize::MAX, |first, fitting| first.min(fitting.locus)));
        let lengths = self.fittings.iter().map(|it| it.exact.lengths()).fold(Summary::EMPTY.lengths, widest);
        let words = &mut self.words;
        words.clear();
        self.sites.clear();
        for fitting in &self.fittings {
            let (site, first) =
                (fitting.exact.site(&self.matches[fitting.matches.clone()], lengths, true), words.len());
            fitting.encode(&self.matches, &self.crowded, words);
            self.sites.push((site.key(), first..words.len()));
        }
        self.sites.sort_unstable_by_key(|(site, isoforms)| (*site, Isoforms::new(&words[isoforms.clone()])));
        for (rank, (site, isoforms)) in self.sites.iter().enumerate() {
            if rank > 0 {
                Fits::encode_site(*site, &mut self.held.fits);
            }
            self.held.fits.extend_from_slice(&words[isoforms.clone()]);
        }
        self.held.classes.push((self.sites[0].0, self.held.fits.len()));
    }

    #[inline]
    fn make_room(&mut self, locus: usize) {
        if locus != self.held.locus || self.held.fragments == MOST_HELD {
            self.hand_over();
            self.held.locus = locus;
        } else if locus != self.fetched_locus && !self.fittings.is_empty() {
            // Two in a row promise more.
            self.counter.index(locus).fetch();
            self.fetched_locus = locus;
        }
        self.held.fragments += 1;
    }

    fn hand_over(&mut self) {
        let Held { locus, fragments: 1.., classes, fits, ends, unfit, introns } = &mut self.held else { return };
        self.counter.with_tables(*locus, |tables| {
            if !ends.is_empty() {
                let index = self.counter.index(*locus);
                tables.reserve_cells(index.first_cell(index.segments().len()));
            }
            // In a loop of their own, the cells' cache misses overlap.
            ends.drain(..).for_each(|ends| tables.add_ends(ends));
            let mut start = 0;
            for (site, end) in classes.drain(..) {
                tables.add_class(site, &fits[std::mem::replace(&mut start, end)..end], &mut self.recent);
            }
            unfit.chunk_by(|a, b| a == b).for_each(|same| tables.add_unfit(same[0], same.len()));
            introns.chunk_by(|a, b| a == b).for_each(|same| tables.add_junction(same[0], same.len()));
        });
        fits.clear();
        unfit.clear();
        introns.clear();
        self.held.fragments = 0;
    }
}

impl Drop for ClassWorker<'_> {
    fn drop(&mut self) {
        self.hand_over();
        self.counter.totals.lock().expect("a panic ends the process").add(&self.totals);
    }
}
