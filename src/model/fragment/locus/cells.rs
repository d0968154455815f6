//! The cells of one locus, with the fragment ends seen in each.
//!
//! Where ends are sparse, the stream's cells are joined: finer ones would cost time and tell nothing.

use std::ops::Range;

use super::gc;
use crate::data::{Cell, Seen};
use crate::model::fragment::Library;
use crate::reference::loci::Pieces;
use crate::reference::{Position, Span, Strand};

/// Cells are joined until they hold about this many ends, or are this many.
const ENOUGH_ENDS: f32 = 6.0;
const MOST_JOINED: u32 = 8;
/// Isoforms times segments beyond which a locus's short segments are joined too, so that it is not quadratic.
const CROWDED: usize = 1 << 20;
const CROWDED_WIDTH: u32 = 64;

/// A *slot* is a cell as one strand's genes see it. Where strands cannot be told apart, they share their slots.
pub struct Cells {
    /// Each cell's start, and the last one's end.
    pub borders: Vec<Position>,
    /// The first slots of `[forward, reverse]` genes.
    first_slots: [usize; 2],
    /// Per slot.
    pub widths: Vec<f32>,
    pub exonic: Vec<bool>,
    /// Per slot: `[left, right]` ends, and the GC percentage of their fragments, which is empty if unknown.
    pub ends: Vec<[f32; 2]>,
    pub gc: Vec<[f32; 2]>,
}

impl Cells {
    pub fn new(library: &Library, index: usize) -> Self {
        let (protocol, locus) = (&library.protocol, &library.loci.loci[index]);
        let rows: Vec<Cell> = library.counts.cells.within(locus.contig, locus.span).collect();
        let (borders, exonic) = cut(library, index, &rows);
        let count = exonic.len();

        let has = |strand| locus.isoforms.iter().any(|&isoform| library.strand_of(isoform as usize) == strand);
        let by_strand = protocol.is_stranded() && !has(Strand::Unknown);
        let strands = [Strand::Forward, Strand::Reverse].map(|strand| !by_strand || has(strand));
        let copies = 1 + usize::from(by_strand && strands == [true; 2]);
        let first_slots = [0, (copies - 1) * count];
        // By the orientation of a fragment's first read: where it counts, if any gene here can have given it.
        let flipped = protocol.orientations(Strand::Forward)[1] == 1.0;
        let targets = [flipped, !flipped].map(usize::from).map(|strand| strands[strand].then_some(first_slots[strand]));
        let widths: Vec<f32> = borders.windows(2).map(|cell| (cell[1] - cell[0]) as f32).collect();
        let ends = vec![[0.0; 2]; copies * count];
        let mut cells = Self {
            borders,
            first_slots,
            widths: widths.repeat(copies),
            exonic: exonic.repeat(copies),
            ends,
            gc: Vec::new(),
        };

        let (mut totals, mut cell) = (vec![[gc::Total::default(); 2]; count], 0);
        for Cell { start, ends, gc, .. } in &rows {
            while cells.borders[cell + 1] <= *start {
                cell += 1;
            }
            for side in 0..2 {
                for (target, &ends) in targets.iter().zip(&ends[side]) {
                    target.inspect(|first| cells.ends[first + cell][side] += ends as f32);
                    totals[cell][side].fragments += ends as f32;
                }
                totals[cell][side].percent += gc[side] as f32;
            }
        }
        // Summed in double precision, where the order of the classes leaves no trace.
        let mut shared = Vec::new();
        for part in library.parts[index].iter().filter(|part| part.shared) {
            let site = library.counts.classes.place(part.place as usize).0;
            for (side, unseen) in [(0, Seen::Right), (1, Seen::Left)] {
                if let (Some(end), Some(first)) = (site.ends[side], targets[usize::from(site.reverse)])
                    && site.seen != unseen
                {
                    let slot = first + cells.cell_of(end);
                    shared.resize(cells.ends.len(), [0.0; 2]);
                    shared[slot][side] += f64::from(part.count);
                }
            }
        }
        cells
            .ends
            .as_flattened_mut()
            .iter_mut()
            .zip(shared.as_flattened())
            .for_each(|(ends, &more)| *ends += more as f32);
        if let Some(usual) = library.mean_gc {
            cells.gc = gc::percentages(&totals, &widths, &exonic, usual as f32, protocol).repeat(copies);
        }
        cells
    }

    /// One empty cell over a whole contig.
    pub fn whole(gc: Option<f64>) -> Self {
        let gc = gc.map(|percent| [percent.min(100.0) as f32; 2]).into_iter().collect();
        let (borders, widths) = (vec![Position(0), Position::MAX], vec![u32::MAX as f32]);
        Self { borders, first_slots: [0; 2], widths, exonic: vec![true], ends: vec![[0.0; 2]], gc }
    }

    pub fn len(&self) -> usize {
        self.borders.len() - 1
    }

    pub fn span(&self, cell: usize) -> Span {
        Span { start: self.borders[cell], end: self.borders[cell + 1] }
    }

    /// The nearest cell, for positions outside the locus.
    pub fn cell_of(&self, position: Position) -> usize {
        self.borders[1..self.len()].partition_point(|&border| border <= position)
    }

    pub fn first_slot(&self, strand: Strand) -> usize {
        self.first_slots[usize::from(strand == Strand::Reverse)]
    }

    pub fn slots(&self, span: Span, strand: Strand) -> Range<usize> {
        let first = self.first_slot(strand);
        first + self.cell_of(span.start)..first + self.cell_of(span.end - 1) + 1
    }
}

/// The borders of the joined cells, and whether each is exonic.
fn cut(library: &Library, index: usize, mut rows: &[Cell]) -> (Vec<Position>, Vec<bool>) {
    let locus = &library.loci.loci[index];
    let segments = locus.segments(library.genes);
    let crowded = segments.len() * locus.isoforms.len() > CROWDED;
    let (mut borders, mut exonic) = (Vec::<Position>::new(), Vec::new());
    for segment in segments {
        let inside = rows.iter().take_while(|row| row.start < segment.span.end).count();
        let ends: f32 = rows[..inside].iter().flat_map(|row| row.ends.as_flattened()).map(|&ends| ends as f32).sum();
        rows = &rows[inside..];
        let fine = segment.cells();
        let joined = if segment.exonic { (ENOUGH_ENDS * fine.count as f32 / ends) as u32 } else { 0 };
        let groups = Pieces::new(Span::new(0, fine.count), joined.min(MOST_JOINED - 1) + 1);
        for start in (0..groups.count).map(|group| fine.piece(groups.piece(group).start.0).start) {
            let continues = segment.exonic && exonic.last() == Some(&true);
            if !(crowded && continues && start - borders[borders.len() - 1] < CROWDED_WIDTH) {
                borders.push(start);
                exonic.push(segment.exonic);
            }
        }
    }
    borders.push(locus.span.end);
    (borders, exonic)
}
