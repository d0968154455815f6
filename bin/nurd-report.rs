use std::process::ExitCode;

use lexopt::prelude::*;
use nurd::cli::{self, Request, command};
use nurd::model_options_help;

const NAME: &str = "nurd-report";
const HELP: &str = concat!(
    "\
Shows how libraries are biased, what the correction did, and a study's switches.

Usage: nurd-report [OPTIONS] [FILE...]

Reads one stream for each sample, fits the curves that they lack, and writes
one self-contained HTML page to stdout.

Output options:
      --gene NAME             also draw this gene, by an id, its symbol or a region; may be repeated
      --groups FILE           order and colour the samples by group: rows of sample, tab, group
      --switches FILE         draw the best genes of a study's switches.tsv; needs --groups
      --top N                 draw the N genes that the correction moves most (default: 8, fewer in a large study)
      --multiqc               write a table for MultiQC instead; end its name in _mqc.json

",
    model_options_help!(),
    "
Examples:
  nurd-count -a genes.gtf sample.bam | nurd-report --gene TP53 > report.html
  nurd-report --multiqc *.nurd > nurd_mqc.json
"
);

fn main() -> ExitCode {
    command::main(NAME, HELP, |mut parser| {
        let (mut request, mut threads) = (Request::default(), None);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("gene") => request.genes.push(parser.value()?.string()?),
                Long("pool") => request.pool = Some(parser.value()?.into()),
                Long("groups") => request.groups = Some(parser.value()?.into()),
                Long("switches") => request.switches = Some(parser.value()?.into()),
                Long("top") => request.top = Some(parser.value()?.parse()?),
                Long("multiqc") => request.multiqc = true,
                Long("threads") => threads = Some(parser.value()?.parse()?),
                Long(name) => request.options.take(&String::from(name), &mut parser)?,
                Value(path) => request.paths.push(path.into()),
                Short(_) => return Err(argument.unexpected().into()),
            }
        }
        if request.paths.is_empty() {
            request.paths.push("-".into());
        }
        command::use_threads(threads)?;
        cli::report(NAME, &request)
    })
}
