//! The contigs of an alignment file: those of its header or, without one, those met so far.

use std::sync::{Arc, RwLock, RwLockReadGuard};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;

/// The last position that SAM and BAM can hold.
pub const LONGEST_CONTIG: u32 = i32::MAX as u32;

const MOST_CONTIGS: usize = 20_000_000;

/// A contig's number in its alignment file, which says nothing of its number in the annotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileContig(pub u32);

impl FileContig {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub struct Contigs {
    names: RwLock<Names>,
    /// One for each contig of the header.
    pub lengths: Vec<u32>,
}

#[derive(Default)]
pub struct Names {
    pub list: Vec<Arc<[u8]>>,
    pub indices: FxHashMap<Arc<[u8]>, FileContig>,
}

impl Contigs {
    pub fn names(&self) -> RwLockReadGuard<'_, Names> {
        self.names.read().unwrap()
    }

    pub fn are_declared(&self) -> bool {
        !self.lengths.is_empty()
    }

    /// Adds a contig of the header.
    pub(super) fn declare(&mut self, name: &[u8], length: u64) -> Result<()> {
        let (names, shown) = (self.names.get_mut().unwrap(), name.as_bstr());
        ensure!(!names.indices.contains_key(name), "the header lists contig {shown:?} twice");
        ensure!(
            (1..=LONGEST_CONTIG.into()).contains(&length),
            "contig {shown:?} has length {length}, and the limits are 1 and {LONGEST_CONTIG}"
        );
        names.add(name)?;
        self.lengths.push(length as u32);
        Ok(())
    }

    pub(super) fn index(&self, name: &[u8]) -> Result<FileContig> {
        if let Some(&index) = self.names().indices.get(name) {
            return Ok(index);
        }
        ensure!(!self.are_declared(), "contig {:?} is not in the header", name.as_bstr());
        let mut names = self.names.write().unwrap();
        names.indices.get(name).copied().map_or_else(|| names.add(name), Ok)
    }
}

impl Names {
    fn add(&mut self, name: &[u8]) -> Result<FileContig> {
        let is_allowed = |byte: &u8| byte.is_ascii_graphic() && !br#"\,"'`()[]{}<>"#.contains(byte);
        if matches!(name, [] | [b'*' | b'=', ..]) || !name.iter().all(is_allowed) {
            bail!("{:?} is not a contig name that SAM allows", name.as_bstr());
        }
        ensure!(self.list.len() < MOST_CONTIGS, "there are over {MOST_CONTIGS} contigs, the limit");
        let (name, index) = (Arc::<[u8]>::from(name), FileContig(self.list.len() as u32));
        self.indices.insert(name.clone(), index);
        self.list.push(name);
        Ok(index)
    }
}
