//! Where each gene's reads went, and how well the estimates explain its junctions.

use std::collections::BTreeMap;

use super::fit::Fit;
use super::layout::{Layout, Misfit};
use super::library::{Cluster, Library};
use super::splicing::Introns;
use crate::data::{GeneFates, JunctionReads};
use crate::reference::{Direction, Opposites, Side, Span};

pub fn of_genes(library: &Library, cluster: &Cluster, fit: &Fit) -> BTreeMap<usize, GeneFates> {
    let Layout { rnas, genes, rows, entries, misfits, .. } = &fit.layout;
    let strand = |gene: usize| library.genes.genes[genes[gene].gene].strand;
    let (mut fates, mut fitting) = (vec![GeneFates::default(); genes.len()], Vec::new());
    for row in rows {
        fitting.clear();
        fitting.extend(entries[row.entries.clone()].iter().map(|entry| rnas[entry.rna as usize].gene));
        fitting.sort_unstable();
        fitting.dedup();
        for (&gene, entry) in fitting.iter().flat_map(|gene| row.entries.clone().map(move |entry| (gene, entry))) {
            let (rna, own) = (&rnas[entries[entry].rna as usize], &mut fates[gene]);
            *match rna.gene {
                other if other == gene && rna.isoform.is_some() => &mut own.isoforms,
                other if other == gene => &mut own.unspliced,
                other if genes[other].locus != genes[gene].locus => &mut own.other_loci,
                other if strand(other) == strand(gene) => &mut own.neighbours,
                _ => &mut own.other_strand,
            } += row.count * f64::from(fit.terms[entry].share);
        }
    }
    for &(gene, misfit, count) in misfits {
        match misfit {
            Misfit::Strand => fates[gene].other_strand += count,
            Misfit::Splicing => fates[gene].unknown += count,
        }
    }
    add_unknown(library, &fit.layout, &mut fates);
    add_junctions(library, cluster, fit, &mut fates);
    let mut by_gene = BTreeMap::<usize, GeneFates>::new();
    genes.iter().zip(fates).for_each(|(member, part)| by_gene.entry(member.gene).or_default().add(part));
    by_gene
}

/// The reads in a gene's span that fit nothing. Overlapping genes each have them.
fn add_unknown(library: &Library, layout: &Layout, fates: &mut [GeneFates]) {
    let mut spans = vec![None::<Span>; fates.len()];
    layout
        .rnas
        .iter()
        .for_each(|rna| spans[rna.gene] = Some(spans[rna.gene].map_or(rna.span, |it| it.joined(rna.span))));
    for ((member, span), own) in layout.genes.iter().zip(spans.into_iter().flatten()).zip(fates) {
        let (windows, strand) =
            (&library.counts.by_locus[member.locus].windows, library.genes.genes[member.gene].strand);
        let [first, end] = [span.start, span.end].map(|position| windows.partition_point(|it| it.start < position));
        for (window, direction) in
            windows[first..end].iter().flat_map(|it| Direction::BOTH.map(|direction| (it, direction)))
        {
            let is_sense = library.direction_chance(strand, direction) > 0.0;
            *(if is_sense { &mut own.unknown } else { &mut own.other_strand }) +=
                f64::from(window.spliced[direction]) + f64::from(window.unspliced[direction]);
        }
    }
}

/// An isoform expects the reads that it was given, where they span its introns.
fn add_junctions(library: &Library, cluster: &Cluster, fit: &Fit, fates: &mut [GeneFates]) {
    let (Layout { rnas, genes, .. }, isoforms) = (&fit.layout, &library.genes.isoforms);
    let mut expected = BTreeMap::<(usize, Span), f64>::new();
    for (entry, _, reads) in fit.shares().filter(|it| it.2 > 0.0) {
        let (rna, mut before) = (&rnas[entry.rna as usize], 0);
        let Some(isoform) = rna.isoform else { continue };
        let [left, right] = Side::BOTH.map(|side| i64::from(entry.lacks[library.genes.strand_of(isoform).end(side)]));
        for pair in isoforms[isoform].exons.windows(2) {
            before += i64::from(pair[0].length());
            if left < before && before < i64::from(rna.length) - right {
                let intron = Span { start: pair[0].end, end: pair[1].start };
                *expected.entry((genes[rna.gene].locus, intron)).or_default() += reads;
            }
        }
    }
    for locus in cluster.loci.iter().map(|&locus| locus as usize) {
        let all = Introns::new(library.genes, library.counts.loci.loci[locus].isoforms.iter().map(|&it| it as usize));
        let (mut observed, mut novel) = (vec![0.0; all.0.len()], Vec::new());
        for junction in &library.counts.by_locus[locus].junctions {
            match all.nearest(junction.intron, library.splicing.tolerance as u32) {
                Some((_, intron)) => observed[intron] += f64::from(junction.reads),
                None => novel.push(junction),
            }
        }
        for (member, own) in genes.iter().zip(&mut *fates).filter(|(member, _)| member.locus == locus) {
            let in_locus = library.genes.genes[member.gene].isoforms.iter().copied();
            let introns =
                Introns::new(library.genes, in_locus.filter(|&it| library.counts.loci.home_of(it) == locus)).0;
            own.junctions.extend(introns.iter().map(|&intron| JunctionReads {
                observed: all.nearest(intron, 0).map_or(0.0, |(_, index)| observed[index]),
                expected: expected.get(&(locus, intron)).copied().unwrap_or(0.0),
            }));
            let is_own = |other: Span| introns.iter().any(|it| it.start == other.start || it.end == other.end);
            own.novel_junction_reads +=
                novel.iter().filter(|it| is_own(it.intron)).map(|it| f64::from(it.reads)).sum::<f64>();
        }
    }
}
