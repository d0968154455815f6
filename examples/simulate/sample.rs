//! The molecules in the tube: which isoforms are expressed, and how much.

use nurd::reference::{Genes, Span, Strand};
use rand::prelude::*;
use rand_distr::StandardNormal;

use crate::Random;
use crate::genome::{Contig, length};
use crate::scenario::{Curve, Scenario};

pub struct Molecule {
    /// The isoform that it is a mature copy of; `None` for unspliced RNA and DNA.
    pub isoform: Option<usize>,
    pub contig: usize,
    /// Unknown for DNA, which has both strands.
    pub strand: Strand,
    pub exons: Vec<Span>,
    pub length: u32,
    pub copies: f64,
    /// Breaks per base.
    pub decay: f64,
    /// At most 1.
    pub curve: Curve,
}

impl Molecule {
    fn intact(contig: usize, strand: Strand, exons: Vec<Span>, copies: f64) -> Self {
        Self { isoform: None, contig, strand, length: length(&exons), exons, copies, decay: 0.0, curve: [1.0; 10] }
    }

    pub fn mass(&self) -> f64 {
        self.copies * f64::from(self.length)
    }
}

pub struct Sample {
    pub molecules: Vec<Molecule>,
    /// Per isoform: it is left out of the annotation and the truth.
    pub hidden: Vec<bool>,
}

/// Expression depends on `seed` alone, so one sample can be sequenced under several scenarios.
pub fn draw(genes: &Genes, contigs: &[Contig], scenario: &Scenario, seed: u64) -> Sample {
    let random = &mut Random::seed_from_u64(seed);
    let copies = expression(genes, random);
    let (mut molecules, mut nascent) = (Vec::new(), Vec::new());
    let mut hidden = vec![false; genes.isoforms.len()];
    for gene in &genes.genes {
        let (stability, splicing_delay) = (log_normal(0.3, random), log_normal(0.8, random));
        gene.isoforms[1..].iter().for_each(|&isoform| hidden[isoform] = random.random_bool(scenario.hidden_share));
        for &isoform in gene.isoforms.iter().filter(|&&isoform| copies[isoform] > 0.0) {
            let mut exons = genes.isoforms[isoform].exons.to_vec();
            if scenario.ragged_ends {
                fray(&mut exons, gene.strand, &contigs[gene.contig], random);
            }
            if let [first, .., last] = exons[..] {
                let span = vec![Span { start: first.start, end: last.end }];
                nascent.push(Molecule::intact(gene.contig, gene.strand, span, copies[isoform] * splicing_delay));
            }
            molecules.push(Molecule {
                isoform: Some(isoform),
                decay: scenario.intact_length.map_or(0.0, |intact| log_normal(0.15, random) / (intact * stability)),
                curve: scenario.curve.map_or([1.0; 10], |(shape, spread)| own_curve(shape, spread, random)),
                ..Molecule::intact(gene.contig, gene.strand, exons, copies[isoform])
            });
        }
    }
    let whole = |contig: &Contig| vec![Span::new(0, contig.length)];
    let dna =
        contigs.iter().enumerate().map(|(index, contig)| Molecule::intact(index, Strand::Unknown, whole(contig), 1.0));

    let mass = |pool: &[Molecule]| pool.iter().map(Molecule::mass).sum::<f64>();
    let total = mass(&molecules) / (1.0 - scenario.nascent_share - scenario.dna_share);
    for (mut pool, share) in [(nascent, scenario.nascent_share), (dna.collect(), scenario.dna_share)] {
        let scale = total * share / mass(&pool);
        pool.iter_mut().for_each(|molecule| molecule.copies *= scale);
        molecules.extend(pool.into_iter().filter(|molecule| molecule.copies > 0.0));
    }
    Sample { molecules, hidden }
}

pub fn log_normal(spread: f64, random: &mut Random) -> f64 {
    libm::exp(spread * random.sample::<f64, _>(StandardNormal))
}

/// A third of the genes are off. In the rest, use falls with an isoform's rank, and half the minor ones are off.
fn expression(genes: &Genes, random: &mut Random) -> Vec<f64> {
    let mut copies = vec![0.0; genes.isoforms.len()];
    for gene in &genes.genes {
        if random.random_bool(0.33) {
            continue;
        }
        let level = log_normal(1.8, random).min(150.0);
        let mut ranked = gene.isoforms.clone();
        ranked.shuffle(random);
        for (rank, isoform) in (1..).zip(ranked) {
            if rank == 1 || random.random() {
                copies[isoform] = level * log_normal(0.7, random) / libm::pow(f64::from(rank), 1.5);
            }
        }
    }
    copies
}

/// Moves both ends by tens of bases, and cuts one long last exon in five at an earlier poly(A) site.
fn fray(exons: &mut [Span], strand: Strand, contig: &Contig, random: &mut Random) {
    let mut cut = |exon: Span, is_tail: bool| {
        let size = f64::from(exon.length());
        if is_tail && size > 1000.0 && random.random_bool(0.2) {
            size * random.random_range(0.2..0.7)
        } else {
            (30.0 * random.sample::<f64, _>(StandardNormal)).min(size / 2.0)
        }
    };
    exons[0].start.0 = (f64::from(exons[0].start.0) + cut(exons[0], strand == Strand::Reverse)).max(0.0) as u32;
    let last = &mut exons[exons.len() - 1];
    last.end.0 = ((f64::from(last.end.0) - cut(*last, strand == Strand::Forward)).ceil() as u32).min(contig.length);
}

fn own_curve(shape: Curve, spread: f64, random: &mut Random) -> Curve {
    let curve = shape.map(|height| height * log_normal(spread, random));
    let peak = curve.into_iter().fold(0.0, f64::max);
    curve.map(|height| height / peak)
}
