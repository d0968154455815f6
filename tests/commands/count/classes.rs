//! What a fragment fits, and how it is counted for the `fragment` model.

use super::*;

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
        let fitting = rows(&stream, "class").into_iter().filter(|row| row[8] == "1");
        let fitting: u64 = fitting.map(|row| row[0].parse::<u64>().unwrap()).sum();
        let expected = if bases <= 8 { (3, "isoform 3") } else { (0, "unspliced 3") };
        assert_eq!((fitting, &*fates(&stream, "fragments")), expected, "{bases} bases");
    }
}
