//! What a fragment fits, and how it is counted for the `fragment` model.

use super::*;
use crate::support::items;

#[test]
fn a_read_may_run_eight_bases_into_an_intron() {
    let folder = Folder::new();
    folder.write("genes.gtf", isoform("T", "G", "chr1", '+', &[(1001, 1400), (2001, 2400)]));
    for bases in 1..=10 {
        let (donor, acceptor) = (1351 + bases, 2001 - bases);
        let records = [
            format!("donor 0 chr1 {donor} 50M"),
            format!("acceptor 16 chr1 {acceptor} 50M"),
            format!("pair 99 chr1 {donor} 50M = 2101"),
            format!("pair 147 chr1 2101 50M = {donor}"),
        ];
        let stream = folder.write("reads", sam(&records)).output(&format!("{COUNT} reads"));
        let fitting = items(&stream, "class").into_iter().filter(|row| row[8] == "1");
        let fitting: u64 = fitting.map(|row| row[0].parse::<u64>().unwrap()).sum();
        let expected = if bases <= 8 { (3, "isoform 3") } else { (0, "unspliced 3") };
        assert_eq!((fitting, &*fates(&stream, "fragments")), expected, "{bases} bases");
    }
}

#[test]
fn counts_are_exact_on_both_sides_of_a_byte() {
    let folder = three_genes();
    for copies in [127, 128, 254, 255, 256, 382, 1000] {
        let bases = "GC".repeat(20) + &"A".repeat(10);
        let reads = format!("r\t0\tchr1\t501\t60\t50M\t*\t0\t0\t{bases}\t*\n").repeat(copies);
        // Through the reader too, which has its own small counters.
        let stream = folder.write("reads", reads).output(&format!("{COUNT} reads | nurd-merge -"));
        let (count, gc) = (copies.to_string(), (80 * copies).to_string());
        assert_eq!(Vec::from_iter(rows(&stream, "class").iter().map(|row| row[0])), [&count]);
        assert_eq!(
            Vec::from_iter(rows(&stream, "cell").iter().map(|row| &row[2..])),
            [[&count, "0", "0", "0", &gc, "0"]]
        );
    }
}

#[test]
fn each_of_many_nested_isoforms_is_found() {
    let folder = Folder::new();
    let exons = |number: u32| [(101, 200), (1001 + number, 2000 - number), (3001, 3100)];
    folder.write(
        "genes.gtf",
        String::from_iter((1..=300).map(|n| isoform(&format!("T{n}"), "G", "chr1", '+', &exons(n)))),
    );
    // Trimmed, read n starts on the first base of isoform n's middle exon.
    let reads = Vec::from_iter((1..=300).map(|number| format!("r 0 chr1 {} 50M", 998 + number)));
    let stream = folder.write("reads", sam(&reads)).output(&format!("{COUNT} reads"));
    let expected = (1..=300).map(|number| if number == 1 { "1".into() } else { format!("1-{number}") });
    assert_eq!(Vec::from_iter(items(&stream, "class").into_iter().map(|row| row[8].clone())), Vec::from_iter(expected));
}
