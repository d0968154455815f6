//! How many reads cover the exons of a cluster: as seen, and as the curves have them run on from their 3' ends.

use super::curves::Curves;
use super::fit::Fit;
use super::layout::bases_before;
use super::library::{Cluster, Library};
use crate::data::Depth;
use crate::reference::Strand;

/// An isoform's coverage is worked out at this many points, from its 3' end on.
const POINTS: usize = 128;

/// Each with its contig.
pub fn of_cluster(library: &Library, cluster: &Cluster, fit: &Fit, curves: &Curves) -> Vec<(usize, Depth)> {
    let (rnas, genes, loci) = (&fit.layout.rnas, library.genes, &library.counts.loci);
    let point =
        |rna: usize, bases: i64| (bases * POINTS as i64 / i64::from(rnas[rna].length)).clamp(0, POINTS as i64) as usize;
    // Per isoform and point: the reads that start there, and those that have stopped before it.
    let mut ends = vec![Vec::new(); fit.layout.isoforms];
    for (entry, _, reads) in fit.shares().filter(|it| it.2 > 0.0) {
        let (rna, [five, three]) = (entry.rna as usize, entry.lacks.map(i64::from).into_array());
        ends[rna].resize(POINTS + 1, (0.0, 0.0));
        ends[rna][point(rna, three)].0 += reads;
        ends[rna][point(rna, i64::from(rnas[rna].length) - five).max(point(rna, three))].1 += reads;
    }

    let mut depths = Vec::new();
    for locus in cluster.loci.iter().map(|&locus| locus as usize) {
        let (home, first) = (&loci.loci[locus], depths.len());
        let cells = home.segments(genes).into_iter().filter(|segment| segment.exonic).map(|segment| segment.cells());
        let cells = cells.flat_map(|cells| (0..cells.count).map(move |cell| cells.piece(cell)));
        depths.extend(cells.map(|span| (home.contig, Depth { span, observed: 0.0, fitted: 0.0 })));
        let (depths, is_here) = (&mut depths[first..], |rna: usize| fit.layout.genes[rnas[rna].gene].locus == locus);
        for (rna, ends) in ends.iter().enumerate().filter(|(rna, ends)| !ends.is_empty() && is_here(*rna)) {
            let (Some(isoform), length) = (rnas[rna].isoform, rnas[rna].length) else { continue };
            let coverage = coverage(ends, length.into(), fit.decays[rnas[rna].gene], curves);
            let exons = &genes.isoforms[isoform].exons;
            for exon in exons {
                let [from, to] = [exon.start, exon.end].map(|at| depths.partition_point(|it| it.1.span.start < at));
                for (_, depth) in &mut depths[from..to] {
                    let before = bases_before(exons, depth.span.start + depth.span.length() / 2);
                    let is_three_left = genes.strand_of(isoform) == Strand::Reverse;
                    let from_three = if is_three_left { before } else { i64::from(length) - 1 - before };
                    let (observed, fitted) = coverage[point(rna, from_three)];
                    (depth.observed, depth.fitted) = (depth.observed + observed, depth.fitted + fitted);
                }
            }
        }
    }
    depths
}

/// Observed and fitted, at each point of an isoform.
fn coverage(ends: &[(f64, f64)], length: f64, decay: f64, curves: &Curves) -> Vec<(f64, f64)> {
    let (step, mut observed) = (length / POINTS as f64, 0.0);
    let at = |point: usize| {
        observed += ends[point].0 - ends[point].1;
        let reaching = ends[..=point].iter().zip(0..).filter(|(ends, _)| ends.0 > 0.0).map(|(ends, start)| {
            let (stop, passed) = curves.stop(length - (point as f64 + 0.5) * step, f64::from(start) * step, length);
            ends.0 * passed * (-decay * f64::from(stop.risk)).exp()
        });
        (f64::max(observed, 0.0), reaching.sum())
    };
    (0..POINTS).map(at).collect()
}
