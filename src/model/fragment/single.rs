//! Notices single reads whose fragments are hardly longer than the reads, as in small-RNA-like and made-up libraries.
//!
//! Such reads run up to the ends of isoforms, where the prior for fragment lengths allows none. The global fit refines
//! the mean length, but it needs a start under which the reads are possible.

use super::protocol::{USUAL_LENGTH, gamma_lengths};
use crate::counts::{Classes, Seen};
use crate::genes::{Genes, Isoform, Position};
use crate::loci::TRIM;

const SHORT_LENGTHS: [f64; 5] = [25.0, 40.0, 60.0, 90.0, 130.0];
/// Only reads with less room than this are looked at: further in, position bias says more than fragment length does.
const WINDOW: usize = 480;
/// The share of the usual rate that ragged ends and unspliced RNA leave where no fragment fits.
const STRAY: f64 = 0.02;
/// The gain in log-likelihood that a short length must bring.
const EVIDENCE: f64 = 3.0;

/// The bases from a read's outer end to the isoform's end that it points to.
fn room(isoform: &Isoform, seen: Seen, end: Position) -> u32 {
    let ahead = isoform.exons.iter().map(|exon| match seen {
        Seen::Right => exon.end.min(end + 1).saturating_sub(exon.start),
        _ => exon.end.saturating_sub(exon.start.max(end)),
    });
    ahead.sum::<u32>() + TRIM
}

/// The mean fragment length to start from.
pub fn starting_length(genes: &Genes, classes: &Classes) -> f64 {
    // Reads by their room, and by the room that there can be, on the isoform that leaves them most.
    let (mut by_room, mut by_length) = ([0.0; WINDOW], [0.0; WINDOW + 1]);
    for class in (0..classes.len()).step_by(classes.len() / 100_000 + 1) {
        let Some((site, isoforms)) = classes.places(class).next().filter(|(site, _)| site.seen != Seen::Both) else {
            continue;
        };
        let isoforms = isoforms.iter().map(|&isoform| &genes.isoforms[isoform as usize]);
        let most = isoforms.map(|isoform| (room(isoform, site.seen, site.position()), isoform.length())).max();
        if let Some((room, length)) = most.filter(|(room, _)| (*room as usize) < WINDOW) {
            // Deep classes are damped, so that no one gene decides.
            let count = 1.0 / (1.0 / classes.count(class) as f64 + 1.0 / 50.0);
            by_room[room as usize] += count;
            by_length[(length.max(room + 1) as usize).min(WINDOW)] += count;
        }
    }
    let likelihood = |mean: f64| {
        let (mut rate, mut total, mut sum) = (STRAY, 0.0, 0.0);
        for (room, chance) in gamma_lengths(mean)[..WINDOW].iter().enumerate() {
            rate += chance;
            total += rate;
            sum += by_room[room] * rate.ln() - by_length[room + 1] * total.ln();
        }
        sum
    };
    let rivals = [0.7, 1.0].map(|share| likelihood(share * USUAL_LENGTH));
    let short = SHORT_LENGTHS.map(|mean| (likelihood(mean), mean)).into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    short.filter(|&(fit, _)| fit > rivals[0] && fit > rivals[1] + EVIDENCE).map_or(USUAL_LENGTH, |(_, mean)| mean)
}
