//! The default model against the truth of small simulated libraries, beside itself with flat curves.

use std::collections::BTreeMap;

use crate::support::{Folder, column};

/// One knot of weight 1 for each kind of curve, so that none is fitted.
const FLATTEN: &str = r#"awk '$1 == "isoform" { gene = $3; split($6, exon, "-") }
    $1 == "end" { print "gbc\tbin\t1\t1\nlbc\t" gene "\texon\t" exon[1] "\t1" } 1'"#;

/// In percent.
#[derive(Clone, Copy, Debug)]
struct Errors {
    /// The fragments that went to a wrong isoform.
    counts: f64,
    /// The molecules that did, by TPM.
    levels: f64,
}

/// Half the summed differences between two sets of shares, in percent.
fn distance(a: &BTreeMap<String, f64>, b: &BTreeMap<String, f64>) -> f64 {
    assert!(a.keys().eq(b.keys()));
    let [a_total, b_total] = [a, b].map(|values| values.values().sum::<f64>());
    50.0 * a.values().zip(b.values()).map(|(a, b)| (a / a_total - b / b_total).abs()).sum::<f64>()
}

/// The mean errors over some seeds: `[default, flat]`.
fn errors(options: &str, seeds: u32) -> [Errors; 2] {
    let mut sums = [Errors { counts: 0.0, levels: 0.0 }; 2];
    for seed in 1..=seeds {
        let folder = Folder::new();
        let truth = folder.output(&format!(
            "simulate --out . --genes 100 --seed {seed} {options} > reads.sam
             nurd-count -a annotation.gtf reads.sam > counts; cat truth.tsv"
        ));
        for (sum, filter) in sums.iter_mut().zip(["cat", FLATTEN]) {
            let table = folder.output(&format!("{filter} counts | nurd-solve"));
            sum.counts += distance(&column(&table, "expected_count"), &column(&truth, "fragments")) / f64::from(seeds);
            sum.levels += distance(&column(&table, "TPM"), &column(&truth, "copies")) / f64::from(seeds);
        }
    }
    println!("{options}: {sums:.2?}");
    sums
}

/// Asserts that the default's errors are at most these multiples of the flat model's.
#[track_caller]
fn assert_ratio(options: &str, seeds: u32, most: f64) -> Errors {
    let [default, flat] = errors(options, seeds);
    assert!(default.counts <= most * flat.counts && default.levels <= most * flat.levels, "{default:?} {flat:?}");
    default
}

#[test]
fn an_even_library_loses_nothing_to_the_curves() {
    let errors = assert_ratio("--scenario uniform --fragments 50000", 2, 1.05);
    assert!(errors.counts < 3.0 && errors.levels < 6.0, "{errors:?}");
}

#[test]
fn degradation_is_corrected() {
    assert_ratio("--scenario degraded --fragments 50000", 2, 0.7);
}

#[test]
fn noisy_curves_are_corrected() {
    assert_ratio("--scenario paper --fragments 50000", 2, 0.9);
}

#[test]
fn a_five_prime_bias_is_corrected() {
    assert_ratio("--scenario five-prime --fragments 50000", 2, 0.7);
}

#[test]
fn a_hump_is_corrected() {
    assert_ratio("--scenario hump --fragments 50000", 2, 0.9);
}

#[test]
fn single_reads_of_short_fragments_lose_nothing_to_the_curves() {
    assert_ratio("--scenario uniform --fragments 50000 --single-end --read-length 75 --fragment-length 150", 2, 1.05);
}

#[test]
fn unstranded_single_reads_are_corrected() {
    assert_ratio("--scenario degraded --fragments 50000 --single-end --unstranded --read-length 75", 2, 0.8);
}

#[test]
fn a_biased_library_gains_when_deep_and_loses_nothing_when_thin() {
    let options = "--scenario degraded --single-end --read-length 50";
    assert_ratio(&format!("{options} --fragments 200000"), 1, 0.8);
    assert_ratio(&format!("{options} --fragments 1000"), 4, 1.0);
}
