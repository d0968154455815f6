//! `--fates` and `--tracks`, on a library in which each gene has a known fault.

use std::ops::RangeInclusive;

use super::library::COUNT;
use super::sequencer::{Rna, Sequencer, on_seeds};
use super::{assert_near, assert_within};
use crate::support::{Folder, column};

const PARTS: [&str; 7] = ["isoforms", "unspliced", "dna", "neighbours", "other_strand", "other_loci", "unknown"];

/// Exons at `start`, and 3,500 and 6,700 nt on.
fn gene(id: &str, start: u32) -> Rna {
    Rna::new(id, start, &[500, 200, 1300], 3000)
}

fn faults(it: &mut Sequencer) -> Folder {
    it.background(40).add(&gene("clean", 20_001), 500.0).annotate(&gene("silent", 40_001));
    it.add(&gene("nascent", 60_001), 500.0).express(&gene("", 60_001).unspliced("pre-mRNA"), 200.0);
    it.add(&gene("host", 80_001), 500.0).express(&Rna::new("pile", 81_501, &[600], 0), 3000.0);
    it.add(&gene("opposed", 100_001), 500.0).express(&Rna::new("antisense", 106_701, &[1300], 0).on('-'), 400.0);
    it.add(&gene("skipper", 120_001), 500.0).express(&gene("", 120_001).skipping("novel"), 500.0);
    it.annotate(&Rna::new("shadowed", 146_901, &[900], 0)).add(&gene("neighbour", 140_001), 500.0);
    let (original, copy) = (gene("original", 160_001), gene("copy", 180_001));
    it.annotate(&original).annotate(&copy);
    for cut in it.cuts(&original, 500.0) {
        it.fragment(&[&original, &copy][..if cut.0 < 700 { 1 } else { 2 }], cut);
    }
    let folder = it.library.folder();
    folder.output(&format!("{COUNT} --sample 'a \"b\"' > s; nurd-solve --genes --fates fates --tracks t s > genes"));
    folder
}

/// The reads whose CIGAR has an intron of this length, that start in a range of chr1, and pass it by more than `ignored`.
fn reads_across(it: &Sequencer, intron: u32, starts: RangeInclusive<u32>, ignored: u32) -> f64 {
    let records = it.library.sam.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let across = records.filter(|row| row[2] == "chr1" && starts.contains(&row[3].parse().unwrap())).filter(|row| {
        let blocks = row[5].trim_end_matches('M').split_once(&format!("M{intron}N"));
        blocks.is_some_and(|(left, right)| [left, right].iter().all(|block| block.parse::<u32>().unwrap() > ignored))
    });
    across.count() as f64
}

#[test]
fn the_fates_name_each_genes_fault() {
    on_seeds(|mut it| {
        let folder = faults(&mut it);
        let (fates, truth) = (folder.output("cat fates"), &it.fragments);
        let fate = |gene: &str, name| column(&fates, name)[gene];
        for (gene, count) in column(&folder.output("cat genes"), "expected_count") {
            assert_near(fate(&gene, "isoforms"), count, 0.01);
            assert_near(PARTS.map(|part| fate(&gene, part)).iter().sum(), fate(&gene, "fragments"), 0.01);
        }
        assert_eq!(["fragments", "isoforms"].map(|name| fate("clean", name)), [truth["clean"]; 2]);
        assert_eq!(fate("silent", "fragments"), 0.0);
        assert_near(fate("nascent", "unspliced") / truth["pre-mRNA"], 1.0, 0.05);
        assert_near(fate("host", "unknown") / truth["pile"], 1.0, 0.02);
        assert_near(fate("opposed", "other_strand") / truth["antisense"], 1.0, 0.02);
        assert_within(fate("shadowed", "neighbours") / fate("shadowed", "fragments"), 0.85..=1.0);
        assert_within(fate("copy", "other_loci") / fate("copy", "fragments"), 0.85..=1.0);

        let reads = reads_across(&it, 3000, 20_001..=28_000, 3);
        assert_eq!(fate("clean", "junction_reads"), reads);
        assert_near(fate("clean", "expected_junction_reads"), reads, 4.0 * reads.sqrt());
        assert_within(fate("clean", "junctions_explained"), 0.7..=1.0);
        assert_eq!(fate("clean", "novel_junction_reads"), 0.0);
        assert_eq!(fate("skipper", "novel_junction_reads"), reads_across(&it, 6200, 120_001..=128_000, 8));
        assert_within(fate("skipper", "junctions_explained"), 0.3..=0.8);
        assert!(fate("silent", "junctions_explained").is_nan());
    });
}

#[test]
fn the_fates_show_dna() {
    let mut it = Sequencer::new(1);
    for gene in 0..20 {
        it.add(&Rna::new(&format!("s{gene}"), 5000 + 10_000 * gene, &[2000], 0), 500.0);
    }
    let dna = Rna::new("dna", 1, &[210_000], 0);
    it.express(&dna, 25.0).express(&dna.on('-'), 25.0);
    let fates = it.library.folder().output(&format!("{COUNT} | nurd-solve --fates fates > table; cat fates"));
    // At 0.05 fragments a base, those that fit a gene with up to 96 nt of overrun at each end.
    assert_near(column(&fates, "dna").values().sum::<f64>() / 20.0, 0.05 * (2000.0 + 192.0 - 250.0), 12.0);
}

/// The ends that a track has within a range of chr1.
fn ends(track: &str, range: RangeInclusive<u32>) -> f64 {
    let rows = track.lines().filter_map(|line| line.strip_prefix("chr1\t"));
    let overlaps = rows.map(|row| {
        let [start, end, value] = row.split('\t').map(|it| it.parse().unwrap()).collect::<Vec<f64>>()[..] else {
            panic!("{row}")
        };
        value * (end.min(f64::from(*range.end())) - start.max(f64::from(range.start() - 1))).max(0.0)
    });
    overlaps.sum()
}

#[test]
fn the_tracks_hold_two_ends_for_each_pair() {
    on_seeds(|mut it| {
        let folder = faults(&mut it);
        let [observed, fitted] = ["observed", "fitted"].map(|name| folder.output(&format!("cat t.{name}.bedGraph")));
        assert!(observed.starts_with("track type=bedGraph name=\"a _b_ observed\" description=\""));
        let pairs = |track, range| ends(track, range) / 2.0;
        for (track, tolerance) in [(&observed, 0.001), (&fitted, 0.02)] {
            assert_near(pairs(track, 20_001..=28_000) / it.fragments["clean"], 1.0, tolerance);
            // Its intron and a silent gene are empty, to the base.
            assert_eq!([pairs(track, 20_501..=23_500), pairs(track, 30_000..=50_000)], [0.0; 2]);
            assert!(pairs(track, 20_500..=20_500) > 0.0 && pairs(track, 23_501..=23_501) > 0.0);
            // 200 molecules give 0.2 fragments a base.
            assert_near(pairs(track, 60_801..=63_200), 480.0, 80.0);
        }
        // A pile is observed, but not fitted.
        assert_near(pairs(&observed, 80_501..=83_500) / it.fragments["pile"], 1.0, 0.001);
        assert_within(pairs(&fitted, 80_501..=83_500), 0.0..=10.0);
    });
}

#[test]
fn fates_and_tracks_leave_the_table_as_it_is_and_need_the_fragment_model() {
    let folder = faults(&mut Sequencer::new(1));
    folder.output("nurd-solve --genes s | cmp - genes");
    folder.output("nurd-lbc s | nurd-solve --threads 1 --fates again --tracks u > table");
    folder.output("cmp fates again; cmp {t,u}.observed.bedGraph; cmp {t,u}.fitted.bedGraph");
    for option in ["--fates", "--tracks"] {
        folder.refuses(&format!("nurd-solve --model urd {option} new s"), "need the fragment or the long model");
    }
    assert_eq!(folder.output("find . -name '*new*'"), "");
}
