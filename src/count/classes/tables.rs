//! The counts of one locus, while they grow.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::index::Index;
use crate::counts::{Cell, ClassPlace, Classes};

pub struct Tables {
    /// As in [`Cell`].
    ends: Vec<([[u32; 2]; 2], [u64; 2])>,
    /// In order of appearance; their counts are in `counts`.
    classes: Classes,
    counts: HashTable<(u32, u64)>,
}

fn hash<'a>(places: impl Iterator<Item = ClassPlace<'a>>) -> u64 {
    let mut hasher = FxHasher::default();
    places.for_each(|place| place.hash(&mut hasher));
    hasher.finish()
}

impl Tables {
    pub fn new(index: &Index) -> Self {
        let ends = vec![Default::default(); index.first_cells[index.segments.len()] as usize];
        Self { ends, classes: Classes::default(), counts: HashTable::new() }
    }

    pub fn add_ends(&mut self, cells: [Option<u32>; 2], reverse: bool, gc_percent: Option<u64>) {
        for (side, cell) in cells.into_iter().enumerate() {
            let Some(cell) = cell else { continue };
            let (ends, gc) = &mut self.ends[cell as usize];
            ends[side][usize::from(reverse)] = ends[side][usize::from(reverse)].saturating_add(1);
            gc[side] += gc_percent.unwrap_or(0);
        }
    }

    pub fn add_class<'a>(&mut self, places: impl ExactSizeIterator<Item = ClassPlace<'a>> + Clone) {
        let classes = &self.classes;
        let entry = self.counts.entry(
            hash(places.clone()),
            |&(class, _)| {
                let known = classes.places(class as usize);
                known.len() == places.len() && known.zip(places.clone()).all(|(a, b)| a.0 == b.0 && a.1 == b.1)
            },
            |&(class, _)| hash(classes.places(class as usize)),
        );
        let count = &mut entry.or_insert((classes.len() as u32, 0)).into_mut().1;
        *count += 1;
        if *count == 1 {
            self.classes.push(0, places);
        }
    }

    /// The classes in canonical order, and the cells that hold anything.
    pub fn finish(self, contig: u32, index: &Index) -> (Classes, Vec<Cell>) {
        let mut counts: Vec<(u32, u64)> = self.counts.into_iter().collect();
        counts.sort_unstable_by(|a, b| self.classes.places(a.0 as usize).cmp(self.classes.places(b.0 as usize)));
        let mut classes = Classes::default();
        counts.into_iter().for_each(|(class, count)| classes.push(count, self.classes.places(class as usize)));

        let pieces = index.segments.iter().map(|segment| segment.cells());
        let cells = pieces.flat_map(|pieces| (0..pieces.count).map(move |piece| (pieces, piece))).zip(self.ends);
        let cells = cells.filter(|(_, (ends, _))| *ends != [[0; 2]; 2]);
        (
            classes,
            cells
                .map(|((pieces, piece), (ends, gc))| Cell { contig, start: pieces.piece(piece).start, ends, gc })
                .collect(),
        )
    }
}
