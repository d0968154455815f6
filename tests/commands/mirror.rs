//! Mirroring genes and reads onto the other strand changes no estimate.

use crate::support::{Folder, column};

const MIRROR_GTF: &str = r#"
BEGIN { FS = OFS = "\t" }
{ start = $4; $4 = size + 1 - $5; $5 = size + 1 - start; $7 = $7 == "+" ? "-" : "+"; print }"#;

/// Reads the file twice, first for the new positions of the mates. SEQ stays, as only its GC content is used.
const MIRROR_SAM: &str = r#"
BEGIN { FS = OFS = "\t" }
function flagged(bit) { return int($2 / bit) % 2 }
/^@/ { next }
{
    cigar = ""; start = size + 2 - $4
    for (rest = $6; match(rest, /[MN]/); rest = substr(rest, RSTART + 1)) {
        cigar = substr(rest, 1, RSTART) cigar; start -= substr(rest, 1, RSTART - 1)
    }
}
FNR == NR { starts[$1, $13, flagged(64)] = start; next }
{
    if (flagged(1)) { $8 = starts[$1, $13, !flagged(64)]; $9 = -$9; $2 += flagged(32) ? -32 : 32 }
    $2 += flagged(16) ? -16 : 16; $4 = start; $6 = cigar
    if (!sub(/XS:A:\+/, "XS:A:-")) sub(/XS:A:-/, "XS:A:+")
    print
}"#;

/// Compares the counts and the TPM under each of the options.
fn assert_mirror_agrees(library: &str, models: &[&str], tolerance: f64) {
    let folder = Folder::new();
    folder.write("gtf.awk", MIRROR_GTF).write("sam.awk", MIRROR_SAM).output(&format!(
        "simulate --out . --genes 150 --fragments 20000 --scenario realistic {library} > reads.sam
         nurd-count -a annotation.gtf reads.sam > plain
         awk -v size=5000003 -f gtf.awk annotation.gtf > mirrored.gtf
         awk -v size=5000003 -f sam.awk reads.sam reads.sam | nurd-count -a mirrored.gtf > mirrored"
    ));
    for options in models {
        let tables = ["plain", "mirrored"].map(|counts| folder.output(&format!("nurd-solve {options} {counts}")));
        for name in ["expected_count", "TPM"] {
            let [plain, mirrored] = [0, 1].map(|side| column(&tables[side], name));
            assert!(plain.values().sum::<f64>() > 10_000.0);
            for (isoform, value) in plain {
                let other = mirrored[&isoform];
                assert!((value - other).abs() <= tolerance * (1.0 + value), "{options} {isoform}: {value}, {other}");
            }
        }
    }
}

const LIBRARIES: [&str; 2] = ["--multi-mapped 0.05", "--multi-mapped 0.05 --single-end --unstranded"];

#[test]
fn under_the_papers_models() {
    let models = ["--model urd", "--model gn-urd", "--model ln-urd", "--model mn-urd", "--model mn-urd --iterations 5"];
    LIBRARIES.iter().for_each(|library| assert_mirror_agrees(library, &models, 0.0));
}

#[test]
fn under_the_default_model() {
    ["", "--single-end --unstranded"].iter().for_each(|library| assert_mirror_agrees(library, &[""], 1e-3));
    // A fragment's places are summed in another order, and the solver may then stop a round sooner.
    LIBRARIES.iter().for_each(|library| assert_mirror_agrees(library, &[""], 2e-2));
}
