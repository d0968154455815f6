//! The counts of the papers' models: each read where its 5' end lies.
//!
//! Each contig is cut at the borders of all genes' exons and bins. A read is counted once, in its piece; an exon's
//! count is the sum over its pieces. So overlapping genes cost nothing while reading.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::data::{ExonCounts, Oriented};
use crate::reference::{
    Borders, ByDirection, BySense, Direction, Gene, Genes, Isoform, Opposites, Position, Span, Strand,
};

const BINS: usize = 10;
const MOST_DUE: usize = 64;
/// Reads are looked up so many at a time, in a loop short enough for the processor to overlap them.
const READS_AT_ONCE: usize = 256;

pub struct ExonCounter {
    contigs: Vec<Pieces>,
    /// By piece.
    reads: Vec<ByDirection<AtomicU32>>,
    has_overflowed: AtomicBool,
    /// By gene.
    parts: Vec<Parts>,
}

/// What is counted of one gene.
struct Parts {
    exons: Box<[Span]>,
    /// Each bin's stretches of genome.
    bins: Box<[(Span, u8)]>,
}

/// A contig's pieces: one before each border, and one after the last.
struct Pieces {
    /// Its first piece among those of all contigs.
    first: usize,
    borders: Borders,
    /// For each window of `1 << shift` bases, and one more: the borders before it.
    windows: Vec<u32>,
    shift: u32,
}

/// Holds back the counts of recent pieces, so that threads do not fight over those of a deep gene.
pub struct ExonWorker<'a> {
    counter: &'a ExonCounter,
    reads: Vec<(u32, Position, Direction)>,
    /// The last piece that had to be searched for.
    last: usize,
    held: Box<[(usize, ByDirection<u64>); 512]>,
    /// Those that made room for others.
    due: Vec<(usize, ByDirection<u64>)>,
}

impl ExonCounter {
    pub fn new(genes: &Genes) -> Self {
        let mut isoforms_by_id = FxHashMap::<&str, usize>::default();
        genes.genes.iter().for_each(|gene| *isoforms_by_id.entry(&gene.id).or_default() += gene.isoforms.len());
        let parts_of = |gene: &Gene| {
            let is_single = isoforms_by_id[&*gene.id] == 1;
            let bins = if is_single { bins(&genes.isoforms[gene.isoforms[0]], gene.strand) } else { Vec::new() };
            Parts { exons: genes.exon_parts(gene).into(), bins: bins.into() }
        };
        let parts: Vec<_> = genes.genes.par_iter().map(parts_of).collect();
        let mut borders = vec![Vec::new(); genes.contigs.len()];
        for (gene, Parts { exons, bins }) in genes.genes.iter().zip(&parts) {
            let spans = exons.iter().chain(bins.iter().map(|(span, _)| span));
            borders[gene.contig].extend(spans.flat_map(|span| [span.start, span.end]));
        }
        let mut contigs: Vec<_> = borders.into_par_iter().map(Pieces::new).collect();
        let mut pieces = 0;
        for contig in &mut contigs {
            contig.first = pieces;
            pieces += contig.borders.count() + 1;
        }
        Self { contigs, reads: (0..pieces).map(|_| Default::default()).collect(), has_overflowed: false.into(), parts }
    }

    pub fn worker(&self) -> ExonWorker<'_> {
        ExonWorker {
            counter: self,
            reads: Vec::new(),
            last: 0,
            held: Box::new([(0, Default::default()); _]),
            due: Vec::new(),
        }
    }

    /// One for each gene. Call when all workers are dropped.
    pub fn finish(self, genes: &Genes) -> Result<Vec<ExonCounts>> {
        let Self { contigs, reads, has_overflowed, parts } = self;
        ensure!(!has_overflowed.into_inner(), "more reads start in one exon or intron than the limit of {}", u32::MAX);
        let count = |(gene, parts): (&Gene, Parts)| {
            let pieces = &contigs[gene.contig];
            let directions = BySense::from_fn(|sense| gene.strand.direction(sense));
            let reads_in = |span: Span| -> Oriented {
                let within = &reads[pieces.index_of(span.start)..pieces.index_of(span.end)];
                directions.map(|direction| within.iter().map(|piece| u64::from(piece[direction].load(Relaxed))).sum())
            };
            let mut bins = [Oriented::default(); BINS];
            for (span, bin) in parts.bins {
                bins[usize::from(bin)] += reads_in(span);
            }
            ExonCounts {
                exons: parts.exons.iter().map(|&exon| (exon, reads_in(exon))).collect(),
                bins: (bins != [Oriented::default(); BINS]).then(|| Box::new(bins)),
            }
        };
        Ok(genes.genes.par_iter().zip(parts).map(count).collect())
    }
}

/// The base at 0-based distance d from the 5' end is in bin ⌊10 d / length⌋. Without a strand there is no 5' end.
fn bins(isoform: &Isoform, strand: Strand) -> Vec<(Span, u8)> {
    let length = isoform.length();
    let border = |bin: usize| (u64::from(length) * bin as u64).div_ceil(BINS as u64) as u32;
    let (mut spans, mut before) = (Vec::new(), 0);
    for exon in &isoform.exons {
        for bin in 0..BINS {
            let (from, to) = match strand {
                Strand::Forward => (border(bin), border(bin + 1)),
                Strand::Reverse => (length - border(bin + 1), length - border(bin)),
                Strand::Unknown => return spans,
            };
            let [start, end] = [from, to].map(|offset| exon.start + offset.saturating_sub(before).min(exon.length()));
            spans.extend((start < end).then_some((Span { start, end }, bin as u8)));
        }
        before += exon.length();
    }
    spans
}

impl Pieces {
    fn new(mut borders: Vec<Position>) -> Self {
        borders.dedup();
        borders.sort_unstable();
        borders.dedup();
        // About as many windows as borders, however long the contig is.
        let last = borders.last().map_or(0, |&last| last.0 as usize);
        let shift = (last / (borders.len() + 1) + 1).next_power_of_two().ilog2();
        let mut windows = vec![0; (last >> shift) + 2];
        borders.iter().for_each(|&border| windows[(border.0 as usize >> shift) + 1] += 1);
        (1..windows.len()).for_each(|window| windows[window] += windows[window - 1]);
        Self { first: 0, borders: Borders::new(borders.into_iter()), windows, shift }
    }

    #[inline]
    fn index_of(&self, position: Position) -> usize {
        let window = (position.0 as usize >> self.shift).min(self.windows.len() - 2);
        let (from, to) = (self.windows[window] as usize, self.windows[window + 1] as usize);
        self.first + self.borders.passed(position, from, to)
    }
}

impl ExonWorker<'_> {
    #[inline]
    pub fn add(&mut self, contig: usize, five_prime_end: Position, direction: Direction) {
        self.reads.push((contig as u32, five_prime_end, direction));
        if self.reads.len() == READS_AT_ONCE {
            self.look_up();
        }
    }

    #[inline(never)]
    fn look_up(&mut self) {
        let Self { counter, reads, last, held, due } = self;
        for (contig, position, direction) in reads.drain(..) {
            let pieces = &counter.contigs[contig as usize];
            let near = pieces.borders.passed_near(position, last.wrapping_sub(pieces.first));
            let piece = near.map(|passed| pieces.first + passed).unwrap_or_else(|| {
                *last = pieces.index_of(position);
                *last
            });
            let held = &mut held[piece % held.len()];
            if held.0 != piece {
                due.push(std::mem::replace(held, (piece, Default::default())));
            }
            held.1[direction] += 1;
        }
        if self.due.len() >= MOST_DUE {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        let totals = &self.counter.reads;
        // An atomic addition waits out its cache miss alone. Loaded first, the misses overlap.
        black_box(self.due.iter().fold(0, |all, &(piece, _)| all ^ totals[piece][Direction::Forward].load(Relaxed)));
        for (piece, reads) in self.due.drain(..) {
            for direction in Direction::BOTH.into_iter().filter(|&direction| reads[direction] > 0) {
                let before = totals[piece][direction].fetch_add(reads[direction] as u32, Relaxed);
                if u64::from(before) + reads[direction] > u32::MAX.into() {
                    self.counter.has_overflowed.store(true, Relaxed);
                }
            }
        }
    }
}

impl Drop for ExonWorker<'_> {
    fn drop(&mut self) {
        self.look_up();
        self.due.extend(*self.held);
        self.hand_over();
    }
}
