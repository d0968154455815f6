//! Checks counts against the annotation, and sorts them into runs of one locus each.

use anyhow::{Result, bail};

use crate::data::{LocusCounts, Site};
use crate::reference::loci::Loci;
use crate::reference::{Genes, Position, Side};

pub struct Runs<'a> {
    genes: &'a Genes,
    loci: &'a Loci,
    closed: Vec<(usize, LocusCounts)>,
    locus: usize,
    counts: LocusCounts,
}

impl<'a> Runs<'a> {
    pub fn new(genes: &'a Genes, loci: &'a Loci) -> Self {
        Self { genes, loci, closed: Vec::new(), locus: 0, counts: LocusCounts::default() }
    }

    /// Each is in canonical order.
    pub fn take(&mut self) -> Vec<(usize, LocusCounts)> {
        self.close();
        std::mem::take(&mut self.closed)
    }

    #[inline(never)]
    fn close(&mut self) {
        if !self.counts.is_empty() {
            self.counts.canonicalise();
            // A copy has no spare room, which the allocator would not give back.
            self.closed.push((self.locus, self.counts.clone()));
            self.counts.clear();
        }
    }

    #[inline]
    pub fn of(&mut self, locus: usize) -> &mut LocusCounts {
        if locus != self.locus {
            self.close();
            self.locus = locus;
        }
        &mut self.counts
    }

    #[inline]
    pub fn at(&mut self, contig: usize, position: Position) -> Result<&mut LocusCounts> {
        match self.loci.find_next(contig, position, self.locus) {
            Some(locus) => Ok(self.of(locus)),
            None => bail!("{}:{} lies past the last isoform", self.genes.contigs[contig], position.one_based()),
        }
    }

    /// The locus that has all of some isoforms, if there are any.
    #[inline]
    pub fn home_of(&self, isoforms: &[u32]) -> Option<usize> {
        let home = |&isoform: &u32| self.loci.home_of(isoform as usize);
        let first = isoforms.last().filter(|&&last| (last as usize) < self.genes.isoforms.len()).map(home)?;
        isoforms.iter().all(|isoform| home(isoform) == first).then_some(first)
    }

    /// The locus of a place, given [`Self::home_of`] its isoforms.
    #[inline]
    pub fn locus_of(&self, site: &Site, isoforms: &[u32], home: Option<usize>) -> Result<usize> {
        let locus = self.loci.find(site.contig as usize, site.position(), home.unwrap_or(self.locus));
        let ends_inside = |&it: &usize| {
            site.ends[Side::Right].is_none_or(|end| self.loci.find(site.contig as usize, end, it) == Some(it))
        };
        locus
            .filter(|locus| ends_inside(locus) && (isoforms.is_empty() || home == Some(*locus)))
            .ok_or_else(|| self.misplaced(site, isoforms))
    }

    #[cold]
    fn misplaced(&self, site: &Site, isoforms: &[u32]) -> anyhow::Error {
        let (contig, Genes { genes, isoforms: all, .. }) = (&self.genes.contigs[site.contig as usize], self.genes);
        let is_there =
            |&isoform: &u32| all.get(isoform as usize).is_some_and(|it| genes[it.gene].contig == site.contig as usize);
        match isoforms.iter().find(|isoform| !is_there(isoform)) {
            Some(stray) => anyhow::anyhow!("there is no isoform number {} on contig {contig}", stray + 1),
            None => anyhow::anyhow!("the class at {contig}:{} lies outside its isoforms", site.position().one_based()),
        }
    }
}
