//! A random annotation with the sizes and the kinds of isoforms that mammals have.

use nurd::reference::{Genes, GenesBuilder, Labels, NewIsoform, Span, Strand};
use rand::prelude::*;

use crate::Random;
use crate::sample::log_normal;

const CONTIGS: [&str; 2] = ["chr1", "chr2"];
const SINGLE_ISOFORM_SHARE: f64 = 0.4;
const MOST_VARIANTS: usize = 5;

pub fn draw(genes: usize, seed: u64) -> Genes {
    let random = &mut Random::seed_from_u64(!seed);
    let (mut builder, mut ends) = (GenesBuilder::default(), [0; CONTIGS.len()]);
    for index in 0..genes {
        let (gene, labels, contig) = (format!("G{}", index + 1), Labels::default(), index * CONTIGS.len() / genes);
        let isoforms = isoforms(random);
        let strand = if random.random() { Strand::Forward } else { Strand::Reverse };
        let start = ends[contig] + random.random_range(1000..5000);
        let end = start + isoforms[0][isoforms[0].len() - 1].end.0;
        ends[contig] = end;
        let place = |exon: &Span| match strand {
            Strand::Reverse => Span::new(end - exon.end.0, end - exon.start.0),
            _ => Span::new(start + exon.start.0, start + exon.end.0),
        };
        for (rank, exons) in isoforms.iter().enumerate() {
            let mut exons: Box<[Span]> = exons.iter().map(place).collect();
            exons.sort_unstable();
            let id = &format!("{gene}.{}", rank + 1);
            builder.push(NewIsoform { id, gene: &gene, labels, contig: CONTIGS[contig], strand, exons });
        }
    }
    builder.finish()
}

/// One gene's distinct isoforms, measured from its 5' end. The first spans all others.
fn isoforms(random: &mut Random) -> Vec<Vec<Span>> {
    let (count, mut exons, mut start) = (random.random_range(4..=12), Vec::new(), 0);
    for index in 0..count {
        let median = if index + 1 == count { 800.0 } else { 130.0 };
        let end = start + 30 + (median * log_normal(0.5, random)) as u32;
        exons.push(Span::new(start, end));
        start = end + 80 + (800.0 * log_normal(0.8, random)) as u32;
    }
    let variants = if random.random_bool(SINGLE_ISOFORM_SHARE) { 0 } else { random.random_range(1..=MOST_VARIANTS) };
    let mut isoforms = vec![exons];
    while isoforms.len() <= variants {
        let mut variant = isoforms[0].clone();
        (0..random.random_range(1..=2)).for_each(|_| vary(&mut variant, random));
        if !isoforms.contains(&variant) {
            isoforms.push(variant);
        }
    }
    isoforms
}

/// A skipped exon, a later start, an earlier end, another splice site, a shorter 3' UTR or a retained intron.
fn vary(exons: &mut Vec<Span>, random: &mut Random) {
    if exons.len() < 3 {
        return;
    }
    let (inner, last) = (random.random_range(1..exons.len() - 1), exons.len() - 1);
    match random.random_range(0..8) {
        0..3 => drop(exons.remove(inner)),
        3 => drop(exons.drain(..inner)),
        4 => exons.truncate(inner + 1),
        5 => exons[inner].start.0 += exons[inner].length() / 3,
        6 => exons[last].end.0 -= exons[last].length() / 2,
        _ => exons[inner].end = exons.remove(inner + 1).end,
    }
}
