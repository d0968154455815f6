//! Tells 3'-tag libraries by their `bin` counts.

use crate::data::ExonCounts;
use crate::reference::{Genes, Strand};

/// Tag protocols sequence within this many nt of the tail.
const TAG_REACH: f64 = 600.0;
/// Shorter isoforms have little body beyond a tag's reach, and the bins of longer ones are too coarse to show it.
const TELLING_LENGTHS: std::ops::RangeInclusive<u32> = 1000..=8000;
/// Even RNA that breaks every 400 nt leaves only 78% of its reads within reach.
const TAG_SHARE: f64 = 0.85;
const FEWEST_READS: f64 = 10.0;
const FEWEST_GENES: usize = 5;

/// Whether most single-isoform genes have nearly all their reads at the 3' end.
pub fn bins_show_three_prime_tag(genes: &Genes, counts: &[ExonCounts]) -> bool {
    let votes = genes.genes.iter().zip(counts).filter_map(|(gene, counts)| {
        let bins = counts.bins.as_ref()?.map(|reads| reads.map(|reads| reads as f64).sum());
        let (length, reads) = (genes.isoforms[gene.isoforms[0]].length(), bins.iter().sum::<f64>());
        let is_telling = gene.strand != Strand::Unknown && TELLING_LENGTHS.contains(&length) && reads >= FEWEST_READS;
        let within_reach = ((10.0 * TAG_REACH / f64::from(length)).round() as usize).min(4);
        is_telling.then(|| bins[10 - within_reach..].iter().sum::<f64>() >= TAG_SHARE * reads)
    });
    let votes: Vec<bool> = votes.collect();
    votes.len() >= FEWEST_GENES && 2 * votes.iter().filter(|&&is_tag| is_tag).count() > votes.len()
}
