//! Alignments and annotations that name or measure their contigs differently.

use super::*;

fn with_gene_on(contig: &str, reads: &str) -> Folder {
    let folder = Folder::new();
    folder.write("genes.gtf", isoform("T1.2", "G", contig, '+', &[(101, 1100)])).write("reads", reads);
    folder
}

fn read_on(contig: &str) -> String {
    sam(&[format!("r 0 {contig} 201 50M")])
}

fn header(contigs: &[(&str, u32)]) -> String {
    contigs.iter().map(|(name, length)| format!("@SQ\tSN:{name}\tLN:{length}\n")).collect()
}

#[test]
fn usual_aliases_count_as_if_the_names_agreed() {
    let aliases = [["1", "chr1"], ["MT", "chrM"], ["Chr2L", "2L"], ["KI270706.1", "chr1_KI270706v1_random"]];
    let organelles = [["ChrC", "Pt"], ["ChrC", "chloroplast"], ["ChrM", "mitochondria"]];
    for [ours, theirs] in aliases.into_iter().chain(organelles).flat_map(|[a, b]| [[a, b], [b, a]]) {
        let expected = with_gene_on(ours, &read_on(ours)).output(&format!("{COUNT} reads"));
        for header in [String::new(), header(&[(theirs, 9000)])] {
            let outcome = with_gene_on(ours, &(header + &read_on(theirs))).run(&format!("{COUNT} reads"));
            assert_eq!(outcome.stdout, expected);
            assert!(outcome.stderr.contains(&format!("matched {theirs} with the annotation's {ours}")));
        }
    }
}

#[test]
fn an_alias_never_merges_two_contigs() {
    let reads = read_on("1") + &read_on("chr1");
    with_gene_on("chr1", &reads).refuses(&format!("{COUNT} reads"), "could both be the annotation's chr1");
    let folder = with_gene_on("chr1", &(header(&[("1", 9000), ("chr1", 9000)]) + &reads));
    assert_eq!(fates(&folder.output(&format!("{COUNT} reads")), "fragments"), "isoform 1, unannotated_contig 1");
}

#[test]
fn another_genome_is_refused_with_or_without_a_header() {
    for (contig, cause) in [("NC_000001.11", "share no contig"), ("T1.1|G|", "aligned to transcripts, such as T1.2")] {
        for header in [String::new(), header(&[(contig, 9000)])] {
            with_gene_on("chr1", &(header + &read_on(contig))).refuses(&format!("{COUNT} reads"), cause);
        }
    }
}

#[test]
fn genes_past_a_contigs_end_show_another_assembly() {
    for length in [100, 1099] {
        let folder = with_gene_on("1", &(header(&[("chr1", length)]) + &read_on("chr1")));
        folder.refuses(&format!("{COUNT} reads"), "another assembly than the alignments: T1.2 ends at 1100");
    }
    for (contig, length) in [("chr1", 1100), ("chrM", 1000)] {
        let folder = with_gene_on(contig, &(header(&[(contig, length)]) + &read_on(contig)));
        assert_eq!(fates(&folder.output(&format!("{COUNT} reads")), "fragments"), "isoform 1");
    }
}

#[test]
fn a_file_with_nothing_to_count_gives_a_stream_and_a_warning() {
    for (reads, warning) in [(String::new(), "no aligned reads"), (sam(&["r 0 chr1 9001 50M"]), "no fragment fits")] {
        let outcome = with_gene_on("chr1", &(HEADER.to_owned() + &reads)).run(&format!("{COUNT} reads"));
        assert!(outcome.status == 0 && outcome.stdout.ends_with("\nend\n") && outcome.stderr.contains(warning));
    }
}

#[test]
fn a_gene_across_a_circular_origin_gets_the_reads_on_both_sides() {
    let lines = ["region 1 9000 ID=c;Is_circular=true", "gene 8501 9500 ID=g", "CDS 8501 9500 ID=p;Parent=g"];
    let gff = lines.map(|line| {
        let (feature, attributes) = line.rsplit_once(' ').unwrap();
        format!("c\t.\t{}\t.\t+\t.\t{attributes}\n", feature.replace(' ', "\t"))
    });
    let folder = Folder::new();
    folder.write("genes.gtf", format!("##gff-version 3\n{}", gff.concat()));
    let count = |start: u32| {
        let (single, mate) = (start + 200, start + 50);
        let pair = [format!("p 99 c 8901 50M = {mate}"), format!("p 147 c {mate} 50M = 8901")];
        let singles =
            ["a 0 c 8701 50M".into(), format!("b 0 c {single} 50M"), "c 0 c 8981 50M".into(), "d 0 c 801 50M".into()];
        folder.write("reads", header(&[("c", 9000)]) + &sam(&pair) + &sam(&singles)).output(&format!("{COUNT} reads"))
    };
    assert_eq!(fates(&count(0), "fragments"), "intergenic 1, isoform 4");
    assert_eq!(count(0), count(9000));
}
