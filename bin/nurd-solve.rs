use std::process::ExitCode;

use lexopt::ValueExt;
use nurd::cli::{self, Arguments, Outputs, command};
use nurd::model_options_help;

const NAME: &str = "nurd-solve";
const HELP: &str = concat!(
    "\
Estimates the level of each isoform.

Usage: nurd-solve [OPTIONS] [FILE]

Reads a stream from FILE or stdin, fits the curves that it lacks, and writes
RSEM's isoform table to stdout.

Output options:
      --genes                 write RSEM's gene table instead
      --annotation            write each isoform's gene, symbol, biotype and locus instead
      --details FILE          also write unique fragments, standard errors, groups and the 3' ends in use
      --fates FILE            also write where each gene's fragments went, and its junction reads
      --tracks PREFIX         also write PREFIX.observed.bedGraph and PREFIX.fitted.bedGraph
      --salmon DIR            also write a folder that tximport and edgeR take as salmon's
      --bootstraps N          put N inferential replicates in that folder
      --seed N                the replicates' seed (default 0)

",
    model_options_help!(),
    "
Examples:
  nurd-count -a genes.gtf sample.bam | nurd-solve > sample.tsv
  nurd-solve --bootstraps 100 --salmon sample.salmon sample.nurd > sample.tsv
"
);

fn main() -> ExitCode {
    command::main(NAME, HELP, |parser| {
        let mut outputs = Outputs::default();
        let arguments = Arguments::parse(parser, |option, parser| {
            match option {
                "genes" => outputs.genes = true,
                "annotation" => outputs.annotation = true,
                "details" => outputs.details = Some(parser.value()?.into()),
                "fates" => outputs.fates = Some(parser.value()?.into()),
                "tracks" => outputs.tracks = Some(parser.value()?.into()),
                "salmon" => outputs.salmon = Some(parser.value()?.into()),
                "bootstraps" => outputs.bootstraps = parser.value()?.parse()?,
                "seed" => outputs.seed = parser.value()?.parse()?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        cli::solve(NAME, &arguments, &outputs)
    })
}
