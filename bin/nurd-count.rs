use std::io;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use lexopt::prelude::*;
use nurd::cli::command::{self, bad_usage};
use nurd::counter::{self, Options};

const NAME: &str = "nurd-count";

const HELP: &str = "\
Counts RNA-seq reads that were aligned to the genome, and writes the stream that nurd-solve reads.

Usage: nurd-count -a ANNOTATION [OPTIONS] [FILE...]

Each FILE is SAM, BAM or CRAM, in any order and with no index; several files are one sample. With no FILE, or -,
it reads stdin. Pairing and strandedness need no options.

Options:
  -a, --annotation FILE    GTF, GFF3, refFlat, genePred or BED12; plain or gzipped
      --reference FILE     the genome in FASTA, for CRAM that does not hold its bases
      --sample NAME        the sample's name, for reports
      --ignore-duplicates  leave out fragments that are flagged as duplicates (0x400)
      --exons-only         count for the papers' models alone, which is faster
      --force              only warn of alignments that look unspliced, unpaired or repeated
      --threads N          default: all cores
  -h, --help
  -V, --version

Examples:
  nurd-count -a genes.gtf sample.bam | nurd-solve > sample.tsv
  nurd-count -a genes.gtf --sample liver lane1.bam lane2.bam > liver.nurd
  nurd-count -a genes.gtf --reference genome.fa sample.cram > sample.nurd
";

fn main() -> ExitCode {
    refuse_what_noodles_cannot_decode();
    command::main(NAME, HELP, run)
}

/// noodles-cram panics at some files that are malformed although their checksums hold. Those are bad data.
fn refuse_what_noodles_cannot_decode() {
    let report_bug = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|location| location.file().contains("noodles-cram")) {
            let cause = panic.payload_as_str().unwrap_or_default();
            command::note(NAME, format_args!("a CRAM file is malformed ({cause}). See whether samtools reads it"));
            std::process::exit(1);
        }
        report_bug(panic);
    }));
}

fn run(mut parser: lexopt::Parser) -> Result<()> {
    let (mut annotation, mut alignments, mut sample, mut ignore_duplicates, mut threads) =
        (None, vec![], None, false, None);
    let (mut reference, mut exons_only, mut force) = (None, false, false);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('a') | Long("annotation") if annotation.is_none() => annotation = Some(parser.value()?.into()),
            Short('a') | Long("annotation") => return Err(bad_usage("give one annotation; join several with `cat`")),
            Long("reference") => reference = Some(parser.value()?.into()),
            Long("force") => force = true,
            Long("sample") => sample = Some(parser.value()?.string()?),
            Long("ignore-duplicates") => ignore_duplicates = true,
            Long("exons-only") => exons_only = true,
            Long("threads") => threads = Some(parser.value()?.parse()?),
            Long(option @ ("model" | "alpha" | "iterations" | "fragment-length")) => {
                return Err(bad_usage(format!("--{option} belongs to nurd-gbc, nurd-lbc or nurd-solve")));
            }
            Value(path) => alignments.push(path.into()),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if alignments.is_empty() {
        alignments.push("-".into());
    }
    let annotation = annotation.ok_or_else(|| bad_usage("no annotation: name one with -a"))?;
    let options = Options { annotation, alignments, reference, sample, ignore_duplicates, exons_only, force };
    if options.alignments.iter().chain([&options.annotation]).filter(|path| *path == Path::new("-")).count() > 1 {
        return Err(bad_usage("stdin can serve as only one file"));
    }
    if options.sample.as_ref().is_some_and(|name| name.is_empty() || name.contains(char::is_control)) {
        return Err(bad_usage("--sample needs a name without tabs or line breaks"));
    }
    command::use_threads(threads)?;
    // Exiting frees memory faster than dropping does.
    std::mem::forget(counter::count(&options, |line| command::note(NAME, line), io::stdout())?);
    Ok(())
}
