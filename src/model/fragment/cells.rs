//! The cells of one locus, with the fragment ends and the GC content seen in each.

use super::Library;
use crate::counts::{Cell, Seen};
use crate::genes::{Position, Span, Strand};
use crate::knob::knob;

pub struct Cells {
    /// Each cell's start, and the last one's end.
    pub borders: Vec<Position>,
    pub exonic: Vec<bool>,
    /// Whether each strand has its own slots: the cells once for forward genes, then once for reverse ones.
    pub by_strand: bool,
    /// Per slot: `[left, right]` ends.
    pub ends: Vec<[f32; 2]>,
    /// Per cell: the GC percentage of the fragments with their `[left, right]` end there. Empty if unknown.
    pub gc: Vec<[f32; 2]>,
}

impl Cells {
    pub fn new(library: &Library, index: usize) -> Self {
        let (Library { genes, protocol, .. }, locus) = (library, &library.loci.loci[index]);
        let (mut borders, mut exonic) = (Vec::new(), Vec::new());
        for segment in locus.segments(genes) {
            let cells = segment.cells();
            borders.extend((0..cells.count).map(|cell| cells.piece(cell).start));
            exonic.resize(borders.len(), segment.exonic);
        }
        borders.push(locus.span.end);
        let has_strand = |&isoform: &u32| library.strand_of(isoform as usize) != Strand::Unknown;
        let by_strand = protocol.is_stranded() && locus.isoforms.iter().all(has_strand);
        let ends = vec![[0.0; 2]; exonic.len() * (1 + usize::from(by_strand))];
        let mut cells = Self { borders, exonic, by_strand, ends, gc: Vec::new() };

        let forward_genes = usize::from(protocol.orientations(Strand::Forward)[1] == 1.0);
        let first_slots = [0, 1].map(|reverse| if by_strand && reverse != forward_genes { cells.len() } else { 0 });
        let mut gc = vec![[[0.0; 2]; 2]; cells.len()];
        let mut cell = 0;
        for Cell { start, ends, gc: totals, .. } in library.counts.cells.within(locus.contig, locus.span) {
            cell += cells.borders[cell + 1..].iter().take_while(|&&border| border <= start).count();
            for side in 0..2 {
                (0..2).for_each(|reverse| cells.ends[first_slots[reverse] + cell][side] += ends[side][reverse] as f32);
                gc[cell][side][0] += totals[side] as f32;
                gc[cell][side][1] += ends[side][0] as f32 + ends[side][1] as f32;
            }
        }
        for part in library.parts[index].iter().filter(|part| part.shared) {
            let site = library.counts.classes.place(part.place as usize).0;
            for (side, unseen) in [(0, Seen::Right), (1, Seen::Left)] {
                if let Some(end) = site.ends[side].filter(|_| site.seen != unseen) {
                    let slot = first_slots[usize::from(site.reverse)] + cells.cell_of(end);
                    cells.ends[slot][side] += part.count as f32;
                }
            }
        }
        if let Some(usual) = library.mean_gc {
            cells.smooth_gc(&gc, usual as f32);
        }
        cells
    }

    pub fn len(&self) -> usize {
        self.exonic.len()
    }

    pub fn span(&self, cell: usize) -> Span {
        Span { start: self.borders[cell], end: self.borders[cell + 1] }
    }

    /// The nearest cell, for positions outside the locus.
    pub fn cell_of(&self, position: Position) -> usize {
        self.borders[1..self.len()].partition_point(|&border| border <= position)
    }

    pub fn first_slot(&self, strand: Strand) -> usize {
        if self.by_strand && strand == Strand::Reverse { self.len() } else { 0 }
    }

    /// Takes each cell's GC from its own fragments and, fading with the exonic distance, from its neighbours'.
    fn smooth_gc(&mut self, totals: &[[[f32; 2]; 2]], usual: f32) {
        /// The library's mean counts as this many fragments, and so decides only far from any.
        const PRIOR: f32 = 1e-3;
        let reach = knob("gcreach", 30.0) as f32;
        let exons: Vec<usize> = (0..self.len()).filter(|&cell| self.exonic[cell]).collect();
        let fade =
            |pair: &[usize]| (-0.5 * (self.span(pair[0]).length() + self.span(pair[1]).length()) as f32 / reach).exp();
        let fades: Vec<f32> = exons.windows(2).map(fade).collect();
        let mut sums = totals.to_vec();
        let mut pass = |steps: &mut dyn Iterator<Item = (&[usize], &f32)>, from: usize| {
            let mut carried = [[0.0; 2]; 2];
            for (pair, fade) in steps {
                for (side, kind) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    carried[side][kind] = (carried[side][kind] + totals[pair[from]][side][kind]) * fade;
                    sums[pair[1 - from]][side][kind] += carried[side][kind];
                }
            }
        };
        pass(&mut exons.windows(2).zip(&fades), 0);
        pass(&mut exons.windows(2).zip(&fades).rev(), 1);
        let percent = |[total, count]: [f32; 2], prior: f32| ((total + prior * usual) / (count + prior)).min(100.0);
        let smoothed = sums.into_iter().zip(&self.exonic);
        self.gc =
            smoothed.map(|(sums, &exonic)| sums.map(|sum| percent(sum, if exonic { PRIOR } else { 1.0 }))).collect();
    }
}
