//! Fragments that would count twice.

use super::*;

#[test]
fn one_file_is_refused_under_any_second_name() {
    let folder = three_genes();
    folder.write("reads", sam(&["r 0 chr1 201 50M"])).output("ln reads hard; ln -s reads soft");
    for again in ["reads", "./reads", "hard", "soft", "- < reads"] {
        folder.refuses(&format!("{COUNT} reads {again}"), "are one file");
    }
}

#[test]
fn a_copy_in_another_order_and_format_is_refused_but_another_lane_is_not() {
    let lane = |seed| sam(&(0..1000).map(|n| format!("r{n} 0 chr1 {} 50M", 101 + n * seed % 900)).collect::<Vec<_>>());
    let folder = three_genes();
    let backwards: String = lane(7).split_inclusive('\n').rev().collect();
    folder
        .write("one", lane(7))
        .write("two", lane(11))
        .write("copy", bgzf(&raw_bam(&(HEADER.to_owned() + &backwards)), 9999));
    assert_eq!(fates(&folder.output(&format!("{COUNT} one two")), "fragments"), "isoform 2000");
    folder.refuses(&format!("{COUNT} one two copy"), "copy holds the same alignments as one");
}

#[test]
fn mates_that_were_aligned_as_single_reads_are_refused() {
    let reads = |contig| {
        sam(&(3..33)
            .flat_map(|n| [format!("r{n}/1 0 chr1 201 50M"), format!("r{n}/2 16 {contig} 401 50M")])
            .collect::<Vec<_>>())
    };
    three_genes().write("reads", reads("chr1")).refuses(&format!("{COUNT} reads"), "aligned as single reads");
    assert_eq!(
        fates(&three_genes().write("reads", reads("chr2")).output(&format!("{COUNT} reads")), "fragments"),
        "isoform 60"
    );
}

#[test]
fn flagged_duplicates_are_reported() {
    let reads = sam(&["a 0 chr1 201 50M", "b 0 chr1 301 50M", "c 0 chr1 401 50M", "d 1024 chr1 201 50M"]);
    let said = |options| three_genes().write("reads", &reads).run(&format!("{COUNT} {options} reads")).stderr;
    assert!(said("").contains("1 (25.0%) are flagged as duplicates, and kept"));
    assert!(said("--ignore-duplicates").contains("left out: 1 (25.0%) duplicates"));
}
