//! `--details` and the inferential replicates under the default model.

use super::library::{COUNT, Library, Reads};
use super::{assert_near, assert_within};
use crate::support::{Folder, column};

/// `alone` has 400 fragments. `long` has 1000 that `short` cannot give, and 2000 fit both. The twins are alike.
fn library() -> Folder {
    let mut library = Library::of(Reads::Pairs(100));
    library.isoform("alone", "GA", &[(50_001, 52_000)]).even(&[(50_001, 52_000)], 400);
    library.isoform("long", "GB", &[(1, 4099)]).isoform("short", "GB", &[(1, 2099)]);
    library.even(&[(1, 4099)], 2000).even(&[(1, 2099)], 1000);
    let twin = [(70_001, 71_000), (72_001, 73_000)];
    library.isoform("twin1", "GC", &twin).isoform("twin2", "GC", &twin).even(&twin, 600);
    library.isoform("silent", "GD", &[(90_001, 91_000)]);
    let folder = library.flat_genes(30, 400).folder();
    folder.output(&format!("{COUNT} > counts"));
    folder
}

fn details() -> String {
    library().output("nurd-solve --details details.tsv counts > table.tsv; cat details.tsv")
}

/// With u unique and s shared fragments, `long` has 2u and `short` s - u. Both u and s are Poisson.
fn closed_forms() -> [(&'static str, f64, f64); 3] {
    [("alone", 400.0, 20.0), ("long", 2000.0, 4000f64.sqrt()), ("short", 1000.0, 3000f64.sqrt())]
}

#[test]
fn unique_fragments_are_those_that_fit_no_other_isoform() {
    let unique = column(&details(), "unique_count");
    for (id, expected) in [("alone", 400.0), ("long", 1000.0), ("short", 0.0), ("twin1", 0.0), ("silent", 0.0)] {
        // A few fragments of `long` only just overrun the end of `short`, and so fit it too.
        assert_near(unique[id], expected, if id == "long" { 10.0 } else { 0.0 });
    }
}

#[test]
fn only_isoforms_that_reads_cannot_tell_apart_are_grouped() {
    let details = details();
    let groups: Vec<_> = details.lines().skip(1).take(6).map(|row| row.split('\t').nth(5).unwrap()).collect();
    assert_eq!(groups, ["alone", "long", "short", "twin1", "twin1", "silent"]);
}

#[test]
fn standard_errors_match_the_closed_forms() {
    let errors = column(&details(), "standard_error");
    for (id, _, expected) in closed_forms() {
        assert_near(errors[id], expected, 0.2 * expected);
    }
    // Any split of the twins' 600 is as likely as another.
    assert!(errors["twin1"] > 100.0 && errors["silent"] < 2.0, "{errors:?}");
}

/// Per isoform, in the table's order.
fn replicates(folder: &Folder, options: &str) -> Vec<Vec<f64>> {
    let table = folder.output(&format!(
        "nurd-solve --salmon out {options} counts; gzip -dc out/aux_info/bootstrap/bootstraps.gz > replicates"
    ));
    let (bytes, isoforms) = (std::fs::read(folder.path("replicates")).unwrap(), table.lines().count() - 1);
    let values: Vec<f64> = bytes.chunks(8).map(|value| f64::from_le_bytes(value.try_into().unwrap())).collect();
    (0..isoforms).map(|isoform| values[isoform..].iter().step_by(isoforms).copied().collect()).collect()
}

fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt())
}

#[test]
fn replicates_spread_as_the_closed_forms() {
    let replicates = replicates(&library(), "--bootstraps 400");
    assert!(replicates.iter().flatten().all(|value| value.is_finite() && *value >= 0.0));
    for ((_, count, error), values) in closed_forms().into_iter().zip(&replicates) {
        let (mean, deviation) = mean_and_deviation(values);
        assert_near(mean, count, 0.5 * error);
        assert_near(deviation, error, 0.25 * error);
    }
}

#[test]
fn replicates_trade_fragments_between_twins_and_keep_their_sum() {
    let replicates = replicates(&library(), "--bootstraps 400");
    let sums: Vec<f64> = replicates[3].iter().zip(&replicates[4]).map(|(a, b)| a + b).collect();
    let (mean, deviation) = mean_and_deviation(&sums);
    assert_near(mean, 600.0, 10.0);
    assert_near(deviation, 600f64.sqrt(), 6.0);
    assert!(mean_and_deviation(&replicates[3]).1 > 100.0);
}

#[test]
fn replicates_follow_the_seed_and_not_the_threads() {
    let folder = library();
    let [one, three, other] = ["--seed 7 --threads 1", "--seed 7 --threads 3", "--seed 8 --threads 1"]
        .map(|options| replicates(&folder, &format!("--bootstraps 10 {options}")));
    assert!(one == three && one != other);
}

#[test]
fn details_and_replicates_leave_the_table_as_it_is() {
    let folder = library();
    let with_extras = folder.output("nurd-solve --details details.tsv --salmon out --bootstraps 5 counts");
    assert_eq!(with_extras, folder.output("nurd-solve counts"));
}

#[test]
fn estimates_agree_with_their_replicates_and_those_with_the_truth() {
    for seed in [1, 2] {
        let folder = Folder::new();
        let details = folder.output(&format!(
            "simulate --out . --genes 200 --fragments 60000 --scenario realistic --seed {seed} > reads.sam
             nurd-count -a annotation.gtf reads.sam | nurd-lbc > counts
             nurd-solve --details details.tsv counts > table.tsv; cat details.tsv"
        ));
        let [counts, errors] = ["expected_count", "standard_error"].map(|name| column(&details, name));
        let truth = column(&folder.output("cat truth.tsv"), "fragments");
        let ids = details.lines().skip(1).map(|row| row.split('\t').next().unwrap());
        let (mut expressed, mut held, mut zeros, mut odd_errors, mut far) = (0.0, 0.0, Vec::new(), 0, 0);
        for (id, mut values) in ids.zip(replicates(&folder, "--bootstraps 200")) {
            let (mean, deviation) = mean_and_deviation(&values);
            assert_near(counts[id], mean, 3.0 * deviation + 1.0);
            far += u32::from((counts[id] - mean).abs() > 1.5 * deviation + 1.0);
            odd_errors += u32::from((errors[id] - deviation.hypot(counts[id] - mean)).abs() > 0.5 * errors[id] + 2.0);
            assert!(counts[id] >= 0.01 || values.contains(&0.0), "{id}");
            zeros.extend((counts[id] < 0.01).then_some(mean));
            if truth[id] >= 20.0 {
                values.sort_by(f64::total_cmp);
                expressed += 1.0;
                held += f64::from((values[4]..=values[195]).contains(&truth[id]));
            }
        }
        let wanted = zeros.iter().filter(|&&mean| mean > 8.0).count();
        // A standard error is from 64 draws, which a rare large one can sway.
        assert!(odd_errors <= 4 && far <= 4, "{odd_errors} {far}");
        assert!(expressed > 80.0 && zeros.len() > 50 && 20 * wanted < zeros.len(), "{expressed} {wanted}");
        assert_within(held / expressed, 0.9..=0.995);
    }
}
