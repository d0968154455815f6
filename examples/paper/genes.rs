//! The random genes, whose isoforms each behave like one of a library's single-isoform genes.

use std::ops::Range;

use anyhow::{Result, ensure};
use nurd::data::{ExonCounts, Oriented};
use nurd::model::papers::curves::{ENOUGH_GENES, ENOUGH_READS, Step, stretch};
use nurd::reference::{GenesBuilder, Labels, NewIsoform, Span, Strand};
use nurd::stream::Stream;
use rand::prelude::*;
use rand_distr::Poisson;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// The chance that `a_ij` is 1.
const INCLUSION: f64 = 0.8;
/// Its length has no bearing on exon counts.
const INTRON: u32 = 100;

pub struct Design {
    /// Per setting.
    pub genes: usize,
    pub seed: u64,
    /// Levels are raised to this power; below 1, it draws them together.
    pub level_power: f64,
    /// The exons that a donor needs.
    pub donor_exons: usize,
}

pub struct Setting {
    pub isoforms: usize,
    pub exons: usize,
    /// The indices of its genes' isoforms in the stream.
    pub range: Range<usize>,
}

pub struct Simulation {
    /// The random genes, and then the donors, from which the global curve is fitted.
    pub stream: Stream,
    pub settings: Vec<Setting>,
    /// Per isoform of the random genes: its true level.
    pub levels: Vec<f64>,
    pub donors: usize,
}

/// A single-isoform gene of the library.
struct Donor {
    gene: usize,
    /// Reads per base, exon by exon from the 5' end: its level times its local curve.
    coverage: Vec<Step>,
    level: f64,
}

/// A stream in the making.
#[derive(Default)]
struct Draft {
    genes: GenesBuilder,
    counts: Vec<ExonCounts>,
    levels: Vec<f64>,
}

impl Simulation {
    pub fn draw(library: &Stream, design: &Design) -> Result<Self> {
        let donors: Vec<_> =
            (0..library.genes.genes.len()).filter_map(|gene| Donor::of(library, gene, design)).collect();
        ensure!(donors.len() >= ENOUGH_GENES, "only {} single-isoform genes have enough reads", donors.len());
        let lengths: Vec<u32> = donors.iter().flat_map(|donor| &donor.coverage).map(|step| step.0).collect();
        let (mut draft, mut settings, random) = (Draft::default(), Vec::new(), &mut Random::seed_from_u64(design.seed));
        for (isoforms, exons) in (2..=5).flat_map(|isoforms| (6..=13).map(move |exons| (isoforms, exons))) {
            let first = draft.levels.len();
            for _ in 0..design.genes {
                let exons = lay_out((0..exons).map(|_| lengths[random.random_range(..lengths.len())]));
                draft.add_random_gene(isoforms, &exons, &donors, random);
            }
            settings.push(Setting { isoforms, exons, range: first..draft.levels.len() });
        }
        donors.iter().for_each(|donor| draft.add_donor(library, donor));
        let stream = Stream { genes: draft.genes.finish().into(), exons: draft.counts, ..Stream::default() };
        Ok(Self { stream, settings, levels: draft.levels, donors: donors.len() })
    }
}

impl Donor {
    fn of(library: &Stream, index: usize, design: &Design) -> Option<Self> {
        let (gene, counts) = (&library.genes.genes[index], &library.exons[index]);
        let total: u64 = counts.bins.as_ref()?.iter().map(|bin| bin.sum()).sum();
        let reads = |exon| counts.exons.iter().find(|row| row.0 == exon).map_or(0, |row| row.1.sum());
        let isoform = &library.genes.isoforms[gene.isoforms[0]];
        let observed = total as f64 / f64::from(isoform.length());
        let level = libm::pow(observed, design.level_power);
        let step = |&exon: &Span| (exon.length(), level / observed * reads(exon) as f64 / f64::from(exon.length()));
        let mut coverage: Vec<Step> = isoform.exons.iter().map(step).collect();
        if gene.strand == Strand::Reverse {
            coverage.reverse();
        }
        let is_usable = total >= ENOUGH_READS && gene.strand != Strand::Unknown && coverage.len() >= design.donor_exons;
        is_usable.then_some(Self { gene: index, coverage, level })
    }
}

impl Draft {
    fn add_random_gene(&mut self, isoforms: usize, exons: &[Span], donors: &[Donor], random: &mut Random) {
        let mut structures: Vec<Vec<usize>> = Vec::new();
        while structures.len() < isoforms {
            let included: Vec<_> = (0..exons.len()).filter(|_| random.random_bool(INCLUSION)).collect();
            if !included.is_empty() && !structures.contains(&included) {
                structures.push(included);
            }
        }
        let mut means = vec![0.0; exons.len()];
        for (included, donor) in structures.iter().zip(donors.sample(random, isoforms)) {
            let lengths = included.iter().map(|&exon| exons[exon].length());
            for (&exon, coverage) in included.iter().zip(stretch(&donor.coverage, lengths)) {
                means[exon] += coverage * f64::from(exons[exon].length());
            }
            self.add_isoform(Strand::Forward, included.iter().map(|&exon| exons[exon]).collect());
            self.levels.push(donor.level);
        }
        let count =
            |(&exon, mean)| Some((exon, Oriented::new(Poisson::<f64>::new(mean).ok()?.sample(random) as u64, 0)));
        self.counts.push(ExonCounts { exons: exons.iter().zip(means).filter_map(count).collect(), bins: None });
    }

    /// All its reads become sense reads, as those of the random genes are.
    fn add_donor(&mut self, library: &Stream, donor: &Donor) {
        let gene = &library.genes.genes[donor.gene];
        self.add_isoform(gene.strand, library.genes.isoforms[gene.isoforms[0]].exons.clone());
        let bins =
            library.exons[donor.gene].bins.as_ref().map(|bins| Box::new(bins.map(|bin| Oriented::new(bin.sum(), 0))));
        self.counts.push(ExonCounts { exons: Vec::new(), bins });
    }

    /// Adds an isoform to the gene whose counts come next.
    fn add_isoform(&mut self, strand: Strand, exons: Box<[Span]>) {
        let gene = &format!("G{}", self.counts.len());
        let id = &format!("{gene}.{}", self.levels.len());
        self.genes.push(NewIsoform { id, gene, labels: Labels::default(), contig: gene, strand, exons });
    }
}

fn lay_out(lengths: impl Iterator<Item = u32>) -> Vec<Span> {
    let next = |end: &mut u32, length| {
        *end += INTRON + length;
        Some(Span::new(*end - length, *end))
    };
    lengths.scan(0, next).collect()
}
