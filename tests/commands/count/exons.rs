//! The papers' counts.

use super::*;

#[test]
fn a_read_counts_where_its_five_prime_end_lies_in_every_gene_there() {
    let folder = Folder::new();
    let gtf = [
        isoform("long", "G", "chr1", '+', &[(101, 300), (501, 700)]),
        isoform("short", "G", "chr1", '+', &[(201, 300)]),
        isoform("back", "H", "chr1", '-', &[(281, 330), (601, 650)]),
    ];
    let reads = [
        "last_base 0 chr1 200 5S45M",
        "first_base 0 chr1 201 50M",
        "spliced 16 chr1 291 10M200N40M",
        "pair 99 chr1 281 20M = 601",
        "pair 147 chr1 601 50M = 281",
        "intron 0 chr1 331 50M",
        "multi 0 chr1 101 50M NH:i:2",
    ];
    let stream = folder.write("genes.gtf", gtf.concat()).write("reads", sam(&reads)).output(&format!("{COUNT} reads"));
    let expected = [("G", 101, [1, 0]), ("G", 201, [2, 0]), ("G", 501, [1, 1]), ("H", 281, [0, 1]), ("H", 601, [0, 1])];
    assert_eq!(exon_counts(&stream), expected.map(|(gene, start, reads)| ((gene.into(), start), reads)).into());
    assert!(rows(&stream, "meta").contains(&vec!["reads", "6"]));
    // H's 5' end is at 650, and 281 is its last base.
    let bins: Vec<_> = rows(&stream, "bin").into_iter().filter(|row| row[2..] != ["0", "0"]).collect();
    assert_eq!(bins, [["H", "1", "0", "1"], ["H", "10", "0", "1"]]);
}

#[test]
fn bins_are_tenths_from_the_five_prime_end() {
    let exons = [(101, 107), (201, 201), (301, 315)];
    let bases: Vec<u32> = exons.iter().flat_map(|&(start, end)| start..=end).collect();
    // The nth base has n reads.
    let reads: Vec<_> = (1..).zip(&bases).flat_map(|(n, at)| vec![format!("r 0 chr1 {at} 1M"); n]).collect();
    for (strand, column) in [('+', 2), ('-', 3)] {
        let mut expected = [0; 10];
        for index in 0..bases.len() {
            let distance = if strand == '+' { index } else { bases.len() - 1 - index };
            expected[10 * distance / bases.len()] += index + 1;
        }
        let folder = Folder::new();
        folder.write("genes.gtf", isoform("T", "G", "chr1", strand, &exons)).write("reads", sam(&reads));
        let stream = folder.output(&format!("{COUNT} reads"));
        let bins: Vec<usize> = rows(&stream, "bin").iter().map(|row| row[column].parse().unwrap()).collect();
        assert_eq!(bins, expected);
    }
}

#[test]
fn the_end_of_the_longest_contig_counts() {
    let (folder, last) = (Folder::new(), i32::MAX as u32);
    let reads = format!("@SQ\tSN:chr1\tLN:{last}\n{}", sam(&[format!("r 16 chr1 {} 50M", last - 49)]));
    folder.write("genes.gtf", isoform("T", "G", "chr1", '+', &[(last - 999, last)])).write("reads", reads);
    let stream = folder.output(&format!("{COUNT} reads"));
    assert_eq!(exon_counts(&stream), [(("G".into(), last - 999), [0, 1])].into());
    assert_eq!(fates(&stream, "fragments"), "isoform 1");
}
