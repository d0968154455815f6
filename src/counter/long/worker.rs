//! One thread's part of the counting.

use rustc_hash::FxHashMap;

use super::compare::{Comparison, compare};
use super::counter::LongCounter;
use crate::alignment::{Place, Read};
use crate::counter::classes::Fit;
use crate::counter::junctions::gaps;
use crate::data::{Flaws, FragmentTotals, Junction, LocusCounts, Seen, Site, Window};
use crate::reference::grid::long::{COARSE_STEP, FINE_STEP, LENGTH_STEP, NEAR_TIP, UNSPLICED_STEP};
use crate::reference::{BySide, End, Position, Side, Span};

/// So many reads of one locus are counted under one lock, so that threads do not fight over a deep gene.
const MOST_HELD: usize = 4096;
/// Stands in the list of a place that fits only unspliced RNA.
const NO_ISOFORM: u32 = u32::MAX;

pub struct LongWorker<'a> {
    counter: &'a LongCounter<'a>,
    /// The isoforms that the place in hand fits, and those of all places of the read, each with its site's key.
    compared: Vec<(u32, Comparison)>,
    fits: Vec<(u128, u32)>,
    isoforms: Vec<u32>,
    /// What is not yet handed to the counter: reads of one locus.
    locus: usize,
    reads: usize,
    held: LocusCounts,
    junctions: FxHashMap<Span, u32>,
    totals: FragmentTotals,
}

/// The aligned base that has so many before it.
fn base_after(read: &Read, mut before: u32) -> Position {
    for block in read.blocks {
        match before.checked_sub(block.length()) {
            Some(rest) => before = rest,
            None => return block.start + before,
        }
    }
    read.span().end - 1
}

/// The middle of the step that holds a position.
fn typical(position: Position, step: u32) -> Position {
    Position((position.0 / step * step).saturating_add(step / 2))
}

/// Whether an end of a read that lies on one of the `exons` is near their tip, or past it.
fn is_near_tip(exons: &[Span], exon: usize, end: Position, side: Side) -> bool {
    let (inside, outer) = match side {
        Side::Left => (end.0.saturating_sub(exons[exon].start.0), &exons[..exon]),
        Side::Right => (exons[exon].end.0.saturating_sub(end.0 + 1), &exons[exon + 1..]),
    };
    let add = |sum: u32, exon: &Span| Some(sum + exon.length()).filter(|&sum| sum < NEAR_TIP);
    inside < NEAR_TIP && outer.iter().try_fold(inside, add).is_some()
}

impl<'a> LongWorker<'a> {
    pub fn new(counter: &'a LongCounter) -> Self {
        let (compared, fits, isoforms, held, junctions, totals) = Default::default();
        Self { counter, compared, fits, isoforms, locus: 0, reads: 0, held, junctions, totals }
    }

    /// Counts one read, given all its places on annotated contigs, in any order.
    pub fn add(&mut self, places: &[Place]) -> Fit {
        self.fits.clear();
        let fit = places.iter().map(|place| self.fit(place, places.len() == 1)).min().unwrap_or(Fit::Intergenic);
        self.fits.sort_unstable();
        self.fits.dedup();
        let Some(&(first, _)) = self.fits.first() else { return fit };
        let first = Site::from_key(first);
        let locus = self.counter.loci.find(first.contig as usize, first.position(), self.locus);
        self.turn_to(locus.expect("a site lies in a locus"));

        self.isoforms.clear();
        self.isoforms.extend(self.fits.iter().map(|fit| fit.1));
        let mut rest = &self.isoforms[..];
        let places = self.fits.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let isoforms = rest.split_off(..same.len()).unwrap_or_default();
            (Site::from_key(same[0].0), isoforms.strip_suffix(&[NO_ISOFORM]).unwrap_or(isoforms))
        });
        self.held.classes.push(1, places);
        fit
    }

    fn fit(&mut self, &Place { contig, ref read, .. }: &Place, is_unique: bool) -> Fit {
        let (counter, span) = (self.counter, read.span());
        let length: u32 = read.blocks.iter().map(|block| block.length()).sum();
        let middle = base_after(read, length / 2);
        let Some(locus) = counter.loci.find(contig, middle, self.locus) else { return Fit::Intergenic };
        let (outline, home) = (counter.outline(locus), &counter.loci.loci[locus]);
        self.compared.clear();
        for (_, &isoform) in outline.spans.iter().zip(&home.isoforms).filter(|(own, _)| 2 * own.overlap(span) >= length)
        {
            let found = compare(read, length, &counter.genes.isoforms[isoform as usize].exons);
            self.compared.extend(found.map(|found| (isoform, found)));
        }
        let is_spliced = read.blocks.len() > 1;
        let unspliced = !is_spliced && outline.unspliced.iter().any(|gene| gene.contains(middle));
        let fit = match self.compared.is_empty() {
            false => Fit::Isoform,
            true if unspliced => Fit::Unspliced,
            true => Fit::Nothing,
        };
        if is_unique {
            self.turn_to(locus);
            for intron in gaps(read.blocks).filter(|intron| home.span.contains(intron.start)) {
                *self.junctions.entry(intron).or_default() += 1;
            }
            match fit {
                Fit::Isoform => self.add_length(length),
                Fit::Nothing => {
                    let start = typical(middle, COARSE_STEP).clamp(home.span.start, home.span.end - 1);
                    let mut window = Window { start, ..Window::default() };
                    (if is_spliced { &mut window.spliced } else { &mut window.unspliced })[read.direction()] = 1;
                    self.held.windows.push(window);
                }
                _ => {}
            }
        }

        // An end stays in its locus, and on its side of the nearest junction.
        let key = |ends: BySide<Position>, blocks: BySide<usize>, steps: BySide<u32>, flaws: Flaws| {
            let [left, right] = ends.zip(steps, typical).into_array();
            let [left, right] =
                [left.min(read.blocks[blocks[Side::Left]].end - 1), right.max(read.blocks[blocks[Side::Right]].start)]
                    .map(|end| end.clamp(home.span.start, home.span.end - 1));
            let (contig, ends) = (contig as u32, BySide::new(Some(left), Some(right.max(left))));
            Site { contig, direction: read.direction(), seen: Seen::Both, unspliced, ends, length: flaws.packed() }
                .key()
        };
        let Some((least, widest)) = self.compared.iter().map(|(_, it)| (it.shift, it.widest)).min() else {
            let (ends, steps) = (BySide::both(middle), BySide::both(UNSPLICED_STEP));
            self.fits.extend(unspliced.then(|| (key(ends, BySide::both(0), steps, Flaws::default()), NO_ISOFORM)));
            return fit;
        };
        let steps = BySide::from_fn(|side| {
            let is_telling = self.compared.iter().any(|&(isoform, ref found)| {
                let exons = &counter.genes.isoforms[isoform as usize].exons;
                counter.genes.strand_of(isoform as usize).end(side) == End::Three
                    || is_near_tip(exons, found.exons[side], found.ends[side], side)
            });
            if is_telling { FINE_STEP } else { COARSE_STEP }
        });
        // A junction that was moved for an indel counts for any isoform, as the indel may be the sample's own.
        let widest = if widest == 0 || read.has_deletions { 0 } else { widest.next_power_of_two() };
        self.fits.extend(self.compared.iter().map(|&(isoform, ref found)| {
            let shift = (widest + found.shift - least).min(u8::MAX.into()) as u8;
            (key(found.ends, found.blocks, steps, Flaws { shift, missed: found.missed as u8 }), isoform)
        }));
        fit
    }

    fn add_length(&mut self, length: u32) {
        let length = typical(Position(length), LENGTH_STEP).0.min(u16::MAX.into()) as usize;
        let lengths = &mut self.totals.lengths;
        lengths.resize(lengths.len().max(length + 1), 0);
        lengths[length] += 1;
    }

    fn turn_to(&mut self, locus: usize) {
        if locus != self.locus || self.reads >= MOST_HELD {
            self.hand_over();
            self.locus = locus;
        }
        self.reads += 1;
    }

    fn hand_over(&mut self) {
        if std::mem::take(&mut self.reads) > 0 {
            self.held.junctions.extend(self.junctions.drain().map(|(intron, reads)| Junction { intron, reads }));
            self.held.canonicalise();
            self.counter.add(self.locus, std::mem::take(&mut self.held));
        }
    }
}

impl Drop for LongWorker<'_> {
    fn drop(&mut self) {
        self.hand_over();
        self.counter.totals.lock().expect("a panic ends the process").add(&self.totals);
    }
}
