//! Simulates an RNA-seq library with known truth, for the demo, the tests and the benchmarks.

mod genome;
mod library;
mod long;
mod options;
mod random_genes;
mod reads;
mod sample;
mod scenario;
mod truth;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use nurd::cli::command::{self};
use nurd::io::Input;
use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use genome::Contig;
use library::Library;
use options::Options;
use reads::Alignment;

fn main() -> ExitCode {
    command::main("simulate", options::HELP, |parser| simulate(&Options::parse(parser)?))
}

fn simulate(options: &Options) -> Result<()> {
    let genes = match &options.annotation {
        Some(path) => nurd::annotation::read(Input::open(path)?)?.genes,
        None => random_genes::draw(options.genes, options.seed),
    };
    let contigs = genome::contigs(&genes, options.fasta.as_deref())?;
    let sample = sample::draw(&genes, &contigs, &options.scenario, options.seed);
    let library = || Library::new(&contigs, &sample.molecules, options);

    fs::create_dir_all(&options.folder).with_context(|| options.folder.display().to_string())?;
    let create = |name: &str| {
        let path = options.folder.join(name);
        File::create(&path).map(BufWriter::new).with_context(|| path.display().to_string())
    };
    truth::write_annotation(create("annotation.gtf")?, &genes, &sample)?;
    let drawn = if let Some(errors) = options.long {
        let out: Box<dyn Write> =
            if options.fastq { Box::new(create("reads_1.fq")?) } else { Box::new(start_sam(&contigs)?) };
        long::sequence(&sample.molecules, &contigs, options, errors, out)?
    } else if options.fastq {
        let names = &["reads_1.fq", "reads_2.fq"][..1 + usize::from(options.paired)];
        write_fastq(&library()?, options, names.iter().map(|name| create(name)).collect::<Result<_>>()?)?
    } else {
        write_sam(&library()?, options, &contigs, start_sam(&contigs)?)?
    };
    Ok(truth::write_table(create("truth.tsv")?, &genes, &sample, &drawn)?)
}

/// Hands each fragment's name and true alignment to `write`, and returns the fragments drawn from each molecule.
fn sequence(
    library: &Library,
    options: &Options,
    mut write: impl FnMut(&str, Alignment, &mut Random) -> Result<()>,
) -> Result<Vec<u64>> {
    let random = &mut Random::seed_from_u64(genome::mix(options.seed) ^ options.replicate);
    let mut drawn = vec![0; library.molecules.len()];
    for serial in 0..options.fragments {
        let fragment = library.draw(random)?;
        drawn[fragment.molecule] += 1;
        // Names as long and as varied as a sequencer's, since they are much of the cost of reading a BAM.
        let (tile, x, y) = (1101 + serial / 400_000, random.random_range(1000..32_000), serial % 400_000);
        let name = format!("A00123:45:HXXXXDSXX:{}:{tile}:{x}:{y}", 1 + options.replicate);
        write(&name, Alignment::of(&fragment, options, random), random)?;
    }
    Ok(drawn)
}

fn write_fastq(library: &Library, options: &Options, mut files: Vec<impl Write>) -> Result<Vec<u64>> {
    let drawn = sequence(library, options, |name, alignment, _| Ok(alignment.write_fastq(&mut files, name)?))?;
    files.iter_mut().try_for_each(Write::flush)?;
    Ok(drawn)
}

/// Stdout, after the header.
fn start_sam(contigs: &[Contig]) -> Result<impl Write + use<>> {
    let mut out = BufWriter::with_capacity(1 << 20, io::stdout().lock());
    writeln!(out, "@HD\tVN:1.6\tSO:unsorted\tGO:query")?;
    for contig in contigs {
        writeln!(out, "@SQ\tSN:{}\tLN:{}", contig.name, contig.length)?;
    }
    Ok(out)
}

fn write_sam(library: &Library, options: &Options, contigs: &[Contig], mut out: impl Write) -> Result<Vec<u64>> {
    let drawn = sequence(library, options, |name, alignment, random| {
        let mut places = vec![alignment];
        if random.random_bool(options.multi_mapped) {
            places.push(Alignment::of(&library.draw(random)?, options, random));
            places.shuffle(random);
        }
        for (index, place) in places.iter().enumerate() {
            place.write_sam(&mut out, name, contigs, (index + 1, places.len()))?;
        }
        Ok(())
    })?;
    out.flush()?;
    Ok(drawn)
}
