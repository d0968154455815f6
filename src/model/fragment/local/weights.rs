//! Between a cluster's local weights and its genes' curves.

use crate::data::{LocalAxis, LocalWeight, rounded};
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::layout::Layout;
use crate::model::fragment::locus::rates::Rates;
use crate::reference::{BySide, Genes, Opposites, Position, Side, Span};

const AXES: BySide<LocalAxis> = BySide::new(LocalAxis::Left, LocalAxis::Right);
/// A tilt this close to none changes no length by a percent.
const SLIGHT_TILT: f64 = 0.002;
/// A cell weight that gains less than this is not worth a row.
const SLIGHT_GAIN: f32 = 0.05;

fn span_of(layout: &Layout, member: usize) -> Span {
    let cells = layout.cells.members[member].cells.clone();
    Span { start: layout.cells.spans[cells.start].start, end: layout.cells.spans[cells.end - 1].end }
}

/// The weights that matter, in ascending order, with the digits of the stream. A cell that genes share is listed under
/// the first. A gene may lie in several loci, so its tilt stands at the locus's start, but never at the contig's.
pub fn of(fit: &Fit) -> Vec<(usize, LocalWeight)> {
    let (Rates { layout, local, tilts, .. }, mut weights) = (&fit.rates, Vec::new());
    let (Layout { cells, molecules, .. }, mut owners) = (layout, vec![None; local.len()]);
    for (index, track) in molecules.tracks.iter().enumerate().rev().filter(|(index, _)| fit.live[*index]) {
        molecules.pieces[track.pieces.clone()].iter().for_each(|piece| owners[piece.cell as usize] = Some(track.gene));
        if tilts[index].abs() > SLIGHT_TILT {
            let position = span_of(layout, track.member).start.max(Position(1));
            weights.push((track.gene, (LocalAxis::Tilt, position, rounded(tilts[index].exp()) as f32)));
        }
    }
    for side in Side::BOTH {
        for (cell, gene) in owners.iter().enumerate().filter_map(|(cell, &gene)| Some((cell, gene?))) {
            // About twice what the weight adds to the log-likelihood.
            let weight = local[cell][side];
            if (weight - 1.0).powi(2) * (cells.ends[cell][side] + 2.0) > SLIGHT_GAIN * weight {
                weights.push((gene, (AXES[side], cells.spans[cell].start, rounded(weight.into()) as f32)));
            }
        }
    }
    weights.sort_by_key(|&(gene, (axis, position, _))| (gene, axis, position));
    weights.dedup();
    weights
}

/// Takes the weights from the curves of the cluster's genes. An `exon` weight is shared by a fragment's two ends, and a
/// tilt at the contig's first base holds for all of a gene's loci.
pub fn apply<'a>(rates: &mut Rates, genes: &Genes, curve_of: impl Fn(usize) -> &'a [LocalWeight]) {
    let Layout { molecules, cells, .. } = &rates.layout;
    let (gene_of, usable) = (
        |track: usize| (molecules.tracks[track].member, molecules.tracks[track].gene),
        |weight: f32| weight.clamp(1e-6, 1e6),
    );
    let mut by_gene: Vec<usize> = (0..molecules.tracks.len()).collect();
    by_gene.sort_by_key(|&track| gene_of(track));
    rates.local.fill(BySide::both(1.0));
    for tracks in by_gene.chunk_by(|&a, &b| gene_of(a) == gene_of(b)) {
        let (member, gene) = gene_of(tracks[0]);
        let (curve, locus) = (curve_of(gene), span_of(&rates.layout, member));
        let within = |axis, span: Span| {
            let before = |position| curve.partition_point(|weight| (weight.0, weight.1) < (axis, position));
            &curve[before(span.start)..before(span.end)]
        };
        let by_exon = within(LocalAxis::Exon, locus);
        let exons = if by_exon.is_empty() { Vec::new() } else { genes.exon_parts(&genes.genes[gene]) };
        for &(_, position, weight) in by_exon {
            let Ok(exon) = exons.binary_search_by_key(&position, |exon| exon.start) else { continue };
            let weight = if rates.protocol.paired { usable(weight).sqrt() } else { usable(weight) };
            rates.local[cells.under(member, exons[exon])].fill(BySide::both(weight));
        }
        for side in Side::BOTH {
            for &(_, position, weight) in within(AXES[side], locus) {
                let cell = cells.cell_of(member, position);
                if cells.exonic[cell] {
                    rates.local[cell][side] = usable(rates.local[cell][side] * weight);
                }
            }
        }
        let factor = within(LocalAxis::Tilt, locus).first().or(within(LocalAxis::Tilt, Span::new(0, 1)).first());
        let tilt = factor.map_or(0.0, |&(.., factor)| f64::from(factor).clamp(0.05, 20.0).ln());
        tracks.iter().for_each(|&track| rates.tilts[track] = tilt);
    }
}
