//! Counts fragments into the classes and cells of the `fragment` model.

mod finished;
mod fits;
mod index;
mod site;
mod tables;
mod trim;
mod worker;

use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

pub use self::finished::Finished;
use self::finished::FinishedLocus;
use self::index::Index;
use self::tables::Tables;
pub use self::worker::ClassWorker;
use crate::genes::Genes;
use crate::loci::{LONGEST_FRAGMENT, Loci};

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
    tables: Mutex<Tables>,
}

impl<'a> ClassCounter<'a> {
    pub fn new(genes: &'a Genes) -> Self {
        let (loci, totals) = (Loci::new(genes), Mutex::new((vec![0; LONGEST_FRAGMENT], 0)));
        Self { genes, open: loci.loci.iter().map(|_| OnceLock::new()).collect(), loci, totals }
    }

    pub fn worker(&self) -> ClassWorker<'_> {
        ClassWorker::new(self)
    }

    #[inline]
    fn open(&self, locus: usize) -> &OpenLocus {
        self.open[locus].get_or_init(|| {
            let index = Index::new(&self.loci.loci[locus], self.genes);
            Box::new(OpenLocus { tables: Mutex::new(Tables::new(index.first_cell(index.segments.len()))), index })
        })
    }

    /// Call when all workers are dropped.
    pub fn finish(self) -> Finished {
        let (lengths, without_bases) = self.totals.into_inner().expect("a panic ends the process");
        let loci = self.open.into_par_iter().zip(&self.loci.loci).filter_map(|(open, locus)| {
            let OpenLocus { index, tables } = *open.into_inner()?;
            let (segments, mut tables) =
                (index.into_segments(), tables.into_inner().expect("a panic ends the process"));
            tables.sort();
            Some(FinishedLocus { contig: locus.contig as u32, segments, tables })
        });
        let (loci, mut first_classes): (Vec<_>, _) = (loci.collect(), vec![0]);
        for (index, locus) in loci.iter().enumerate() {
            first_classes.push(first_classes[index] + locus.tables.sorted().len());
        }
        Finished { loci, first_classes, lengths, without_bases }
    }
}
