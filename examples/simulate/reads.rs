//! Sequencing: a fragment's reads, as SAM records or FASTQ entries.

use std::io::{self, Write};

use nurd::reference::{Span, Strand};
use rand::prelude::*;

use crate::Random;
use crate::genome::{Contig, project, reverse_complement};
use crate::library::Fragment;
use crate::options::Options;

/// A fragment's one or two reads, at one place.
pub struct Alignment {
    contig: usize,
    strand: Strand,
    /// From the fragment's first base to its last, introns included.
    extent: u32,
    reads: Vec<Read>,
}

struct Read {
    blocks: Vec<Span>,
    reverse: bool,
    bases: Vec<u8>,
    qualities: Vec<u8>,
}

impl Alignment {
    pub fn of(fragment: &Fragment, options: &Options, random: &mut Random) -> Self {
        let sense = random.random_bool(if fragment.strand == Strand::Unknown { 0.5 } else { options.sense });
        let first_reverse = sense == (fragment.strand == Strand::Reverse);
        let directions = [first_reverse, !first_reverse].into_iter().take(1 + usize::from(options.paired));
        Self {
            contig: fragment.contig,
            strand: fragment.strand,
            extent: fragment.blocks[fragment.blocks.len() - 1].end - fragment.blocks[0].start,
            reads: directions.map(|reverse| Read::of(fragment, reverse, options.read_length, random)).collect(),
        }
    }

    pub fn write_fastq(&self, files: &mut [impl Write], name: &str) -> io::Result<()> {
        for (read, out) in self.reads.iter().zip(files) {
            let (bases, qualities) = match read.reverse {
                true => (reverse_complement(&read.bases), read.qualities.iter().rev().copied().collect()),
                false => (read.bases.clone(), read.qualities.clone()),
            };
            out.write_all(&[b"@", name.as_bytes(), b"\n", &bases, b"\n+\n", &qualities, b"\n"].concat())?;
        }
        Ok(())
    }

    /// Writes this as place `hit` of `hits`.
    pub fn write_sam(
        &self,
        out: &mut impl Write,
        name: &str,
        contigs: &[Contig],
        (hit, hits): (usize, usize),
    ) -> io::Result<()> {
        for (index, read) in self.reads.iter().enumerate() {
            let mate = self.reads.get(1 - index);
            let pairing = mate.map_or(0, |mate| 3 + 32 * u16::from(mate.reverse) + (64 << index));
            let flag = pairing + 16 * u16::from(read.reverse) + 256 * u16::from(hit > 1);
            write!(out, "{name}\t{flag}\t{}\t{}\t255\t", contigs[self.contig].name, read.blocks[0].start.one_based())?;
            write!(out, "{}M", read.blocks[0].length())?;
            for pair in read.blocks.windows(2) {
                write!(out, "{}N{}M", pair[1].start - pair[0].end, pair[1].length())?;
            }
            let sign = if read.reverse { "-" } else { "" };
            match mate {
                Some(mate) => write!(out, "\t=\t{}\t{sign}{}\t", mate.blocks[0].start.one_based(), self.extent)?,
                None => write!(out, "\t*\t0\t0\t")?,
            }
            [&read.bases[..], b"\t", &read.qualities].iter().try_for_each(|field| out.write_all(field))?;
            write!(out, "\tNH:i:{hits}\tHI:i:{hit}\tAS:i:{}", read.bases.len())?;
            if read.blocks.len() > 1 {
                write!(out, "\tXS:A:{}", if self.strand == Strand::Reverse { '-' } else { '+' })?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl Read {
    /// The read from the fragment's right end if `reverse`, with binned qualities and 0.3% errors.
    fn of(fragment: &Fragment, reverse: bool, length: u32, random: &mut Random) -> Self {
        let size = fragment.bases.len() as u32;
        let (from, to) = if reverse { (size.saturating_sub(length), size) } else { (0, length.min(size)) };
        let mut bases = fragment.bases[from as usize..to as usize].to_vec();
        let call = |base: &mut u8| match random.next_u32() % 1000 {
            draw @ 0..4 => {
                *base = b"ACGT"[draw as usize];
                b','
            }
            4..25 => b',',
            25..80 => b':',
            _ => b'F',
        };
        let qualities = bases.iter_mut().map(call).collect();
        Self { blocks: project(&fragment.blocks, from, to), reverse, bases, qualities }
    }
}
