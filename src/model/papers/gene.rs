//! One gene's weights `b_ij`, local curve and levels.

use super::curves::{Step, local_curve, stretch};
use super::library::Library;
use super::orientation::Orientation;
use super::structure::Structure;
use super::trust;
use super::variant::Mix;
use crate::data::{Depth, Estimate, Extras, LocalAxis, LocalCurve, rounded};
use crate::reference::{Span, Strand};
use crate::solve::{Problem, maximise};

/// The least `b_ij` on an exon with reads, so that a curve's zero cannot make them impossible.
const FLOOR: f64 = 1e-6;

/// Holds one gene after another, to reuse its memory.
#[derive(Default)]
pub struct GeneModel {
    index: usize,
    structure: Structure,
    mix: Mix,
    global: Vec<Step>,
    local: Vec<Step>,
    /// Per exon: `Σ_i θ_i a_ij`.
    coverage: Vec<f64>,
    /// Per exon: where its next entry in the problem goes.
    cursors: Vec<u32>,
    weights: Vec<f64>,
    problem: Problem,
    levels: Vec<f64>,
}

impl GeneModel {
    pub fn load(&mut self, library: &Library, index: usize, global: &[Step]) {
        let gene = &library.genes.genes[index];
        let directed = gene.strand != Strand::Unknown;
        let orientation = if directed { library.orientation } else { Orientation::Both };
        self.structure.load(library.genes, gene, &library.counts[index], orientation);
        (self.index, self.mix) = (index, library.variant.mix());
        self.global.clear();
        self.global.extend_from_slice(if directed { global } else { &[(1, 1.0)] });
        self.forget_levels();
    }

    pub fn forget_levels(&mut self) {
        self.levels.clear();
        self.levels.resize(self.structure.isoforms.len(), 1.0);
    }

    /// From θ = 1, and then `iterations` times from the estimate. Empty for a gene without reads.
    pub fn fit_local(&mut self, iterations: usize) -> LocalCurve {
        if !self.structure.has_reads() {
            return LocalCurve::default();
        }
        self.fit_curve_to_levels();
        // The level of an only isoform cancels from its curve.
        for _ in 0..if self.levels.len() > 1 { iterations } else { 0 } {
            self.pose(1.0);
            maximise(&self.problem, &mut self.levels);
            self.fit_curve_to_levels();
        }
        let steps = self.structure.starts.iter().zip(&self.local);
        let mut weights: Vec<_> =
            steps.map(|(&start, step)| (LocalAxis::Exon, start, rounded(f64::from(step.1 as f32)) as f32)).collect();
        weights.sort_unstable_by_key(|&(_, start, _)| start);
        LocalCurve { weights }
    }

    fn fit_curve_to_levels(&mut self) {
        self.coverage.clear();
        self.coverage.resize(self.structure.lengths.len(), 0.0);
        for (exons, level) in self.structure.isoform_exons().zip(&self.levels) {
            exons.iter().for_each(|&exon| self.coverage[exon as usize] += level);
        }
        local_curve(&self.structure.reads, &self.structure.lengths, &self.coverage, &mut self.local);
    }

    /// Each isoform's index in the annotation, and its estimate.
    pub fn estimate(&mut self, local: &LocalCurve, fragments_per_read: f64, extras: Extras) -> Vec<(usize, Estimate)> {
        let height = |start| {
            let found =
                local.weights.binary_search_by_key(&(LocalAxis::Exon, start), |&(axis, start, _)| (axis, start));
            found.map_or(1.0, |index| f64::from(local.weights[index].2))
        };
        self.local.clear();
        self.local.extend(self.structure.lengths.iter().zip(&self.structure.starts).map(|(&l, &at)| (l, height(at))));
        self.pose(fragments_per_read);
        let is_unsettled = !maximise(&self.problem, &mut self.levels);

        let isoforms = || self.structure.isoforms.iter().map(|isoform| isoform.0);
        let estimate = |(level, &exposure): (&f64, &f64)| Estimate {
            count: level * exposure,
            effective_length: exposure.max(1.0),
            is_unsettled,
            ..Estimate::default()
        };
        let estimates = self.levels.iter().zip(&self.problem.exposures).map(estimate);
        let mut estimates: Vec<_> = isoforms().zip(estimates).collect();
        if extras.details {
            let details = trust::details(&self.problem, &self.levels, &isoforms().collect::<Vec<_>>());
            estimates.iter_mut().zip(details).for_each(|(estimate, details)| estimate.1.details = Some(details.into()));
        }
        if extras.replicates > 0 {
            let replicates = trust::bootstrap(&self.problem, &self.levels, extras, self.index);
            estimates.iter_mut().zip(replicates).for_each(|(estimate, counts)| estimate.1.replicates = counts.into());
        }
        estimates
    }

    /// After [`Self::estimate`], each exon's `x_j / l_j` and `w Σ_i b_ij θ_i`.
    pub fn depths(&mut self, fragments_per_read: f64) -> Vec<Depth> {
        let Structure { starts, lengths, reads, .. } = &self.structure;
        let observed = starts.iter().zip(lengths).zip(reads).map(|((&start, &length), reads)| Depth {
            span: Span { start, end: start + length },
            observed: reads / f64::from(length),
            fitted: 0.0,
        });
        let mut depths: Vec<Depth> = observed.collect();
        for (exons, level) in self.structure.isoform_exons().zip(&self.levels) {
            mixed_weights(
                self.mix,
                &self.global,
                &self.local,
                exons.iter().map(|&exon| lengths[exon as usize]),
                &mut self.weights,
            );
            for (&exon, weight) in exons.iter().zip(&self.weights) {
                depths[exon as usize].fitted += level * weight / fragments_per_read;
            }
        }
        depths.sort_unstable_by_key(|depth| depth.span);
        depths
    }

    /// Sets up the likelihood: a row for each exon with reads, whose count is `scale · x_j`. Levels are `w θ_i`.
    fn pose(&mut self, scale: f64) {
        self.lay_out_rows(scale);
        let Self { structure, problem, cursors, weights, .. } = self;
        for (isoform, exons) in structure.isoform_exons().enumerate() {
            let lengths = exons.iter().map(|&exon| structure.lengths[exon as usize]);
            mixed_weights(self.mix, &self.global, &self.local, lengths.clone(), weights);
            let mut exposure = 0.0;
            for ((exon, length), &weight) in exons.iter().map(|&exon| exon as usize).zip(lengths).zip(&*weights) {
                let has_reads = structure.reads[exon] * scale > 0.0;
                let weight = f64::from(length) * if has_reads { weight.max(FLOOR) } else { weight };
                exposure += weight;
                if has_reads {
                    problem.members[cursors[exon] as usize] = isoform as u32;
                    problem.weights[cursors[exon] as usize] = weight;
                    cursors[exon] += 1;
                }
            }
            problem.exposures.push(exposure.max(FLOOR));
        }
    }

    fn lay_out_rows(&mut self, scale: f64) {
        self.problem.clear();
        self.cursors.clear();
        self.cursors.resize(self.structure.reads.len(), 0);
        self.structure.exons.iter().for_each(|&exon| self.cursors[exon as usize] += 1);
        let mut end = 0;
        for (cursor, reads) in self.cursors.iter_mut().zip(&self.structure.reads) {
            if reads * scale > 0.0 {
                end += std::mem::replace(cursor, end);
                self.problem.counts.push(reads * scale);
                self.problem.ends.push(end);
            }
        }
        self.problem.members.resize(end as usize, 0);
        self.problem.weights.resize(end as usize, 0.0);
    }
}

/// `b_ij` on one isoform's exons: the shares of `a_ij`, `G_ij` and `L_ij`, added up.
fn mixed_weights(
    mix: Mix,
    global: &[Step],
    local: &[Step],
    lengths: impl ExactSizeIterator<Item = u32> + Clone,
    weights: &mut Vec<f64>,
) {
    weights.clear();
    weights.resize(lengths.len(), mix.flat);
    for (share, curve) in [(mix.global, global), (mix.local, local)].into_iter().filter(|&(share, _)| share > 0.0) {
        weights.iter_mut().zip(stretch(curve, lengths.clone())).for_each(|(weight, part)| *weight += share * part);
    }
}
