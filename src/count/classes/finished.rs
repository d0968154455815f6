//! The finished counts, which are written straight from the tables of their loci.

use std::ops::Range;

use super::tables::Tables;
use crate::counts::{Cell, ClassPlace, FragmentSource};
use crate::loci::Segment;

pub struct Finished {
    /// Those with fragments, in the genome's order.
    pub(super) loci: Vec<FinishedLocus>,
    /// Per locus, and one more: the classes before it.
    pub(super) first_classes: Vec<usize>,
    pub(super) lengths: Vec<u64>,
    pub(super) without_bases: u64,
}

pub(super) struct FinishedLocus {
    pub contig: u32,
    pub segments: Vec<Segment>,
    pub tables: Tables,
}

impl FragmentSource for Finished {
    /// A group is a locus.
    const GROUP_SIZE: usize = 64;

    fn totals(&self) -> (&[u64], u64) {
        (&self.lengths, self.without_bases)
    }

    fn sizes(&self) -> (usize, usize) {
        (self.first_classes[self.loci.len()], self.loci.len())
    }

    fn classes(&self, range: Range<usize>) -> impl Iterator<Item = (u64, impl Iterator<Item = ClassPlace<'_>>)> {
        let locus = self.first_classes.partition_point(|&first| first <= range.start) - 1;
        let loci = self.loci[locus..].iter().zip(&self.first_classes[locus..]);
        loci.take_while(move |&(_, &first)| first < range.end).flat_map(move |(locus, &first)| {
            let (tables, all) = (&locus.tables, locus.tables.sorted());
            let wanted = &all[range.start.saturating_sub(first)..all.len().min(range.end - first)];
            wanted.iter().map(|&class| (tables.count(class), tables.places(class, locus.contig)))
        })
    }

    fn visit_cells(&self, groups: Range<usize>, mut visit: impl FnMut(Cell)) {
        for &FinishedLocus { contig, ref segments, ref tables } in &self.loci[groups] {
            let mut first = 0;
            for pieces in segments.iter().map(|segment| segment.cells()) {
                for piece in 0..pieces.count {
                    if let Some(cell) = tables.cell(first + piece) {
                        visit(Cell { contig, start: pieces.piece(piece).start, ..cell });
                    }
                }
                first += pieces.count;
            }
        }
    }
}
