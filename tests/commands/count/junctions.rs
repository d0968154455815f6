//! Introns as aligners write them, or fail to.

use super::*;

/// `long` and `skip` differ by an exon. `near` and `far` have acceptors three bases apart.
fn spliced_genes() -> Folder {
    let folder = Folder::new();
    let gtf = [
        isoform("long", "g", "chr1", '+', &[(101, 400), (601, 700), (901, 1200)]),
        isoform("skip", "g", "chr1", '+', &[(101, 400), (901, 1200)]),
        isoform("near", "h", "chr2", '+', &[(101, 400), (601, 900)]),
        isoform("far", "h", "chr2", '+', &[(101, 400), (604, 900)]),
    ];
    folder.write("genes.gtf", gtf.concat());
    folder
}

fn counted(records: &[&str]) -> Vec<String> {
    model_rows(&spliced_genes().write("reads", sam(records)).output(&format!("{COUNT} reads")))
}

#[test]
fn a_junction_that_is_a_little_off_counts_as_the_annotated_one() {
    let exact = counted(&["r 0 chr1 371 30M500N30M"]);
    assert_ne!(exact, counted(&["r 0 chr1 371 30M200N30M"]));
    for cigar in ["30=500D30=", "29=500N31=", "22M500D38M", "38M500N22M", "29M501N30M", "30M498N2D30M", "30M498N32M"] {
        assert_eq!(counted(&[&format!("r 0 chr1 371 {cigar}")]), exact, "{cigar}");
    }
    for novel in ["30M503N27M", "14M500N46M", "30M400D30M"] {
        let rows = counted(&[&format!("r 0 chr1 371 {novel}")]);
        assert!(rows.iter().all(|row| !row.starts_with("class")), "{novel}");
    }
    let pair = |cigar| counted(&["p 99 chr1 201 50M = 371", &format!("p 147 chr1 371 {cigar} = 201")]);
    assert_eq!(pair("28=200D32="), pair("30M200N30M"));
}

#[test]
fn sites_that_lie_close_together_stay_apart() {
    let read = |cigar| counted(&[&format!("r 0 chr2 371 {cigar}")]);
    assert_ne!(read("30M200N33M"), read("30M203N30M"));
    assert_eq!(read("27M200D36M"), read("30M200N33M"));
    assert_eq!(read("27M203D33M"), read("30M203N30M"));
    assert_eq!(read("30M202N31M"), read("30M203N30M"));
}

#[test]
fn a_deletion_that_is_no_intron_stays_one() {
    assert_eq!(counted(&["r 0 chr1 201 20M30D30M"]), counted(&["r 0 chr1 201 80M"]));
    assert_eq!(counted(&["r 0 chr1 331 20M20D30M499D31M"]), counted(&["r 0 chr1 331 70M500N30M"]));
}

#[test]
fn an_end_that_was_forced_into_an_intron_is_clipped() {
    assert_eq!(counted(&["r 0 chr1 341 60=3X1=4X2=2I1=5X"]), counted(&["r 0 chr1 341 60M18S"]));
    assert_eq!(counted(&["r 0 chr1 851 2=3X1=40D4X60="]), counted(&["r 0 chr1 901 10S60M"]));
    assert_eq!(counted(&["r 0 chr1 201 1X30=2X27="]), counted(&["r 0 chr1 201 60M"]));
}

#[test]
fn reads_that_were_split_at_their_junctions_are_refused() {
    let piece = |n| {
        [
            format!("r{n} 0 chr1 371 30M30S SA:Z:chr1,601,+,30S30M,60,0;"),
            format!("r{n} 2048 chr1 601 30S30M SA:Z:chr1,371,+,30M30S,60,0;"),
        ]
    };
    let (folder, split) = (spliced_genes(), sam(&(0..10).flat_map(piece).collect::<Vec<_>>()));
    let script = format!("{COUNT} reads");
    folder.write("reads", &split).refuses(&script, "10 reads are cut in two at an annotated intron");
    assert_eq!(fates(&folder.output(&format!("{script} --force")), "fragments"), "isoform 10");
    folder.write("reads", split.replace("601", "651")).output(&script);

    let marked = format!("{HEADER}@PG\tID:GATK SplitNCigarReads\n{}", sam(&["r 0 chr1 371 30M230H"]));
    for file in [marked.clone().into(), bgzf(&raw_bam(&marked), 999)] {
        folder.write("reads", file).refuses(&script, "reads: GATK's SplitNCigarReads has cut");
    }
}

#[test]
fn an_aligner_that_cannot_splice_is_refused() {
    let with_every_fifth = |cigar: &str| {
        let read = |n| {
            if n % 5 == 0 { format!("r{n} 0 chr1 351 {cigar}") } else { format!("r{n} 0 chr1 {} 100M", 101 + n % 200) }
        };
        spliced_genes().write("reads", sam(&(0..2000).map(read).collect::<Vec<_>>())).run(&format!("{COUNT} reads"))
    };
    for lost in ["50M50S", "*"] {
        let Outcome { status, stderr, .. } = with_every_fifth(lost);
        assert!(status == 1 && stderr.contains("0 reads are spliced") && stderr.contains("`-N 1`"), "{stderr}");
    }
    let Outcome { status, stderr, .. } = with_every_fifth("50M");
    assert!(status == 0 && stderr.contains("warning: 0 reads are spliced"), "{stderr}");
    let Outcome { status, stderr, .. } = with_every_fifth("50M500N50M");
    assert!(status == 0 && !stderr.contains("warning"), "{stderr}");
    let Outcome { status, stderr, .. } = with_every_fifth("50M450N50M");
    assert!(status == 0 && stderr.contains("warning: 20% of the fragments in genes fit nothing"), "{stderr}");
}
