//! Counts fragments into the classes and cells of the `fragment` model.

mod finished;
mod fits;
mod index;
mod site;
mod tables;
mod trim;
mod worker;

use std::sync::{Mutex, OnceLock, RwLock};

use anyhow::Result;
use rayon::prelude::*;

pub use self::finished::Finished;
use self::index::Index;
use self::tables::Tables;
pub use self::worker::ClassWorker;
use crate::reference::Genes;
use crate::reference::loci::{LONGEST_FRAGMENT, Loci};

/// What became of a fragment, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It fits an isoform.
    Isoform,
    /// It fits only a gene's unspliced span.
    Unspliced,
    /// It lies in a gene but fits nothing there.
    Nothing,
    /// It lies outside all genes.
    Intergenic,
}

/// Shared by all threads.
pub struct ClassCounter<'a> {
    genes: &'a Genes,
    loci: Loci,
    /// Per locus, made at its first fragment. One table for all threads keeps memory from growing with them.
    open: Vec<OnceLock<Box<OpenLocus>>>,
    /// What dropped workers have counted besides: pairs by length, and fragments without SEQ.
    totals: Mutex<(Vec<u64>, u64)>,
}

struct OpenLocus {
    index: Index,
    tables: RwLock<Tables>,
}

impl<'a> ClassCounter<'a> {
    pub fn new(genes: &'a Genes) -> Result<Self> {
        let (loci, totals) = (Loci::new(genes)?, Mutex::new((vec![0; LONGEST_FRAGMENT], 0)));
        Ok(Self { genes, open: loci.loci.iter().map(|_| OnceLock::new()).collect(), loci, totals })
    }

    pub fn worker(&self) -> ClassWorker<'_> {
        ClassWorker::new(self)
    }

    #[inline]
    fn open(&self, locus: usize) -> &OpenLocus {
        self.open[locus].get_or_init(|| {
            let index = Index::new(&self.loci.loci[locus], self.genes);
            Box::new(OpenLocus { tables: RwLock::new(Tables::new(index.first_cell(index.segments.len()))), index })
        })
    }

    /// Call when all workers are dropped.
    pub fn finish(self) -> Finished {
        let (lengths, without_bases) = self.totals.into_inner().expect("a panic ends the process");
        let open = self.open.into_iter().zip(&self.loci.loci);
        let mut loci: Vec<_> =
            open.filter_map(|(open, locus)| Some((locus.contig as u32, open.into_inner()?))).collect();
        let sizes = loci.par_iter_mut().map(|(_, locus)| {
            locus.index.close();
            locus.tables.get_mut().expect("a panic ends the process").sort()
        });
        let mut first_classes = vec![0];
        for (locus, size) in sizes.collect::<Vec<_>>().into_iter().enumerate() {
            first_classes.push(first_classes[locus] + size);
        }
        Finished { loci, first_classes, lengths, without_bases }
    }
}
