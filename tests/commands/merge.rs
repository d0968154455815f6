//! nurd-merge.

use crate::support::{Folder, rows};

/// Holds `all.sam`, and the streams `0`, `1` and `2` of its lanes.
fn lanes() -> Folder {
    let folder = Folder::new();
    folder.output(
        r#"simulate --out . --genes 40 --fragments 9000 --scenario realistic --multi-mapped 0.1 > all.sam
        awk '!/^@/ { if (!($1 in lane)) lane[$1] = n++ % 3; print > (lane[$1] ".sam") }' all.sam
        for lane in 0 1 2; do nurd-count -a annotation.gtf $lane.sam > $lane; done"#,
    );
    folder
}

#[test]
fn lanes_add_up_to_the_stream_of_all() {
    let folder = lanes();
    let whole = folder.output("nurd-count -a annotation.gtf all.sam");
    assert!(rows(&whole, "class").len() > 100);
    folder.output("nurd-count -a annotation.gtf <(grep ^@ all.sam) > empty");
    for merge in ["nurd-merge 0 1 2", "nurd-merge empty 2 0 | nurd-merge --threads 1 <(gzip < 1) -"] {
        assert!(folder.output(merge) == whole, "{merge}");
    }
}

#[test]
fn streams_that_do_not_add_up_are_refused() {
    let folder = lanes();
    for edit in ["sed '$d'", "sed 's/transcript_id \"/&x/'", "awk -F'\t' -v OFS='\t' '{ $4++; $5++ } 1'"] {
        folder.output(&format!("{edit} annotation.gtf | nurd-count -a - 1.sam > other"));
        folder
            .refuses("nurd-merge 0 other", "other cannot be added to 0: they were counted with different annotations");
    }
    folder.refuses("nurd-gbc 1 | nurd-merge 0 -", "stdin: the stream has fitted curves");
    folder.refuses("grep -v ^class 1 | nurd-merge 0 -", "exon counts only");
    assert_eq!(folder.run("nurd-merge 0 ./0").status, 2);
}

#[test]
fn other_counters_streams_add_up_too() {
    let folder = Folder::new();
    let isoform = "isoform\tT\tG\tchr1\t+\t1-10,21-30\n";
    folder.write("a", format!("nurd\t1\nmeta\tsample\ta\n{isoform}exon\tG\tchr1\t+\t21\t30\t3\t1\nby\tawk\nend\n"));
    folder.write(
        "b",
        format!("nurd\t1\nmeta\tsample\tb\nmeta\treads\t9\n{isoform}exon\tG\tchr1\t+\t1\t10\t5\t0\nby\tawk\nend\n"),
    );
    folder.refuses("nurd-merge a b", "name it with --sample");
    let exons = "exon\tG\tchr1\t+\t1\t10\t5\t0\nexon\tG\tchr1\t+\t21\t30\t3\t1\n";
    let sum = format!("nurd\t1\n{isoform}meta\treads\t13\nmeta\tsample\tab\n{exons}by\tawk\nend\n");
    assert_eq!(folder.output("nurd-merge --sample ab a b"), sum);
}
