//! Streams as people and other programs write them.

use nurd::io::Input;
use nurd::stream::Stream;
use proptest::prelude::*;

use crate::support::{Folder, rows};

/// Every kind of row, as the commands write them. Gene B lies on two contigs.
const STREAM: &str = "\
nurd\t2
isoform\tA.1\tA\tchr1\t+\t101-200,301-400\tALPHA\t1
isoform\tA.2\tA\tchr1\t+\t101-200\tALPHA\t2
isoform\tB.1\tB\tchr1\t-\t99001-100000\t\t3
isoform\tB.2\tB\tchr2\t.\t1-500\t\t4
meta\treads\t200000
meta\tsample\tliver 1
tally\trecords\tcounted\t200000
exon\tA\tchr1\t+\t101\t200\t300\t0
exon\tA\tchr1\t+\t301\t400\t100\t0
exon\tB\tchr1\t-\t99001\t100000\t100000\t0
exon\tB\tchr2\t.\t1\t500\t20\t30
class\t4\tchr1\t+\tL\t1\t250\t.\t0\t.
class\t300,,7\tchr1\t+,,-\tB\t0\t150,+10,.\t.,,190\t0\t1-2
cell\tchr1\t101,+25,,\t300,0\t0\t290,1\t1,0\t15000,0\t14000,40
class\t100000\tchr1\t-\tB\t0\t99100\t99300\t200\t3\tchr2\t+\tR\t0\t.\t400\t0\t4
window\tchr1\t494,+512\t2,0\t0\t0,1\t0
junction\tchr1\t99101\t100\t9
cell\tchr2\t1\t0\t0\t1\t0\t0\t40
length\t80\t7
no_seq\t2
numbering\tCHECKSUM\t1
learned\tdna\t0.0001
gbc\tbin\t1\t0.5
gbc\tbin\t10\t1.5
gbc\tfive\t-3\t0.001
lbc\tA\texon\t301\t0.25
lbc\tA\ttilt\t1\t1.125
lbc\tB\tleft\t1\t2\tchr2\t.
remark\tkept as it is
end
";

/// FNV-1a over each isoform's number of exons and their 0-based, half-open borders.
fn example() -> String {
    let words = [2, 100, 200, 300, 400, 1, 100, 200, 1, 99000, 100000, 1, 0, 500];
    let hash = words.iter().fold(0xcbf29ce484222325, |hash: u64, word| (hash ^ word).wrapping_mul(0x100000001b3));
    STREAM.replace("CHECKSUM", &format!("h{hash:016x}"))
}

fn rewritten(text: impl Into<Vec<u8>>) -> Result<String, String> {
    let input = Input { name: "test".into(), reader: Box::new(std::io::Cursor::new(text.into())) };
    let mut out = Vec::new();
    Stream::read(input).map_err(|error| format!("{error:#}"))?.write(&mut out).unwrap();
    Ok(String::from_utf8(out).unwrap())
}

fn each_row(stream: &str, edit: impl Fn(&str) -> String) -> String {
    stream.lines().map(|row| if row.starts_with("remark") { row.into() } else { edit(row) } + "\n").collect()
}

#[test]
fn every_kind_of_row_is_read_and_written() {
    assert_eq!(rewritten(example()), Ok(example()));
}

#[test]
fn edited_streams_mean_the_same() {
    let clean = example();
    let pad = |row: &str, filler: &str| row.to_string() + &filler.repeat(20 - row.split('\t').count());
    let edits = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.trim_end().into(),
        format!("\u{feff}# a comment\n\n{}\n", clean.replace("\nexon", "\n\t\t\nexon")),
        clean.replace("100000", "1e+05").replace("200000", "2e5").replace("\t300\t", "\t300.0\t"),
        clean.replace("101-200,301-400", "301-400,101-150,151-200,").replace("1-2\n", "1,+1\n"),
        clean.replace("class\t300,,", "class\t100\tchr1\t+\tB\t0\t150\t.\t0\t1-2\nclass\t200,300,"),
        Folder::new().write("s", &clean).output("awk -f \"$NURD/examples/swaps/unpack.awk\" s"),
        clean.replace("301\t400\t100\t0", "301\t400\t60\t0\nexon\tA\tchr1\t+\t301\t400\t40\t0"),
        clean.replace("1-500\t\t4", "1-500"),
        each_row(&clean, |row| pad(row, "\t")),
        each_row(&clean, |row| pad(row, "\tNA")),
        each_row(&clean, |row| format!("\"{}\"", row.replace('\t', "\"\t\""))),
    ];
    for edited in edits {
        assert_eq!(rewritten(&*edited), Ok(clean.clone()), "{edited}");
    }
    let folder = Folder::new();
    let table = folder.write("s", &clean).output("nurd-solve --model mn-urd s");
    assert_eq!(folder.output("(head -9 s | gzip; tail -n +10 s | gzip) | nurd-solve --model mn-urd"), table);
}

#[test]
fn bad_values_are_refused_with_their_line() {
    let cases = [
        ("nurd\t2", "nurd\t3", "line 1: the stream has format version 3, newer"),
        ("nurd\t2", "nurd,2", "line 1: columns must be separated by tabs"),
        ("nurd\t2\n", "", "line 1: this is not a NURD stream"),
        ("reads\t200000", "reads\t-1", "line 6: the count is \"-1\""),
        ("records", "lines", "line 8: the unit is \"lines\""),
        ("101-200,301", "101-310,301", "line 2: the isoform's exons overlap"),
        ("101-200,301-400", "101,400", "line 2: the list of exons"),
        ("101-200,301-400", "0-200", "line 2: the list of exons"),
        ("A.2", "A.1", "line 3: isoform A.1 is on line 2 too"),
        ("200\t300\t0", "200\t-300\t0", "line 9: the count of sense reads is \"-300\""),
        ("200\t300\t0", "200\tNaN\t0", "line 9: the count of sense reads is \"NaN\""),
        ("200\t300\t0", "200\t2.5\t0", "line 9: the count of sense reads is \"2.5\""),
        ("200\t300\t0", "200\t99999999999999999999\t0", "line 9: the count of sense reads"),
        ("200\t300\t0", "200\t300", "line 9: the count of antisense reads is missing"),
        ("200\t300\t0", "200\t300\t0\t1", "line 9: too many columns"),
        ("101\t200\t300", "100\t200\t300", "line 9: 100-200 is no exon of gene A"),
        ("301\t400\t100", "150\t160\t100", "line 10: the exon overlaps another"),
        ("exon\tB\tchr2", "exon\tC\tchr2", "line 12: no `isoform` row has gene C"),
        ("exon\tB\tchr2", "exon\tB\tchr3", "line 12: gene B has no isoform on this strand of contig chr3"),
        ("exon\tB\tchr2\t.\t", "exon B chr2 . ", "line 12: columns must be separated by tabs"),
        ("exon\tB\tchr2", "Exon\tB\tchr2", "line 12: the kind of row is \"Exon\"; write it as `exon`"),
        ("no_seq\t2", "bin\tA\t1\t5\t0", "line 21: gene A has several isoforms"),
        ("no_seq\t2", "bin\tA\t11\t5\t0", "line 21: the bin is \"11\""),
        ("no_seq\t2", "meta\tsample\tother", "line 21: sample is \"other\" here"),
        ("\t1-500\t", "\t1-501\t", "line 22: `isoform` rows were added, removed or changed"),
        ("isoform\tA.2\tA\tchr1\t+\t101-200\tALPHA\t2\n", "", "line 21: `isoform` rows were added, removed"),
        ("\t1-2\n", "\t1-4\n", "line 14: there is no isoform number 4 on contig chr1"),
        ("\t1-2\n", "\t9\n", "line 14: there is no isoform number 9"),
        ("\t1-2\n", "\t2,1\n", "line 14: the list of isoforms"),
        ("\t1-2\n", "\t1-4000000000\n", "line 14: the classes name too many isoforms"),
        ("250\t.", ".\t.", "line 13: neither end"),
        ("150,+10", "+150,+10", "line 14: the left end is \"+150\", but must be a step from a number"),
        ("150,+10", "150,x", "line 14: the left end is \"x\""),
        ("150,+10", "150,150,+10", "line 14: the list of the left end has 4 items, but the row's first has 3"),
        ("150,+10", "150,+5000", "line 14: the class at chr1:5150 lies outside its isoforms"),
        ("+,,-", "+,,x", "line 14: the strand is \"x\", but must be one of + -"),
        ("494,+512", "494,+4294967295", "line 17: the start is \"+4294967295\""),
        ("494,+512", "494,200000", "line 17: chr1:200000 lies past the last isoform"),
        ("dna\t0.0001", "dna\tmuch", "line 23: the value is \"much\""),
        ("cell\tchr2", "cell\tchr9", "line 19: no isoform lies on contig chr9"),
        ("\t0\t40\n", "\t0\t101\n", "line 19: the GC total is \"101\""),
        ("1\t0.5", "1\t-0.5", "line 24: the weight is \"-0.5\""),
        ("1\t0.5", "1\tinf", "line 24: the weight is \"inf\""),
        ("bin\t10", "bin\t1", "line 25: knot 1 has another weight"),
        ("five", "colour", "line 26: the axis is \"colour\""),
        ("0.001", "0", "all `gbc` weights of an axis are 0"),
        ("exon\t301", "exon\t302", "line 27: no exon of gene A starts at 302"),
        ("tilt\t1\t1.125", "exon\t301\t1", "line 28: gene A has another weight"),
        ("\nend\n", "\n", "line 30: the stream has no `end` row"),
        ("\nend\n", "\nend\ngbc\tbin\t2\t1\n", "line 32: a row follows the `end` row"),
        ("\nend\n", "\nend\nnurd\t1\n", "line 32: a second stream starts here"),
        ("\nend\n", "\nnurd\t1\nend\n", "line 31: a second stream starts here"),
    ];
    for (good, bad, message) in cases {
        let error = rewritten(example().replacen(good, bad, 1)).expect_err(bad);
        assert!(error.contains(message), "{bad}: {error}");
    }
}

#[test]
fn a_stream_cut_anywhere_is_refused() {
    let clean = example();
    for length in "nurd\t1".len()..clean.len() - 1 {
        let error = rewritten(&clean[..length]).expect_err(&clean[..length]);
        assert!(error.contains("no `end` row"), "{length}: {error}");
    }
    let folder = Folder::new();
    folder.write("s", clean);
    for command in ["nurd-gbc", "nurd-lbc", "nurd-solve", "nurd-merge"] {
        folder.refuses(&format!("head -12 s | {command}"), "stdin: line 12: the stream has no `end` row");
        folder.refuses(&format!("cat s s | {command}"), "line 32: a second stream");
        folder.refuses(&format!("{command} /dev/null"), "empty");
        folder.refuses(&format!("{command} absent"), "absent: No such file");
    }
    folder.refuses("gzip < s > z; head -c -4 z | nurd-solve", "stdin: cut or damaged gzip data");
    folder.refuses("printf '@HD\\tVN:1.6\\n' | nurd-solve", "nurd-count -a");
    folder.refuses("nurd-solve /dev/zero", "a line is longer than the limit");
}

#[test]
fn lines_are_counted_across_blocks() {
    // The changing width moves the blocks' borders through the rows, and between CR and LF.
    for width in 0..8 {
        let filler = format!("#{}\n{}", "-".repeat(width), "note\t1\n".repeat(80_000));
        let long = example().replace("remark", &(filler + "remark")).replace('\n', "\r\n");
        assert_eq!(rows(&rewritten(&*long).unwrap(), "note").len(), 80_000);
        let error = rewritten(long.replace("remark", "exon")).unwrap_err();
        assert!(error.contains("line 80031: "), "{error}");
    }
}

#[test]
fn isoform_rows_set_the_order_of_the_result() {
    let folder = Folder::new();
    let table = folder.write("s", example()).output("nurd-solve s");
    let reversed = folder.output("(head -1 s; grep ^isoform s | sort -r; grep -Ev '^(nurd|isoform)' s) | nurd-solve");
    assert!(reversed.lines().skip(1).eq(table.lines().rev().take(4)), "{reversed}");
}

#[test]
fn a_weight_for_a_shared_id_goes_to_the_gene_that_has_the_exon() {
    let placed = rewritten(example().replace("remark", "lbc\tB\texon\t99001\t3\nremark")).unwrap();
    assert_eq!(
        rows(&placed, "lbc")[2..],
        [["B", "exon", "99001", "3", "chr1", "-"], ["B", "left", "1", "2", "chr2", "."]]
    );
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_order_of_rows_means_nothing(order in Just(Vec::from_iter(1..30usize)).prop_shuffle()) {
        let clean = example();
        let lines: Vec<&str> = clean.split_inclusive('\n').collect();
        let mut isoforms = 1..;
        let keep_isoforms_in_order = |line| if (1..5).contains(&line) { isoforms.next().unwrap() } else { line };
        let shuffled: String = order.into_iter().map(keep_isoforms_in_order).map(|line| lines[line]).collect();
        prop_assert_eq!(rewritten(format!("nurd\t2\n{shuffled}end\n")), Ok(clean));
    }

    #[test]
    fn a_damaged_stream_is_refused_or_can_be_written_and_read_again(
        damage in prop::collection::vec((0..STREAM.len(), prop::sample::select(&b"\t\n\r019-,.e+\"\xff"[..])), 1..4)
    ) {
        let mut text = example().into_bytes();
        damage.into_iter().for_each(|(place, byte)| text[place] = byte);
        let readable = |text: Vec<u8>| {
            let mut out = Vec::new();
            let input = Input { name: "test".into(), reader: Box::new(std::io::Cursor::new(text)) };
            Stream::read(input).map(|stream| stream.write(&mut out)).is_ok().then_some(out)
        };
        if let Some(written) = readable(text) {
            prop_assert_eq!(readable(written.clone()), Some(written));
        }
    }
}
