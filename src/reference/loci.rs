//! The genome as the `fragment` model sees it: loci of overlapping isoforms, cut into segments and cells.
//!
//! Counting and solving both derive this from the isoforms, so its constants are part of the stream's format.

use std::ops::Range;

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::reference::{Genes, Position, Span};

/// Bases ignored at each end of a read, where aligners run past splice sites.
pub const TRIM: u32 = 3;
/// How far a trimmed end may overrun an isoform.
pub const FLANK: u32 = 93;
/// Longer fragments fit nothing: short-read sequencers do not amplify them.
pub const LONGEST_FRAGMENT: usize = 1200;
/// The borders of the zones that distances from a fragment's end to the isoform's are counted in. Negative ones overrun.
pub const TIP_ZONES: [i32; 14] = [-((FLANK + TRIM) as i32), -64, -32, -16, -8, -3, 0, 1, 3, 6, 12, 24, 48, NEAR_TIP];
pub const NEAR_TIP: i32 = 96;
/// Each fragment is tried on all isoforms at its place. The largest real loci have some hundreds.
const MOST_ISOFORMS: usize = 50_000;
const EXON_CELL: u32 = 24;
const INTRON_CELL: u32 = 8192;

/// Isoforms that overlap one another, flanks included, on either strand.
pub struct Locus {
    pub contig: usize,
    pub span: Span,
    /// Ascending.
    pub isoforms: Vec<u32>,
}

pub struct Loci {
    /// By contig and position.
    pub loci: Vec<Locus>,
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
        Ok(Self { ends: loci.iter().map(|locus| locus.span.end).collect(), loci, by_contig })
    }

    /// The locus that holds a position. `guess` is tried first: in sorted input it is the last answer.
    pub fn find(&self, contig: usize, position: Position, guess: usize) -> Option<usize> {
        let on_contig = self.by_contig.get(contig)?;
        let holds = |index: &usize| {
            on_contig.contains(index) && (self.loci[*index].span.start..self.ends[*index]).contains(&position)
        };
        let search = || on_contig.start + self.ends[on_contig.clone()].partition_point(|&end| end <= position);
        Some(guess).filter(holds).or_else(|| Some(search()).filter(holds))
    }
}

/// The stretch between two neighbouring exon borders of a locus.
#[derive(Clone, Copy)]
pub struct Segment {
    pub span: Span,
    pub exonic: bool,
}

/// A span cut into even pieces. Their number is odd, which makes the cuts the same from either side.
#[derive(Clone, Copy)]
pub struct Pieces {
    span: Span,
    pub count: u32,
}

impl Pieces {
    pub fn new(span: Span, width: u32) -> Self {
        Self { span, count: (span.length() / width) | 1 }
    }

    fn cut(self, index: u32) -> Position {
        let (length, count) = (u64::from(self.span.length()), u64::from(self.count));
        self.span.start + ((2 * u64::from(index) * length + count) / (2 * count)) as u32
    }

    pub fn piece(self, index: u32) -> Span {
        Span { start: self.cut(index), end: self.cut(index + 1) }
    }

    /// The piece that holds a position of the span.
    pub fn index_of(self, position: Position) -> u32 {
        let middle = 2 * u64::from(position - self.span.start) + 1;
        (middle * u64::from(self.count) / (2 * u64::from(self.span.length()))) as u32
    }
}

impl Segment {
    pub fn cells(self) -> Pieces {
        Pieces::new(self.span, if self.exonic { EXON_CELL } else { INTRON_CELL })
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
        let exons = self.isoforms.iter().flat_map(|&isoform| &genes.isoforms[isoform as usize].exons);
        let mut borders: Vec<(Position, i32)> = exons.flat_map(|exon| [(exon.start, 1), (exon.end, -1)]).collect();
        borders.extend([(self.span.start, 0), (self.span.end, 0)]);
        borders.sort_unstable_by_key(|border| border.0);
        let mut depth = 0;
        let segments = borders.windows(2).map(|pair| {
            depth += pair[0].1;
            Segment { span: Span { start: pair[0].0, end: pair[1].0 }, exonic: depth > 0 }
        });
        segments.filter(|segment| segment.span.length() > 0).collect()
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
