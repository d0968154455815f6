//! Reruns the simulation of Wu, Wang and Zhang (2011) through the commands. docs/papers.md discusses the result.

mod genes;
mod report;

use std::io::{self, BufWriter, Seek};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;
use nurd::cli::command::{self};
use nurd::io::Input;
use nurd::stream::Stream;

use genes::{Design, Simulation};

const HELP: &str = "\
Reruns the 2011 paper's simulation: 32 settings, six models. nurd-gbc, nurd-lbc and nurd-solve must be on PATH.

Usage: paper [OPTION...] < STREAM

Levels, local curves and exon lengths are drawn from the single-isoform genes of the count stream.

  --genes N         random genes per setting [1000]
  --seed N          [1]
  --level-power P   raise the levels to this power, to see what their spread does [1]
  --donor-exons N   draw only from genes with this many exons [1]

Example:
  nurd-count -a genes.gtf biased.bam | paper
";

/// The papers' name for each model, and its options.
const MODELS: [(&str, &str); 6] = [
    ("URD", "--model urd"),
    ("GN", "--model gn-urd"),
    ("MN", "--model mn-urd"),
    ("LN", "--model ln-urd"),
    ("1-M", "--model mn-urd --iterations 1"),
    ("5-M", "--model mn-urd --iterations 5"),
];

fn main() -> ExitCode {
    command::main("paper", HELP, |mut parser| {
        let mut design = Design { genes: 1000, seed: 1, level_power: 1.0, donor_exons: 1 };
        while let Some(argument) = parser.next()? {
            match argument {
                Long("genes") => design.genes = parser.value()?.parse::<std::num::NonZeroUsize>()?.get(),
                Long("seed") => design.seed = parser.value()?.parse()?,
                Long("level-power") => design.level_power = parser.value()?.parse()?,
                Long("donor-exons") => design.donor_exons = parser.value()?.parse()?,
                _ => return Err(argument.unexpected().into()),
            }
        }
        let simulation = Simulation::draw(&Stream::read(Input::open(Path::new("-"))?)?, &design)?;
        let found = MODELS.map(|(_, options)| percentages(&simulation.stream, options));
        let found = found.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(report::write(io::stdout().lock(), &simulation, &found)?)
    })
}

/// Each isoform's `IsoPct` from the pipe.
fn percentages(stream: &Stream, options: &str) -> Result<Vec<f64>> {
    let mut counts = tempfile::tempfile()?;
    stream.write(BufWriter::new(&counts))?;
    counts.rewind()?;
    let pipe = format!("nurd-gbc {options} | nurd-lbc | nurd-solve");
    let run =
        Command::new("bash").args(["-o", "pipefail", "-c", &pipe]).stdin(counts).stderr(Stdio::piped()).output()?;
    ensure!(run.status.success(), "`{pipe}` failed: {}", String::from_utf8_lossy(&run.stderr));
    let last_column = |row: &str| Ok(row.rsplit_once('\t').context("a row without tabs")?.1.parse()?);
    String::from_utf8(run.stdout)?.lines().skip(1).map(last_column).collect()
}
