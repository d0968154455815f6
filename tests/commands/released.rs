//! Streams and pools that released versions wrote, beside the tables that those gave for them. They must open for ever.

use crate::support::{Folder, column, rows};

const VERSION_1: &str = "\"$NURD\"/tests/released/stream-1";
const VERSION_2: &str = "\"$NURD\"/tests/released/stream-2";

#[test]
fn the_papers_models_give_the_released_tables() {
    for name in ["exons", "pairs.mn-urd"] {
        Folder::new().output(&format!("nurd-solve {VERSION_1}/{name}.nurd.gz | cmp - {VERSION_1}/{name}.tsv"));
    }
}

#[test]
fn the_default_model_gives_about_the_released_counts() {
    let folder = Folder::new();
    for name in ["pairs", "pairs.curves", "single.curves"] {
        let outcome = folder.run(&format!("nurd-lbc {VERSION_1}/{name}.nurd.gz | nurd-solve"));
        assert!(outcome.status == 0 && !outcome.stderr.contains("unknown"), "{name}: {}", outcome.stderr);
        let [now, then] = [outcome.stdout, folder.output(&format!("cat {VERSION_1}/{name}.tsv"))]
            .map(|table| column(&table, "expected_count"));
        assert!(now.keys().eq(then.keys()));
        let moved: f64 = now.values().zip(then.values()).map(|(now, then)| (now - then).abs()).sum();
        assert!(moved / 2.0 < 0.05 * then.values().sum::<f64>(), "{name}: {moved}");
    }
}

#[test]
fn no_count_is_lost_in_reading() {
    let folder = Folder::new();
    let old = folder.output(&format!("gzip -dc {VERSION_1}/pairs.nurd.gz | tee old"));
    let new = folder.output("nurd-merge old | awk -f \"$NURD/examples/swaps/unpack.awk\"");
    for kind in ["meta", "tally", "isoform", "exon", "bin", "class", "cell", "length", "no_seq"] {
        let [old, new] = [&old, &new].map(|stream| {
            let mut rows = rows(stream, kind);
            rows.retain(|row| kind != "exon" || !row.ends_with(&["0", "0"]));
            rows.sort();
            rows
        });
        assert!(!old.is_empty() && old == new, "{kind}");
    }
}

#[test]
fn released_curves_are_used_as_they_stand() {
    let folder = Folder::new();
    let old = folder.output(&format!("gzip -dc {VERSION_1}/pairs.curves.nurd.gz | tee old"));
    let new = folder.output("nurd-lbc old");
    assert!(["gbc", "lbc"].iter().all(|kind| rows(&old, kind).len() > 50 && rows(&old, kind) == rows(&new, kind)));
    for kind in ["gbc", "lbc"] {
        let flattened = format!("awk -v OFS='\t' '$1 == \"{kind}\" {{ $NF = 1 }} 1' old | nurd-solve");
        assert_ne!(folder.output(&flattened), folder.output("nurd-solve old"), "{kind}");
    }
}

#[test]
fn version_2_is_read_and_written_again_byte_for_byte() {
    for name in ["pairs", "long"] {
        Folder::new().output(&format!("gzip -dc {VERSION_2}/{name}.nurd.gz > old; nurd-merge old | cmp - old"));
    }
}

#[test]
fn version_2_and_its_pool_give_about_the_released_counts() {
    let (folder, pool) = (Folder::new(), "--pool \"$NURD\"/tests/released/pool-1/study.pool");
    let counts = |script: String| column(&folder.output(&script), "expected_count");
    let moved = |stream: &str, options: &str, table: &str| {
        let now = counts(format!("nurd-solve {options} {VERSION_2}/{stream}.nurd.gz"));
        let then = counts(format!("cat {VERSION_2}/{table}.tsv"));
        assert!(now.keys().eq(then.keys()));
        now.values().zip(then.values()).map(|(now, then)| (now - then).abs()).sum::<f64>() / then.values().sum::<f64>()
    };
    let cases =
        [("pairs", "", "pairs"), ("long", "", "long"), ("pairs.pooled", "", "pooled"), ("pairs", pool, "pooled")];
    let alone = moved("pairs", "", "pooled");
    for (stream, options, table) in cases {
        assert!(moved(stream, options, table) < 0.25 * alone, "{stream} {options}");
    }
}
