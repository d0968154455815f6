//! Input that is cut, broken or of another kind.

use super::*;

const GOOD: &str = "r\t0\tchr1\t201\t60\t4M\t*\t0\t0\tACGT\tIIII\tAS:i:4\tNH:i:1\n";

#[track_caller]
fn refused(input: impl AsRef<[u8]>, cause: &str) {
    three_genes().write("reads", input).refuses(&format!("{COUNT} --threads 3 reads"), cause);
}

#[test]
fn a_bam_cut_anywhere_is_refused() {
    let (folder, raw) = (three_genes(), raw_bam(&(HEADER.to_owned() + GOOD)));
    let bam = bgzf(&raw, 100);
    for size in 1..bam.len() {
        folder.write("reads", &bam[..size]).refuses(&format!("{COUNT} reads"), "reads: the file is truncated");
    }
    refused(bgzf(&raw[..raw.len() - 1], 100), "record 1: the file is truncated");
    refused(bgzf(&raw[..20], 100), "inside the BAM header");
    refused([&bam[..], &bam].concat(), "record 2: a second BAM file starts here");
    folder.write("reads", GOOD).refuses(&format!("gzip < reads | head -c 40 | {COUNT}"), "truncated");
}

#[test]
fn damage_to_a_bam_is_refused_or_harmless() {
    let (folder, raw) = (three_genes(), raw_bam(&(HEADER.to_owned() + GOOD)));
    for at in raw_bam(HEADER).len()..raw.len() {
        let mut damaged = raw.clone();
        damaged[at] ^= 0xff;
        let outcome = folder.write("reads", bgzf(&damaged, 100)).run(&format!("{COUNT} reads"));
        assert!(outcome.status == 0 || (outcome.status == 1 && outcome.stdout.is_empty()), "{}", outcome.stderr);
    }
    let mut bam = bgzf(&raw, 1000);
    bam[30] ^= 1;
    refused(bam, "checksum");
}

#[test]
fn a_broken_line_is_named_with_its_field() {
    let faults = [
        ("\t0\tchr1", "\tpP\tchr1", "FLAG"),
        ("chr1", "chr9", "RNAME: contig \"chr9\" is not in the header"),
        ("201", "-1", "POS"),
        ("201", "2147483648", "POS is 2147483648, and the limit"),
        ("4M", "4Q", "CIGAR \"4Q\" is malformed"),
        ("4M", "5M", "CIGAR covers 5 bases, but SEQ has 4"),
        ("IIII\tAS:i:4\tNH:i:1", "II", "SEQ has 4 bases, but QUAL has 2"),
        ("NH:i:1", "NH:Z:one", "NH is not an integer"),
        ("NH:i:1", "NH:i:-1", "NH is not an integer of 0 or more"),
        ("\t", " ", "SAM needs tabs"),
        (GOOD, "r\t0\tchr1\t20\n", "a SAM record has 11 or more"),
        (GOOD, HEADER, "a header line comes after alignments"),
    ];
    for (good, bad, cause) in faults {
        refused([HEADER, GOOD, &GOOD.replace(good, bad), GOOD].concat(), &format!("reads: line 5: {cause}"));
    }
}

#[test]
fn the_first_fault_of_a_long_file_is_the_one_named() {
    refused([GOOD.repeat(31_000), "broken\n".repeat(200_000)].concat(), "line 31001: ");
    refused([GOOD, &"A".repeat(18 << 20)].concat(), "line 2: it is longer than 16777216 bytes");
}

#[test]
fn other_formats_are_told_what_to_do() {
    refused([&b"CRAM\x02\x01"[..], &[0; 20]].concat(), "this is CRAM 2.1");
    refused("@read 1\nACGT\n+\nIIII\n", "this is FASTQ");
    refused(">chr1\nACGT\n", "this is FASTA");
    for header in ["", HEADER] {
        refused([header, GOOD, GOOD].concat().replace('\n', "\r"), "line 1: lines end in a bare carriage return");
    }
    refused("", "the input is empty");
    three_genes().write("reads", "@r\nAC\n+\nII\n").refuses(&format!("gzip < reads | {COUNT}"), "this is FASTQ");
    three_genes().refuses(&format!("{COUNT} absent.bam"), "absent.bam");
}

#[test]
fn long_reads_among_short_ones_are_refused_but_a_stray_one_is_left_out() {
    let long = sam(&["long 0 chr1 101 900M101S"]);
    refused(GOOD.repeat(9) + &long, "mixes long and short reads");
    let stream = three_genes().write("reads", GOOD.repeat(200) + &long).output(&format!("{COUNT} reads"));
    assert_eq!(fates(&stream, "fragments"), "isoform 200, long 1");
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = three_genes();
    for arguments in ["reads", "-a - -", "-a genes.gtf --threads 0", "-a genes.gtf --fragment-length 200"] {
        assert_eq!(folder.run(&format!("nurd-count {arguments}")).status, 2, "{arguments}");
    }
}

#[test]
fn a_locus_past_the_limit_of_isoforms_is_refused() {
    let isoform = |id| format!("G\tT{id}\tchr1\t+\t100\t900\t100\t100\t1\t100,\t900,\n");
    let folder = three_genes();
    folder.write("crowd", (0..50_001).map(isoform).collect::<String>()).write("reads", GOOD);
    folder.refuses("nurd-count -a crowd reads | nurd-solve", "crowd: 50001 isoforms overlap one another at chr1:8-993");
}
