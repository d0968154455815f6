//! Which places a fragment has where NH is absent, wrong, or shared with another lane's read.

use super::*;

const TWO_PLACES: [&str; 2] = ["r 0 chr1 201 50M NH:i:2", "r 256 chr2 201 50M NH:i:2"];

#[test]
fn without_nh_the_places_that_score_best_count_as_if_nh_listed_them() {
    let tied = ["r 0 chr1 201 50M MAPQ:0 AS:i:-3", "r 256 chr2 201 50M MAPQ:255 AS:i:-3"];
    assert_eq!(stream(&tied), stream(&TWO_PLACES));
    assert_eq!(classes(&[tied[0], tied[1], "r 256 chr1 5201 50M AS:i:-4"]), classes(&TWO_PLACES));
    // STAR's AllBestScore.
    assert_eq!(classes(&["r 0 chr1 201 50M MAPQ:3 AS:i:49", "r 0 chr2 201 50M MAPQ:3 AS:i:49"]), classes(&TWO_PLACES));

    let alone = classes(&["r 0 chr1 201 50M"]);
    assert_eq!(classes(&["r 0 chr1 201 50M MAPQ:1 AS:i:50", "r 256 chr2 201 50M AS:i:45"]), alone);
    assert_eq!(classes(&["r 0 chr1 201 50M MAPQ:4 AS:i:50", "r 256 chr2 201 50M AS:i:50"]), alone);
    assert_eq!(stream(&["r 0 chr1 201 50M MAPQ:0"]), stream(&["r 0 chr1 201 50M"]));
    assert_fragments(&["r 256 chr1 201 50M MAPQ:0"], "");
}

#[test]
fn pairs_without_nh_are_joined_at_each_place_and_scored_together() {
    let primary = ["p 99 chr1 201 50M = 401 MAPQ:0 AS:i:50", "p 147 chr1 401 50M = 201 MAPQ:0 AS:i:45"];
    let both = classes(&[
        "p 99 chr1 201 50M = 401 NH:i:2",
        "p 147 chr1 401 50M = 201 NH:i:2",
        "p 355 chr2 201 50M = 401 NH:i:2",
        "p 403 chr2 401 50M = 201 NH:i:2",
    ]);
    // bowtie2's point at each other; bwa's and minimap2's, at the mate's primary record.
    for contig in ["=", "chr1"] {
        let others =
            [format!("p 353 chr2 201 50M {contig} 401 AS:i:45"), format!("p 401 chr2 401 50M {contig} 201 AS:i:50")];
        assert_eq!(classes(&[primary[0], primary[1], &others[0], &others[1]]), both);
        assert_eq!(classes(&[primary[0], primary[1], &others[1]]), classes(&primary));
        let sure = primary[0].replace("MAPQ:0", "MAPQ:40");
        assert_eq!(classes(&[&sure, primary[1], &others[0], &others[1]]), classes(&primary));
    }
    let listed = [0, 1].map(|mate| format!("{} XA:Z:chr2,{},50M,0;", primary[mate], ["+201", "-401"][mate]));
    assert_eq!(classes(&[&listed[0], &listed[1]]), both);
}

#[test]
fn bwas_xa_tag_gives_the_places_that_are_as_good() {
    let with = |tags: &str| classes(&[&format!("r 0 chr1 201 50M MAPQ:0 {tags}")]);
    assert_eq!(
        with("AS:i:45 XS:i:45 XA:Z:chr1,+5201,50M,2;chr2,+201,50M,1;chr1,+5301,40M10S,0;"),
        classes(&TWO_PLACES)
    );
    for worse in ["AS:i:50 XS:i:45 XA:Z:chr2,+201,50M,1;", "NM:i:0 XA:Z:chr2,+201,50M,1;", "XA:i:0", "XA:Z:other"] {
        assert_eq!(with(worse), with("AS:i:50"), "{worse}");
    }
}

#[test]
fn more_records_than_nh_says_are_still_one_fragment() {
    let three = |nh| ["0 chr1 201", "256 chr2 201", "256 chr1 5201"].map(|at| format!("r {at} 50M NH:i:{nh}"));
    let [too_few, right] = [2, 3].map(|nh| stream(&three(nh).each_ref().map(String::as_str)));
    assert_eq!(too_few, right);
    assert_fragments(&three(1).each_ref().map(String::as_str), "isoform 1");
    assert_fragments(&["r 0 chr1 201 50M NH:i:2", "r 0 chr2 201 50M NH:i:2"], "isoform 1");
}

#[test]
fn lanes_that_share_names_stay_apart() {
    let lanes = |names: [&str; 2], tags: [&str; 2]| {
        let places = [["0 chr1 201", "256 chr2 201"], ["0 chr1 5201", "256 chr2 701"]];
        let records =
            [0, 1].map(|lane| places[lane].map(|at| format!("{} {at} 50M NH:i:2{}", names[lane], tags[lane])));
        stream(&records.iter().flatten().map(String::as_str).collect::<Vec<_>>())
    };
    assert_eq!(lanes(["r", "r"], [" RG:Z:1", " RG:Z:2"]), lanes(["a", "b"], ["", ""]));
    assert_eq!(fates(&lanes(["r", "r"], ["", ""]), "fragments"), "isoform 2");
    assert_fragments(&["r 99 chr1 201 50M = 301 RG:Z:1", "r 147 chr1 401 50M = 251 RG:Z:2"], "isoform 2");

    let read = |bases| format!("r\t0\tchr1\t201\t0\t4M\t*\t0\t0\t{bases}\t*\n");
    let stream = three_genes().write("reads", read("ACGT") + &read("AAAA")).output(&format!("{COUNT} reads"));
    assert_eq!(fates(&stream, "fragments"), "isoform 2");
}

#[test]
fn what_removed_duplicates_leave_behind_is_not_counted_but_what_a_region_cut_off_is() {
    let many = |name: &str, at: &str| (0..5).map(|n| format!("{name}{n} {at} 50M NH:i:2")).collect::<Vec<_>>();
    let count =
        |groups: &[Vec<String>]| three_genes().write("reads", sam(&groups.concat())).run(&format!("{COUNT} reads"));
    let (kept, left) = ([many("r", "0 chr1 201"), many("r", "256 chr2 201")].concat(), many("gone", "256 chr2 201"));
    let outcome = count(&[kept.clone(), left.clone()]);
    assert_eq!(fates(&outcome.stdout, "fragments"), "duplicate 5, isoform 5");
    assert!(outcome.stderr.contains("5 (50.0%) have only secondary records"), "{}", outcome.stderr);
    assert_eq!(fates(&count(&[kept, left, many("cut", "0 chr2 201")]).stdout, "fragments"), "isoform 15");
}

#[test]
fn records_that_wait_on_disk_give_the_same_stream_as_in_memory() {
    const READS: usize = 300_000;
    let place = |flag, contig| {
        (0..READS).map(move |n| format!("{n}\t{flag}\t{contig}\t{}\t0\t50M\t*\t0\t0\t*\t*\n", 101 + n % 900))
    };
    let folder = three_genes();
    folder.write("reads", place(0, "chr1").chain(place(256, "chr2")).collect::<String>());
    let stream = folder.output(&format!("{COUNT} reads"));
    assert_eq!(fates(&stream, "records"), format!("multi_mapped {READS}, secondary {READS}"));
    assert_eq!(fates(&stream, "fragments"), format!("isoform {READS}"));
    assert!(folder.output(&format!("TMPDIR=absent {COUNT} reads")) == stream);
}
