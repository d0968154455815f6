//! What nurd-solve writes: the tables, the details and the salmon folder.

use std::io::Read;

use crate::support::{Folder, column};

/// Under `urd`, A.1 has 1 read per base and A.2 has 3; B has 0.5 on each of two contigs.
const STREAM: &str = "\
nurd\t1
isoform\tA.1\tA\tchr1\t+\t101-200,301-400
isoform\tB.1\tB\tchrX\t+\t1-1000
isoform\tA.2\tA\tchr1\t+\t101-200
isoform\tB.2\tB\tchrY\t+\t1-1000
isoform\tC.1\tC\tchr2\t-\t1-100
isoform\tC.2\tC\tchr2\t-\t1-300
exon\tA\tchr1\t+\t101\t200\t400\t0
exon\tA\tchr1\t+\t301\t400\t100\t0
exon\tB\tchrX\t+\t1\t1000\t500\t0
exon\tB\tchrY\t+\t1\t1000\t500\t0
end
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("s", STREAM);
    folder
}

#[test]
fn the_isoform_table_is_rsems() {
    let expected = "\
transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct
A.1\tA\t200\t200.0000\t200.0000\t200000.0000\t666666.6667\t25.0000
B.1\tB\t1000\t1000.0000\t500.0000\t100000.0000\t333333.3333\t50.0000
A.2\tA\t100\t100.0000\t300.0000\t600000.0000\t2000000.0000\t75.0000
B.2\tB\t1000\t1000.0000\t500.0000\t100000.0000\t333333.3333\t50.0000
C.1\tC\t100\t100.0000\t0.0000\t0.0000\t0.0000\t0.0000
C.2\tC\t300\t300.0000\t0.0000\t0.0000\t0.0000\t0.0000
";
    assert_eq!(folder().output("nurd-solve --model urd s"), expected);
}

#[test]
fn the_gene_table_is_rsems() {
    let expected = "\
gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM
A\tA.1,A.2\t125.0000\t125.0000\t500.0000\t800000.0000\t2666666.6667
B\tB.1,B.2\t1000.0000\t1000.0000\t1000.0000\t200000.0000\t666666.6667
C\tC.1,C.2\t200.0000\t200.0000\t0.0000\t0.0000\t0.0000
";
    assert_eq!(folder().output("nurd-solve --model urd --genes s"), expected);
}

#[test]
fn fpkm_is_the_papers_rpkm_and_counts_are_fragments() {
    let rows = r"meta\treads\t10000\ntally\trecords\tunique\t10000\ntally\tfragments\tisoform\t5000";
    let table = folder().output(&format!("(head -1 s; printf '{rows}\\n'; tail -n +2 s) | nurd-solve --model urd"));
    assert_eq!(column(&table, "expected_count")["A.1"], 100.0);
    assert_eq!(column(&table, "FPKM")["A.1"], 1e9 * 200.0 / 200.0 / 10_000.0);
}

#[test]
fn a_stream_without_reads_gives_zeros_and_a_message() {
    let outcome = folder().run("grep -v ^exon s | nurd-solve");
    for name in ["expected_count", "TPM", "FPKM", "IsoPct"] {
        assert_eq!(Vec::from_iter(column(&outcome.stdout, name).into_values()), [0.0; 6]);
    }
    assert!(outcome.stderr.contains("every estimate is zero"), "{}", outcome.stderr);
}

#[test]
fn without_length_correction_tpm_follows_the_counts() {
    let table = folder().output("nurd-solve --model urd --no-length-correction s");
    assert_eq!(column(&table, "TPM")["A.2"], 200_000.0);
    assert_eq!(column(&table, "IsoPct")["A.2"], 60.0);
    assert_eq!(column(&table, "length")["A.2"], 100.0);
}

#[test]
fn details_are_a_second_table() {
    let folder = folder();
    assert_eq!(folder.output("nurd-solve --model urd --details d s"), folder.output("nurd-solve --model urd s"));
    let details = folder.output("cat d");
    assert!(
        details.starts_with("transcript_id\tgene_id\texpected_count\tunique_count\tstandard_error\tgroup\tend_in_use\tend_share\ttower_count\nA.1\tA\t")
    );
    assert_eq!(column(&details, "unique_count")["A.1"], 100.0);
    assert_eq!(column(&details, "unique_count")["A.2"], 0.0);
    assert_eq!(folder.output("nurd-solve --model urd --details /dev/fd/3 s 3>&1 > /dev/null"), details);
    assert_eq!(
        folder.output("echo old > e; ln -s e link; nurd-solve --model urd --details link s > t; cat e"),
        details
    );
}

#[test]
fn the_salmon_folder_holds_the_table_and_seeded_replicates() {
    let folder = folder();
    let table = folder.output("nurd-solve --model urd --bootstraps 201 --salmon in/out s");
    let quant = folder.output("cat in/out/quant.sf");
    for (ours, salmons) in
        [("length", "Length"), ("effective_length", "EffectiveLength"), ("TPM", "TPM"), ("expected_count", "NumReads")]
    {
        assert_eq!(column(&table, ours), column(&quant, salmons));
    }
    let meta: serde_json::Value = serde_json::from_str(&folder.output("cat in/out/aux_info/meta_info.json")).unwrap();
    assert_eq!((meta["num_bootstraps"].as_u64(), meta["num_targets"].as_u64()), (Some(201), Some(6)));
    assert!(meta["index_seq_hash"].as_str().unwrap().starts_with("nurd-annotation-"));

    // Like R's gzcon, this decoder reads one gzip member only.
    let (file, mut bytes) = (std::fs::File::open(folder.path("in/out/aux_info/bootstrap/bootstraps.gz")), Vec::new());
    flate2::read::GzDecoder::new(file.unwrap()).read_to_end(&mut bytes).unwrap();
    let values: Vec<f64> = bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value)).collect();
    assert_eq!(values.len(), 201 * 6);
    for (row, count) in [200.0, 500.0, 300.0, 500.0, 0.0, 0.0].into_iter().enumerate() {
        let mean = values[row..].iter().step_by(6).sum::<f64>() / 201.0;
        assert!((mean - count).abs() < 10.0, "row {row}: {mean}");
    }

    let again = "nurd-solve --model urd --bootstraps 201 --salmon again s";
    folder.output(&format!("{again} --threads 1; diff -r in/out again; {again} --threads 5; diff -r in/out again"));
    assert_eq!(folder.run(&format!("{again} --seed 2; diff -r in/out/aux_info again/aux_info")).status, 1);
}

#[test]
fn only_our_own_salmon_folder_is_replaced() {
    let folder = folder();
    folder.output("mkdir out; nurd-solve --bootstraps 2 --salmon out s; nurd-solve --salmon out/ s");
    assert_eq!(folder.output("ls -A . out/aux_info"), ".:\nout\ns\n\nout/aux_info:\nmeta_info.json\n");
    folder.refuses("echo mine > out/aux_info/notes; nurd-solve --salmon out s", "holds aux_info/notes");
    folder.refuses("mkdir real; echo theirs > real/quant.sf; nurd-solve --salmon real s", "holds quant.sf");
    folder.refuses("nurd-solve --salmon s s", "cannot write");
    assert_eq!(folder.output("cat out/aux_info/notes real/quant.sf s"), format!("mine\ntheirs\n{STREAM}"));
}

#[test]
fn a_failure_leaves_nothing_that_looks_complete() {
    let folder = folder();
    folder.refuses("head -8 s | nurd-solve --details d --salmon out", "no `end` row");
    folder.refuses("nurd-solve --details absent/d s", "cannot write absent/d");
    for command in ["nurd-gbc", "nurd-lbc", "nurd-solve", "nurd-merge"] {
        folder.refuses(&format!("{command} s > /dev/full"), "No space left");
    }
    assert_eq!(folder.run("nurd-solve --details s s").status, 2);
    assert_eq!(folder.output("ls -A; cat s"), format!("s\n{STREAM}"));

    folder.output(r"(head -1 s; seq 3000 | sed 's/.*/isoform\tT&\tG&\tchr1\t+\t1-9/'; echo end) > long; echo old > d");
    let small_disk = "trap '' XFSZ; ulimit -f 4; nurd-solve long";
    for options in ["> table", "--details d", "--salmon out"] {
        folder.refuses(&format!("{small_disk} {options}"), "cannot write");
    }
    assert_eq!(folder.output("ls -A; cat d table"), "d\nlong\ns\ntable\nold\n");
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let folder = folder();
    folder.output(r"(head -1 s; seq 40000 | sed 's/.*/isoform\tT&\tG&\tchr1\t+\t1-9/'; echo end) > long");
    for command in ["nurd-gbc", "nurd-lbc", "nurd-solve", "nurd-merge"] {
        let outcome = folder.run(&format!("{command} long | head -1"));
        assert_eq!((outcome.status, outcome.stdout.lines().count()), (0, 1));
        assert!(!outcome.stderr.contains("cannot write"), "{}", outcome.stderr);
    }
}
