//! Shares a cluster's reads among its RNAs, and finds on the way each gene's decay and each isoform's poly(A) sites.

use super::curves::{Curves, Stop};
use super::layout::{Entry, Layout};
use crate::data::rounded;
use crate::model::assumptions::long::{OWN_ENDS, OWN_ENDS_READS};
use crate::reference::grid::long::FINE_STEP;
use crate::solve::Problem;

/// Rounds for the decays, which hardly depend on how a gene's reads are shared; for the reads under the library's
/// curves, since an isoform that holds reads by chance would keep them as its own sites; and for those sites.
const DECAY_ROUNDS: usize = 4;
const USUAL_ROUNDS: usize = 30;
const SITE_ROUNDS: usize = 10;
/// Those end once no RNA's reads move by more than this share of their standard deviation.
const SETTLED: f64 = 0.02;
/// An entry with less than this share of its row's greatest weight is left out.
const NEGLIGIBLE: f64 = 1e-9;
/// A 3' end counts this much for its own step, and the rest for the two beside it.
const OWN_STEP: f64 = 0.5;

/// What is known of an entry under the curves.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub stop: Stop,
    /// The entry's chance, times that of passing the places before its stop.
    passed: f32,
    /// The densities of its 5' end, times all chances, and of its 3' end on the library's curve.
    five: f64,
    three: f32,
    /// Its RNA's share of the row.
    pub share: f32,
}

pub struct Fit {
    pub layout: Layout,
    /// Per entry.
    pub terms: Vec<Terms>,
    /// Per gene.
    pub decays: Vec<f64>,
    /// Per RNA.
    pub reads: Vec<f64>,
    /// Per step: the 3' ends there, smoothed.
    ends: Vec<f64>,
    /// The most that an isoform's ends follow those.
    own_ends: f64,
}

impl Fit {
    pub fn new(layout: Layout, curves: &Curves) -> Self {
        let (terms, decays) = (vec![Terms::default(); layout.entries.len()], vec![1.0; layout.genes.len()]);
        let (reads, ends) = (vec![1.0; layout.rnas.len()], vec![0.0; layout.neighbours.len()]);
        let mut fit = Self { layout, terms, decays, reads, ends, own_ends: 0.0 };
        fit.apply(curves);
        fit
    }

    pub fn apply(&mut self, curves: &Curves) {
        for (entry, terms) in self.layout.entries.iter().zip(&mut self.terms) {
            let rna = &self.layout.rnas[entry.rna as usize];
            let (length, [five, three]) = (f64::from(rna.length), entry.lacks.map(f64::from).into_array());
            let ((stop, passed), three) = match rna.isoform {
                Some(_) => (curves.stop(five, three, length), curves.start(three, length)),
                // It has no tail, and so is primed anywhere.
                None => ((curves.breaks(length - five - three), 1.0), length.recip()),
            };
            *terms = Terms { stop, passed: entry.chance * passed.max(1e-20) as f32, three: three as f32, ..*terms };
        }
        self.apply_decays();
    }

    fn apply_decays(&mut self) {
        for (entry, terms) in self.layout.entries.iter().zip(&mut self.terms) {
            let decay = self.decays[self.layout.rnas[entry.rna as usize].gene];
            terms.five = f64::from(terms.passed) * terms.stop.density(decay);
        }
    }

    /// The density of an entry's reads on its RNA. A read is no evidence for its own poly(A) site.
    #[inline]
    fn weight(&self, entry: &Entry, terms: &Terms) -> f64 {
        let (usual, own) = (f64::from(terms.three), f64::from(terms.share));
        if entry.step == 0 || self.own_ends == 0.0 {
            return terms.five * usual;
        }
        let others = (self.reads[entry.rna as usize] - own).max(0.0);
        let here = (self.ends[entry.step as usize] - OWN_STEP * own).max(0.0) / f64::from(FINE_STEP);
        terms.five * (usual + self.own_ends * (here - others * usual) / (others + OWN_ENDS_READS))
    }

    /// One round of expectation and maximisation. Says whether the reads have settled.
    pub fn share_out(&mut self) -> bool {
        let levels = self.reads.clone();
        self.share_by(&levels);
        levels.iter().zip(&self.reads).all(|(old, new)| (old - new).powi(2) <= SETTLED * SETTLED * (new + 1.0))
    }

    pub fn share_by(&mut self, levels: &[f64]) {
        let (mut reads, mut ends, mut parts) = (vec![0.0; self.reads.len()], vec![0.0; self.ends.len()], Vec::new());
        for row in &self.layout.rows {
            let entries = &self.layout.entries[row.entries.clone()];
            let part = |(entry, terms): (&Entry, _)| self.weight(entry, terms) * levels[entry.rna as usize];
            parts.clear();
            parts.extend(entries.iter().zip(&self.terms[row.entries.clone()]).map(part));
            let scale = parts.iter().sum::<f64>().max(f64::MIN_POSITIVE).recip();
            for ((entry, terms), part) in entries.iter().zip(&mut self.terms[row.entries.clone()]).zip(&parts) {
                let share = part * scale;
                terms.share = share as f32;
                reads[entry.rna as usize] += row.count * share;
                ends[entry.step as usize] += row.count * share;
            }
        }
        ends[0] = 0.0;
        for ((smoothed, own), neighbours) in self.ends.iter_mut().zip(&ends).zip(&self.layout.neighbours) {
            let beside: f64 = neighbours.iter().map(|&step| ends[step as usize]).sum();
            *smoothed = OWN_STEP * own + (1.0 - OWN_STEP) * beside / 2.0;
        }
        self.reads = reads;
    }

    /// Each entry of an isoform with its terms and its reads.
    pub fn shares(&self) -> impl Iterator<Item = (&Entry, &Terms, f64)> {
        let rows = self.layout.rows.iter().flat_map(|row| row.entries.clone().map(|entry| (entry, row.count)));
        let all = rows.map(|(entry, count)| (&self.layout.entries[entry], &self.terms[entry], count));
        all.filter(|it| it.0.step > 0).map(|(entry, terms, count)| (entry, terms, count * f64::from(terms.share)))
    }

    /// Per gene: the breaks of its reads, and those that the global curve expects.
    pub fn breaks(&self) -> Vec<(f64, f64)> {
        let mut breaks = vec![(0.0, 0.0); self.decays.len()];
        for (entry, terms, reads) in self.shares() {
            let gene = self.layout.rnas[entry.rna as usize].gene;
            breaks[gene].0 += reads * terms.stop.break_share(self.decays[gene]);
            breaks[gene].1 += reads * f64::from(terms.stop.risk).max(0.0);
        }
        breaks
    }

    /// The posterior means, under a gamma prior with mean 1 and this standard deviation.
    pub fn fit_decays(&mut self, spread: f64) -> Vec<f32> {
        let shape = spread.powi(-2);
        for _ in 0..DECAY_ROUNDS {
            self.share_out();
            self.decays = self.breaks().iter().map(|(seen, usual)| (seen + shape) / (usual + shape)).collect();
            self.apply_decays();
        }
        self.decays.iter().map(|&decay| rounded(decay) as f32).collect()
    }

    /// Forgets how the reads were shared, so that all ways to these decays give the same bytes.
    pub fn restart(&mut self, decays: &[f32]) {
        self.decays = decays.iter().map(|&decay| f64::from(decay).clamp(1e-3, 1e3)).collect();
        self.reads.fill(1.0);
        self.apply_decays();
    }

    /// From now on each isoform's 3' ends also follow one another.
    pub fn find_sites(&mut self, curves: &Curves) {
        (0..USUAL_ROUNDS).any(|_| self.share_out());
        self.own_ends = if curves.has_three() { OWN_ENDS } else { 0.0 };
    }

    pub fn settle(&mut self, curves: &Curves) {
        self.find_sites(curves);
        (0..SITE_ROUNDS).any(|_| self.share_out());
    }

    /// With the sites held. A level is an RNA's reads.
    pub fn problem(&self) -> Problem {
        let mut problem = Problem { exposures: vec![1.0; self.reads.len()], ..Problem::default() };
        let (mut weights, mut alone) = (Vec::new(), vec![0.0; self.reads.len()]);
        for row in &self.layout.rows {
            let entries = self.layout.entries[row.entries.clone()].iter().zip(&self.terms[row.entries.clone()]);
            weights.clear();
            weights.extend(entries.map(|(entry, terms)| (entry.rna, self.weight(entry, terms).max(1e-250))));
            let most = weights.iter().fold(0.0, |most, entry| entry.1.max(most));
            weights.retain(|entry| entry.1 >= NEGLIGIBLE * most);
            match weights[..] {
                [(rna, _)] => alone[rna as usize] += row.count,
                _ => problem.push(row.count, weights.iter().map(|&(rna, weight)| (rna, weight / most))),
            }
        }
        alone.into_iter().zip(0..).for_each(|(count, rna)| problem.push(count, [(rna, 1.0)]));
        problem
    }
}
