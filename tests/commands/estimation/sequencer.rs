//! Libraries that are drawn at random from known RNAs, annotated or not. Fragments are about 250 nt long.

use std::collections::BTreeMap;
use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, LogNormal, Normal, Poisson};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::library::{Library, READ, Solved, aligned};

#[derive(Clone)]
pub struct Rna {
    pub id: String,
    pub contig: &'static str,
    pub strand: char,
    pub exons: Vec<(u32, u32)>,
}

impl Rna {
    /// On the forward strand of chr1. Its gene is its id up to the first dot.
    pub fn new(id: &str, start: u32, sizes: &[u32], intron: u32) -> Self {
        let exons = sizes.iter().scan(start, |next, size| {
            *next += size + intron;
            Some((*next - size - intron, *next - intron - 1))
        });
        Self { id: id.into(), contig: "chr1", strand: '+', exons: exons.collect() }
    }

    pub fn on(self, strand: char) -> Self {
        Self { strand, ..self }
    }

    /// The isoform that skips the second exon.
    pub fn skipping(&self, id: &str) -> Self {
        Self { id: id.into(), exons: [&self.exons[..1], &self.exons[2..]].concat(), ..self.clone() }
    }

    /// With its 3' end so much further out.
    pub fn extended(&self, id: &str, bases: u32) -> Self {
        let mut exons = self.exons.clone();
        match self.strand {
            '-' => exons[0].0 -= bases,
            _ => exons.last_mut().unwrap().1 += bases,
        }
        Self { id: id.into(), exons, ..self.clone() }
    }

    /// Its span, as an RNA of one exon.
    pub fn unspliced(&self, id: &str) -> Self {
        Self { id: id.into(), exons: vec![(self.exons[0].0, self.exons.last().unwrap().1)], ..self.clone() }
    }

    pub fn length(&self) -> u32 {
        self.exons.iter().map(|(start, end)| end - start + 1).sum()
    }
}

/// Where a fragment starts and ends, from the 5' end.
pub type Cut = (u32, u32);

pub struct Sequencer {
    pub library: Library,
    pub random: Xoshiro256PlusPlus,
    pub paired: bool,
    /// The share of first reads on the RNA's strand.
    pub sense: f64,
    /// The mean distance from the 3' end to the first break.
    pub intact: f64,
    /// Without it, a multi-mapped fragment has MAPQ 0 and a secondary record that scores as well.
    pub writes_nh: bool,
    /// The truth, by RNA.
    pub fragments: BTreeMap<String, f64>,
    pub molecules: BTreeMap<String, f64>,
}

impl Sequencer {
    /// Reverse-stranded pairs of intact RNA.
    pub fn new(seed: u64) -> Self {
        let (library, fragments, molecules) = Default::default();
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { library, random, paired: true, sense: 0.0, intact: f64::INFINITY, writes_nh: true, fragments, molecules }
    }

    pub fn annotate(&mut self, rna: &Rna) -> &mut Self {
        self.library.isoform_on(rna.contig, rna.strand, &rna.id, rna.id.split('.').next().unwrap(), &rna.exons);
        self
    }

    /// A fragment starts at each base of each molecule with a chance of 1 in 1,000.
    pub fn cuts(&mut self, rna: &Rna, molecules: f64) -> Vec<Cut> {
        let (length, random) = (rna.length(), &mut self.random);
        let starts = Poisson::new(molecules * f64::from(length) / 1000.0).unwrap().sample(random) as u32;
        let cuts = (0..starts).filter_map(|_| {
            let from = random.random_range(0..length);
            let to = from + READ.max(Normal::new(250.0, 50.0).unwrap().sample(random) as u32);
            (to <= length && random.random_bool((-f64::from(length - from) / self.intact).exp())).then_some((from, to))
        });
        cuts.collect()
    }

    /// Sequences an RNA, whether annotated or not.
    pub fn express(&mut self, rna: &Rna, molecules: f64) -> &mut Self {
        *self.molecules.entry(rna.id.clone()).or_default() += molecules;
        self.cuts(rna, molecules).into_iter().for_each(|cut| self.fragment(&[rna], cut));
        self
    }

    /// Annotates and sequences it.
    pub fn add(&mut self, rna: &Rna, molecules: f64) -> &mut Self {
        self.annotate(rna).express(rna, molecules)
    }

    /// One fragment of the first RNA, aligned to each. Any of the places may be the primary one.
    pub fn fragment(&mut self, places: &[&Rna], (from, to): Cut) {
        *self.fragments.entry(places[0].id.clone()).or_default() += 1.0;
        let (is_sense, primary) = (self.random.random_bool(self.sense), self.random.random_range(0..places.len()));
        let tags = if self.writes_nh { format!("NH:i:{}", places.len()) } else { "AS:i:100".into() };
        let (sam, quality) = (&mut self.library.sam, if places.len() == 1 { 60 } else { 0 });
        let name = sam.len();
        for (rank, rna) in places.iter().enumerate() {
            let left = if rna.strand == '-' { rna.length() - to } else { from };
            let mut reads = [(left, 0), (left + (to - from).saturating_sub(READ), 16)]
                .map(|(offset, flag)| (aligned(&rna.exons, offset), flag));
            if is_sense == (rna.strand == '-') {
                reads.reverse();
            }
            for index in 0..1 + usize::from(self.paired) {
                let (((position, cigar), flag), ((mate, _), mate_flag)) = (&reads[index], &reads[1 - index]);
                let (pairing, mate) = match self.paired {
                    true => (3 + 2 * mate_flag + (64 << index), format!("=\t{mate}")),
                    false => (0, "*\t0".into()),
                };
                let (flag, contig) = (flag + pairing + if rank == primary { 0 } else { 256 }, rna.contig);
                writeln!(sam, "r{name}\t{flag}\t{contig}\t{position}\t{quality}\t{cigar}\t{mate}\t0\t*\t*\t{tags}")
                    .unwrap();
            }
        }
    }

    /// Annotates ordinary genes on chrX, and returns their isoforms with levels. Every third has a second isoform, `.b`, with a
    /// quarter of its molecules.
    pub fn genes(&mut self, genes: u32) -> Vec<(Rna, f64)> {
        let mut isoforms = Vec::new();
        for gene in 0..genes {
            let (random, strand) = (&mut self.random, ['+', '-'][gene as usize % 2]);
            let mut sizes: Vec<u32> = (0..random.random_range(3..9)).map(|_| random.random_range(120..450)).collect();
            sizes.insert(if strand == '+' { sizes.len() } else { 0 }, random.random_range(300..2000));
            let rna =
                Rna { contig: "chrX", strand, ..Rna::new(&format!("g{gene}.a"), 10_000 + 30_000 * gene, &sizes, 500) };
            let level = LogNormal::new(4.5, 0.8).unwrap().sample(random);
            let second = (gene % 3 == 0).then(|| (rna.skipping(&format!("g{gene}.b")), level / 3.0));
            isoforms.extend([(rna, level)].into_iter().chain(second));
        }
        for (rna, _) in &isoforms {
            self.annotate(rna);
        }
        isoforms
    }

    /// Ordinary genes, for the library's curves and prior to be learned from.
    pub fn background(&mut self, genes: u32) -> &mut Self {
        for (rna, level) in self.genes(genes) {
            self.express(&rna, level);
        }
        self
    }

    #[track_caller]
    pub fn solve(&self) -> Solved {
        self.library.solve()
    }

    /// TPM over the true level, for the isoforms with 30 fragments or more. The median is 1.
    pub fn folds(&self, solved: &Solved) -> BTreeMap<String, f64> {
        let deep = solved.column("TPM").into_iter().filter(|(id, _)| self.fragments.get(id) >= Some(&30.0));
        let folds: BTreeMap<_, _> = deep.map(|(id, tpm)| (id.clone(), tpm / self.molecules[&id])).collect();
        let centre = median(folds.values().copied());
        folds.into_iter().map(|(id, fold)| (id, fold / centre)).collect()
    }

    /// The share of the annotated isoforms' fragments that the table gives to another, or loses.
    pub fn misassigned(&self, solved: &Solved) -> f64 {
        let counts = solved.column("expected_count");
        let truth = || counts.keys().map(|id| self.fragments.get(id).copied().unwrap_or(0.0));
        truth().zip(counts.values()).map(|(truth, count)| (count - truth).abs()).sum::<f64>()
            / 2.0
            / truth().sum::<f64>()
    }
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs a test on two seeds, or on as many as `SEEDS` says.
pub fn on_seeds(test: impl Fn(Sequencer)) {
    for seed in 1..=std::env::var("SEEDS").map_or(2, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        test(Sequencer::new(seed));
    }
}
