//! A first split of each multi-mapped class among its places, by EM without curves.
//!
//! Repeats tie thousands of genes together, but weakly, and for those this split is final. Loci that share much are then
//! solved together.

use std::hint::black_box;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::protocol::Protocol;
use crate::data::{ClassPlace, FragmentCounts, LocusCounts, Site};
use crate::reference::{Direction, Genes, Opposites, Span};
use crate::solve::{self, Problem};

/// Only close copies still move after this many. They are solved together, and more rounds would starve some of them first.
const ROUNDS: usize = 4;
/// Shares have settled when a round moves this part of a locus's fragments.
const SETTLED: f64 = 1e-4;
/// A place with less than this part of an even share gets none: it would cost time and change nothing.
const TRACE: f64 = 0.005;
const CLASSES_AT_ONCE: usize = 2048;

/// A class of several places.
pub struct SharedClass {
    pub count: f64,
    /// Its part of [`Shares::places`].
    pub places: Range<u32>,
}

#[derive(Clone, Copy)]
pub struct SharedPlace {
    pub locus: u32,
    /// Its part of the class's fragments.
    pub fragments: f32,
    /// In its locus's [`Lumped`] problem, if anything there can explain it.
    row: u32,
}

/// A place, as its locus holds it. A class is stored with its first place, so others would lie all over memory.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(8))]
pub struct Guest<'a> {
    /// As [`Site::key`].
    site: u128,
    isoforms: &'a [u32],
    /// Indices into [`Shares::classes`] and [`Shares::places`].
    pub class: u32,
    pub index: u32,
}

impl<'a> Guest<'a> {
    #[inline]
    pub fn place(&self) -> ClassPlace<'a> {
        (Site::from_key(self.site), self.isoforms)
    }
}

pub struct Shares<'a> {
    pub classes: Vec<SharedClass>,
    pub places: Vec<SharedPlace>,
    /// Locus by locus, and where each one's start.
    guests: Vec<Guest<'a>>,
    starts: Vec<u32>,
}

impl<'a> Shares<'a> {
    /// Each class is split evenly, until [`Self::settle`].
    pub fn even(counts: &'a FragmentCounts) -> Self {
        let loci = &counts.loci;
        let locus_of = |home: usize, (site, isoforms): ClassPlace| {
            let find = || loci.find(site.contig as usize, site.position(), home).expect("the reader saw to it");
            isoforms.first().map_or_else(find, |&isoform| loci.home_of(isoform as usize)) as u32
        };
        let homes = counts.by_locus.par_iter().enumerate().flat_map_iter(|(home, LocusCounts { classes, .. })| {
            classes.multi_mapped().flat_map(|class| classes.places(class)).map(move |place| locus_of(home, place))
        });
        let homes: Vec<u32> = homes.collect();
        // Each start is first kept one place late, where it serves as its locus's cursor.
        let mut starts = vec![0; loci.loci.len() + 2];
        homes.iter().for_each(|&locus| starts[locus as usize + 2] += 1);
        (2..starts.len()).for_each(|locus| starts[locus] += starts[locus - 1]);
        let (mut classes, mut places) = (Vec::with_capacity(homes.len() / 2), Vec::with_capacity(homes.len()));
        let mut guests = vec![Guest::default(); homes.len()];
        for own in counts.by_locus.iter().map(|own| &own.classes) {
            for class in own.multi_mapped() {
                let (count, first) = (own.count(class) as f64, places.len() as u32);
                let fragments = (count / own.places(class).len() as f64) as f32;
                for (site, isoforms) in own.places(class) {
                    let (locus, index) = (homes[places.len()], places.len() as u32);
                    let cursor = &mut starts[locus as usize + 1];
                    guests[*cursor as usize] = Guest { site: site.key(), isoforms, class: classes.len() as u32, index };
                    *cursor += 1;
                    places.push(SharedPlace { locus, fragments, row: u32::MAX });
                }
                classes.push(SharedClass { count, places: first..places.len() as u32 });
            }
        }
        Self { classes, places, guests, starts }
    }

    /// In the order of their classes.
    pub fn guests(&self, locus: usize) -> &[Guest<'a>] {
        &self.guests[self.starts[locus] as usize..self.starts[locus + 1] as usize]
    }

    /// The same, each with its fragments.
    pub fn in_locus(&self, locus: usize) -> Vec<(f32, &Guest<'a>)> {
        // In a short loop of their own, the cache misses overlap.
        let touch = |guest: &Guest| black_box(guest.isoforms.first().copied());
        let guests = self.guests(locus).iter().inspect(|guest| _ = touch(guest));
        guests.map(|guest| (self.places[guest.index as usize].fragments, guest)).collect()
    }

    pub fn of_class(&self, class: &SharedClass) -> &[SharedPlace] {
        &self.places[class.places.start as usize..class.places.end as usize]
    }

    pub fn settle(&mut self, genes: &Genes, counts: &FragmentCounts, protocol: &Protocol) {
        let touched = (0..counts.by_locus.len()).into_par_iter().filter(|&locus| !self.guests(locus).is_empty());
        let mut loci: Vec<Lumped> = touched.map(|locus| Lumped::new(genes, counts, protocol, self, locus)).collect();
        for &(place, row) in loci.iter().flat_map(|lumped| &lumped.shared) {
            self.places[place as usize].row = row;
        }
        for round in 0..ROUNDS {
            loci.par_iter_mut().for_each(|lumped| lumped.follow(&self.places, if round < 2 { 4 } else { 1 }));
            let mut means = vec![&[][..]; counts.by_locus.len()];
            loci.iter().for_each(|lumped| means[lumped.locus] = &lumped.means[..]);
            let rate =
                |place: &SharedPlace| means[place.locus as usize].get(place.row as usize).copied().unwrap_or(0.0);
            let trace = if round + 1 == ROUNDS { TRACE } else { 0.0 };
            let mut rest = &mut self.places[..];
            let chunks = self.classes.chunks(CLASSES_AT_ONCE).map(|classes| {
                let size = classes[classes.len() - 1].places.end - classes[0].places.start;
                (classes, rest.split_off_mut(..size as usize).expect("the classes tile the places"))
            });
            chunks.collect::<Vec<_>>().into_par_iter().for_each(|(classes, places)| {
                let (rates, first): (Vec<f64>, _) = (places.iter().map(rate).collect(), classes[0].places.start);
                for class in classes {
                    let own = (class.places.start - first) as usize..(class.places.end - first) as usize;
                    split(class.count, &rates[own.clone()], trace, &mut places[own]);
                }
            });
        }
    }
}

/// Splits a class's fragments by its places' rates. Those with at most `trace` of an even share get none.
fn split(count: f64, rates: &[f64], trace: f64, places: &mut [SharedPlace]) {
    let least = if trace > 0.0 { trace * rates.iter().sum::<f64>() / rates.len() as f64 } else { 0.0 };
    let kept = |rate: &f64| if *rate > least { *rate } else { 0.0 };
    let scale = count / rates.iter().map(kept).sum::<f64>().max(1e-200);
    places.iter_mut().zip(rates).for_each(|(place, rate)| place.fragments = (kept(rate) * scale) as f32);
}

/// A locus whose classes are lumped by the molecules that they fit.
struct Lumped {
    locus: usize,
    problem: Problem,
    levels: Vec<f64>,
    /// Per row: the fragments that are placed nowhere else, and the mean at the present levels.
    unique: Vec<f64>,
    means: Vec<f64>,
    /// Each shared place, with its row.
    shared: Vec<(u32, u32)>,
}

impl Lumped {
    fn new(genes: &Genes, counts: &FragmentCounts, protocol: &Protocol, shares: &Shares, index: usize) -> Self {
        let (locus, own) = (&counts.loci.loci[index], &counts.by_locus[index]);
        let primaries = locus.primaries(genes);
        let mature = locus.isoforms.iter().map(|&isoform| &genes.isoforms[isoform as usize]);
        let molecules = mature.map(|isoform| (isoform.gene, isoform.length()));
        let molecules = molecules.chain(primaries.iter().map(|primary| (primary.gene, primary.span.length())));
        let (directions, exposures): (Vec<_>, _) = molecules
            .map(|(gene, length)| {
                let exposure = (f64::from(length) - protocol.mean_length).max(0.25 * protocol.mean_length);
                (protocol.directions(genes.genes[gene].strand), exposure)
            })
            .unzip();
        let mut problem = Problem { exposures, ..Problem::default() };
        let (mut rows, mut unique, mut last) = (FxHashMap::default(), Vec::new(), None);
        let mut row_of = |direction, fitting: &'_ [u32], unspliced_at: Option<_>, unique: &mut Vec<f64>| {
            let covering = primaries.iter().zip(locus.isoforms.len() as u32..);
            let covering = covering.filter(|(primary, _)| unspliced_at.is_some_and(|at| primary.span.covers(at)));
            let covering = covering.map(|(_, level)| level);
            let mix = |key: u64, number: u32| {
                (key.rotate_left(23) ^ u64::from(number + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            // Neighbouring classes mostly share their list of isoforms.
            let (list, key) = (std::ptr::from_ref(fitting), covering.clone().fold((direction as u64 + 1) << 32, mix));
            if last.is_none_or(|(before, _)| before != (list, key)) {
                let row = *rows.entry(fitting.iter().copied().fold(!key, mix)).or_insert_with(|| {
                    let members = fitting.iter().map(|&isoform| counts.loci.rank_of(isoform as usize) as u32);
                    problem.push(1.0, members.chain(covering).map(|it| (it, directions[it as usize][direction])));
                    (problem.counts.len() > unique.len()).then(|| {
                        unique.push(0.0);
                        unique.len() - 1
                    })
                });
                last = Some(((list, key), row));
            }
            last?.1
        };
        let classes = own.classes.unique().map(|(count, (site, fitting))| {
            (count as f64, site.direction, fitting, site.unspliced.then(|| site.span()))
        });
        let windows = own.windows.iter().flat_map(|window| {
            Direction::BOTH.map(|direction| {
                (
                    window.unspliced[direction].into(),
                    direction,
                    &[][..],
                    Some(Span { start: window.start, end: window.start + 1 }),
                )
            })
        });
        for (count, direction, fitting, unspliced_at) in classes.chain(windows).filter(|it| it.0 > 0.0) {
            row_of(direction, fitting, unspliced_at, &mut unique).inspect(|&row| unique[row] += count);
        }
        let shared = shares.in_locus(index).into_iter().filter_map(|(_, guest)| {
            let (site, fitting) = guest.place();
            let row = row_of(site.direction, fitting, site.unspliced.then(|| site.span()), &mut unique)?;
            Some((guest.index, row as u32))
        });
        let shared = shared.collect();
        let levels = problem.exposures.iter().map(|exposure| 1.0 / exposure).collect();
        Self { locus: index, means: vec![0.0; unique.len()], problem, levels, unique, shared }
    }

    /// Takes up the present shares, and follows them with EM steps unless they have hardly moved.
    fn follow(&mut self, places: &[SharedPlace], steps: usize) {
        let before = std::mem::replace(&mut self.problem.counts, self.unique.clone());
        for &(place, row) in &self.shared {
            self.problem.counts[row as usize] += f64::from(places[place as usize].fragments);
        }
        let moved: f64 = before.iter().zip(&self.problem.counts).map(|(a, b)| (a - b).abs()).sum();
        if steps == 1 && moved <= 0.03 + SETTLED * before.iter().sum::<f64>() {
            self.problem.counts = before;
            return;
        }
        let mut pulls = vec![0.0; self.levels.len()];
        for step in 0..=steps {
            for ((count, members, weights), mean) in self.problem.rows().zip(&mut self.means) {
                *mean = solve::mean(members, weights, &self.levels) + 1e-100;
                if step < steps {
                    let ratio = count / *mean;
                    members.iter().zip(weights).for_each(|(&level, weight)| pulls[level as usize] += weight * ratio);
                }
            }
            if step < steps {
                for ((level, pull), exposure) in self.levels.iter_mut().zip(&mut pulls).zip(&self.problem.exposures) {
                    *level = (*level * std::mem::take(pull) / exposure).max(1e-50);
                }
            }
        }
    }
}
