//! All of a cluster that does not depend on a curve.

use super::cells::Cells;
use super::molecules::Molecules;
use super::rows::Rows;
use crate::model::fragment::library::{Cluster, Library};
use crate::model::fragment::tables::STEP;
use crate::reference::grid::FLANK;
use crate::reference::{Isoform, Span, Strand};

pub struct Layout {
    pub cells: Cells,
    pub molecules: Molecules,
    pub rows: Rows,
}

impl Layout {
    /// Only the tracks that some fragment fits are laid.
    pub fn new(library: &Library, cluster: &Cluster) -> Self {
        let mut cells = Cells::default();
        cluster.loci.iter().for_each(|&locus| cells.add_locus(library, locus as usize));
        let mut molecules = Molecules::new(library, &cells);
        let rows = Rows::new(library, &cells, &molecules);
        let mut is_fitted = vec![false; molecules.len()];
        let entries = rows.rows.iter().filter(|row| row.count > 0.0).flat_map(|row| rows.entries_of(row));
        entries.for_each(|entry| is_fitted[entry.molecule as usize] = true);
        let fitted = molecules.tracks.iter().zip(&is_fitted).filter(|it| *it.1);
        // A piece for each grid step, and about as many again where cells end.
        molecules.pieces.reserve(fitted.map(|(track, _)| (2 * track.extent() / STEP) as usize).sum());
        for track in (0..molecules.tracks.len()).filter(|&track| is_fitted[track]) {
            molecules.lay(track, &library.genes.isoforms[molecules.tracks[track].isoform], &cells);
        }
        Self { cells, molecules, rows }
    }

    /// Isoforms of one exon, and no fragments.
    pub fn of_lengths(lengths: &[u32], strand: Strand, gc: Option<f64>) -> Self {
        let (cells, mut molecules) = (Cells::whole(gc), Molecules::default());
        for (index, length) in lengths.iter().enumerate() {
            let exons = [Span::new(FLANK, FLANK + length)].into();
            let isoform = Isoform { id: "".into(), gene: index, exons, labels: Default::default() };
            molecules.add_track(index, &isoform, strand, 0);
            molecules.lay(index, &isoform, &cells);
        }
        Self { cells, molecules, rows: Rows::default() }
    }
}
