//! Loci: the sets of isoforms that overlap one another.

use std::ops::Range;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::coordinates::{Position, Span};
use super::genes::Genes;
use super::grid::{FLANK, Segment};

/// Each fragment is tried on all isoforms at its place. The largest real loci have some hundreds.
const MOST_ISOFORMS: usize = 50_000;

/// Isoforms that overlap one another, flanks included, on either strand.
#[derive(Debug, PartialEq)]
pub struct Locus {
    pub contig: usize,
    pub span: Span,
    /// Ascending.
    pub isoforms: Vec<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Loci {
    /// By contig and position.
    pub loci: Vec<Locus>,
    /// Per isoform: its locus, and its rank among that one's isoforms.
    homes: Vec<(u32, u32)>,
    /// Per locus, apart from the rest so that a search stays in the cache.
    starts: Vec<Position>,
    ends: Vec<Position>,
    by_contig: Vec<Range<usize>>,
}

pub fn with_flanks(span: Span) -> Span {
    Span { start: span.start.saturating_sub(FLANK), end: span.end + FLANK }
}

impl Loci {
    pub fn new(genes: &Genes) -> Result<Self> {
        let mut isoforms: Vec<(usize, Span, u32)> = (genes.isoforms.iter().zip(0..))
            .map(|(isoform, index)| (genes.genes[isoform.gene].contig, with_flanks(isoform.span()), index))
            .collect();
        isoforms.par_sort_unstable();
        let (mut loci, mut by_contig) = (Vec::<Locus>::new(), vec![0..0; genes.contigs.len()]);
        for (contig, span, isoform) in isoforms {
            match loci.last_mut() {
                Some(locus) if locus.contig == contig && span.start < locus.span.end => {
                    locus.span.end = locus.span.end.max(span.end);
                    locus.isoforms.push(isoform);
                }
                _ => {
                    let first = if by_contig[contig].is_empty() { loci.len() } else { by_contig[contig].start };
                    loci.push(Locus { contig, span, isoforms: vec![isoform] });
                    by_contig[contig] = first..loci.len();
                }
            }
        }
        loci.iter_mut().for_each(|locus| locus.isoforms.sort_unstable());
        if let Some(Locus { contig, span, isoforms }) = loci.iter().find(|locus| locus.isoforms.len() > MOST_ISOFORMS) {
            let (count, contig) = (isoforms.len(), &genes.contigs[*contig]);
            bail!("{count} isoforms overlap one another at {contig}:{span}; the limit is {MOST_ISOFORMS}");
        }
        let mut homes = vec![(0, 0); genes.isoforms.len()];
        for (locus, home) in loci.iter().zip(0..) {
            locus.isoforms.iter().zip(0..).for_each(|(&isoform, rank)| homes[isoform as usize] = (home, rank));
        }
        let (starts, ends) = loci.iter().map(|locus| (locus.span.start, locus.span.end)).unzip();
        Ok(Self { homes, starts, ends, loci, by_contig })
    }

    #[inline]
    pub fn home_of(&self, isoform: usize) -> usize {
        self.homes[isoform].0 as usize
    }

    /// An isoform's index within its locus.
    #[inline]
    pub fn rank_of(&self, isoform: usize) -> usize {
        self.homes[isoform].1 as usize
    }

    #[inline]
    pub fn end_of(&self, locus: usize) -> Position {
        self.ends[locus]
    }

    /// The locus that holds a position. `guess` is tried first: in sorted input it is the last answer.
    #[inline]
    pub fn find(&self, contig: usize, position: Position, guess: usize) -> Option<usize> {
        self.find_next(contig, position, guess).filter(|&locus| self.starts[locus] <= position)
    }

    /// The contig's first locus that ends after a position.
    #[inline]
    pub fn find_next(&self, contig: usize, position: Position, guess: usize) -> Option<usize> {
        let on_contig = self.by_contig.get(contig)?;
        if on_contig.contains(&guess)
            && position < self.ends[guess]
            && (guess == on_contig.start || self.ends[guess - 1] <= position)
        {
            return Some(guess);
        }
        let next = on_contig.start + self.ends[on_contig.clone()].partition_point(|&end| end <= position);
        (next < on_contig.end).then_some(next)
    }

    /// What lies between a locus and the one before it on its contig, if anything.
    pub fn gap_before(&self, locus: usize) -> Option<Span> {
        let (before, after) = (&self.loci[locus.checked_sub(1)?], &self.loci[locus]);
        let gap = Span { start: before.span.end, end: after.span.start };
        (before.contig == after.contig && gap.start < gap.end).then_some(gap)
    }
}

/// A gene's unspliced RNA within one locus.
pub struct Primary {
    pub gene: usize,
    pub span: Span,
}

impl Locus {
    /// They tile the locus.
    pub fn segments(&self, genes: &Genes) -> Vec<Segment> {
        let (mut segments, mut reached) = (Vec::with_capacity(16 + 4 * self.isoforms.len()), self.span.start);
        genes.cut_at_borders(self.isoforms.iter().map(|&isoform| isoform as usize), |span, exonic| {
            if reached < span.start {
                segments.push(Segment { span: Span { start: reached, end: span.start }, exonic: false });
            }
            segments.push(Segment { span, exonic });
            reached = span.end;
        });
        segments.push(Segment { span: Span { start: reached, end: self.span.end }, exonic: false });
        segments
    }

    /// One for each gene that has a spliced isoform here, by ascending start.
    pub fn primaries(&self, genes: &Genes) -> Vec<Primary> {
        let isoforms = self.isoforms.iter().map(|&isoform| &genes.isoforms[isoform as usize]);
        let spliced = isoforms.filter(|isoform| isoform.exons.len() > 1);
        let mut primaries: Vec<_> =
            spliced.map(|isoform| Primary { gene: isoform.gene, span: isoform.span() }).collect();
        primaries.sort_unstable_by_key(|primary| (primary.gene, primary.span));
        primaries.dedup_by(|next, kept| {
            let joins = next.gene == kept.gene && next.span.start < kept.span.end;
            if joins {
                kept.span.end = kept.span.end.max(next.span.end);
            }
            joins
        });
        primaries.sort_by_key(|primary| primary.span.start);
        primaries
    }
}
