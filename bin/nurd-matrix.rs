use std::process::ExitCode;

use lexopt::prelude::*;
use nurd::cli::command;
use nurd::output::matrix::{self, Options, Value};

const HELP: &str = "\
Joins the tables of nurd-solve into one, with a column for each sample.

Usage: nurd-matrix [OPTIONS] FILE...

The tables may be of isoforms or of genes, plain or gzipped, and must come from one annotation.

Options:
  --value WHAT     counts (the default), tpm, fpkm, or percent: the isoform's share of its gene
  --genes          add up each gene's isoforms
  --names FILE     the samples' names, one a line; by default, the files' names without their endings
  --symbols FILE   add a column of gene symbols, from the table of nurd-solve --annotation
  --threads N      by default, all cores
  -h, --help
  -V, --version

Example:
  nurd-matrix --genes --value tpm liver.tsv brain.tsv > genes.tpm.tsv
";

fn main() -> ExitCode {
    command::main("nurd-matrix", HELP, |mut parser| {
        let mut options = Options { value: Value::COUNTS, genes: false, names: None, symbols: None };
        let (mut paths, mut threads) = (Vec::new(), None);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("value") => options.value = parser.value()?.parse()?,
                Long("genes") => options.genes = true,
                Long("names") => options.names = Some(parser.value()?.into()),
                Long("symbols") => options.symbols = Some(parser.value()?.into()),
                Long("threads") => threads = Some(parser.value()?.parse()?),
                Value(path) => paths.push(path.into()),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if options.genes && options.value == Value::PERCENT {
            return Err(command::bad_usage("genes have no isoform percentages"));
        }
        if paths.is_empty() {
            paths.push("-".into());
        }
        command::use_threads(threads)?;
        matrix::write(&paths, &options)
    })
}
