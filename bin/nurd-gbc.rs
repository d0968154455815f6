use std::process::ExitCode;

use nurd::cli::{self, Arguments, Curves, command};
use nurd::model_options_help;

const NAME: &str = "nurd-gbc";
const HELP: &str = concat!(
    "\
Adds the library's global bias curve to a stream.

Usage: nurd-gbc [OPTIONS] [FILE]

Reads a stream from FILE or stdin, and writes it to stdout with `gbc` rows.
A curve that the stream has already is left as it stands.

",
    model_options_help!(),
    "
Examples:
  nurd-count -a genes.gtf sample.bam | nurd-gbc | nurd-lbc | nurd-solve > sample.tsv
  nurd-gbc --model gn-urd sample.nurd | grep ^gbc
"
);

fn main() -> ExitCode {
    command::main(NAME, HELP, |parser| cli::fit(NAME, &Arguments::parse(parser, |_, _| Ok(false))?, Curves::Global))
}
