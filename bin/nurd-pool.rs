use std::path::PathBuf;
use std::process::ExitCode;

use lexopt::prelude::*;
use nurd::cli::{self, Options, command};

const NAME: &str = "nurd-pool";
const HELP: &str = "\
Learns what the samples of a study share: which isoforms exist, where they end, and how they are used.

Usage: nurd-pool [OPTIONS] FILE...

Reads one count stream for each sample, and writes their pool to stdout. It is
never told a sample's group. The streams must come from one annotation.

Options:
      --model NAME          fragment or long (default: as each stream's reads are)
      --fragment-length NT  the mean fragment length of single reads (default: learned)
      --threads N           default: the cores that the process may use
  -h, --help
  -V, --version

The other model options of nurd-solve are taken too, and change nothing here.

Example:
  nurd-pool *.nurd > study.pool
  nurd-solve --pool study.pool sample.nurd > sample.tsv
";

fn main() -> ExitCode {
    command::main(NAME, HELP, |mut parser| {
        let (mut paths, mut options, mut threads) = (Vec::new(), Options::default(), None);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("threads") => threads = Some(parser.value()?.parse()?),
                Long(name) => options.take(&String::from(name), &mut parser)?,
                Value(path) => paths.push(PathBuf::from(path)),
                Short(_) => return Err(argument.unexpected().into()),
            }
        }
        if paths.is_empty() {
            return Err(command::bad_usage("name the samples' streams"));
        }
        command::use_threads(threads)?;
        cli::pool(NAME, &paths, options)
    })
}
