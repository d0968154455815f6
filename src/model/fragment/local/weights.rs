//! Between a locus's local weights and its genes' curves.

use crate::data::{LocalAxis, LocalCurve, rounded};
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::rates::Rates;
use crate::reference::{Genes, Position};

const SIDES: [LocalAxis; 2] = [LocalAxis::Left, LocalAxis::Right];
/// A tilt this close to none changes no length by a percent.
const SLIGHT_TILT: f64 = 0.002;
/// A cell weight that gains less than this is not worth a row.
const SLIGHT_GAIN: f32 = 0.05;

/// The weights that matter, by gene, with the digits of the stream. A cell that genes share is listed under the first.
///
/// A gene may lie in several loci, so its tilt has the locus's start as its place, but never the contig's.
pub fn curves(fit: &Fit) -> Vec<(usize, LocalCurve)> {
    let (Rates { layout, local, tilts, .. }, mut weights) = (&fit.rates, Vec::new());
    let cells = &layout.cells;
    let mut owners = vec![None; local.len()];
    for unspliced in layout.unspliced.iter().rev() {
        owners[unspliced.slots.clone()].fill(Some(unspliced.gene));
    }
    for (index, track) in layout.tracks.iter().enumerate().rev().filter(|(index, _)| fit.live[*index]) {
        layout.pieces[track.pieces.clone()].iter().for_each(|piece| owners[piece.slot as usize] = Some(track.gene));
        if tilts[index].abs() > SLIGHT_TILT {
            weights.push((
                track.gene,
                LocalAxis::Tilt,
                cells.borders[0].max(Position(1)),
                rounded(tilts[index].exp()) as f32,
            ));
        }
    }
    for (slot, gene) in owners.into_iter().enumerate().filter_map(|(slot, gene)| Some((slot, gene?))) {
        for (side, axis) in SIDES.into_iter().enumerate() {
            // About twice what the weight adds to the log-likelihood.
            let weight = local[slot][side];
            if (weight - 1.0).powi(2) * (cells.ends[slot][side] + 2.0) / weight > SLIGHT_GAIN {
                weights.push((gene, axis, cells.borders[slot % cells.len()], rounded(weight.into()) as f32));
            }
        }
    }
    weights.sort_by_key(|&(gene, axis, place, _)| (gene, axis, place));
    weights.dedup();
    let curve = |weights: &[(usize, _, _, _)]| {
        (
            weights[0].0,
            LocalCurve { weights: weights.iter().map(|&(_, axis, place, weight)| (axis, place, weight)).collect() },
        )
    };
    weights.chunk_by(|a, b| a.0 == b.0).map(curve).collect()
}

/// Takes the weights from the curves of the locus's genes. An `exon` weight is shared by a fragment's two ends, and a
/// tilt at the contig's first base holds for all of a gene's loci.
pub fn apply<'a>(rates: &mut Rates, annotation: &Genes, curve_of: impl Fn(usize) -> &'a [(LocalAxis, Position, f32)]) {
    let (tracks, cells) = (&rates.layout.tracks, &rates.layout.cells);
    let (start, end) = (cells.borders[0], cells.borders[cells.len()]);
    let usable = |weight: f32| weight.clamp(1e-6, 1e6);
    let mut by_gene: Vec<usize> = (0..tracks.len()).collect();
    by_gene.sort_by_key(|&track| tracks[track].gene);
    rates.local.fill([1.0; 2]);
    for members in by_gene.chunk_by(|&a, &b| tracks[a].gene == tracks[b].gene) {
        let (gene, curve) = (&annotation.genes[tracks[members[0]].gene], curve_of(tracks[members[0]].gene));
        let between = |axis, from, to| {
            let before = |place| curve.partition_point(|weight| (weight.0, weight.1) < (axis, place));
            &curve[before(from)..before(to)]
        };
        let by_exon = between(LocalAxis::Exon, start, end);
        let exons = if by_exon.is_empty() { Vec::new() } else { annotation.exon_parts(gene) };
        for &(_, place, weight) in by_exon {
            let Ok(exon) = exons.binary_search_by_key(&place, |exon| exon.start) else { continue };
            let weight = if rates.protocol.paired { usable(weight).sqrt() } else { usable(weight) };
            rates.local[cells.slots(exons[exon], gene.strand)].fill([weight; 2]);
        }
        for (side, axis) in SIDES.into_iter().enumerate() {
            for &(_, place, weight) in between(axis, start, end) {
                let local = &mut rates.local[cells.first_slot(gene.strand) + cells.cell_of(place)][side];
                *local = usable(*local * weight);
            }
        }
        let factor =
            between(LocalAxis::Tilt, start, end).first().or(between(LocalAxis::Tilt, Position(0), Position(1)).first());
        let tilt = factor.map_or(0.0, |&(.., factor)| f64::from(factor).clamp(0.05, 20.0).ln());
        members.iter().for_each(|&track| rates.tilts[track] = tilt);
    }
}
