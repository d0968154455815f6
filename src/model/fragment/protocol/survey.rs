//! One pass over all counts, for what they tell of the protocol.

use rayon::prelude::*;

use super::lengths::AMPLE_ROOM;
use crate::data::{FragmentCounts, LocusCounts};
use crate::model::assumptions::protocol::{MOST_VOTES, PILE_SHARE, PILE_WIDTH, READ_THROUGH, STRAND_EVIDENCE};
use crate::model::fragment::outliers::{even_density, plausible_with_copies};
use crate::reference::grid::Segment;
use crate::reference::loci::Locus;
use crate::reference::{BySense, BySide, Direction, Genes, Opposites, Sense, Side, Span, Strand};

/// A pile shows in this many reads on isoforms of at least this many times its width, and this many genes tell of it.
const PILE_READS: f64 = 10.0;
const PILE_ROOM: f64 = 2.5;
const PILE_GENES: usize = 5;

#[derive(Default)]
pub struct Survey {
    pub fragments: f64,
    /// Those that show the end of their first read, and of their second.
    pub first_seen: f64,
    pub second_seen: f64,
    /// By the length of the longest isoform that they fit.
    pub by_room: Vec<f64>,
    /// Each expressed gene's uniquely placed fragments, and the length of the longest isoform that they fit.
    votes: Vec<(BySense<f64>, u32)>,
    /// In the cells, and their summed GC percentages.
    pub ends: f64,
    pub gc: f64,
    /// Windows far from any gene: the fragments of those that hold any, by direction; their number; their bases.
    far_counts: Vec<f32>,
    far_windows: f64,
    far_bases: f64,
    /// The loci that could show a pile, and those that do.
    telling: usize,
    piled: usize,
}

impl Survey {
    pub fn new(genes: &Genes, counts: &FragmentCounts) -> Self {
        // Fixed chunks, so that the sums do not depend on the threads.
        const CHUNK: usize = 1024;
        let chunks = counts.by_locus.par_chunks(CHUNK).enumerate().map(|(chunk, loci)| {
            let mut survey = Self { by_room: vec![0.0; AMPLE_ROOM], ..Self::default() };
            for (own, index) in loci.iter().zip(chunk * CHUNK..) {
                survey.add_classes(genes, counts, index);
                survey.add_cells(genes, &counts.loci.loci[index], own);
                counts.loci.gap_before(index).inspect(|&gap| survey.add_gap(gap, own));
            }
            survey
        });
        chunks.collect::<Vec<_>>().into_iter().reduce(Self::plus).unwrap_or_default()
    }

    fn plus(mut self, other: Self) -> Self {
        self.by_room.iter_mut().zip(other.by_room).for_each(|(sum, count)| *sum += count);
        self.votes.extend(other.votes);
        self.far_counts.extend(other.far_counts);
        Self {
            fragments: self.fragments + other.fragments,
            first_seen: self.first_seen + other.first_seen,
            second_seen: self.second_seen + other.second_seen,
            ends: self.ends + other.ends,
            gc: self.gc + other.gc,
            far_windows: self.far_windows + other.far_windows,
            far_bases: self.far_bases + other.far_bases,
            telling: self.telling + other.telling,
            piled: self.piled + other.piled,
            ..self
        }
    }

    fn add_classes(&mut self, genes: &Genes, counts: &FragmentCounts, index: usize) {
        let (classes, loci) = (&counts.by_locus[index].classes, &counts.loci);
        for class in 0..classes.len() {
            let (count, site) = (classes.count(class) as f64, classes.place(class, 0).0);
            let first = Side::second_if(site.direction == Direction::Reverse);
            self.fragments += count;
            self.first_seen += if site.seen.shows(first) { count } else { 0.0 };
            self.second_seen += if site.seen.shows(first.opposite()) { count } else { 0.0 };
        }
        if classes.is_empty() {
            return;
        }
        let facts = |&isoform: &u32| (genes.isoforms[isoform as usize].length(), genes.strand_of(isoform as usize));
        let facts: Vec<_> = loci.loci[index].isoforms.iter().map(facts).collect();
        let (mut gene, mut known) = (None, (&[][..], 0, None));
        for (count, (site, isoforms)) in classes.unique().filter(|class| !class.1.1.is_empty()) {
            if !std::ptr::eq(known.0, isoforms) {
                let facts = || isoforms.iter().map(|&isoform| facts[loci.rank_of(isoform as usize)]);
                let strand = facts().map(|it| it.1).reduce(|a, b| if a == b { a } else { Strand::Unknown });
                known =
                    (isoforms, facts().map(|it| it.0).fold(0, u32::max), strand.filter(|&it| it != Strand::Unknown));
            }
            let (_, room, strand) = known;
            self.by_room[(room as usize).min(AMPLE_ROOM - 1)] += count as f64;
            let Some(strand) = strand else { continue };
            let own = genes.isoforms[isoforms[0] as usize].gene;
            if gene.replace(own) != Some(own) {
                self.votes.push(Default::default());
            }
            let (votes, longest) = self.votes.last_mut().expect("the gene has an entry");
            votes[strand.sense(site.direction)] += count as f64;
            *longest = room.max(*longest);
        }
    }

    fn add_cells(&mut self, genes: &Genes, locus: &Locus, counts: &LocusCounts) {
        let mut by_side = BySide::both(0.0);
        for cell in counts.cells.iter() {
            by_side += cell.ends.map(|ends| ends.map(f64::from).sum());
            self.gc += cell.gc.map(|gc| gc as f64).sum();
        }
        self.ends += by_side.sum();
        let side = Side::second_if(by_side[Side::Right] > by_side[Side::Left]);
        let isoforms = || locus.isoforms.iter().map(|&isoform| &genes.isoforms[isoform as usize]);
        if by_side[side] < PILE_READS || isoforms().any(|it| f64::from(it.length()) < PILE_ROOM * f64::from(PILE_WIDTH))
        {
            return;
        }
        let Some(longest) = isoforms().max_by_key(|isoform| isoform.length()) else { return };
        let along = |position| {
            longest.exons.iter().map(|exon| exon.overlap(Span { start: locus.span.start, end: position })).sum::<u32>()
        };
        let ends: Vec<_> =
            counts.cells.iter().map(|cell| (along(cell.start), cell.ends[side].map(f64::from).sum())).collect();
        let (mut first, mut within, mut most) = (0, 0.0, 0.0f64);
        for &(offset, count) in &ends {
            while ends[first].0 + PILE_WIDTH < offset {
                within -= ends[first].1;
                first += 1;
            }
            within += count;
            most = most.max(within);
        }
        self.telling += 1;
        self.piled += usize::from(most >= PILE_SHARE * by_side[side]);
    }

    fn add_gap(&mut self, gap: Span, counts: &LocusCounts) {
        let windows = Segment { span: gap, exonic: false }.windows();
        let near = READ_THROUGH.div_ceil(gap.length() / windows.count);
        if windows.count <= 2 * near {
            return;
        }
        let far = Span { start: windows.piece(near).start, end: windows.piece(windows.count - near).start };
        self.far_windows += f64::from(2 * (windows.count - 2 * near));
        self.far_bases += f64::from(far.length());
        let counts = counts.windows.iter().filter(|window| far.contains(window.start));
        self.far_counts
            .extend(counts.flat_map(|it| it.unspliced.into_array()).filter(|&it| it > 0).map(|it| it as f32));
    }

    /// Fragments per base, from both strands together.
    pub fn dna(&mut self) -> f64 {
        even_density(&mut self.far_counts, self.far_windows) * self.far_windows / self.far_bases.max(1.0)
    }

    pub fn is_piled(&self) -> bool {
        self.telling >= PILE_GENES && 2 * self.piled > self.telling
    }

    /// The share of RNA fragments whose first read lies on their gene's strand.
    pub fn sense_share(&self, dna: f64) -> f64 {
        let votes = self.votes.iter().filter_map(|&(votes, length)| {
            let dna = dna * f64::from(length);
            let total = votes.sum() - dna;
            (votes.sum() > 2.0 * dna).then(|| votes.map(|count| (count - 0.5 * dna) * (MOST_VOTES / total).min(1.0)))
        });
        let votes: Vec<BySense<f64>> = votes.collect();
        let mut sum: BySense<f64> = votes.iter().copied().sum();
        let (minor, excess) =
            (Sense::second_if(sum[Sense::Antisense] < sum[Sense::Sense]), sum[Sense::Sense] - sum[Sense::Antisense]);
        let stranded = 1.0 / (1.0 + (0.5 * (STRAND_EVIDENCE.powi(2) - excess * excess / (sum.sum() + 1.0))).exp());
        // Genes under an unannotated antisense RNA tell nothing of the leak.
        for _ in 0..3 {
            let leak = sum[minor].max(0.0) / (sum.sum() + 1.0);
            sum = votes.iter().copied().filter(|it| it[minor] <= plausible_with_copies(leak * it.sum())).sum();
        }
        let share = (sum[Sense::Sense].max(0.0) + 0.5) / (sum.map(|it| it.max(0.0)).sum() + 1.0);
        0.5 + stranded * (share - 0.5)
    }
}
