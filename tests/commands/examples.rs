//! The stage swaps, the simulator, the demo and the rerun of the paper.

use crate::support::{Folder, column, rows};

/// A folder with a small biased library, its `counts`, and the swaps.
fn library() -> Folder {
    let folder = Folder::new();
    folder.output(
        r#"simulate --out . --genes 120 --fragments 30000 --scenario paper --single-end --unstranded \
             --multi-mapped 0.05 > reads.sam
           nurd-count -a annotation.gtf reads.sam > counts
           cp "$NURD"/examples/swaps/*.awk ."#,
    );
    folder
}

/// The summed differences in `IsoPct` between two pipes, per isoform.
fn distance(folder: &Folder, pipes: [&str; 2]) -> f64 {
    let [a, b] = pipes.map(|pipe| column(&folder.output(pipe), "IsoPct"));
    assert!(a.len() > 100 && a.keys().eq(b.keys()));
    a.values().zip(b.values()).map(|(a, b)| (a - b).abs()).sum::<f64>() / a.len() as f64
}

#[test]
fn awk_fits_the_global_curve() {
    let (folder, swapped) = (library(), "awk -f global-curve.awk counts | nurd-solve --model gn-urd");
    assert!(distance(&folder, [swapped, "nurd-solve --model gn-urd counts"]) < 0.05);
    assert!(distance(&folder, [swapped, "nurd-solve --model urd counts"]) > 1.0);
}

#[test]
fn a_saved_curve_serves_another_library() {
    let folder = library();
    let saved = folder.output("nurd-gbc --model gn-urd counts | grep ^gbc | tee curve.tsv");
    folder.output("simulate --out . --genes 120 --fragments 500 --scenario paper > reads.sam");
    folder.output("nurd-count -a annotation.gtf reads.sam > thin");
    let borrowed = "awk -v curve=curve.tsv -f saved-curve.awk thin | nurd-gbc --model gn-urd";
    assert_eq!(rows(&folder.output(borrowed), "gbc"), rows(&saved, "gbc"));
    assert!(distance(&folder, [&format!("{borrowed} | nurd-solve"), "nurd-solve --model gn-urd thin"]) > 0.5);
    assert_eq!(folder.run("awk -v curve=missing -f saved-curve.awk thin | nurd-solve").status, 1);
}

#[test]
fn a_region_gets_the_counts_that_it_has_in_its_library() {
    for reads in ["", "--single-end --unstranded"] {
        let folder = Folder::new();
        folder.output(&format!(
            r#"simulate --out . --genes 120 --fragments 40000 --scenario realistic {reads} > reads.sam
               nurd-count -a annotation.gtf reads.sam > sample.nurd
               nurd-lbc sample.nurd | grep -E '^(gbc|learned)' > curve.tsv
               nurd-solve --annotation sample.nurd > annotation.tsv
               cp "$NURD"/examples/swaps/saved-curve.awk ."#
        ));
        // The loci of the first twenty isoforms, with the 1 kb around them that the manual asks for.
        let loci = folder.output("sed -n 2,21p annotation.tsv | cut -f 1,6");
        let (ids, loci): (Vec<_>, Vec<_>) = loci.lines().map(|row| row.split_once('\t').unwrap()).unzip();
        let contig = loci[0].split(':').next().unwrap();
        let ends = loci.iter().map(|locus| locus.strip_prefix(contig).unwrap().split('-').next_back().unwrap());
        let end = ends.map(|end| end.parse::<u32>().unwrap()).max().unwrap() + 1000;
        folder.output(&format!(
            r#"awk '/^@/ || $3 == "{contig}" && $4 < {end}' reads.sam | nurd-count -a annotation.gtf > region.nurd"#
        ));
        let [whole, borrowed, alone] =
            ["cat sample.nurd", "awk -v curve=curve.tsv -f saved-curve.awk region.nurd", "cat region.nurd"].map(
                |pipe| {
                    let table = folder.output(&format!("{pipe} | nurd-solve"));
                    let columns = ["expected_count", "effective_length", "IsoPct"].map(|name| column(&table, name));
                    Vec::from_iter(ids.iter().map(|&id| columns.each_ref().map(|column| column[id])))
                },
            );
        assert_eq!(borrowed, whole);
        assert!(whole.iter().zip(alone).any(|(whole, alone)| (whole[0] - alone[0]).abs() > 1.0));
    }
}

#[test]
fn awk_fits_the_local_curves() {
    let (folder, swapped) = (library(), "nurd-gbc --model mn-urd counts | awk -f structure.awk -f local-curve.awk");
    let [theirs, ours] =
        [swapped, "nurd-lbc --model mn-urd counts"].map(|pipe| rows(&folder.output(pipe), "lbc").len());
    assert_eq!(theirs, ours);
    assert!(distance(&folder, [&format!("{swapped} | nurd-solve"), "nurd-solve --model mn-urd counts"]) < 0.05);
}

#[test]
fn awk_counts_the_exons() {
    let folder = library();
    let swapped = "grep ^isoform counts | cut -f 1-6 > isoforms.tsv
                   awk -f structure.awk -f count.awk isoforms.tsv - < reads.sam | nurd-solve --model mn-urd";
    assert_eq!(folder.output(swapped), folder.output("nurd-solve --model mn-urd counts"));
}

#[test]
fn awk_solves() {
    let folder = library();
    assert!(distance(&folder, ["awk -f structure.awk -f solve.awk counts", "nurd-solve --model urd counts"]) < 0.5);
    folder.refuses("sed '$d' counts | awk -f structure.awk -f solve.awk", "no `end` row");
}

#[test]
fn the_simulator_repeats_itself_and_accounts_for_its_fragments() {
    let folder = Folder::new();
    for scenario in ["uniform", "paper", "degraded", "sequence", "five-prime", "hump", "patchy", "tag"] {
        let simulate = format!("simulate --out . --genes 20 --fragments 500 --scenario {scenario}");
        let [first, again] = [(); 2].map(|()| folder.output(&simulate));
        let truth = folder.output("cat truth.tsv");
        assert!(first == again && first != folder.output(&format!("{simulate} --replicate 1")));
        assert_eq!(column(&truth, "fragments").values().sum::<f64>(), 500.0);
        assert_eq!(column(&truth, "copies"), column(&folder.output("cat truth.tsv"), "copies"));
    }
}

#[test]
fn the_simulators_biases_peak_where_they_say() {
    for (scenario, peak) in [("five-prime", 1..=3), ("hump", 5..=6), ("degraded", 9..=10), ("tag", 10..=10)] {
        let stream = Folder::new().output(&format!(
            "simulate --out . --fragments 20000 --scenario {scenario} > reads.sam
             nurd-count -a annotation.gtf reads.sam | nurd-gbc --model gn-urd"
        ));
        let weights = rows(&stream, "gbc").into_iter().map(|row| row[2].parse::<f64>().unwrap());
        let highest = (1..).zip(weights).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert!(peak.contains(&highest.0) && highest.1 > 1.5, "{scenario}: {highest:?}");
    }
}

/// The numbers on the first line that starts with a word.
fn figures(text: &str, word: &str) -> Vec<f64> {
    let line = text.lines().find_map(|line| line.strip_prefix(word)).unwrap();
    line.split_whitespace().map(|figure| figure.parse().unwrap()).collect()
}

#[test]
fn the_demo_shows_a_gain() {
    let errors = figures(&Folder::new().output(r#""$NURD"/examples/demo.sh demo"#), "error");
    assert!(errors[1] < 0.8 * errors[0], "{errors:?}");
}

#[test]
fn the_papers_corrections_beat_urd() {
    let report = library().output("paper --genes 30 < counts");
    let changes = figures(&report, "change");
    assert!([1, 2, 4, 5].iter().all(|&model| changes[model] > 2.0), "{report}");
}
