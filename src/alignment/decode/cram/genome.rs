//! The FASTA file that a CRAM file was written against. Nothing is ever looked up elsewhere, or written.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;
use md5::{Digest, Md5};
use noodles_bgzf::gzi;
use noodles_core::{Position, Region};
use noodles_fasta::{self as fasta, fai};
use rustc_hash::FxHashMap;

use crate::alignment::contigs::Contig;
use crate::io::is_gzip;

pub struct Genome {
    path: PathBuf,
    /// Made when a slice first needs it.
    index: OnceLock<Result<Index>>,
}

struct Index {
    contigs: FxHashMap<Vec<u8>, fai::Record>,
    /// Of a bgzipped file.
    blocks: Option<gzi::Index>,
}

impl Genome {
    pub fn open(path: &Path) -> Result<Self> {
        let is_file = path.metadata().with_context(|| path.display().to_string())?.is_file();
        ensure!(is_file, "{}: the reference must be a file, not a pipe or a folder", path.display());
        Ok(Self { path: path.into(), index: OnceLock::new() })
    }

    /// A 0-based range of a contig, as far as that reaches, in upper case. It must have the MD5 sum, if one is given.
    pub fn bases(&self, contig: &Contig, range: Range<usize>, checksum: Option<[u8; 16]>) -> Result<Vec<u8>> {
        let read = || {
            let index = self.index.get_or_init(|| Index::new(&self.path));
            let index = index.as_ref().map_err(|error| anyhow!("{error:#}"))?;
            let (entry, name) = (index.find(contig)?, contig.name.as_bstr());
            let range = range.start..range.end.min(entry.length() as usize);
            let file = File::open(&self.path)?;
            let mut bases = match &index.blocks {
                Some(blocks) => query(noodles_bgzf::io::IndexedReader::new(file, blocks.clone()), entry, &range)?,
                None => query(BufReader::with_capacity(1 << 16, file), entry, &range)?,
            };
            bases.make_ascii_uppercase();
            ensure!(
                bases.len() == range.len() && checksum.is_none_or(|sum| Md5::digest(&bases) == sum),
                "the bases of {name}:{}-{} are not those that the CRAM file was written against. \
                 It is another genome, or its .fai index is stale",
                range.start + 1,
                range.end
            );
            Ok(bases)
        };
        read().with_context(|| format!("the reference {}", self.path.display()))
    }
}

fn query(file: impl BufRead + Seek, entry: &fai::Record, range: &Range<usize>) -> Result<Vec<u8>> {
    let Some(last) = Position::new(range.end).filter(|_| !range.is_empty()) else { return Ok(Vec::new()) };
    let region = Region::new(entry.name(), Position::try_from(range.start + 1)?..=last);
    let record = fasta::io::Reader::new(file).query(&vec![entry.clone()].into(), &region)?;
    Ok(record.sequence().as_ref().to_vec())
}

impl Index {
    fn new(path: &Path) -> Result<Self> {
        let beside = |ending: &str| PathBuf::from_iter([path]).with_added_extension(ending);
        let mut start = Vec::new();
        File::open(path)?.take(2).read_to_end(&mut start)?;
        let (contigs, blocks) = if is_gzip(&start) {
            let indices = fai::fs::read(beside("fai")).and_then(|fai| Ok((fai, Some(gzi::fs::read(beside("gzi"))?))));
            indices.context("it is compressed. Unpack it, or pack it with `bgzip` and run `samtools faidx` on it")?
        } else if beside("fai").exists() {
            (fai::fs::read(beside("fai")).context("its .fai index cannot be read")?, None)
        } else {
            (fasta::fs::index(path).context("it is not FASTA with lines of even length")?, None)
        };
        Ok(Self {
            contigs: Vec::from(contigs).into_iter().map(|entry| (entry.name().to_vec(), entry)).collect(),
            blocks,
        })
    }

    fn find(&self, contig: &Contig) -> Result<&fai::Record> {
        let name = contig.name.as_bstr();
        let entry = contig.names().find_map(|name| self.contigs.get(name));
        let entry = entry.with_context(|| format!("it lacks contig {name}, so the CRAM file is of another genome"))?;
        if let Some(length) = contig.length {
            let found = entry.length();
            ensure!(found == length, "{name} has {found} bases, but {length} in the genome that the CRAM file is of");
        }
        Ok(entry)
    }
}
