//! Quality changes smoothly with the number of isoforms and of genes, and with the strandedness.

use std::collections::BTreeSet;

use rand::RngExt;
use rand_distr::{Distribution, LogNormal};

use super::assert_within;
use super::sequencer::{Rna, Sequencer, median, on_seeds};

/// The share of misassigned fragments in one gene of this many isoforms, all expressed. A seed gives the same first ones.
fn crowded(mut it: Sequencer, isoforms: usize) -> f64 {
    let (whole, mut seen) = (Rna::new("", 1000, &[&[400][..], &[120; 24], &[600]].concat(), 500), BTreeSet::new());
    while seen.len() < isoforms {
        let kept = whole.exons.iter().filter(|(start, end)| end - start >= 120 || it.random.random_bool(0.7));
        let rna = Rna { id: format!("g.{}", seen.len()), exons: kept.copied().collect(), ..whole.clone() };
        if seen.insert(rna.exons.clone()) {
            let level = LogNormal::new(3.9, 1.0).unwrap().sample(&mut it.random);
            it.add(&rna, level);
        }
    }
    it.misassigned(&it.solve())
}

#[test]
fn there_is_no_step_at_300_isoforms() {
    let [below, above] = [298, 303].map(|isoforms| crowded(Sequencer::new(1), isoforms));
    assert_within(above / below, 0.9..=1.1);
    assert_within(above, 0.0..=0.5);
}

#[test]
fn a_gene_of_400_expressed_isoforms_is_solved() {
    let misassigned = crowded(Sequencer::new(2), 400);
    assert_within(misassigned, 0.0..=0.28);
}

#[test]
fn decay_is_corrected_in_a_panel_of_few_genes() {
    for genes in [4, 6, 9, 10, 11] {
        on_seeds(|mut it| {
            it.intact = 800.0;
            for (rna, level) in it.genes(genes) {
                it.express(&rna, 20.0 * level);
            }
            let solved = it.solve();
            let folds = it.folds(&solved).into_values().map(|fold| fold.max(1.0 / fold));
            assert_within(median(folds), 1.0..=1.15);
            assert_within(it.misassigned(&solved), 0.0..=0.035);
        });
    }
}

#[test]
fn overlapping_strands_are_told_apart_at_any_strandedness() {
    for sense in [0.0, 0.05, 0.09, 0.11, 0.2, 0.3, 0.89, 0.91] {
        on_seeds(|mut it| {
            it.sense = sense;
            let (strong, weak) = (Rna::new("strong", 1000, &[2000], 0), Rna::new("weak", 1000, &[2000], 0).on('-'));
            let solved = it.background(40).add(&strong, 3000.0).add(&weak, 1000.0).solve();
            // Only the strands tell the two apart: the count on one has this error, and the library's share adds as much.
            let error = (7000.0 * sense * (1.0 - sense)).sqrt() / (1.0 - 2.0 * sense).abs();
            super::assert_near(solved.count("weak"), it.fragments["weak"], 5.0 + 5.0 * error);
            super::assert_near(
                solved.count("strong") + solved.count("weak"),
                it.fragments["strong"] + it.fragments["weak"],
                1.0,
            );
        });
    }
}
