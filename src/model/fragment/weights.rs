//! Between a locus's local weights and its genes' curves.

use super::rates::Rates;
use crate::bias::{LocalAxis, LocalCurve};
use crate::genes::{Genes, Position, Strand};
use crate::knob::knob;

const SIDES: [LocalAxis; 2] = [LocalAxis::Left, LocalAxis::Right];
/// A tilt this close to none changes no length by a percent.
const SLIGHT_TILT: f64 = 0.002;

impl Rates<'_> {
    /// The weights that differ from 1, each with its gene. A cell that several genes share is listed under the first.
    pub fn local_weights(&self) -> Vec<(usize, (LocalAxis, Position, f32))> {
        let (layout, mut weights) = (&self.layout, Vec::new());
        let mut owners = vec![usize::MAX; self.local.len()];
        for unspliced in layout.unspliced.iter().rev() {
            owners[layout.cells.first_slot(unspliced.strand)..][unspliced.cells.clone()].fill(unspliced.gene);
        }
        for (track, &tilt) in layout.tracks.iter().zip(&self.tilts).rev() {
            layout.pieces[track.pieces.clone()].iter().for_each(|piece| owners[piece.slot as usize] = track.gene);
            if tilt.abs() > SLIGHT_TILT {
                weights.push((track.gene, (LocalAxis::Tilt, self.tilt_place(), tilt.exp() as f32)));
            }
        }
        weights.sort_by_key(|weight| weight.0);
        weights.dedup();
        let slight = knob("slight", 0.01) as f32;
        for (slot, (&gene, local)) in owners.iter().zip(&self.local).enumerate() {
            for (&axis, &weight) in SIDES.iter().zip(local).filter(|(_, weight)| (**weight - 1.0).abs() > slight) {
                weights.push((gene, (axis, layout.cells.borders[slot % layout.cells.len()], weight)));
            }
        }
        weights
    }

    /// A gene may lie in several loci, each with its own tilt. One at the contig's first base holds for all.
    fn tilt_place(&self) -> Position {
        self.layout.cells.borders[0]
    }

    /// Takes the weights from the curves of the locus's genes. An `exon` weight is shared by a fragment's two ends.
    pub fn set_local(&mut self, annotation: &Genes, curves: &[LocalCurve]) {
        let (cells, place) = (&self.layout.cells, self.tilt_place());
        let (start, end) = (cells.borders[0], cells.borders[cells.len()]);
        let mut genes: Vec<(usize, Strand)> =
            self.layout.tracks.iter().map(|track| (track.gene, track.strand)).collect();
        genes.sort_unstable();
        genes.dedup();
        self.local.fill([1.0; 2]);
        let mut tilts = Vec::with_capacity(genes.len());
        for &(gene, strand) in &genes {
            let (local, mut tilt) = (&mut self.local[cells.first_slot(strand)..], 0.0);
            let on_axis = |axis| {
                let before =
                    |place| curves[gene].weights.partition_point(|weight| (weight.0, weight.1) < (axis, place));
                &curves[gene].weights[before(if axis == LocalAxis::Tilt { 0 } else { start })..before(end)]
            };
            let usable = |weight: f32| weight.clamp(1e-6, 1e6);
            let by_exon = on_axis(LocalAxis::Exon);
            let exons = if by_exon.is_empty() { Vec::new() } else { annotation.exon_parts(&annotation.genes[gene]) };
            for &(_, place, weight) in by_exon {
                let Ok(exon) = exons.binary_search_by_key(&place, |exon| exon.start) else { continue };
                let weight = if self.protocol.paired { usable(weight).sqrt() } else { usable(weight) };
                local[cells.cell_of(place)..=cells.cell_of(exons[exon].end - 1)].fill([weight; 2]);
            }
            for (side, axis) in SIDES.into_iter().enumerate() {
                on_axis(axis)
                    .iter()
                    .for_each(|&(_, place, weight)| local[cells.cell_of(place)][side] *= usable(weight));
            }
            if let Some(&(.., factor)) = on_axis(LocalAxis::Tilt).iter().rfind(|tilt| tilt.1 == 0 || tilt.1 >= place) {
                tilt = f64::from(factor).clamp(1e-3, 1e3).ln();
            }
            tilts.push(tilt);
        }
        for (tilt, track) in self.tilts.iter_mut().zip(&self.layout.tracks) {
            *tilt = tilts[genes.partition_point(|gene| gene.0 < track.gene)];
        }
    }
}
