use std::path::PathBuf;
use std::process::ExitCode;

use lexopt::prelude::*;
use nurd::cli::{self, command};

const HELP: &str = "\
Adds up the count streams of one sample's lanes.

Usage: nurd-merge [OPTIONS] FILE...

Writes to stdout the stream that nurd-count gives for all lanes together. The
streams must come from one annotation and have no curves yet. `-` is stdin.

Options:
      --sample NAME  the sample's name; needed where the lanes have different ones
      --threads N    default: the cores that the process may use
  -h, --help
  -V, --version

Example:
  nurd-merge lane1.nurd lane2.nurd | nurd-solve > sample.tsv
";

fn main() -> ExitCode {
    command::main("nurd-merge", HELP, |mut parser| {
        let (mut paths, mut sample, mut threads) = (Vec::new(), None, None);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("sample") => sample = Some(parser.value()?.string()?),
                Long("threads") => threads = Some(parser.value()?.parse()?),
                Value(path) => paths.push(PathBuf::from(path)),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if sample.as_ref().is_some_and(|name| name.is_empty() || name.contains(char::is_control)) {
            return Err(command::bad_usage("--sample needs a name without tabs or line breaks"));
        }
        if paths.is_empty() {
            paths.push("-".into());
        }
        command::use_threads(threads)?;
        cli::merge(&paths, sample.as_deref())
    })
}
