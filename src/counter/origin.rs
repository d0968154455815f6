//! Brings reads at the start of a circular contig to the isoforms that run on past its end.

use smallvec::SmallVec;

use crate::alignment::{Place, Read};
use crate::reference::{Genes, Position, Span};

/// By contig; empty where no isoform crosses an origin.
pub struct Origins(Vec<Option<Crossing>>);

#[derive(Clone, Copy)]
struct Crossing {
    /// The contig's.
    length: u32,
    /// How far into its start the isoforms reach.
    reach: Position,
}

impl Origins {
    pub fn new(genes: &Genes) -> Self {
        let mut crossings = Vec::new();
        for gene in &genes.genes {
            let Some(&length) = genes.circular.get(&gene.contig) else { continue };
            let ends = gene.isoforms.iter().map(|&isoform| genes.isoforms[isoform].span().end);
            for reach in ends.filter(|end| end.0 > length).map(|end| end - length) {
                crossings.resize(genes.contigs.len(), None);
                let crossing = crossings[gene.contig].get_or_insert(Crossing { length, reach });
                crossing.reach = crossing.reach.max(reach);
            }
        }
        Self(crossings)
    }

    #[inline]
    pub fn are_crossed(&self) -> bool {
        !self.0.is_empty()
    }

    /// What to add to a position to find it again past the contig's end, if an isoform lies there.
    #[inline]
    pub fn turn(&self, contig: usize, position: Position) -> Option<u32> {
        (*self.0.get(contig)?).filter(|crossing| position < crossing.reach).map(|crossing| crossing.length)
    }

    /// Shows `visit` the places, and once more each that such an isoform may cover, with its reads a turn further.
    pub fn with_turned<T>(&self, places: &[Place], visit: impl FnOnce(&[Place]) -> T) -> T {
        let blocks = |contig: usize, read: &Read| -> SmallVec<Span, 2> {
            let span = read.span();
            let turn = self.turn(contig, span.start).filter(|&turn| span.end.0 <= turn).unwrap_or(0);
            read.blocks.iter().map(|block| Span { start: block.start + turn, end: block.end + turn }).collect()
        };
        let turned =
            places.iter().map(|it| (blocks(it.contig, &it.read), it.mate.map(|mate| blocks(it.contig, &mate))));
        let turned: SmallVec<_, 2> = turned.collect();
        let mut all = SmallVec::<Place, 4>::from(places);
        for (place, (blocks, mate_blocks)) in places.iter().zip(&turned) {
            let mate = place.mate.zip(mate_blocks.as_ref()).map(|(mate, blocks)| Read { blocks, ..mate });
            if **blocks != *place.read.blocks || mate.map(|it| it.blocks) != place.mate.map(|it| it.blocks) {
                all.push(Place { contig: place.contig, read: Read { blocks, ..place.read }, mate });
            }
        }
        visit(&all)
    }
}
