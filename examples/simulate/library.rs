//! Fragmentation, selection and amplification, by rejection sampling.

use anyhow::{Context, Result};
use nurd::reference::{Span, Strand};
use rand::prelude::*;
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Exp1, Gamma, StandardNormal};

use crate::Random;
use crate::genome::{Contig, mix, project, reverse_complement};
use crate::options::Options;
use crate::sample::Molecule;
use crate::scenario::Scenario;

/// Fragment lengths follow a gamma distribution of this shape: their spread is 27% of their mean.
const LENGTH_SHAPE: f64 = 14.0;
/// The width of a patch, in bases of the genome.
const PATCH: u32 = 200;
/// The mean distance from a tag to the 3' end.
const TAG_DISTANCE: f64 = 20.0;
const ATTEMPTS: usize = 1_000_000;

pub struct Fragment {
    pub molecule: usize,
    pub contig: usize,
    pub strand: Strand,
    pub blocks: Vec<Span>,
    /// On the forward strand of the genome.
    pub bases: Vec<u8>,
}

pub struct Library<'a> {
    pub molecules: &'a [Molecule],
    contigs: &'a [Contig],
    scenario: &'a Scenario,
    by_yield: WeightedAliasIndex<f64>,
    lengths: Gamma<f64>,
    shortest: u32,
    /// The log preference for each base at the first six positions of either end.
    priming: [[f64; 4]; 6],
}

impl<'a> Library<'a> {
    pub fn new(contigs: &'a [Contig], molecules: &'a [Molecule], options: &'a Options) -> Result<Self> {
        let (scenario, mut random) = (&options.scenario, Random::seed_from_u64(mix(!options.seed)));
        let yields = molecules.iter().map(|molecule| if scenario.tags { molecule.copies } else { molecule.mass() });
        Ok(Self {
            molecules,
            contigs,
            scenario,
            by_yield: WeightedAliasIndex::new(yields.collect())
                .ok()
                .context("no gene is expressed; try another seed")?,
            lengths: Gamma::new(LENGTH_SHAPE, f64::from(options.fragment_length) / LENGTH_SHAPE)?,
            shortest: options.read_length.min(80),
            priming: [(); 6].map(|()| [(); 4].map(|()| 0.25 * random.sample::<f64, _>(StandardNormal))),
        })
    }

    pub fn draw(&self, random: &mut Random) -> Result<Fragment> {
        (0..ATTEMPTS).find_map(|_| self.attempt(random)).context("no fragment of this length fits an expressed isoform")
    }

    fn attempt(&self, random: &mut Random) -> Option<Fragment> {
        let index = self.by_yield.sample(random);
        let molecule = &self.molecules[index];
        let (to_tail, size) = self.cut(molecule, random);
        let from_cap = molecule.length.checked_sub(to_tail + size).filter(|_| size >= self.shortest)?;
        let bin = u64::from(from_cap + size / 2) * 10 / u64::from(molecule.length);
        let survival = libm::exp(-molecule.decay * f64::from(to_tail + size));
        if random.random::<f64>() > survival * molecule.curve[bin as usize] {
            return None;
        }
        let Molecule { contig, strand, .. } = *molecule;
        let start = if strand == Strand::Reverse { to_tail } else { from_cap };
        let middle = project(&molecule.exons, start + size / 2, start + size / 2 + 1)[0].start;
        let patch = (mix(!self.contigs[contig].hash(middle.0 / PATCH)) % 1000) as f64 / 1000.0;
        if random.random::<f64>() > libm::exp(-self.scenario.patchiness * patch) {
            return None;
        }
        let blocks = project(&molecule.exons, start, start + size);
        let bases = self.contigs[contig].sequence(&blocks);
        let lost = self.scenario.sequence_bias > 0.0 && random.random::<f64>() > self.amplification(&bases);
        (!lost && !bases.contains(&b'N')).then_some(Fragment { molecule: index, contig, strand, blocks, bases })
    }

    /// A fragment's distance to the 3' end, and its length. It may overrun the 5' end.
    fn cut(&self, molecule: &Molecule, random: &mut Random) -> (u32, u32) {
        let size = self.lengths.sample(random) as u32;
        if !self.scenario.tags {
            return (random.random_range(0..molecule.length), size);
        }
        let to_tail = (TAG_DISTANCE * random.sample::<f64, _>(Exp1)) as u32;
        (to_tail, size.min(molecule.length.saturating_sub(to_tail)))
    }

    fn amplification(&self, bases: &[u8]) -> f64 {
        let preference = |(row, base): (&[f64; 4], &u8)| row[usize::from(base >> 1) & 3];
        let primer = |end: &[u8]| self.priming.iter().zip(end).map(preference).sum::<f64>();
        let ends = primer(bases) + primer(&reverse_complement(&bases[bases.len() - 6..]));
        let gc = bases.iter().filter(|base| matches!(base, b'G' | b'C')).count() as f64 / bases.len() as f64;
        libm::exp(self.scenario.sequence_bias * (ends - 1.5 - 0.5 * ((gc - 0.45) / 0.12).powi(2)))
    }
}
