//! One thread's part of the counting.

use std::ops::Range;

use super::fits::Fits;
use super::index::Match;
use super::site::Exact;
use super::tables::Ends;
use super::trim::{Trimmed, WIDE_TRIM};
use super::{ClassCounter, Fit};
use crate::alignment::{Place, Read};
use crate::counter::junctions::Tolerance;
use crate::data::Seen;
use crate::reference::loci::{LONGEST_FRAGMENT, TRIM};

/// So many fragments of one locus are counted under one lock, so that threads do not fight over a deep gene.
const MOST_HELD: usize = 128;

/// A place where the fragment in hand fits.
struct Fitting {
    locus: usize,
    exact: Exact,
    /// The first cell of each end's segment.
    first_cells: [u32; 2],
    /// Its part of the worker's matches.
    matches: Range<usize>,
    /// G and C bases, and all bases.
    bases: [u32; 2],
}

/// A fragment that is ready for the tables.
struct Held {
    site: u128,
    /// Where its encoded fits end.
    fits_end: usize,
    ends: Ends,
}

pub struct ClassWorker<'a> {
    counter: &'a ClassCounter<'a>,
    last_locus: usize,
    last_segments: [usize; 2],
    fittings: Vec<Fitting>,
    matches: Vec<Match>,
    /// Site keys, with indices into `fittings`.
    sites: Vec<(u128, usize)>,
    held: Vec<Held>,
    held_fits: Vec<u32>,
    held_locus: usize,
    fetched_locus: usize,
    lengths: Vec<u64>,
    without_bases: u64,
}

impl<'a> ClassWorker<'a> {
    pub fn new(counter: &'a ClassCounter) -> Self {
        Self {
            counter,
            last_locus: 0,
            last_segments: [0; 2],
            fittings: Vec::new(),
            matches: Vec::new(),
            sites: Vec::new(),
            held: Vec::new(),
            held_fits: Vec::new(),
            held_locus: 0,
            fetched_locus: 0,
            lengths: vec![0; LONGEST_FRAGMENT],
            without_bases: 0,
        }
    }

    /// Counts one fragment, given all its places on annotated contigs, in any order.
    pub fn add(&mut self, places: &[Place]) -> Fit {
        self.fittings.clear();
        self.matches.clear();
        let fit = places.iter().map(|place| self.fit(place)).min().unwrap_or(Fit::Intergenic);
        match self.fittings.len() {
            0 => {}
            1 => self.add_unique(),
            _ => self.add_multi_mapped(),
        }
        fit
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
        let (junctions, mut blocks, mut mate_blocks) = (self.counter.open(locus).index.junctions(), vec![], vec![]);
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
        self.counter.open(*locus).index.is_bare(self.last_segments[0])
            && exact.ends[0] + WIDE_TRIM < exact.segments[0].span.end
    }

    fn fit_trimmed(&mut self, place: &Place, trim: u32) -> Fit {
        let (read, mate) = (Trimmed::new(&place.read, trim), place.mate.map(|mate| Trimmed::new(&mate, trim)));
        let (left, right) = match mate {
            Some(mate) if mate.first < read.first => (mate, Some(read)),
            _ => (read, mate),
        };
        let ends = [left.first, right.map_or(left.last, |right| right.last.max(left.last))];
        let loci = &self.counter.loci;
        let Some(locus) = loci.find(place.contig, ends[0], self.last_locus) else {
            return loci.find(place.contig, ends[1], self.last_locus).map_or(Fit::Intergenic, |_| Fit::Nothing);
        };
        self.last_locus = locus;
        if ends[1] >= loci.loci[locus].span.end {
            return Fit::Nothing;
        }
        let index = &self.counter.open(locus).index;
        let segments = [0, 1].map(|side| index.segment_of(ends[side], self.last_segments[side]));
        self.last_segments = segments;
        let first = self.matches.len();
        index.matches(segments[0], &left, right.as_ref(), &mut self.matches);

        let mut exact = Exact {
            contig: place.contig as u32,
            reverse: place.read.reverse != place.read.second,
            seen: match (right, place.read.reverse) {
                (Some(_), _) => Seen::Both,
                (None, false) => Seen::Left,
                (None, true) => Seen::Right,
            },
            unspliced: (left.blocks.len() == 1) & right.is_none_or(|right| right.blocks.len() == 1),
            ends,
            segments: segments.map(|segment| index.segments[segment]),
        };
        exact.unspliced &=
            (ends[1] - ends[0] < LONGEST_FRAGMENT as u32 - 1 - 2 * TRIM) & index.has_unspliced(segments[0], ends[1]);
        let matches = first..self.matches.len();
        let fit = match (matches.is_empty(), exact.unspliced) {
            (false, _) => Fit::Isoform,
            (true, true) => Fit::Unspliced,
            (true, false) => return Fit::Nothing,
        };
        let mate = place.mate.map_or([0; 2], |mate| [mate.gc, mate.bases]);
        let bases = [place.read.gc + mate[0], place.read.bases + mate[1]];
        let first_cells = segments.map(|segment| index.first_cell(segment));
        self.fittings.push(Fitting { locus, exact, first_cells, matches, bases });
        fit
    }

    fn add_unique(&mut self) {
        self.make_room(self.fittings[0].locus);
        let Fitting { ref exact, first_cells, bases: [gc, bases], .. } = self.fittings[0];
        if let [first, others @ ..] = &self.matches[..]
            && exact.seen == Seen::Both
            && others.iter().all(|other| other.length == first.length)
        {
            self.lengths[first.length as usize] += 1;
        }
        self.without_bases += u64::from(bases == 0);
        let gc_percent = (100 * gc + bases / 2).checked_div(bases).unwrap_or(0) as u8;
        let cell = |side: usize, unseen| {
            (exact.seen != unseen).then(|| first_cells[side] + exact.segments[side].cells().index_of(exact.ends[side]))
        };
        let ends = Ends { cells: [cell(0, Seen::Right), cell(1, Seen::Left)], reverse: exact.reverse, gc_percent };
        Fits::encode(None, self.matches.iter().map(|fit| fit.isoform), &mut self.held_fits);
        self.held.push(Held { site: exact.site(&self.matches, false).key(), fits_end: self.held_fits.len(), ends });
    }

    fn add_multi_mapped(&mut self) {
        self.make_room(self.fittings.iter().fold(usize::MAX, |first, fitting| first.min(fitting.locus)));
        let matches = |fitting: usize| &self.matches[self.fittings[fitting].matches.clone()];
        let isoforms = |fitting: usize| matches(fitting).iter().map(|fit| fit.isoform);
        self.sites.clear();
        self.sites.extend(self.fittings.iter().zip(0..).map(|(it, at)| (it.exact.site(matches(at), true).key(), at)));
        self.sites.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| isoforms(a.1).cmp(isoforms(b.1))));
        for (rank, &(site, fitting)) in self.sites.iter().enumerate() {
            Fits::encode((rank > 0).then_some(site), isoforms(fitting), &mut self.held_fits);
        }
        self.held.push(Held { site: self.sites[0].0, fits_end: self.held_fits.len(), ends: Ends::default() });
    }

    #[inline]
    fn make_room(&mut self, locus: usize) {
        if locus != self.held_locus || self.held.len() == MOST_HELD {
            self.hand_over();
            self.held_locus = locus;
        } else if locus != self.fetched_locus {
            // Two in a row promise more.
            self.counter.open(locus).index.fetch();
            self.fetched_locus = locus;
        }
    }

    fn hand_over(&mut self) {
        if self.held.is_empty() {
            return;
        }
        let mut tables = self.counter.open(self.held_locus).tables.write().expect("a panic ends the process");
        let mut start = 0;
        // In a loop of their own, the cells' cache misses overlap.
        self.held.iter().for_each(|held| tables.add_ends(held.ends));
        for Held { site, fits_end, .. } in self.held.drain(..) {
            tables.add_class(site, &self.held_fits[std::mem::replace(&mut start, fits_end)..fits_end]);
        }
        self.held_fits.clear();
    }
}

impl Drop for ClassWorker<'_> {
    fn drop(&mut self) {
        self.hand_over();
        let (lengths, without_bases) = &mut *self.counter.totals.lock().expect("a panic ends the process");
        lengths.iter_mut().zip(&self.lengths).for_each(|(total, count)| *total += count);
        *without_bases += self.without_bases;
    }
}
