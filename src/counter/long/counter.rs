//! The counts of all loci, which all threads share.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use rayon::prelude::*;

use crate::data::{FragmentCounts, FragmentTotals, LocusCounts};
use crate::reference::loci::Loci;
use crate::reference::{Genes, Span};

/// A locus's repeats are summed whenever it has this many items more than twice those of the last time.
const SPARE_ITEMS: usize = 1024;

pub struct LongCounter<'a> {
    pub(super) genes: &'a Genes,
    pub(super) loci: Loci,
    /// Per locus.
    shared: Vec<Shared>,
    pub(super) totals: Mutex<FragmentTotals>,
}

#[derive(Default)]
struct Shared {
    outline: OnceLock<Outline>,
    /// With their number of items when they were last summed.
    counts: Mutex<(LocusCounts, usize)>,
}

/// Where the RNAs of a locus lie.
pub(super) struct Outline {
    /// In the order of its isoforms.
    pub spans: Box<[Span]>,
    pub unspliced: Box<[Span]>,
}

impl<'a> LongCounter<'a> {
    pub fn new(genes: &'a Genes) -> Result<Self> {
        let loci = Loci::new(genes)?;
        let shared = loci.loci.iter().map(|_| Shared::default()).collect();
        Ok(Self { genes, loci, shared, totals: Mutex::default() })
    }

    pub(super) fn outline(&self, locus: usize) -> &Outline {
        self.shared[locus].outline.get_or_init(|| {
            let locus = &self.loci.loci[locus];
            Outline {
                spans: locus.isoforms.iter().map(|&it| self.genes.isoforms[it as usize].span()).collect(),
                unspliced: locus.primaries(self.genes).iter().map(|primary| primary.span).collect(),
            }
        })
    }

    pub(super) fn add(&self, locus: usize, counts: LocusCounts) {
        let items = |counts: &LocusCounts| counts.classes.len() + counts.windows.len() + counts.junctions.len();
        let (sum, summed) = &mut *self.shared[locus].counts.lock().expect("a panic ends the process");
        sum.append(counts);
        if items(sum) > 2 * *summed + SPARE_ITEMS {
            sum.canonicalise();
            *summed = items(sum);
        }
    }

    /// Call when all workers are dropped.
    pub fn finish(self) -> FragmentCounts {
        let by_locus = self.shared.into_par_iter().map(|shared| {
            let (mut counts, _) = shared.counts.into_inner().expect("a panic ends the process");
            counts.canonicalise();
            counts
        });
        let totals = self.totals.into_inner().expect("a panic ends the process");
        FragmentCounts { by_locus: by_locus.collect(), loci: Arc::new(self.loci), totals }
    }
}
