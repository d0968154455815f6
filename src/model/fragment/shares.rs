//! Shares each multi-mapped class among its places, so that loci can then be solved one by one.
//!
//! Repeats tie thousands of genes together, but weakly: EM without curves settles these shares well enough.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Library;
use crate::solve::{self, Problem};

/// Near-identical copies are the last to settle, and gain about a percent of what is left in each round.
const ROUNDS: usize = 300;
const FULL_ROUNDS: usize = 12;
/// Shares have settled when a round moves this part of the fragments.
const SETTLED: f64 = 1e-4;
/// A place with less than this part of an even share gets none.
const TRACE: f64 = 0.005;

/// A locus whose places are lumped by the molecules that they fit.
struct Lumped {
    problem: Problem,
    levels: Vec<f64>,
    /// Per row: the fragments that are placed nowhere else, and the mean at the present levels.
    unique: Vec<f64>,
    means: Vec<f64>,
    /// The multi-mapped parts: their place and their row.
    shared: Vec<(u32, u32)>,
}

impl Lumped {
    fn new(library: &Library, locus: usize, is_shared: &[bool]) -> Self {
        let (Library { genes, protocol, .. }, isoforms) = (library, &library.loci.loci[locus].isoforms);
        let primaries = library.loci.loci[locus].primaries(genes);
        let mature = isoforms.iter().map(|&isoform| &genes.isoforms[isoform as usize]);
        let molecules = mature.map(|isoform| (isoform.gene, isoform.length()));
        let molecules = molecules.chain(primaries.iter().map(|primary| (primary.gene, primary.span.length())));
        let (orientations, exposures): (Vec<_>, _) = molecules
            .map(|(gene, length)| {
                let exposure = (f64::from(length) - protocol.mean_length).max(0.25 * protocol.mean_length);
                (protocol.orientations(genes.genes[gene].strand), exposure)
            })
            .unzip();
        let mut problem = Problem { exposures, ..Problem::default() };
        let (mut rows, mut unique, mut shared) = (FxHashMap::default(), Vec::new(), Vec::new());
        for part in &library.parts[locus] {
            let (site, fitting) = library.counts.classes.place(part.place as usize);
            let covering = primaries.iter().zip(isoforms.len() as u32..).filter(|(primary, _)| {
                site.unspliced && (primary.span.start..primary.span.end).contains(&site.position())
            });
            let key = (
                site.reverse,
                fitting,
                covering.clone().fold(0, |key: u64, (_, n)| key.rotate_left(17) ^ u64::from(n)),
            );
            let row = *rows.entry(key).or_insert_with(|| {
                let members = fitting.iter().map(|&isoform| library.ranks[isoform as usize]);
                let members = members.chain(covering.map(|(_, level)| level));
                let entries = members.map(|level| (level, orientations[level as usize][usize::from(site.reverse)]));
                problem.push(1.0, entries.filter(|entry| entry.1 > 0.0));
                (problem.counts.len() > unique.len()).then(|| {
                    unique.push(0.0);
                    unique.len() as u32 - 1
                })
            });
            match row {
                Some(row) if is_shared[part.place as usize] => shared.push((part.place, row)),
                Some(row) => unique[row as usize] += f64::from(part.count),
                None => {}
            }
        }
        let levels = problem.exposures.iter().map(|exposure| 1.0 / exposure).collect();
        Self { means: vec![0.0; unique.len()], problem, levels, unique, shared }
    }

    /// Takes up the present shares, and follows them with EM steps unless they have hardly moved.
    fn follow(&mut self, shares: &[f64], steps: usize) -> bool {
        let before = std::mem::replace(&mut self.problem.counts, self.unique.clone());
        for &(place, row) in &self.shared {
            self.problem.counts[row as usize] += shares[place as usize];
        }
        let moved: f64 = before.iter().zip(&self.problem.counts).map(|(a, b)| (a - b).abs()).sum();
        if steps == 1 && moved < 0.03 + SETTLED * before.iter().sum::<f64>() {
            self.problem.counts = before;
            return false;
        }
        let mut pulls = vec![0.0; self.levels.len()];
        for step in 0..=steps {
            for ((count, members, weights), mean) in self.problem.rows().zip(&mut self.means) {
                *mean = solve::mean(members, weights, &self.levels) + 1e-100;
                if step < steps {
                    let ratio = count / *mean;
                    members.iter().zip(weights).for_each(|(&level, weight)| pulls[level as usize] += weight * ratio);
                }
            }
            if step < steps {
                for ((level, pull), exposure) in self.levels.iter_mut().zip(&mut pulls).zip(&self.problem.exposures) {
                    *level = (*level * std::mem::take(pull) / exposure).max(1e-50);
                }
            }
        }
        true
    }
}

/// Replaces the count of each multi-mapped part by its share.
pub fn share_multi_mapped(library: &mut Library) {
    let classes = &library.counts.classes;
    let multi_mapped: Vec<usize> = (0..classes.len()).filter(|&class| classes.place_indices(class).len() > 1).collect();
    let Some(&last) = multi_mapped.last() else { return };
    let mut is_shared = vec![false; classes.place_indices(classes.len() - 1).end];
    multi_mapped.iter().for_each(|&class| is_shared[classes.place_indices(class)].fill(true));
    let touched = |locus: &usize| library.parts[*locus].iter().any(|part| is_shared[part.place as usize]);
    let loci = (0..library.parts.len()).into_par_iter().filter(touched);
    let mut loci: Vec<Lumped> = loci.map(|locus| Lumped::new(library, locus, &is_shared)).collect();

    let mut rates = vec![0.0; classes.place_indices(last).end];
    let mut shares = rates.clone();
    let (mut unsettled, mut moved) = (multi_mapped.clone(), vec![true; loci.len()]);
    for round in 0..ROUNDS {
        for (lumped, _) in loci.iter().zip(&moved).filter(|(_, moved)| **moved) {
            for &(place, row) in &lumped.shared {
                rates[place as usize] = if round == 0 { 1.0 } else { lumped.means[row as usize] };
            }
        }
        // After the first rounds only close copies still move, so the rest are looked at now and then.
        let is_full = round < FULL_ROUNDS || round % FULL_ROUNDS == 0;
        if is_full {
            unsettled.clone_from(&multi_mapped);
        }
        unsettled.retain(|&class| {
            let (places, count) = (classes.place_indices(class), classes.count(class) as f64);
            let scale = count / rates[places.clone()].iter().sum::<f64>().max(1e-200);
            let changes =
                places.map(|place| (std::mem::replace(&mut shares[place], rates[place] * scale) - shares[place]).abs());
            changes.sum::<f64>() > SETTLED * count
        });
        let steps = if round < 2 { 4 } else { 1 };
        let each = loci.par_iter_mut().zip(&mut moved).filter(|(_, moved)| is_full || **moved);
        each.for_each(|(lumped, moved)| *moved = lumped.follow(&shares, steps));
        if !moved.contains(&true) {
            break;
        }
    }
    // Places with a trace of their class would cost time and change nothing.
    for &class in &multi_mapped {
        let (shares, count) = (&mut shares[classes.place_indices(class)], classes.count(class) as f64);
        let least = TRACE * count / shares.len() as f64;
        let scale = count / shares.iter().filter(|&&share| share > least).sum::<f64>();
        shares.iter_mut().for_each(|share| *share = if *share > least { *share * scale } else { 0.0 });
    }
    library.parts.par_iter_mut().for_each(|parts| {
        for part in parts.iter_mut().filter(|part| is_shared[part.place as usize]) {
            (part.count, part.shared) = (shares[part.place as usize] as f32, true);
        }
        parts.retain(|part| part.count > 0.0);
    });
}
