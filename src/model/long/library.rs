//! A library's long reads, sorted into clusters of loci that can be solved one by one.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::splicing::Splicing;
use crate::data::{ClassPlace, Field, FragmentCounts, Learnable, Learned, Pool};
use crate::model::assumptions::long::STRANDED;
use crate::model::assumptions::protocol::MOST_VOTES;
use crate::reference::{BySense, Direction, Genes, Sense, Strand};
use crate::solve::Partition;

/// What holds for the whole library is learned from this many clusters, none so large that it would take the time.
const SAMPLE: usize = 400;
const MOST_SAMPLED_CLASSES: usize = 5000;
/// Those with fewer reads come last.
const TELLING_READS: u64 = 30;

/// Loci that share multi-mapped reads. Most are a single locus.
pub struct Cluster {
    /// Ascending.
    pub loci: SmallVec<u32, 2>,
    pub reads: u64,
}

pub struct Library<'a> {
    pub(super) genes: &'a Genes,
    pub(super) counts: &'a FragmentCounts,
    pub(super) pool: Option<&'a Pool>,
    pub(super) splicing: Splicing,
    strands: Strands,
    /// All loci are in one.
    pub(super) clusters: Vec<Cluster>,
    /// Per locus.
    pub(super) cluster_of: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Strands {
    sense_share: f64,
}

impl Learnable for Strands {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>> {
        [("sense".into(), 0.0..=1.0, &mut self.sense_share)]
    }
}

impl Strands {
    /// From the reads that fit isoforms of one strand only.
    fn learn(genes: &Genes, counts: &FragmentCounts) -> Self {
        let mut votes = BySense::both(0.0);
        for own in &counts.by_locus {
            let mut reads = BySense::both(0.0);
            for (count, (site, isoforms)) in own.classes.unique() {
                let mut strands = isoforms.iter().map(|&isoform| genes.strand_of(isoform as usize));
                if let Some(strand) =
                    strands.next().filter(|&it| it != Strand::Unknown && strands.all(|other| other == it))
                {
                    reads[strand.sense(site.direction)] += count as f64;
                }
            }
            votes += reads.map(|own| own * MOST_VOTES / reads.sum().max(MOST_VOTES));
        }
        Self { sense_share: (votes[Sense::Sense] + 0.5) / (votes.sum() + 1.0) }
    }
}

impl<'a> Library<'a> {
    pub fn new(genes: &'a Genes, counts: &'a FragmentCounts, pool: Option<&'a Pool>, learned: &mut Learned) -> Self {
        let splicing = learned.get_or_learn(|| Splicing::learn(genes, counts));
        let strands = learned.get_or_learn(|| Strands::learn(genes, counts));
        let mut library = Self { genes, counts, pool, splicing, strands, clusters: Vec::new(), cluster_of: Vec::new() };
        library.link();
        library
    }

    fn link(&mut self) {
        let mut partition = Partition::new(self.counts.by_locus.len());
        for classes in self.counts.by_locus.iter().map(|own| &own.classes) {
            for class in classes.multi_mapped() {
                partition.join(classes.places(class).map(|place| self.locus_of(place) as u32), usize::MAX);
            }
        }
        for (own, locus) in self.counts.by_locus.iter().zip(0..) {
            let cluster = self.cluster_of.get(partition.set_of(locus) as usize).copied().unwrap_or_else(|| {
                self.clusters.push(Cluster { loci: SmallVec::new(), reads: 0 });
                self.clusters.len() as u32 - 1
            });
            let Cluster { loci, reads } = &mut self.clusters[cluster as usize];
            loci.push(locus);
            *reads = (0..own.classes.len()).map(|class| own.classes.count(class)).fold(*reads, u64::saturating_add);
            self.cluster_of.push(cluster);
        }
    }

    pub(super) fn sense_share(&self) -> f64 {
        self.strands.sense_share
    }

    pub(super) fn locus_of(&self, (site, isoforms): ClassPlace) -> usize {
        let guess = isoforms.first().map_or(0, |&isoform| self.counts.loci.home_of(isoform as usize));
        self.counts.loci.find(site.contig as usize, site.position(), guess).expect("a site lies in a locus")
    }

    /// The chance that a read of an RNA on this strand lies in this direction.
    pub(super) fn direction_chance(&self, strand: Strand, direction: Direction) -> f64 {
        let share = self.strands.sense_share;
        match BySense::new(share, 1.0 - share)[strand.sense(direction)] {
            _ if strand == Strand::Unknown => 0.5,
            ..STRANDED => 0.0,
            chance => chance,
        }
    }

    /// A bounded sample of the clusters, the same in every run.
    pub(super) fn sample(&self) -> Vec<&Cluster> {
        let rank = |(index, cluster): (usize, &Cluster)| {
            let classes: usize = cluster.loci.iter().map(|&it| self.counts.by_locus[it as usize].classes.len()).sum();
            let tier = (classes > MOST_SAMPLED_CLASSES, cluster.reads < TELLING_READS);
            (cluster.reads > 0).then(|| (tier, FxBuildHasher.hash_one(index), index))
        };
        let mut ranked: Vec<_> = self.clusters.iter().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.iter().take(SAMPLE).map(|ranked| &self.clusters[ranked.2]).collect()
    }
}
