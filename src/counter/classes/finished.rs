//! The finished counts, which are written straight from the tables of their loci.

use std::ops::Range;

use super::OpenLocus;
use crate::data::{Cell, ClassPlace, FragmentSource};

pub struct Finished {
    /// Those with fragments, in the genome's order, each with its contig.
    pub(super) loci: Vec<(u32, Box<OpenLocus>)>,
    /// Per locus, and one more: the classes before it.
    pub(super) first_classes: Vec<usize>,
    pub(super) lengths: Vec<u64>,
    pub(super) without_bases: u64,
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

    fn visit_classes(&self, range: Range<usize>, mut visit: impl FnMut(u64, &mut dyn Iterator<Item = ClassPlace>)) {
        let (mut places, mut isoforms) = (Vec::new(), Vec::new());
        let locus = self.first_classes.partition_point(|&first| first <= range.start) - 1;
        let loci = self.loci[locus..].iter().zip(&self.first_classes[locus..]);
        for ((contig, locus), &first) in loci.take_while(|&(_, &first)| first < range.end) {
            let tables = locus.tables.read().expect("a panic ends the process");
            for &class in tables.sorted().iter().take(range.end - first).skip(range.start.saturating_sub(first)) {
                isoforms.clear();
                places.extend(tables.places(class, *contig).map(|(site, fitting)| {
                    let start = isoforms.len();
                    fitting.iter().for_each(|isoform| isoforms.push(isoform));
                    (site, start..isoforms.len())
                }));
                visit(tables.count(class), &mut places.drain(..).map(|(site, list)| (site, &isoforms[list])));
            }
        }
    }

    fn visit_cells(&self, groups: Range<usize>, mut visit: impl FnMut(Cell)) {
        for &(contig, ref locus) in &self.loci[groups] {
            let (tables, mut first) = (locus.tables.read().expect("a panic ends the process"), 0);
            for pieces in locus.index.segments.iter().map(|segment| segment.cells()) {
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
