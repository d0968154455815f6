//! Long reads: one for each molecule that is sequenced.

use std::io::{self, Write};
use std::str::FromStr;

use anyhow::{Result, bail};
use nurd::reference::{Span, Strand};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rand_distr::Exp1;

use crate::Random;
use crate::genome::{Contig, mix, project, reverse_complement};
use crate::options::Options;
use crate::sample::{Molecule, log_normal};

const SHORTEST: u32 = 150;
/// The mean reach of reads on RNA that has no decay of its own.
const USUAL_REACH: f64 = 2000.0;

/// Where reads stop.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stops {
    #[default]
    Exponential,
    Peaked,
    Proportional,
    Primed,
}

impl FromStr for Stops {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            "exponential" => Self::Exponential,
            "peaked" => Self::Peaked,
            "proportional" => Self::Proportional,
            "primed" => Self::Primed,
            _ => return Err("no such kind of stops"),
        })
    }
}

/// The blocks of a read from a molecule, unless it is too short to be sequenced.
fn read(molecule: &Molecule, contig: &Contig, stops: Stops, random: &mut Random) -> Option<Vec<Span>> {
    let (length, is_reverse) = (molecule.length, molecule.strand == Strand::Reverse);
    let from_left = |from_three: u32| if is_reverse { from_three } else { length - from_three };
    let mut start = random.random_range(0..8.min(length));
    if molecule.isoform.is_none() || random.random_bool(0.08) {
        start = random.random_range(0..length);
    } else if stops == Stops::Primed && random.random_bool(0.4) {
        // A-rich stretches belong to the genome, so isoforms share them. One of 16 bases in 40 is one.
        let is_a_rich = |&at: &u32| {
            let base = project(&molecule.exons, from_left(at) - 1, from_left(at))[0].start.0;
            mix(contig.hash(base / 16)).is_multiple_of(40)
        };
        start = std::iter::repeat_with(|| random.random_range(1..length.max(2)))
            .take(200)
            .find(|at| *at < length && is_a_rich(at))
            .unwrap_or(start);
    }
    let usual = if molecule.decay > 0.0 { molecule.decay.recip() } else { USUAL_REACH };
    let reach = match stops {
        Stops::Exponential | Stops::Primed => usual * random.sample::<f64, _>(Exp1),
        Stops::Peaked => 0.5 * usual * log_normal(0.4, random),
        Stops::Proportional if molecule.isoform.is_none() => usual * random.random::<f64>(),
        Stops::Proportional => f64::from(length) * (random.random::<f64>() / 0.7),
    };
    let stop = start.saturating_add(reach as u32).min(length.saturating_sub(random.random_range(0..20)));
    let [one, other] = [start, stop].map(from_left);
    (stop >= start + SHORTEST).then(|| project(&molecule.exons, one.min(other), one.max(other)))
}

/// Moves junctions by a few bases, as often as a base is misread.
fn misplace(blocks: &mut [Span], errors: f64, random: &mut Random) {
    for next in 1..blocks.len() {
        let [left, right] = [next - 1, next].map(|block| blocks[block]);
        if left.length().min(right.length()).min(right.start - left.end) > 30 && random.random_bool(errors) {
            let border = if random.random() { &mut blocks[next - 1].end } else { &mut blocks[next].start };
            border.0 = border.0.saturating_add_signed(random.random_range(-10..=10));
        }
    }
}

/// The bases and the CIGAR, with substitutions, insertions and deletions in equal shares.
fn misread(blocks: &[Span], contig: &Contig, errors: f64, random: &mut Random) -> (Vec<u8>, String) {
    let (mut bases, mut operations) = (Vec::new(), Vec::<(u32, char)>::new());
    let mut add = |length: u32, kind: char| match operations.last_mut() {
        Some(last) if last.1 == kind => last.0 += length,
        _ => operations.push((length, kind)),
    };
    for (index, &block) in blocks.iter().enumerate() {
        if index > 0 {
            add(block.start - blocks[index - 1].end, 'N');
        }
        for (base, at) in contig.sequence(&[block]).into_iter().zip(1..) {
            if at == 1 || at == block.length() || !random.random_bool(errors) {
                bases.push(base);
                add(1, 'M');
                continue;
            }
            let other = b"ACGT"[random.random_range(0..4)];
            let (kept, kinds) = [(1..2, "M"), (0..2, "MI"), (0..0, "D")][random.random_range(0..3)].clone();
            bases.extend(&[base, other][kept]);
            kinds.chars().for_each(|kind| add(1, kind));
        }
    }
    (bases, operations.iter().map(|(length, kind)| format!("{length}{kind}")).collect())
}

/// Writes SAM records or FASTQ, and returns the reads drawn from each molecule.
pub fn sequence(
    molecules: &[Molecule],
    contigs: &[Contig],
    options: &Options,
    errors: f64,
    mut out: impl Write,
) -> Result<Vec<u64>> {
    let random = &mut Random::seed_from_u64(mix(options.seed) ^ options.replicate);
    let (by_copies, mut drawn) = (WeightedIndex::new(molecules.iter().map(|it| it.copies))?, vec![0; molecules.len()]);
    for serial in 0..options.fragments {
        let attempts = std::iter::repeat_with(|| {
            let index = by_copies.sample(random);
            Some((index, read(&molecules[index], &contigs[molecules[index].contig], options.stops, random)?))
        });
        let Some((index, mut blocks)) = attempts.take(10_000).flatten().next() else {
            bail!("the RNAs are too short for long reads");
        };
        let (molecule, name) = (&molecules[index], format!("{:032x}", random.random::<u128>() ^ u128::from(serial)));
        let (contig, is_sense) = (&contigs[molecule.contig], options.sense != 0.5 || random.random());
        let is_reverse = (molecule.strand == Strand::Reverse) == is_sense;
        drawn[index] += 1;
        if !options.fastq {
            misplace(&mut blocks, errors, random);
        }
        let (bases, cigar) = misread(&blocks, contig, errors, random);
        // Qualities are most of a real file's size.
        let mut qualities = vec![0; bases.len()];
        random.fill_bytes(&mut qualities);
        qualities.iter_mut().for_each(|quality| *quality = b'&' + *quality % 32);
        let line = |out: &mut dyn Write, parts: &[&[u8]]| -> io::Result<()> {
            parts.iter().try_for_each(|it| out.write_all(it))
        };
        if options.fastq {
            let bases = if is_reverse { reverse_complement(&bases) } else { bases };
            line(&mut out, &[b"@", name.as_bytes(), b"\n", &bases, b"\n+\n", &qualities, b"\n"])?;
        } else {
            let (flags, start) = (16 * u8::from(is_reverse), blocks[0].start.one_based());
            write!(out, "{name}\t{flags}\t{}\t{start}\t60\t{cigar}\t*\t0\t0\t", contig.name)?;
            line(&mut out, &[&bases, b"\t", &qualities, format!("\tAS:i:{}\n", bases.len()).as_bytes()])?;
        }
    }
    out.flush()?;
    Ok(drawn)
}
