//! The curves that the default model fits, and those that a user hands it.

use std::ops::RangeInclusive;

use rand::RngExt;

use super::assert_near;
use super::library::{COUNT, Library, Reads, Solved};
use super::sequencer::on_seeds;
use crate::support::rows;

/// Asserts that an axis has knots in a range, and that their weights over the `truth` are alike to within a `fold`.
#[track_caller]
fn assert_shape(stream: &str, axis: &str, range: RangeInclusive<f64>, truth: impl Fn(f64) -> f64, fold: f64) {
    let knots = rows(stream, "gbc").into_iter().filter(|row| row[0] == axis);
    let knots = knots.map(|row| [row[1], row[2]].map(|number| number.parse::<f64>().unwrap()));
    let mut folds: Vec<_> = knots.filter(|[at, _]| range.contains(at)).map(|[at, weight]| weight / truth(at)).collect();
    folds.sort_by(f64::total_cmp);
    assert!(folds.len() >= 5 && folds[folds.len() - 1] < fold * folds[0], "{axis}: {folds:?}");
}

#[test]
fn empty_annotated_tails_do_not_bend_the_global_curve() {
    for reads in [Reads::Forward, Reads::Unstranded, Reads::Pairs(250)] {
        let mut library = Library::of(reads);
        for gene in 0..15 {
            let (id, start) = (format!("tailed{gene}"), 100_001 + 20_000 * gene);
            library.isoform(&id, &id, &[(start, start + 3999)]).even(&[(start, start + 1999)], 400);
        }
        let stream = library.flat_genes(35, 400).folder().output(&format!("{COUNT} | nurd-gbc"));
        // Knots in the last 300 nt also tell of fragment lengths, and no read lies past 4 kb.
        assert_shape(&stream, "tail", 300.0..=4000.0, |_| 1.0, 1.3);
        assert_shape(&stream, "bin", 1.0..=10.0, |_| 1.0, 1.3);
    }
}

#[test]
fn the_tail_axis_is_the_true_decay() {
    for (paired, intact) in [(true, 800.0), (true, 3000.0), (false, 1500.0)] {
        on_seeds(|mut it| {
            (it.paired, it.intact) = (paired, intact);
            let stream = it.background(300).library.folder().output(&format!("{COUNT} | nurd-gbc"));
            assert_shape(&stream, "tail", 250.0..=2400.0, |distance| (-distance / intact).exp(), 1.25);
            assert_shape(&stream, "bin", 1.0..=10.0, |_| 1.0, 1.01);
        });
    }
}

#[test]
fn the_bin_axis_is_the_true_hump() {
    let hump = |bin: f64| (-(bin - 5.5).powi(2) / 16.0).exp();
    on_seeds(|mut it| {
        for (rna, level) in it.genes(100) {
            for cut in it.cuts(&rna, 3.0 * level) {
                if it.random.random_bool(hump(0.5 + 5.0 * f64::from(cut.0 + cut.1) / f64::from(rna.length()))) {
                    it.fragment(&[&rna], cut);
                }
            }
        }
        let stream = it.library.folder().output(&format!("{COUNT} | nurd-gbc"));
        assert_shape(&stream, "bin", 2.0..=9.0, hump, 1.25);
        assert_shape(&stream, "tail", 0.0..=20_000.0, |_| 1.0, 1.01);
    });
}

/// Solves with these rows in the stream. They are written with spaces for tabs.
fn solve_with(library: &Library, rows: &[String]) -> Solved {
    let rows: String = rows.iter().map(|row| row.replace(' ', "\\t") + "\\n").collect();
    library.solve_by(&format!("{COUNT} | awk '$1 == \"end\" {{ printf \"{rows}\" }} 1' | nurd-solve"))
}

#[test]
fn a_users_global_curve_moves_the_shared_fragments() {
    let mut library = Library::of(Reads::Pairs(100));
    library.isoform("upstream", "G", &[(1, 4000)]).isoform("downstream", "G", &[(2001, 6000)]);
    library.even(&[(1, 4000)], 1000).even(&[(2001, 6000)], 1000);
    let upstream = |weight: fn(u32) -> u32| {
        let mut rows: Vec<_> = (1..=10).map(|bin| format!("gbc bin {bin} {}", weight(bin))).collect();
        rows.push("lbc G exon 1 1".into());
        solve_with(&library, &rows).count("upstream")
    };
    // Each has 500 fragments of its own. The shared 1000 are the 3' half of one and the 5' half of the other.
    assert_near(upstream(|_| 1), 1000.0, 10.0);
    // With a share u of the molecules upstream, the halves weigh 1 and 3, and the likelihood
    // 500 ln u + 500 ln (1 - u) + 1000 ln (1 + 2u) peaks at u = 0.683. The count is 2000 u.
    assert_near(upstream(|bin| if bin > 5 { 3 } else { 1 }), 1366.0, 60.0);
    assert_near(upstream(|bin| if bin > 5 { 1 } else { 3 }), 634.0, 60.0);
}

#[test]
fn a_users_local_curve_moves_the_shared_fragments() {
    let (long, short) = ([(1, 4000), (5001, 9000)], [(1, 4000)]);
    let mut library = Library::of(Reads::Pairs(100));
    library.isoform("long", "G", &long).isoform("short", "G", &short).even(&long, 1000).even(&short, 2000);
    let long = |weight: f64| {
        let rows = ["gbc bin 1 1".into(), "lbc G exon 1 1".into(), format!("lbc G exon 5001 {weight}")];
        solve_with(&library, &rows).count("long")
    };
    // The second exon's 500 fragments stand for 500 / weight in the first.
    for weight in [0.5, 1.0, 2.0] {
        let expected = 500.0 + 500.0 / weight;
        assert_near(long(weight), expected, 0.05 * expected);
    }
}

#[test]
fn an_even_library_has_the_plain_effective_lengths() {
    let mut library = Library::of(Reads::Pairs(200));
    for length in [500, 1000, 4000] {
        let (id, exons) = (format!("T{length}"), [(10 * length + 1, 11 * length)]);
        library.isoform(&id, &id, &exons).even(&exons, length - 199);
    }
    let lengths = library.flat_genes(30, 600).solve().column("effective_length");
    for (id, places) in [("T500", 301.0), ("T1000", 801.0), ("flat0", 1801.0), ("T4000", 3801.0)] {
        assert_near(lengths[id], places, 0.03 * places);
    }
}
