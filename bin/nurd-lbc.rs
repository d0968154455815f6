use std::process::ExitCode;

use nurd::cli::{self, Arguments, Curves, command};
use nurd::model_options_help;

const NAME: &str = "nurd-lbc";
const HELP: &str = concat!(
    "\
Adds each gene's local bias curve to a stream.

Usage: nurd-lbc [OPTIONS] [FILE]

Reads a stream from FILE or stdin, and writes it to stdout with `lbc` rows.
Curves that the stream has already are left as they stand; a missing global
curve is fitted and added too.

",
    model_options_help!(),
    "
Examples:
  nurd-count -a genes.gtf sample.bam | nurd-gbc | nurd-lbc | nurd-solve > sample.tsv
  nurd-lbc --model mn-urd --iterations 5 sample.nurd | nurd-solve > sample.tsv
"
);

fn main() -> ExitCode {
    command::main(NAME, HELP, |parser| cli::fit(NAME, &Arguments::parse(parser, |_, _| Ok(false))?, Curves::Local))
}
