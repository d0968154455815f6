//! Which records make up a fragment, under each aligner's conventions.

use super::*;

const PAIR: [&str; 2] = ["p 99 chr1 201 50M = 401", "p 147 chr1 401 50M = 201"];

#[test]
fn pairs_and_single_reads_mix() {
    let others = ["q 99 chr1 211 50M = 411", "s 0 chr1 301 50M", "q 147 chr1 411 50M = 211"];
    assert_fragments(&[&PAIR[..], &others].concat(), "isoform 3");
    assert_fragments(&["w 99 chr1 201 50M = 201", "w 147 chr1 201 50M = 201"], "isoform 1");
}

#[test]
fn an_orphan_counts_as_a_single_read_and_is_reported() {
    let orphans = ["a 99 chr1 201 50M = 401", "b 147 chr1 401 50M = 201"];
    assert_eq!(classes(&orphans), classes(&["a 0 chr1 201 50M", "b 153 chr1 401 50M"]));
    let outcome = three_genes().write("reads", sam(&orphans)).run(&format!("{COUNT} reads"));
    assert!(outcome.stderr.contains("2 (100.0%) are flagged as pairs but their mate is missing"), "{}", outcome.stderr);
}

#[test]
fn names_of_mates_may_differ_by_a_suffix() {
    for [first, second] in [["r7.1", "r7.2"], ["r7/1", "r7/2"], ["r7.2", "r7.1"], ["r.1", "r.1"]] {
        assert_eq!(classes(&[&PAIR[0].replace('p', first), &PAIR[1].replace('p', second)]), classes(&PAIR));
    }
    assert_fragments(&["run.1 0 chr1 201 50M", "run.2 16 chr1 401 50M"], "isoform 2");
    assert_fragments(&["run.1 99 chr1 201 50M = 301", "run.2 147 chr1 401 50M = 251"], "isoform 2");
}

#[test]
fn multi_mapped_spots_of_a_run_stay_apart_and_mates_stay_together() {
    let two_places = |first: &str, second: &str, at: u32| {
        [(0, at), (256, at + 5000)].map(|(flag, at)| {
            let mate = at + 100;
            [
                format!("{first} {} chr1 {at} 50M = {mate} NH:i:2", flag + 99),
                format!("{second} {} chr1 {mate} 50M = {at} NH:i:2", flag + 147),
            ]
        })
    };
    let records = [two_places("run.1", "run.1", 201), two_places("run.2", "run.2", 301), two_places("r.1", "r.2", 401)];
    let records: Vec<_> = records.iter().flatten().flatten().map(String::as_str).collect();
    assert_fragments(&records, "isoform 3");
}

#[test]
fn places_that_share_positions_are_paired_by_hit_index_or_else_by_flag() {
    let places = |tags: [&str; 2]| {
        let records = [
            format!("m 99 chr1 201 50M = 401 NH:i:2{}", tags[0]),
            format!("m 147 chr1 401 50M = 201 NH:i:2{}", tags[0]),
            format!("m 355 chr1 201 25M90N25M = 401 NH:i:2{}", tags[1]),
            format!("m 403 chr1 401 25M9N25M = 201 NH:i:2{}", tags[1]),
        ];
        classes(&records.each_ref().map(String::as_str))
    };
    // The spliced place fits nothing, and would spoil the other if their mates were swapped.
    assert_eq!(places([" HI:i:1", " HI:i:2"]), classes(&PAIR));
    assert_eq!(places(["", ""]), classes(&PAIR));
}

#[test]
fn a_fragment_weighs_one_whatever_its_records() {
    let cases: [&[&str]; 11] = [
        // Both of 0x40 and 0x80 mark a middle segment, and each segment points at the next.
        &["r 65 chr1 201 50M = 301", "r 193 chr1 301 50M = 401", "r 145 chr1 401 50M = 201"],
        &["r 225 chr1 201 50M = 401", "r 209 chr1 401 50M = 201"],
        &["r 0 chr1 201 50M", "r 256 chr1 5201 50M"],
        &["r 256 chr1 201 50M NH:i:3"],
        &["r 0 chr1 201 50M NH:i:3", "r 256 chr2 201 50M NH:i:3"],
        &["r 0 chr1 201 30M20S", "r 2048 chr1 5201 30H20M"],
        &["r 97 chr1 201 50M chr2 301", "r 145 chr2 301 50M chr1 201"],
        // HISAT2 gives mates that it aligned apart their own NH.
        &["r 97 chr1 201 50M = 401 NH:i:1", "r 145 chr1 401 50M = 201 NH:i:2", "r 401 chr2 401 50M chr1 201 NH:i:2"],
        // STAR may place either mate alone.
        &["r 73 chr1 201 50M NH:i:2 HI:i:1", "r 393 chr2 201 50M NH:i:2 HI:i:2"],
        &["r 33 chr1 201 50M = 401", "r 17 chr1 401 50M = 201"],
        // Clipping tools leave PNEXT stale.
        &["r 99 chr1 201 50M = 399", "r 147 chr1 401 2S48M = 201"],
    ];
    cases.iter().for_each(|records| assert_fragments(records, "isoform 1"));
}

#[test]
fn reads_without_names_are_not_merged() {
    assert_fragments(&["* 0 chr1 201 50M NH:i:2", "* 0 chr1 301 50M NH:i:2", "* 256 chr2 201 50M NH:i:2"], "isoform 2");
}

#[test]
fn clips_and_short_indels_are_no_introns() {
    let records =
        ["5S45M", "45M5S", "20M2D30M", "20M1I29M", "20=1X29=", "3H20M0N30M"].map(|c| format!("r 0 chr1 201 {c}"));
    assert_fragments(&records.each_ref().map(String::as_str), "isoform 6");
    assert_fragments(&["r 0 chr1 201 20M50N30M"], "no_isoform 1");
}

#[test]
fn every_record_and_fragment_has_one_fate() {
    let records = [
        "unique 0 chr1 201 50M",
        "unique 2048 chr1 901 50M",
        "qc 611 chr1 201 50M = 401",
        "qc 659 chr1 401 50M = 201",
        "lost 77 * 0 *",
        "lost 141 * 0 *",
        "half 73 chr1 201 50M = 201",
        "half 133 chr1 201 * = 201",
        "between 0 chr1 50001 50M",
        "elsewhere 0 other 201 50M",
        // Picard marks only the primary record of a duplicate.
        "copy 1024 chr1 201 50M NH:i:2",
        "copy 256 chr2 201 50M NH:i:2",
    ];
    let (kept, ignored) = (stream(&records), stream_with("--ignore-duplicates", &records));
    let others = "qc_failed 2, secondary 1, supplementary 1, unique 4, unmapped 3";
    assert_eq!(fates(&kept, "records"), format!("multi_mapped 1, {others}"));
    assert_eq!(fates(&ignored, "records"), format!("duplicate 1, {others}"));
    let others = "qc_failed 1, unannotated_contig 1, unmapped 1";
    assert_eq!(fates(&kept, "fragments"), format!("intergenic 1, isoform 3, {others}"));
    assert_eq!(fates(&ignored, "fragments"), format!("duplicate 1, intergenic 1, isoform 2, {others}"));
}

#[test]
fn names_are_scoped_to_their_file() {
    let folder = three_genes();
    folder.write("one", sam(&PAIR[..1])).write("two", sam(&PAIR[1..]));
    let stream = folder.output(&format!("{COUNT} --sample 'left lobe' one - < two"));
    assert_eq!(fates(&stream, "fragments"), "isoform 2");
    assert!(rows(&stream, "meta").contains(&vec!["sample", "left lobe"]));
}
