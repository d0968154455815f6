//! The papers' models on streams written by hand.

use std::fmt::Write;

use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::{Folder, column, rows};

const RISING: [f64; 10] = [0.5, 0.5, 0.5, 0.5, 0.5, 1.5, 1.5, 1.5, 1.5, 1.5];

/// Runs a pipe on rows whose columns are parted by spaces.
fn run(rows: &str, pipe: &str) -> String {
    let stream = format!("nurd 1\n{rows}end\n").replace(' ', "\t");
    Folder::new().write("counts", stream).output(&format!("< counts {pipe}"))
}

fn curve(bins: [f64; 10]) -> String {
    (1..).zip(bins).map(|(bin, weight)| format!("gbc bin {bin} {weight}\n")).collect()
}

/// `long` has two exons of 100 nt, and `short` only the left one. The counts are sense and antisense.
fn nested(strand: char, left: &str, right: &str) -> String {
    format!(
        "isoform long G c {strand} 1-100,201-300\nisoform short G c {strand} 1-100\n\
         exon G c {strand} 1 100 {left}\nexon G c {strand} 201 300 {right}\n"
    )
}

#[track_caller]
fn assert_counts(rows: &str, options: &str, expected: [f64; 2]) {
    let counts = column(&run(rows, &format!("nurd-solve {options}")), "expected_count");
    let found = [counts["long"], counts["short"]];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.05), "{options}: {found:?}, not {expected:?}");
}

/// The right exon belongs to `long` alone, which therefore has `200 / b` of the 400 reads.
fn split_at(b: f64) -> [f64; 2] {
    [200.0 / b, 400.0 - 200.0 / b]
}

#[test]
fn each_model_gives_its_closed_form() {
    let gene = nested('+', "300 0", "100 0") + &curve(RISING);
    assert_counts(&gene, "--model urd", split_at(1.0));
    assert_counts(&gene, "--model gn-urd", split_at(1.5));
    // From θ = 1 the local curve is 300 / 200 and 100 / 100, which is 1.2 and 0.8 at mean 1.
    assert_counts(&gene, "--model ln-urd", split_at(0.8));
    assert_counts(&gene, "--model mn-urd", split_at(1.15));
    assert_counts(&gene, "--model mn-urd --alpha 0.25", split_at(0.975));
    // From that estimate it is 23 / 24 and 23 / 20, which is 10 / 11 and 12 / 11.
    assert_counts(&gene, "--model mn-urd --iterations 1", split_at(0.75 + 6.0 / 11.0));
}

#[test]
fn curves_follow_the_strand() {
    assert_counts(&(nested('-', "350 0", "50 0") + &curve(RISING)), "--model gn-urd", [200.0, 200.0]);
    assert_counts(&(nested('.', "100 200", "100 0") + &curve(RISING)), "--model gn-urd", split_at(1.0));
}

#[test]
fn only_a_stranded_library_leaves_reads_out() {
    assert_counts(&nested('+', "300 2", "100 20"), "--model urd", split_at(1.0));
    assert_counts(&nested('+', "2 300", "20 100"), "--model urd", split_at(1.0));
    assert_counts(&nested('+', "140 160", "60 40"), "--model urd", split_at(1.0));
    assert_counts(&nested('+', "3 0", "1 1"), "--model urd", [4.0, 1.0]);
    // Most reads lie where a gene on the other strand counts them too.
    let opposite = "isoform other H c - 1-100\nexon H c - 1 100 900 300\n";
    assert_counts(&(nested('+', "300 900", "100 0") + opposite), "--model urd", split_at(1.0));
}

#[test]
fn given_curves_are_used_as_they_stand() {
    let gene = nested('+', "300 0", "100 0");
    assert_counts(&format!("{gene}lbc G exon 201 3\n"), "--model ln-urd", split_at(1.5));
    assert_counts(&format!("{gene}gbc bin 5 1\ngbc bin 6 3\n"), "--model gn-urd", split_at(1.5));
    let doubled = run(&(gene + &curve([2.0; 10])), "nurd-solve --model gn-urd");
    assert_eq!(column(&doubled, "effective_length")["long"], 400.0);
}

#[test]
fn zeros_in_a_curve_lose_no_reads() {
    let zeros = nested('+', "300 0", "100 0") + "lbc G exon 1 0\nlbc G exon 201 0\n";
    let table = run(&zeros, "nurd-solve --model ln-urd");
    assert_eq!(column(&table, "expected_count").values().sum::<f64>(), 400.0);
    assert!(column(&table, "effective_length").values().all(|&length| length >= 1.0));
    assert_counts(&nested('+', "0 0", "0 0"), "--model mn-urd --iterations 2", [0.0, 0.0]);
}

#[test]
fn fpkm_is_the_papers_rpkm() {
    let table = run(&(nested('+', "300 0", "100 0") + "meta reads 1000000\n"), "nurd-solve --model urd");
    assert_eq!(Vec::from_iter(column(&table, "FPKM").into_values()), [1000.0, 2000.0]);
}

#[test]
fn the_global_curve_weighs_well_covered_genes_alike() {
    let gene = |id: usize, bin: usize, reads: usize| {
        format!("isoform T{id} G{id} c{id} + 1-1000\nbin G{id} {bin} {reads} 0\nbin G{id} 5 {reads} 0\n")
    };
    let weights = |genes: &str| -> Vec<f64> {
        rows(&run(genes, "nurd-gbc --model gn-urd"), "gbc").iter().map(|row| row[2].parse().unwrap()).collect()
    };
    let few = (0..9).map(|id| gene(id, 7, 50)).collect::<String>() + &gene(9, 2, 49);
    assert_eq!(weights(&few), [1.0; 10]);
    assert_eq!(weights(&(few + &gene(10, 1, 5000))), [0.5, 0.0, 0.0, 0.0, 5.0, 0.0, 4.5, 0.0, 0.0, 0.0]);
}

#[test]
fn details_give_unique_reads_errors_and_twins() {
    let others = "isoform a H c + 1001-1100\nisoform b H c + 1001-1100\nexon H c + 1001 1100 120 0\n\
                  isoform only I c + 2001-2100\nexon I c + 2001 2100 81 0\n";
    let pipe = "nurd-solve --model urd --details details > table; cat details";
    let details = run(&(nested('+', "30000 0", "10000 0") + others), pipe);
    assert_eq!(Vec::from_iter(column(&details, "unique_count").into_values()), [0.0, 0.0, 10000.0, 81.0, 0.0]);
    // `long` is twice the right exon's count, `short` the difference of the two, and a twin anything up to 120.
    let errors = column(&details, "standard_error");
    for (isoform, variance) in [("long", 40000.0), ("short", 40000.0), ("only", 81.0), ("a", 1200.0 + 30.0)] {
        assert!((errors[isoform] / f64::sqrt(variance) - 1.0).abs() < 0.01, "{details}");
    }
    assert_eq!(rows(&details, "b")[0][4], "a");
}

#[test]
fn replicates_scatter_like_poisson_counts_on_any_threads() {
    let pipe = "tee copy | nurd-solve --model urd --bootstraps 1000 --salmon one --threads 1 > table
                nurd-solve --model urd --bootstraps 1000 --salmon three --threads 3 copy > table
                cmp {one,three}/aux_info/bootstrap/bootstraps.gz
                gzip -dc one/aux_info/bootstrap/bootstraps.gz | od -An -v -tf8";
    let values = run(&nested('+', "30000 0", "10000 0"), pipe);
    let long = values.split_whitespace().step_by(2).map(|value| value.parse::<f64>().unwrap());
    let error = (long.map(|count| (count - 20000.0).powi(2)).sum::<f64>() / 1000.0).sqrt();
    assert!((185.0..215.0).contains(&error), "{error}");
}

/// The mean of a curve with one value per base, between two shares of its length.
fn part_mean(curve: &[f64], from: f64, to: f64) -> f64 {
    let (from, to) = (from * curve.len() as f64, to * curve.len() as f64);
    let overlap = |base: usize| (to.min(base as f64 + 1.0) - from.max(base as f64)).max(0.0);
    curve.iter().enumerate().map(|(base, height)| height * overlap(base)).sum::<f64>() / (to - from)
}

/// `mn-urd` straight from its definition, by EM. Returns the counts.
fn plain_mn_urd(isoforms: &[Vec<usize>], lengths: &[usize], reads: &[f64], iterations: usize) -> Vec<f64> {
    let (mut levels, mut counts) = (vec![1.0; isoforms.len()], Vec::new());
    for _ in 0..=iterations {
        let coverage = |j| (0..isoforms.len()).filter(|&i| isoforms[i].contains(&j)).map(|i| levels[i]).sum::<f64>();
        let steps = (0..lengths.len()).map(|j| vec![reads[j] / lengths[j] as f64 / coverage(j); lengths[j]]);
        let local: Vec<f64> = steps.flatten().collect();
        let mut weights = vec![vec![0.0; lengths.len()]; isoforms.len()];
        for (exons, weights) in isoforms.iter().zip(&mut weights) {
            let (total, mut to) = (exons.iter().map(|&j| lengths[j]).sum::<usize>() as f64, 0.0);
            for &j in exons {
                let from = to;
                to += lengths[j] as f64 / total;
                let b = 0.5 * part_mean(&RISING, from, to)
                    + 0.5 * part_mean(&local, from, to) / part_mean(&local, 0.0, 1.0);
                weights[j] = lengths[j] as f64 * b;
            }
        }
        for _ in 0..3000 {
            let mean = |j: usize| weights.iter().zip(&levels).map(|(row, level)| row[j] * level).sum::<f64>();
            let share = |i: usize| isoforms[i].iter().map(|&j| reads[j] * weights[i][j] * levels[i] / mean(j)).sum();
            counts = (0..isoforms.len()).map(share).collect();
            levels = counts.iter().zip(&weights).map(|(count, row)| count / row.iter().sum::<f64>()).collect();
        }
    }
    counts
}

#[test]
fn random_genes_agree_with_the_definition() {
    let (mut random, mut stream, mut expected) = (Random::seed_from_u64(1), curve(RISING), Vec::new());
    for gene in 0..20 {
        let lengths: Vec<usize> = (0..6).map(|_| random.random_range(20..300)).collect();
        let reads: Vec<f64> = lengths.iter().map(|&length| random.random_range(length..3 * length) as f64).collect();
        let isoforms = [vec![0, 1, 2, 3, 4, 5], vec![0, 2, 3], vec![random.random_range(1..4), 4, 5]];
        let strand = ['+', '-'][gene % 2];
        let ends = |j: usize| {
            let start = 1 + 1000 * if strand == '+' { j } else { 5 - j };
            (start, start + lengths[j] - 1)
        };
        for (index, exons) in isoforms.iter().enumerate() {
            let mut exons: Vec<_> = exons.iter().map(|&j| ends(j)).collect();
            exons.sort_unstable();
            let exons: Vec<_> = exons.iter().map(|(start, end)| format!("{start}-{end}")).collect();
            writeln!(stream, "isoform T{gene:02}.{index} G{gene} c{gene} {strand} {}", exons.join(",")).unwrap();
        }
        for (j, reads) in reads.iter().enumerate() {
            writeln!(stream, "exon G{gene} c{gene} {strand} {} {} {reads} 0", ends(j).0, ends(j).1).unwrap();
        }
        expected.extend(plain_mn_urd(&isoforms, &lengths, &reads, 2));
    }
    let found = column(&run(&stream, "nurd-solve --model mn-urd --iterations 2"), "expected_count");
    assert_eq!(found.len(), expected.len());
    for ((isoform, found), expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1.0, "{isoform}: {found}, not {expected}");
    }
}

#[test]
fn counting_exons_only_gives_the_same_table() {
    let folder = Folder::new();
    let lean = folder.output(
        "simulate --out . --genes 40 --fragments 4000 --multi-mapped 0.05 > reads.sam
         nurd-count -a annotation.gtf reads.sam > full
         nurd-count -a annotation.gtf --exons-only reads.sam | tee lean",
    );
    assert!(rows(&lean, "class").is_empty() && rows(&lean, "tally").contains(&vec!["fragments", "aligned", "4000"]));
    assert_eq!(folder.output("nurd-solve lean"), folder.output("nurd-solve --model gn-urd full"));
}
