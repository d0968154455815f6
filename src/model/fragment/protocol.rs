//! How a library was made and sequenced: its strandedness, pairing and fragment lengths.

use crate::data::{FragmentCounts, Seen};
use crate::reference::loci::LONGEST_FRAGMENT;
use crate::reference::{Genes, Strand};

/// The prior for fragment lengths: a gamma distribution with the mean and spread of common Illumina protocols.
pub const USUAL_LENGTH: f64 = 250.0;
const LENGTH_SHAPE: f64 = 12.0;
/// The prior counts as this many pairs.
const PRIOR_PAIRS: f64 = 5.0;
const AMPLE_PAIRS: u64 = 20;
/// Stranded protocols put a few percent of fragments on the wrong strand; more than this is no such protocol.
const STRAND_LEAK: f64 = 0.1;
/// A gene has at most this many fragments' say in that, so that no one gene or pile of duplicates decides.
const MOST_VOTES: f64 = 50.0;

#[derive(Clone)]
pub struct Protocol {
    /// The uniquely placed fragments whose first read lies on their gene's strand, and on the other.
    pub oriented: [f64; 2],
    /// The share of the former as the model takes it: 0, 1, or in between.
    sense: f64,
    /// The shares of fragments whose `[first, second]` read is there.
    pub visible: [f64; 2],
    pub paired: bool,
    /// The chance of each fragment length, before transcripts' ends cut any off.
    pub lengths: Vec<f64>,
    pub mean_length: f64,
    /// Neither pairs nor the user have told the lengths.
    pub is_guessed: bool,
}

impl Protocol {
    pub fn new(genes: &Genes, counts: &FragmentCounts, fragment_length: Option<f64>) -> Self {
        let strands: Vec<Strand> = genes.isoforms.iter().map(|isoform| genes.genes[isoform.gene].strand).collect();
        let homes: Vec<usize> = genes.isoforms.iter().map(|isoform| isoform.gene).collect();
        // Fragments by gene and orientation, by the reads seen, and pairs by the length of the longest isoform that they fit.
        let (mut by_gene, mut seen, mut total) = (vec![[0.0; 2]; genes.genes.len()], [0.0; 2], 0.0);
        let lengths: Vec<u32> = genes.isoforms.iter().map(|isoform| isoform.length()).collect();
        let mut by_room = vec![0.0; 8 * LONGEST_FRAGMENT];
        for class in 0..counts.classes.len() {
            let (count, mut places) = (counts.classes.count(class) as f64, counts.classes.places(class));
            let Some((site, isoforms)) = places.next() else { continue };
            total += count;
            match site.seen {
                Seen::Both => seen = seen.map(|seen| seen + count),
                one => seen[usize::from((one == Seen::Right) != site.reverse)] += count,
            }
            let (Some(&first), 0) = (isoforms.first(), places.len()) else { continue };
            let strand = strands[first as usize];
            if strand != Strand::Unknown && isoforms.iter().all(|&isoform| strands[isoform as usize] == strand) {
                by_gene[homes[first as usize]][usize::from(site.reverse != (strand == Strand::Reverse))] += count;
            }
            let room = isoforms.iter().map(|&isoform| lengths[isoform as usize]).max().unwrap_or(0);
            by_room[(room as usize).min(8 * LONGEST_FRAGMENT - 1)] += count;
        }
        let visible = seen.map(|seen| if total > 0.0 { seen / total } else { 1.0 });
        let paired = visible[0] + visible[1] > 1.5;
        let is_guessed =
            fragment_length.is_none() && total > 0.0 && !paired && counts.lengths.iter().sum::<u64>() < AMPLE_PAIRS;
        let prior = chances(|length| gamma_density(length as f64 / fragment_length.unwrap_or(USUAL_LENGTH)));
        let lengths = observed_lengths(&counts.lengths, &by_room, prior);
        let lengths = chances(|length| lengths[length]);
        let mean_length = lengths.iter().zip(0..).map(|(chance, length)| chance * f64::from(length)).sum();
        let total_up_to = |most: f64| {
            by_gene.iter().fold([0.0; 2], |sum, gene| {
                [0, 1].map(|way| sum[way] + gene[way] * (most / (gene[0] + gene[1])).min(1.0))
            })
        };
        let (oriented, sense) = (total_up_to(f64::MAX), sense(total_up_to(MOST_VOTES)));
        Self { oriented, sense, visible, paired, lengths, mean_length, is_guessed }
    }

    /// Of those fragments: how many the model leaves out for their strand.
    pub fn on_wrong_strand(&self) -> f64 {
        if self.is_stranded() { self.oriented[usize::from(self.sense == 1.0)] } else { 0.0 }
    }

    pub fn is_stranded(&self) -> bool {
        self.sense == 0.0 || self.sense == 1.0
    }

    /// The chances that a fragment from a strand has its first read `[forward, reverse]`.
    pub fn orientations(&self, strand: Strand) -> [f64; 2] {
        match strand {
            Strand::Forward => [self.sense, 1.0 - self.sense],
            Strand::Reverse => [1.0 - self.sense, self.sense],
            Strand::Unknown => [0.5; 2],
        }
    }

    /// The chances that the `[left, right]` end of a fragment from a strand is sequenced.
    pub fn visibility(&self, strand: Strand) -> [f64; 2] {
        let ([forward, reverse], [first, second]) = (self.orientations(strand), self.visible);
        [forward * first + reverse * second, reverse * first + forward * second]
    }

    pub fn ends_per_fragment(&self) -> f64 {
        if self.paired { 2.0 } else { 1.0 }
    }
}

/// The shape of fragment lengths, by length over their mean; 1 at the mean.
pub fn gamma_density(relative: f64) -> f64 {
    ((LENGTH_SHAPE - 1.0) * relative.ln() - LENGTH_SHAPE * (relative - 1.0)).exp()
}

/// The chance of each length, in proportion to `weight`.
pub fn chances(weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let total: f64 = (0..LONGEST_FRAGMENT).map(&weight).sum();
    (0..LONGEST_FRAGMENT).map(|length| weight(length) / total).collect()
}

/// Unstranded unless the counts differ by four standard deviations.
fn sense([sense, antisense]: [f64; 2]) -> f64 {
    let share = sense / (sense + antisense);
    match share {
        _ if (sense - antisense).powi(2) <= 16.0 * (sense + antisense) => 0.5,
        ..=STRAND_LEAK => 0.0,
        _ if share >= 1.0 - STRAND_LEAK => 1.0,
        _ if (share - 0.5).abs() < STRAND_LEAK => 0.5,
        _ => share,
    }
}

/// Smooths the observed lengths, and undoes the preference of short isoforms for short fragments.
fn observed_lengths(observed: &[u64], by_room: &[f64], prior: Vec<f64>) -> Vec<f64> {
    let observed: Vec<(f64, f64)> = (0..LONGEST_FRAGMENT).zip(observed).map(|(l, &n)| (l as f64, n as f64)).collect();
    let pairs: f64 = observed.iter().map(|(_, count)| count).sum();
    if pairs == 0.0 {
        return prior;
    }
    let mean = observed.iter().map(|(length, count)| length * count).sum::<f64>() / pairs;
    let squares: f64 = observed.iter().map(|(length, count)| (length - mean).powi(2) * count).sum();
    let spread = ((squares + PRIOR_PAIRS * mean * mean / LENGTH_SHAPE) / (pairs + PRIOR_PAIRS)).sqrt();
    // Silverman's rule, but no sharper than the steps that classes hold lengths in.
    let width = (1.06 * spread * pairs.powf(-0.2)).max(6.0);
    let mut lengths: Vec<f64> =
        prior.iter().map(|chance| chance * PRIOR_PAIRS * width * std::f64::consts::TAU.sqrt()).collect();
    for &(length, count) in observed.iter().filter(|(_, count)| *count > 0.0) {
        let near = (length - 5.0 * width) as usize..((length + 5.0 * width) as usize).min(LONGEST_FRAGMENT);
        for (other, chance) in near.clone().zip(&mut lengths[near]) {
            *chance += count * (-0.5 * ((other as f64 - length) / width).powi(2)).exp();
        }
    }
    // Per length: the places that it has on the library's isoforms, each weighed by its fragments per place.
    let (mut density, mut places) = (0.0, 0.0);
    let fragments: f64 = by_room.iter().sum();
    for (room, count) in by_room.iter().enumerate().rev() {
        density += count / (room as f64 - mean).max(spread).max(1.0);
        places += density;
        if let Some(chance) = lengths.get_mut(room) {
            *chance /= places.max(0.3 * fragments).max(1.0);
        }
    }
    lengths
}
