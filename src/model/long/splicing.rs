//! How often this library's alignments misplace a junction or miss an exon, and so what is tolerated.

use rayon::prelude::*;

use crate::data::{Field, Flaws, FragmentCounts, Junction, LONGEST_MISSED, Learnable, WIDEST_SHIFT};
use crate::model::assumptions::long::*;
use crate::reference::{Genes, Span};

/// Shifts are sorted into zones of up to 1, 2, 4... bases, and missed exons into those of up to 16, 32 and 64.
const SHIFT_ZONES: usize = WIDEST_SHIFT.ilog2() as usize + 1;
const MISSED_ZONES: usize = VAGUE_MISSES.len();
const SHORTEST_MISSED_ZONE: usize = LONGEST_MISSED.ilog2() as usize + 1 - MISSED_ZONES;

#[derive(Clone, Copy, Default)]
pub struct Splicing {
    /// The widest shift of a read that counts.
    pub tolerance: f64,
    /// By zone: the share of a junction's reads with such a shift, and of an exon's reads that miss it.
    shifts: [f64; SHIFT_ZONES],
    misses: [f64; MISSED_ZONES],
}

impl Learnable for Splicing {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        let rate = |name: &str, zone: usize, rate| (format!("{name}_{}", 1 << zone).into(), RAREST_ERROR..=1.0, rate);
        let shifts = self.shifts.iter_mut().zip(0..).map(move |(it, zone)| rate("shift", zone, it));
        let misses = self.misses.iter_mut().zip(SHORTEST_MISSED_ZONE..).map(move |(it, zone)| rate("missed", zone, it));
        shifts.chain(misses).chain([("junction_tolerance".into(), 0.0..=255.0, &mut self.tolerance)])
    }
}

fn zone(bases: u32) -> usize {
    bases.next_power_of_two().ilog2() as usize
}

fn missed_zone(bases: u32) -> usize {
    zone(bases).saturating_sub(SHORTEST_MISSED_ZONE).min(MISSED_ZONES - 1)
}

/// The further of the distances between two introns' starts and between their ends.
pub fn shift(one: Span, other: Span) -> u32 {
    one.start.0.abs_diff(other.start.0).max(one.end.0.abs_diff(other.end.0))
}

/// The indices of those of some ascending things whose introns lie within `reach` of one.
fn near<T>(all: &[T], intron_of: fn(&T) -> Span, intron: Span, reach: u32) -> impl Iterator<Item = usize> {
    let first = all.partition_point(|it| intron_of(it).start < intron.start.saturating_sub(reach));
    let close =
        (first..all.len()).take_while(move |&it| intron_of(&all[it]).start.saturating_sub(reach) <= intron.start);
    close.filter(move |&it| shift(intron_of(&all[it]), intron) <= reach)
}

/// The annotated introns of some isoforms, ascending.
pub struct Introns(pub Vec<Span>);

impl Introns {
    pub fn new(genes: &Genes, isoforms: impl Iterator<Item = usize>) -> Self {
        let pairs = isoforms.flat_map(|isoform| genes.isoforms[isoform].exons.windows(2));
        let mut introns: Vec<_> = pairs.map(|pair| Span { start: pair[0].end, end: pair[1].start }).collect();
        introns.sort_unstable();
        introns.dedup();
        Self(introns)
    }

    /// The shift to the nearest one within `reach`, and its index.
    pub fn nearest(&self, intron: Span, reach: u32) -> Option<(u32, usize)> {
        near(&self.0, |&it| it, intron, reach).map(|index| (shift(self.0[index], intron), index)).min()
    }
}

/// What the introns and the short exons of some loci say.
#[derive(Clone, Copy, Default)]
struct Votes {
    introns: f64,
    shifts: [f64; SHIFT_ZONES],
    variants: [f64; SHIFT_ZONES],
    exons: [f64; MISSED_ZONES],
    misses: [f64; MISSED_ZONES],
}

impl Votes {
    fn of_locus(genes: &Genes, isoforms: &[u32], junctions: &[Junction]) -> Self {
        let (mut votes, introns) = (Self::default(), Introns::new(genes, isoforms.iter().map(|&it| it as usize)));
        let nearest: Vec<_> = junctions.iter().map(|it| introns.nearest(it.intron, WIDEST_SHIFT)).collect();
        let found = || junctions.iter().zip(&nearest).filter_map(|(it, found)| Some((f64::from(it.reads), (*found)?)));
        let mut reads = vec![0.0; introns.0.len()];
        found().for_each(|(own, (_, intron))| reads[intron] += own);
        votes.introns = reads.iter().map(|reads| reads / (reads + HALF_A_VOTE)).sum();
        for (own, (shift, intron)) in found().filter(|(_, (shift, _))| *shift > 0) {
            votes.shifts[zone(shift)] += own / (reads[intron] + HALF_A_VOTE);
            votes.variants[zone(shift)] += 1.0;
        }

        let triples = isoforms.iter().flat_map(|&isoform| genes.isoforms[isoform as usize].exons.windows(3));
        let short = triples.filter(|three| three[1].length() <= LONGEST_MISSED);
        let mut short: Vec<_> =
            short.map(|three| (Span { start: three[0].end, end: three[2].start }, three[1])).collect();
        short.sort_unstable();
        short.dedup();
        for (skip, exon) in short.into_iter().filter(|(skip, _)| introns.nearest(*skip, LONGEST_MISSED).is_none()) {
            let flanks = [Span { end: exon.start, ..skip }, Span { start: exon.end, ..skip }];
            let kept = flanks.map(|flank| introns.nearest(flank, 0).map_or(0.0, |(_, intron)| reads[intron]));
            let skips = near(junctions, |it| it.intron, skip, exon.length()).filter(|&it| nearest[it].is_none());
            let missed: f64 = skips.map(|it| f64::from(junctions[it].reads)).sum();
            let (all, zone) = (missed + kept[0].min(kept[1]), missed_zone(exon.length()));
            votes.exons[zone] += all / (all + HALF_A_VOTE);
            votes.misses[zone] += missed / (all + HALF_A_VOTE);
        }
        votes
    }

    fn plus(self, other: Self) -> Self {
        fn sum<const N: usize>(one: [f64; N], other: [f64; N]) -> [f64; N] {
            std::array::from_fn(|zone| one[zone] + other[zone])
        }
        Self {
            introns: self.introns + other.introns,
            shifts: sum(self.shifts, other.shifts),
            variants: sum(self.variants, other.variants),
            exons: sum(self.exons, other.exons),
            misses: sum(self.misses, other.misses),
        }
    }
}

impl Splicing {
    /// From the junctions that are not annotated, but lie near those that are.
    pub fn learn(genes: &Genes, counts: &FragmentCounts) -> Self {
        let loci = counts.loci.loci.par_iter().zip(&counts.by_locus).filter(|(_, own)| !own.junctions.is_empty());
        let votes: Vec<_> = loci.map(|(locus, own)| Votes::of_locus(genes, &locus.isoforms, &own.junctions)).collect();
        let votes = votes.into_iter().fold(Votes::default(), Votes::plus);
        let shifts = votes.shifts.map(|shifts| shifts / votes.introns.max(1.0));
        let widest =
            (0..SHIFT_ZONES).rfind(|&zone| shifts[zone] >= ALIGNER_SHIFTS && votes.variants[zone] >= SCATTERED);
        Self {
            tolerance: widest.map_or(0.0, |zone| f64::from(1 << zone)).max(LEAST_TOLERANCE),
            shifts,
            misses: std::array::from_fn(|zone| {
                // One exon that is skipped is rather a novel isoform.
                let is_told = votes.exons[zone] >= SCATTERED || VAGUE_MISSES[zone] >= ALIGNER_MISSES;
                let (misses, exons) = if is_told { (votes.misses[zone], votes.exons[zone]) } else { (0.0, 0.0) };
                (misses + VAGUE_MISSES[zone]) / (exons + 1.0)
            }),
        }
    }

    /// The longest exon that a read may lack and still count.
    pub fn longest_missed(&self) -> u32 {
        let zone = self.misses.iter().rposition(|&rate| rate >= ALIGNER_MISSES);
        zone.map_or(0, |zone| 1 << (zone + SHORTEST_MISSED_ZONE))
    }

    /// The chance of a read's flaws on an isoform, over that on the nearest, where its shift is `least`.
    pub fn chance(&self, Flaws { shift, missed }: Flaws, least: u8) -> f64 {
        let shifted = if shift == least { 1.0 } else { self.shifts[zone((shift - least).into()).min(SHIFT_ZONES - 1)] };
        shifted * if missed == 0 { 1.0 } else { self.misses[missed_zone(missed.into())] }
    }
}
