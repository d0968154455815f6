//! How options and curves pass along the pipe.

use crate::support::{Folder, column, rows};

const MODELS: [&str; 6] = [
    "",
    "--model urd",
    "--model gn-urd",
    "--model ln-urd",
    "--model mn-urd --alpha 0.3",
    "--model mn-urd --iterations 3",
];

/// Holds `s`, the count stream of a simulated library.
fn counted(options: &str) -> Folder {
    let folder = Folder::new();
    folder.output(&format!("simulate --out . --fragments 30000 {options} > sam; nurd-count -a annotation.gtf sam > s"));
    folder
}

#[test]
fn every_pipe_gives_the_same_bytes() {
    let folder = counted("--scenario degraded --genes 100 --multi-mapped 0.05");
    let mut tables = Vec::new();
    for model in MODELS {
        let table = folder.output(&format!("nurd-solve {model} s"));
        for pipe in [
            format!("nurd-gbc {model} s | nurd-lbc | nurd-solve"),
            format!("nurd-gbc {model} --threads 1 s | nurd-solve {model} --threads 3"),
            format!("nurd-lbc {model} s | nurd-gbc | nurd-lbc | nurd-solve"),
        ] {
            assert!(folder.output(&pipe) == table, "{pipe}");
        }
        tables.push(table);
    }
    tables[1..].sort();
    assert!(tables[1..].windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn filters_only_add_rows() {
    let folder = counted("--genes 20");
    let input = folder.output(r"sed 's/^end$/mine\tx\t\ty\nend/; s/^isoform.*/&\textra/' s | tee edited");
    let output = folder.output("nurd-gbc edited | nurd-lbc | tee fitted");
    let added = output.strip_prefix(input.strip_suffix("end\n").unwrap()).unwrap();
    let mut kinds: Vec<&str> = added.lines().map(|row| row.split('\t').next().unwrap()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["meta", "learned", "gbc", "learned", "lbc", "end"]);
    assert!(folder.output("nurd-gbc fitted | nurd-lbc") == output);
    assert!(folder.run("nurd-solve fitted").stderr.contains("such as \"mine\", are not used: 1"));
}

#[test]
fn options_are_recorded_and_contradictions_refused() {
    let folder = counted("--genes 20");
    let fitted = folder.output("nurd-gbc --model mn-urd --iterations 2 s | tee fitted");
    let mut recorded: Vec<String> = rows(&fitted, "meta").iter().map(|row| row.join(" ")).collect();
    recorded.retain(|row| !row.starts_with("reads"));
    recorded.sort();
    assert_eq!(recorded, ["alpha 0.5", "fragment_length auto", "iterations 2", "model mn-urd"]);
    folder.output("nurd-solve --model mn-urd --alpha .50 --iterations 2 fitted");
    for option in ["--model urd", "--alpha 0.4", "--iterations 0", "--fragment-length 200"] {
        folder.refuses(&format!("nurd-solve {option} fitted"), "contradicts");
        let outcome = folder.run(&format!("nurd-lbc {option} fitted"));
        assert!(outcome.status == 1 && !outcome.stdout.ends_with("end\n"), "{option}");
    }
    folder.refuses("nurd-gbc --no-length-correction s | nurd-solve --length-correction", "contradicts");
    folder.refuses(r"sed 's/alpha\t0.5/alpha\t7/' fitted | nurd-solve", "\"7\" is not a number from 0 to 1");
}

#[test]
fn exon_counts_alone_are_solved_with_gn_urd() {
    let folder = counted("--genes 20");
    let expected = folder.output("nurd-solve --model gn-urd s");
    for exons_only in ["grep -Ev '^(numbering|class|cell|length|no_seq)' s | cut -f 1-8", "grep -v ^class s"] {
        let outcome = folder.run(&format!("{exons_only} | nurd-solve"));
        assert_eq!(outcome.stdout, expected);
        assert!(outcome.stderr.contains("exon counts only, so the model is gn-urd"), "{}", outcome.stderr);
        folder.refuses(&format!("{exons_only} | nurd-solve --model fragment"), "needs the `class` rows");
    }
}

#[test]
fn curves_in_the_stream_are_used_as_they_stand() {
    let folder = counted("--scenario degraded --genes 100");
    let uncorrected = folder.output("nurd-solve --model urd s");
    let flat_global = r"sed 's/^end$/gbc\tbin\t1\t1\ngbc\tbin\t10\t1\nend/' s";
    assert!(folder.output(&format!("{flat_global} | nurd-gbc --model gn-urd | nurd-solve")) == uncorrected);
    let flat_local = r#"nurd-lbc --model ln-urd s | awk -v OFS='\t' '$1 == "lbc" { $5 = 1 } 1'"#;
    assert!(folder.output(&format!("{flat_local} | nurd-lbc | nurd-solve")) == uncorrected);
    let refitted = folder.output(&format!("{flat_local} | grep -v ^lbc | nurd-solve"));
    assert!(refitted == folder.output("nurd-solve --model ln-urd s") && refitted != uncorrected);
}

#[test]
fn flat_local_curves_still_leave_a_row() {
    let folder = Folder::new();
    folder.write("s", "nurd\t1\nisoform\tT\tG\tchr1\t+\t11-20\nend\n");
    assert_eq!(rows(&folder.output("nurd-lbc s"), "lbc"), [["G", "exon", "11", "1"]]);
}

#[test]
fn a_tag_library_gets_no_length_correction() {
    let has_one_length = |table: &str| column(table, "effective_length").values().all(|&length| length == 1000.0);
    let (tag, degraded) = (counted("--scenario tag --single-end"), counted("--scenario degraded"));
    for model in ["", "--model urd", "--model mn-urd"] {
        let outcome = tag.run(&format!("nurd-solve {model} s"));
        assert!(has_one_length(&outcome.stdout) && outcome.stderr.contains("3'-tag"), "{model}: {}", outcome.stderr);
        assert!(!has_one_length(&tag.output(&format!("nurd-gbc {model} --length-correction s | nurd-solve"))));
        assert!(!has_one_length(&degraded.output(&format!("nurd-solve {model} s"))));
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for arguments in [
        "--model best",
        "--alpha 1.5",
        "--alpha nan",
        "--iterations -1",
        "--iterations 1.5",
        "--fragment-length 0",
        "--threads 0",
        "--bootstraps 5",
        "--colour",
        "-x",
        "one two",
        "--model",
    ] {
        let outcome = folder.run(&format!("nurd-solve {arguments}"));
        assert!(outcome.status == 2 && outcome.stderr.contains("Usage: nurd-solve"), "{arguments}: {}", outcome.stderr);
    }
}
