//! The contigs of an alignment file: those of its header or, without one, those met so far.

use std::sync::{Arc, RwLock, RwLockReadGuard};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

const MOST_CONTIGS: usize = 20_000_000;

/// A contig's number in its alignment file, which says nothing of its number in the annotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct FileContig(pub u32);

impl FileContig {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an `@SQ` line says.
#[derive(Clone, Default)]
pub struct Contig {
    pub name: Arc<[u8]>,
    pub length: Option<u64>,
    /// AN: further names, parted by commas.
    pub aliases: Box<[u8]>,
    /// M5.
    pub checksum: Option<[u8; 16]>,
    /// UR: where its FASTA file was.
    pub origin: Option<Box<[u8]>>,
}

impl Contig {
    /// Its name, its aliases, and its name's first word: BBMap keeps the whole title of a FASTA record.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let first_word = self.name.split_once_str(" ").map(|(word, _)| word);
        [&self.name[..]].into_iter().chain(self.aliases()).chain(first_word)
    }

    fn aliases(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.aliases.split(|&byte| byte == b',').filter(|alias| !alias.is_empty())
    }
}

#[derive(Default)]
pub struct Contigs {
    known: RwLock<Known>,
    /// How many the header has.
    pub declared: usize,
}

#[derive(Default)]
pub struct Known {
    pub list: Vec<Contig>,
    /// By name and by alias.
    pub numbers: FxHashMap<Arc<[u8]>, FileContig>,
}

impl Contigs {
    pub fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap()
    }

    /// The contig that has this for its name, and not only for an alias.
    pub(super) fn named(&self, name: &[u8]) -> Option<Contig> {
        let known = self.known();
        Some(&known.list[known.numbers.get(name)?.index()]).filter(|contig| *contig.name == *name).cloned()
    }

    /// Adds a contig of the header.
    pub(super) fn declare(&mut self, contig: Contig) -> Result<()> {
        let is_consistent = self.named(&contig.name).is_none_or(|earlier| earlier.length == contig.length);
        ensure!(is_consistent, "the header gives contig {:?} two lengths", contig.name.as_bstr());
        self.declared += 1;
        self.known.get_mut().unwrap().add(contig).map(drop)
    }

    pub(super) fn number(&self, name: &[u8]) -> Result<FileContig> {
        if let Some(&number) = self.known().numbers.get(name) {
            return Ok(number);
        }
        ensure!(self.declared == 0, "contig {:?} is not in the header", name.as_bstr());
        ensure!(!name.is_empty(), "a contig's name is empty");
        let mut known = self.known.write().unwrap();
        let found = known.numbers.get(name).copied();
        found.map_or_else(|| known.add(Contig { name: name.into(), ..Contig::default() }), Ok)
    }
}

impl Known {
    fn add(&mut self, contig: Contig) -> Result<FileContig> {
        ensure!(self.list.len() < MOST_CONTIGS, "there are over {MOST_CONTIGS} contigs, the limit");
        let number = FileContig(self.list.len() as u32);
        for alias in contig.aliases() {
            self.numbers.entry(alias.into()).or_insert(number);
        }
        self.numbers.insert(contig.name.clone(), number);
        self.list.push(contig);
        Ok(number)
    }
}
