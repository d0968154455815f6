//! The command line.

use std::path::PathBuf;

use anyhow::Result;
use lexopt::prelude::*;
use nurd::cli::command::bad_usage;

use crate::long::Stops;
use crate::scenario::Scenario;

pub const HELP: &str = "\
Simulates an RNA-seq library with known truth.

Usage: simulate --out DIR [OPTION...] > reads.sam

Writes the true alignments as SAM to stdout, and DIR/annotation.gtf and DIR/truth.tsv.

  --gtf FILE             the annotation [default: random genes]
  --genes N              how many random genes [300]
  --fasta FILE           the genome [default: random bases]
  --scenario NAME        what is wrong with the library [uniform]
        uniform          nothing
        paper            each isoform has its own noisy curve, rising towards 3'
        degraded         poly(A)-selected RNA with a break every 800 nt
        sequence         hexamer priming and GC bias
        nascent          45% unspliced RNA and 3% DNA
        realistic        some of the last three, ragged ends, and isoforms missing from the annotation
        five-prime       coverage falls towards 3'
        hump             coverage peaks in the middle
        patchy           coverage jumps every 200 nt of the genome
        tag              a 3'-tag library: one fragment per molecule, near its 3' end
  --fragments N          [500000]
  --seed N               sets the genes, their expression and the bias [1]
  --replicate N          sequences the same library again [0]
  --read-length N        [100]
  --fragment-length N    the mean [260]
  --single-end           single reads [default: pairs]
  --unstranded           the first read lies on either strand [default: antisense]
  --sense                the first read lies on the RNA's strand
  --multi-mapped SHARE   the share of fragments with a second, false place [0]
  --long ERRORS          long reads, on the RNA's strand or --unstranded, with this share of their bases misread
  --stops NAME           where long reads stop [exponential]
        exponential      at the first break
        peaked           after a log-normal length, as with size selection
        proportional     30% at the 5' end, and the others anywhere
        primed           at the first break; and 40% start at A-rich stretches of the genome
  --fastq                write DIR/reads_1.fq and DIR/reads_2.fq in place of SAM

Example:
  simulate --out library --scenario degraded --fragments 100000 > reads.sam
  nurd-count -a library/annotation.gtf reads.sam | nurd-solve
";

pub struct Options {
    pub folder: PathBuf,
    pub annotation: Option<PathBuf>,
    pub genes: usize,
    pub fasta: Option<PathBuf>,
    pub scenario: Scenario,
    pub fragments: u64,
    pub seed: u64,
    pub replicate: u64,
    pub read_length: u32,
    pub fragment_length: u32,
    pub paired: bool,
    /// The share of first reads on the RNA's strand.
    pub sense: f64,
    pub multi_mapped: f64,
    /// The error rate of long reads.
    pub long: Option<f64>,
    pub stops: Stops,
    pub fastq: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            folder: PathBuf::new(),
            annotation: None,
            genes: 300,
            fasta: None,
            scenario: Scenario::default(),
            fragments: 500_000,
            seed: 1,
            replicate: 0,
            read_length: 100,
            fragment_length: 260,
            paired: true,
            sense: 0.0,
            multi_mapped: 0.0,
            long: None,
            stops: Stops::default(),
            fastq: false,
        }
    }
}

impl Options {
    pub fn parse(mut parser: lexopt::Parser) -> Result<Self> {
        let mut options = Self::default();
        while let Some(argument) = parser.next()? {
            match argument {
                Long("out") => options.folder = parser.value()?.into(),
                Long("gtf") => options.annotation = Some(parser.value()?.into()),
                Long("genes") => options.genes = parser.value()?.parse()?,
                Long("fasta") => options.fasta = Some(parser.value()?.into()),
                Long("scenario") => options.scenario = parser.value()?.parse()?,
                Long("fragments") => options.fragments = parser.value()?.parse()?,
                Long("seed") => options.seed = parser.value()?.parse()?,
                Long("replicate") => options.replicate = parser.value()?.parse()?,
                Long("read-length") => options.read_length = parser.value()?.parse()?,
                Long("fragment-length") => options.fragment_length = parser.value()?.parse()?,
                Long("single-end") => options.paired = false,
                Long("unstranded") => options.sense = 0.5,
                Long("sense") => options.sense = 1.0,
                Long("multi-mapped") => options.multi_mapped = parser.value()?.parse()?,
                Long("long") => options.long = Some(parser.value()?.parse()?),
                Long("stops") => options.stops = parser.value()?.parse()?,
                Long("fastq") => options.fastq = true,
                _ => return Err(argument.unexpected().into()),
            }
        }
        let rules = [
            (!options.folder.as_os_str().is_empty(), "--out is missing"),
            (options.read_length.min(options.fragment_length) >= 20, "reads and fragments need at least 20 nt"),
            ((0.0..=1.0).contains(&options.multi_mapped), "--multi-mapped takes a share from 0 to 1"),
            (options.long.is_none_or(|errors| (0.0..=1.0).contains(&errors)), "--long takes a share from 0 to 1"),
        ];
        match rules.into_iter().find(|&(holds, _)| !holds) {
            Some((_, message)) => Err(bad_usage(message)),
            None => Ok(options),
        }
    }
}
