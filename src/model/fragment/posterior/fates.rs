//! Where each gene's fragments went, and how well the estimates explain its junction reads.

use std::collections::BTreeMap;

use super::fitter::Solved;
use crate::data::{GeneFates, JunctionReads};
use crate::model::fragment::library::Library;
use crate::model::fragment::locus::fit::Fit;
use crate::model::fragment::locus::layout::Layout;
use crate::model::fragment::locus::rows::Source;
use crate::reference::grid::FLANK;
use crate::reference::{Direction, End, Opposites, Span, Strand};
use crate::solve::mean;

/// A read is taken to cross a junction that lies this close to its end. The true read length only scales all alike.
const READ_REACH: u32 = 96;

pub fn of_genes(library: &Library, solved: &Solved, levels: &[f64]) -> BTreeMap<usize, GeneFates> {
    let mut fates = BTreeMap::new();
    add_rows(library, solved, levels, &mut fates);
    for member in 0..solved.fit.rates.layout.cells.members.len() {
        add_unknown(library, &solved.fit.rates.layout, member, &mut fates);
        add_junctions(library, &solved.fit, levels, member, &mut fates);
    }
    fates
}

/// The fragments that fit any RNA of a gene.
fn add_rows(library: &Library, solved: &Solved, levels: &[f64], fates: &mut BTreeMap<usize, GeneFates>) {
    let (Layout { molecules, rows, cells }, genes) = (&solved.fit.rates.layout, &library.genes.genes);
    let member_of = |molecule: usize| match molecules.background(molecule) {
        None => molecules.tracks[molecule].member,
        Some(background) => cells.members.partition_point(|member| member.cells.end <= background.cells.start),
    };
    let fitting = |members: &mut dyn Iterator<Item = u32>| -> BTreeMap<usize, usize> {
        members.filter_map(|it| Some((molecules.gene_of(it as usize)?, member_of(it as usize)))).collect()
    };
    let whole = solved.whole.as_ref().expect("the whole problem was asked for");
    for (count, members, weights) in whole.rows().chain(solved.fit.towers.rows()) {
        let scale = count / mean(members, weights, levels).max(f64::MIN_POSITIVE);
        for (gene, member) in fitting(&mut members.iter().copied()) {
            let own = fates.entry(gene).or_default();
            for (molecule, weight) in members.iter().map(|&it| it as usize).zip(weights) {
                *match molecules.gene_of(molecule) {
                    Some(other) if other == gene && molecule < molecules.tracks.len() => &mut own.isoforms,
                    Some(other) if other == gene => &mut own.unspliced,
                    _ if member_of(molecule) != member => &mut own.other_loci,
                    None => &mut own.dna,
                    Some(other) if genes[other].strand == genes[gene].strand => &mut own.neighbours,
                    Some(_) => &mut own.other_strand,
                } += scale * (weight * levels[molecule]);
            }
        }
    }
    for row in &rows.rows {
        let Source::Shared { elsewhere } = row.source else { continue };
        for gene in fitting(&mut rows.entries_of(row).iter().map(|entry| entry.molecule)).into_keys() {
            fates.entry(gene).or_default().other_loci += f64::from(elsewhere);
        }
    }
    rows.antisense.iter().for_each(|&(gene, count)| fates.entry(gene).or_default().other_strand += count);
}

/// The fragments in a gene's span that fit nothing. Overlapping genes each have them.
fn add_unknown(library: &Library, layout: &Layout, member: usize, fates: &mut BTreeMap<usize, GeneFates>) {
    let mut spans = BTreeMap::<usize, Span>::new();
    for track in layout.molecules.tracks.iter().filter(|track| track.member == member) {
        let own = library.genes.isoforms[track.isoform].span();
        let span = spans.entry(track.gene).or_insert(own);
        *span = Span { start: span.start.min(own.start), end: span.end.max(own.end) };
    }
    let unknown = &layout.rows.unknown[member];
    for (gene, span) in spans {
        let (own, chances) =
            (fates.entry(gene).or_default(), library.protocol.directions(library.genes.genes[gene].strand));
        let [first, end] = [span.start, span.end].map(|position| unknown.partition_point(|window| window.0 < position));
        for (count, direction) in
            unknown[first..end].iter().flat_map(|it| Direction::BOTH.map(|direction| (it.1[direction], direction)))
        {
            let sense = (2.0 * chances[direction]).min(1.0);
            own.unknown += f64::from(count) * sense;
            own.other_strand += f64::from(count) * (1.0 - sense);
        }
    }
}

fn add_junctions(library: &Library, fit: &Fit, levels: &[f64], member: usize, fates: &mut BTreeMap<usize, GeneFates>) {
    let (Layout { molecules, cells, .. }, genes) = (&fit.rates.layout, library.genes);
    let (mut expected, mut introns_of) = (BTreeMap::<Span, f64>::new(), BTreeMap::<usize, Vec<Span>>::new());
    for (index, track) in molecules.tracks.iter().enumerate().filter(|(_, track)| track.member == member) {
        // Each intron with its offset, from the 3' end on.
        let (exons, mut introns, mut offset) = (&genes.isoforms[track.isoform].exons, Vec::new(), FLANK);
        for step in 1..exons.len() {
            let (passed, left) = if track.strand == Strand::Reverse {
                (step - 1, step - 1)
            } else {
                (exons.len() - step, exons.len() - step - 1)
            };
            offset += exons[passed].length();
            introns.push((offset - track.cut, Span { start: exons[left].end, end: exons[left + 1].start }));
        }
        introns_of.entry(track.gene).or_default().extend(introns.iter().map(|intron| intron.1));
        if levels[index] > 0.0 {
            fit.rates.track_ends(index, |piece, _, ends| {
                let cell = piece.cell as usize;
                let unique = 1.0 - f64::from(cells.shared[cell].sum() / cells.ends[cell].sum().max(1e-9));
                let near = introns[introns.partition_point(|it| it.0 + READ_REACH <= piece.from.0)..].iter();
                for &(offset, intron) in near.take_while(|it| it.0 < piece.to.0 + READ_REACH) {
                    let end = End::second_if(piece.from.0 < offset);
                    let within =
                        piece.to.0.min(offset + READ_REACH) - piece.from.0.max(offset.saturating_sub(READ_REACH));
                    let share = f64::from(within) / f64::from(piece.to.0 - piece.from.0);
                    *expected.entry(intron).or_default() += levels[index] * f64::from(ends[end]) * share * unique;
                }
            });
        }
    }
    let junctions = &library.counts.by_locus[cells.members[member].locus].junctions;
    let mut annotated: Vec<Span> = introns_of.values().flatten().copied().collect();
    annotated.sort_unstable();
    let novel: Vec<_> = junctions.iter().filter(|it| annotated.binary_search(&it.intron).is_err()).collect();
    for (gene, mut introns) in introns_of {
        introns.sort_unstable();
        introns.dedup();
        let own = fates.entry(gene).or_default();
        own.junctions.extend(introns.iter().map(|intron| JunctionReads {
            observed:
                junctions.binary_search_by_key(intron, |it| it.intron).map_or(0.0, |it| junctions[it].reads.into()),
            expected: expected.get(intron).copied().unwrap_or(0.0),
        }));
        let is_own = |other: Span| introns.iter().any(|intron| intron.start == other.start || intron.end == other.end);
        own.novel_junction_reads +=
            novel.iter().filter(|it| is_own(it.intron)).map(|it| f64::from(it.reads)).sum::<f64>();
    }
}

/// The stream does not tell the reads' length, so the library's junctions on the whole expect the reads that they have.
pub fn scale_junctions(fates: &mut [GeneFates]) {
    let junctions = || fates.iter().flat_map(|gene| &gene.junctions);
    let (observed, expected) =
        (junctions().map(|it| it.observed).sum::<f64>(), junctions().map(|it| it.expected).sum::<f64>());
    let scale = observed / expected.max(f64::MIN_POSITIVE);
    fates.iter_mut().flat_map(|gene| &mut gene.junctions).for_each(|junction| junction.expected *= scale);
}
