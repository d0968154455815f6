//! What the report shows of the papers' models, which know a gene by its `exon` rows.

use crate::data::{Coverage, Estimate, GlobalCurve, LocalAxis, LocalCurve, fragments_per_read};
use crate::model::papers::curves::{Step, bin_steps, stretch};
use crate::model::papers::{Model, Orientation};
use crate::reference::{BySense, Span, Strand};
use crate::stream::Stream;

/// Reads per base on each of a gene's exons: `x_j / l_j`, and `w Σ_i b_ij θ_i` for the `[flat, fitted]` estimates.
pub fn of(
    stream: &Stream,
    index: usize,
    orientation: Orientation,
    model: Model,
    (global, local): (&GlobalCurve, &LocalCurve),
    estimates: [&[Estimate]; 2],
) -> Vec<Coverage> {
    let gene = &stream.genes.genes[index];
    let is_directed = gene.strand != Strand::Unknown;
    let orientation = if is_directed { orientation } else { Orientation::Both };
    let cell = |span: Span| {
        let rows = stream.exons[index].exons.iter().map(|&(row, reads)| {
            let overlap = row.overlap(span);
            orientation.reads(reads) as f64 * f64::from(overlap) / f64::from(row.length())
        });
        Coverage { span, observed: rows.sum::<f64>() / f64::from(span.length()), fitted: 0.0, flat: 0.0 }
    };
    let mut cells: Vec<Coverage> = stream.genes.exon_parts(gene).into_iter().map(cell).collect();
    if gene.strand == Strand::Reverse {
        cells.reverse();
    }
    let global = if is_directed { bin_steps(global).to_vec() } else { vec![(1, 1.0)] };
    let height =
        |start| local.weights.iter().find(|it| (it.0, it.1) == (LocalAxis::Exon, start)).map_or(1.0, |it| it.2);
    let local: Vec<Step> = cells.iter().map(|cell| (cell.span.length(), height(cell.span.start).into())).collect();
    let [flat_share, global_share, local_share] = model.shares();

    for &isoform in &gene.isoforms {
        let exons = &stream.genes.isoforms[isoform].exons;
        let has = |span: Span| exons.iter().any(|exon| (exon.start..exon.end).contains(&span.start));
        let own: Vec<&mut Coverage> = cells.iter_mut().filter(|cell| has(cell.span)).collect();
        let lengths = own.iter().map(|cell| cell.span.length());
        let parts = stretch(&global, lengths.clone()).zip(stretch(&local, lengths.clone()));
        let weights: Vec<f64> = parts.map(|(g, l)| flat_share + global_share * g + local_share * l).collect();
        let exposure: f64 = lengths.zip(&weights).map(|(length, weight)| f64::from(length) * weight).sum();
        let [flat, fitted] = estimates.each_ref().map(|all| all[isoform].count / fragments_per_read(&stream.tallies));
        for (cell, weight) in own.into_iter().zip(weights) {
            cell.flat += flat / f64::from(stream.genes.isoforms[isoform].length());
            cell.fitted += fitted * weight / exposure.max(f64::MIN_POSITIVE);
        }
    }
    cells.sort_unstable_by_key(|cell| cell.span);
    cells
}

/// The share of the exons' reads that are sense, if there are any.
pub fn sense_share(stream: &Stream) -> Option<f64> {
    let directed = stream.genes.genes.iter().zip(&stream.exons).filter(|(gene, _)| gene.strand != Strand::Unknown);
    let reads = directed.flat_map(|(_, counts)| &counts.exons).map(|(_, reads)| reads.map(|reads| reads as f64));
    let [sense, antisense] = reads.sum::<BySense<f64>>().into_array();
    (sense + antisense > 0.0).then(|| sense / (sense + antisense))
}
