//! Counts fragments into the classes and cells of the `fragment` model.

mod index;
mod site;
mod tables;
mod trim;

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

use self::index::{Index, Match};
use self::site::Exact;
use self::tables::Tables;
use self::trim::{Trimmed, WIDE_TRIM};
use crate::alignment::Place;
use crate::counts::{FragmentCounts, Seen, Site};
use crate::genes::Genes;
use crate::loci::{LONGEST_FRAGMENT, Loci, TRIM};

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

/// Shared by all threads.
pub struct ClassCounter<'a> {
    genes: &'a Genes,
    loci: Loci,
    /// Per locus, made at its first fragment. One table for all threads keeps memory from growing with them.
    open: Vec<OnceLock<Box<(Index, Mutex<Tables>)>>>,
    /// What dropped workers have counted besides.
    totals: Mutex<FragmentCounts>,
}

/// A place where the fragment in hand fits.
struct Fitting {
    locus: usize,
    exact: Exact,
    segments: [usize; 2],
    /// Its part of the worker's matches.
    matches: Range<usize>,
    /// G and C bases, and all bases.
    bases: [u32; 2],
}

/// One thread's part of the counting.
pub struct ClassWorker<'a> {
    counter: &'a ClassCounter<'a>,
    last_locus: usize,
    last_segments: [usize; 2],
    fittings: Vec<Fitting>,
    matches: Vec<Match>,
    isoforms: Vec<u32>,
    sites: Vec<(Site, Range<usize>, usize)>,
    lengths: Vec<u64>,
    without_bases: u64,
}

impl<'a> ClassCounter<'a> {
    pub fn new(genes: &'a Genes) -> Self {
        let loci = Loci::new(genes);
        let totals = Mutex::new(FragmentCounts { lengths: vec![0; LONGEST_FRAGMENT], ..Default::default() });
        Self { genes, open: loci.loci.iter().map(|_| OnceLock::new()).collect(), loci, totals }
    }

    pub fn worker(&self) -> ClassWorker<'_> {
        ClassWorker {
            counter: self,
            last_locus: 0,
            last_segments: [0; 2],
            fittings: Vec::new(),
            matches: Vec::new(),
            isoforms: Vec::new(),
            sites: Vec::new(),
            lengths: vec![0; LONGEST_FRAGMENT],
            without_bases: 0,
        }
    }

    fn open(&self, locus: usize) -> &(Index, Mutex<Tables>) {
        self.open[locus].get_or_init(|| {
            let index = Index::new(&self.loci.loci[locus], self.genes);
            let tables = Mutex::new(Tables::new(&index));
            Box::new((index, tables))
        })
    }

    /// Call when all workers are dropped.
    pub fn finish(self) -> FragmentCounts {
        let mut counts = self.totals.into_inner().expect("a panic ends the process");
        counts.lengths.truncate(counts.lengths.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1));
        let open = self.open.into_par_iter().zip(&self.loci.loci);
        let parts = open.filter_map(|(open, locus)| {
            let (index, tables) = *open.into_inner()?;
            Some(tables.into_inner().expect("a panic ends the process").finish(locus.contig as u32, &index))
        });
        for (classes, cells) in parts.collect::<Vec<_>>() {
            (0..classes.len()).for_each(|class| counts.classes.push(classes.count(class), classes.places(class)));
            counts.cells.extend(cells);
        }
        counts
    }
}

impl ClassWorker<'_> {
    /// Counts one fragment, given all its places on annotated contigs, in any order.
    pub fn add(&mut self, places: &[Place]) -> Fit {
        self.fittings.clear();
        self.matches.clear();
        let fit = places.iter().map(|place| self.fit(place)).min().unwrap_or(Fit::Intergenic);
        self.isoforms.clear();
        self.isoforms.extend(self.matches.iter().map(|fit| fit.isoform));
        match self.fittings.len() {
            0 => {}
            1 => self.add_unique(),
            _ => self.add_multi_mapped(),
        }
        fit
    }

    fn fit(&mut self, place: &Place) -> Fit {
        let before = self.fittings.len();
        let fit = self.fit_trimmed(place, TRIM);
        if fit == Fit::Isoform {
            return fit;
        }
        let after = self.fittings.len();
        if self.fit_trimmed(place, WIDE_TRIM) == Fit::Isoform {
            self.fittings.drain(before..after);
            return Fit::Isoform;
        }
        self.fittings.truncate(after);
        fit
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
        let index = &self.counter.open(locus).0;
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
            unspliced: left.blocks.len() == 1 && right.is_none_or(|right| right.blocks.len() == 1),
            ends,
            segments: segments.map(|segment| index.segments[segment]),
        };
        exact.unspliced &= ends[1] - ends[0] < LONGEST_FRAGMENT as u32
            && exact.genomic_length() < LONGEST_FRAGMENT as i32
            && index.has_unspliced(segments[0], ends[1]);
        let matches = first..self.matches.len();
        let fit = match (matches.is_empty(), exact.unspliced) {
            (false, _) => Fit::Isoform,
            (true, true) => Fit::Unspliced,
            (true, false) => return Fit::Nothing,
        };
        let mate = place.mate.map_or([0; 2], |mate| [mate.gc, mate.bases]);
        let bases = [place.read.gc + mate[0], place.read.bases + mate[1]];
        self.fittings.push(Fitting { locus, exact, segments, matches, bases });
        fit
    }

    fn add_unique(&mut self) {
        let Fitting { locus, ref exact, segments, bases: [gc, bases], .. } = self.fittings[0];
        if let [first, others @ ..] = &self.matches[..]
            && exact.seen == Seen::Both
            && others.iter().all(|other| other.length == first.length)
        {
            self.lengths[first.length as usize] += 1;
        }
        self.without_bases += u64::from(bases == 0);
        let gc_percent = (100 * u64::from(gc) + u64::from(bases / 2)).checked_div(bases.into());
        let (index, tables) = self.counter.open(locus);
        let cells = [(0, Seen::Right), (1, Seen::Left)].map(|(side, unseen)| {
            let cell = || index.first_cells[segments[side]] + exact.segments[side].cells().index_of(exact.ends[side]);
            (exact.seen != unseen).then(cell)
        });
        let site = exact.site(&self.matches, false);
        let mut tables = tables.lock().expect("a panic ends the process");
        tables.add_ends(cells, exact.reverse, gc_percent);
        tables.add_class([(site, &self.isoforms[..])].into_iter());
    }

    fn add_multi_mapped(&mut self) {
        self.sites.clear();
        self.sites.extend(self.fittings.iter().map(|Fitting { locus, exact, matches, .. }| {
            (exact.site(&self.matches[matches.clone()], true), matches.clone(), *locus)
        }));
        let place = |(site, isoforms, _): &(Site, Range<usize>, usize)| (*site, &self.isoforms[isoforms.clone()]);
        self.sites.sort_unstable_by_key(place);
        let tables = &self.counter.open(self.sites[0].2).1;
        tables.lock().expect("a panic ends the process").add_class(self.sites.iter().map(place));
    }
}

impl Drop for ClassWorker<'_> {
    fn drop(&mut self) {
        let mut totals = self.counter.totals.lock().expect("a panic ends the process");
        totals.lengths.iter_mut().zip(&self.lengths).for_each(|(total, count)| *total += count);
        totals.without_bases += self.without_bases;
    }
}
