//! A library's counts, sorted into clusters of loci that can be solved one by one.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::protocol::Protocol;
use super::shares::Shares;
use crate::data::{FragmentCounts, Learned, Pool};
use crate::model::assumptions::local::FEWEST_FRAGMENTS;
use crate::model::assumptions::surprises::{LINKING_FRAGMENTS, LINKING_SHARE};
use crate::reference::Genes;
use crate::reference::loci::Loci;
use crate::solve::Partition;

/// What holds for the whole library is learned from this many clusters.
const SAMPLE: usize = 400;
/// Larger ones would take most of the time, so they count only in a library of hardly any others.
const MOST_SAMPLED_ISOFORMS: usize = 300;
const FEW_CLUSTERS: usize = 3;
/// The work on a cluster grows faster than its loci. Past this many, the weakest links are left to the first split.
const MOST_LINKED_LOCI: usize = 40;

/// Loci that share so many multi-mapped fragments that they are solved together. Most are a single locus.
pub struct Cluster {
    /// By their first isoform, which is the same order from either strand.
    pub loci: SmallVec<u32, 2>,
    /// Those of its classes.
    pub fragments: f64,
}

impl Cluster {
    /// Whether it has fragments enough for local curves.
    pub fn shows_curves(&self) -> bool {
        self.fragments >= FEWEST_FRAGMENTS
    }
}

pub struct Library<'a> {
    pub genes: &'a Genes,
    pub loci: &'a Loci,
    pub counts: &'a FragmentCounts,
    pub pool: Option<&'a Pool>,
    pub protocol: Protocol,
    pub shares: Shares<'a>,
    /// All loci are in one, in the order of their first.
    pub clusters: Vec<Cluster>,
    /// Per locus.
    pub cluster_of: Vec<u32>,
}

impl<'a> Library<'a> {
    pub fn new(
        genes: &'a Genes,
        counts: &'a FragmentCounts,
        pool: Option<&'a Pool>,
        fragment_length: Option<f64>,
        learned: &mut Learned,
    ) -> Self {
        let (mut shares, protocol) =
            rayon::join(|| Shares::even(counts), || Protocol::new(genes, counts, fragment_length, learned));
        shares.settle(genes, counts, &protocol);
        let (clusters, cluster_of) = link(counts, &shares);
        Self { genes, loci: &counts.loci, counts, pool, protocol, shares, clusters, cluster_of }
    }

    pub fn isoforms(&self, cluster: &Cluster) -> impl Iterator<Item = usize> + Clone {
        cluster.loci.iter().flat_map(|&locus| &self.loci.loci[locus as usize].isoforms).map(|&isoform| isoform as usize)
    }

    /// A bounded sample of the clusters, the same in every run. Deep ones come first, and those of at most `few` isoforms.
    pub fn sample(&self, few: usize) -> Vec<&Cluster> {
        let rank = |(index, cluster): (usize, &Cluster)| {
            let isoforms: usize = cluster.loci.iter().map(|&locus| self.loci.loci[locus as usize].isoforms.len()).sum();
            let is_large = isoforms > MOST_SAMPLED_ISOFORMS;
            let tier = (is_large, cluster.fragments < 30.0, isoforms > few, cluster.fragments < 100.0);
            (cluster.fragments > 0.0).then(|| (tier, FxBuildHasher.hash_one(self.isoforms(cluster).min()), index))
        };
        let mut ranked: Vec<_> = self.clusters.iter().enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        let small = ranked.partition_point(|((is_large, ..), ..)| !is_large);
        ranked.iter().take(small.clamp(FEW_CLUSTERS, SAMPLE)).map(|ranked| &self.clusters[ranked.2]).collect()
    }
}

/// The clusters, and that of each locus.
fn link(counts: &FragmentCounts, shares: &Shares) -> (Vec<Cluster>, Vec<u32>) {
    let unique: Vec<f64> =
        counts.by_locus.par_iter().map(|own| own.classes.unique().map(|class| class.0 as f64).sum()).collect();
    let (mut reach, mut fragments) = (unique.clone(), unique);
    // Breaks ties in the same way from either strand.
    let names: Vec<u32> = counts.loci.loci.iter().map(|locus| locus.isoforms[0]).collect();
    let (name, mut links) = (|locus: u32| names[locus as usize], Vec::with_capacity(shares.classes.len()));
    for class in &shares.classes {
        let places = shares.of_class(class);
        for place in places {
            reach[place.locus as usize] += class.count;
            fragments[place.locus as usize] += f64::from(place.fragments);
        }
        // A star around the likeliest place links them all, and is linear in their number.
        let centre = places.iter().fold(&places[0], |best, place| {
            if (place.fragments, name(place.locus)) > (best.fragments, name(best.locus)) { place } else { best }
        });
        for place in places.iter().filter(|place| place.locus != centre.locus) {
            links.push(((place.locus.min(centre.locus), place.locus.max(centre.locus)), class.count));
        }
    }
    links.par_sort_unstable_by_key(|&((one, other), _)| u64::from(one) << 32 | u64::from(other));
    let strength = |same: &[((u32, u32), f64)]| {
        let ((one, other), count) = (same[0].0, same.iter().map(|link| link.1).sum::<f64>());
        let share = count / reach[one as usize].min(reach[other as usize]);
        (count >= LINKING_FRAGMENTS && share >= LINKING_SHARE).then_some((
            share * count,
            name(one).min(name(other)),
            name(one).max(name(other)),
            one,
            other,
        ))
    };
    let mut links: Vec<_> = links.chunk_by(|a, b| a.0 == b.0).filter_map(strength).collect();
    links.sort_unstable_by(|a, b| b.partial_cmp(a).expect("counts are finite"));
    let mut partition = Partition::new(reach.len());
    links.iter().for_each(|&(.., one, other)| partition.join([one, other].into_iter(), MOST_LINKED_LOCI));

    let (mut clusters, mut cluster_of) = (Vec::<Cluster>::new(), Vec::<u32>::new());
    for (fragments, locus) in fragments.into_iter().zip(0..) {
        let cluster = cluster_of.get(partition.set_of(locus) as usize).copied().unwrap_or_else(|| {
            clusters.push(Cluster { loci: SmallVec::new(), fragments: 0.0 });
            clusters.len() as u32 - 1
        });
        clusters[cluster as usize].loci.push(locus);
        clusters[cluster as usize].fragments += fragments;
        cluster_of.push(cluster);
    }
    clusters.iter_mut().for_each(|cluster| cluster.loci.sort_by_key(|&locus| name(locus)));
    (clusters, cluster_of)
}
