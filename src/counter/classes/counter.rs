//! The indices and tables of all loci, which all threads share: memory then does not grow with the threads.

use std::sync::{Mutex, OnceLock};

use anyhow::Result;

use super::index::Index;
use super::tables::Tables;
use crate::data::{FragmentTotals, LocusCounts};
use crate::reference::Genes;
use crate::reference::loci::Loci;

pub struct ClassCounter<'a> {
    genes: &'a Genes,
    pub loci: Loci,
    /// Per locus.
    shared: Vec<Shared>,
    /// What dropped workers have counted besides.
    pub totals: Mutex<FragmentTotals>,
}

/// Each is made when it is first needed.
#[derive(Default)]
struct Shared {
    index: OnceLock<Box<Index>>,
    tables: Mutex<Option<Box<Tables>>>,
}

impl<'a> ClassCounter<'a> {
    pub fn new(genes: &'a Genes) -> Result<Self> {
        let loci = Loci::new(genes)?;
        Ok(Self {
            genes,
            shared: loci.loci.iter().map(|_| Shared::default()).collect(),
            loci,
            totals: Mutex::default(),
        })
    }

    #[inline]
    pub(super) fn index(&self, locus: usize) -> &Index {
        self.shared[locus].index.get_or_init(|| Box::new(Index::new(&self.loci.loci[locus], self.genes)))
    }

    pub(super) fn with_tables(&self, locus: usize, add: impl FnOnce(&mut Tables)) {
        add(self.shared[locus].tables.lock().expect("a panic ends the process").get_or_insert_default());
    }

    /// Call when all workers are dropped.
    pub fn finish(self) -> Finished {
        let contigs = self.loci.loci.iter().map(|locus| locus.contig as u32);
        let totals = self.totals.into_inner().expect("a panic ends the process");
        Finished { loci: contigs.zip(self.shared).collect(), totals }
    }
}

/// The finished counts. They are unpacked one locus at a time, as they are written.
pub struct Finished {
    /// Each with its contig.
    loci: Vec<(u32, Shared)>,
    pub totals: FragmentTotals,
}

impl Finished {
    pub fn loci(&self) -> usize {
        self.loci.len()
    }

    /// A locus's contig and counts.
    pub fn locus(&self, locus: usize) -> (usize, LocusCounts) {
        let (contig, Shared { index, tables }) = &self.loci[locus];
        let segments = index.get().into_iter().flat_map(|index| index.segments());
        let tables = tables.lock().expect("a panic ends the process");
        (*contig as usize, tables.as_ref().map(|tables| tables.unpack(*contig, segments)).unwrap_or_default())
    }
}
