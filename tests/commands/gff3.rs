//! What the GFF3 specification allows beside gene, mRNA and exon.

use crate::annotations::{COUNT, gff, loads};
use crate::support::{Folder, column, rows};

/// Lines of `type start end attributes`, on the forward strand of `c`.
fn gff3(lines: &[&str]) -> String {
    let line = |line: &&str| {
        let (feature, attributes) = line.rsplit_once(' ').unwrap();
        gff(&[&format!("c {feature} + {attributes}")])
    };
    lines.iter().map(line).collect()
}

/// Asserts the isoforms, in this order of the lines and in the reverse one.
#[track_caller]
fn gives(lines: &[&str], expected: &[&str]) -> String {
    let reversed: Vec<&str> = lines.iter().rev().copied().collect();
    let stream = Folder::new().write("genes", gff3(&reversed)).output(&format!("{COUNT} genes"));
    let (mut found, mut sorted) = (crate::annotations::isoforms(&stream), expected.to_vec());
    found.sort();
    sorted.sort();
    assert_eq!(found, sorted, "reversed");
    loads(gff3(lines), expected)
}

#[test]
fn lines_with_one_id_are_one_feature() {
    let (gene, first, second) = ("gene 100 5000 ID=g", "mRNA 100 200 ID=t;Parent=g", "mRNA 4000 5000 ID=t;Parent=g");
    let (leader, body) = ("exon 100 200 Parent=t", "exon 4000 5000 Parent=t");
    let whole = ["t g c + 100-200,4000-5000"];
    assert!(gives(&[gene, first, second, leader, body], &whole).contains("read as one: t (line 2)"));
    gives(&[gene, first, leader, second, body], &whole);
    gives(&[gene, first, second], &whole);
    gives(&[gene, first, second, first, second, body], &whole);
    gives(&[gene, first, second, "CDS 150 200 ID=p;Parent=t", "CDS 4000 4500 ID=p;Parent=t"], &whole);
    let ends = ["primary_transcript 4000 5000 ID=pt;Parent=t", "spliced_leader_RNA 100 200 ID=sl;Parent=t"];
    assert!(
        gives(&[gene, first, second, ends[0], ends[1], body], &whole).contains("another: pt (line 4), sl (line 5)")
    );
    gives(
        &["gene 1 90 ID=g", "gene 201 500 ID=g", "CDS 1 90 Parent=g", "CDS 201 500 Parent=g"],
        &["g g c + 1-90,201-500"],
    );
    gives(&["CDS 1 90 ID=p", "CDS 201 500 ID=p"], &["p p c + 1-90,201-500"]);
}

#[test]
fn copies_that_reuse_an_id_stay_apart() {
    gives(
        &["mRNA 1 100 ID=t;Parent=g", "mRNA 1000001 1000100 ID=t;Parent=g"],
        &["t@c:1 g c + 1-100", "t@c:1000001 g c + 1000001-1000100"],
    );
    gives(&["mRNA 1 100 ID=t;Parent=g", "mRNA 501 700 ID=t;Parent=h"], &["t@c:1 g c + 1-100", "t@c:501 h c + 501-700"]);
}

#[test]
fn each_protein_of_a_gene_is_an_isoform() {
    let (gene, small) = ("gene 1001 3432 ID=g;Name=T", "CDS 1001 1519 ID=small;Parent=g");
    let large = ["CDS 1001 1243 ID=large;Parent=g", "CDS 1588 3432 Parent=g;ID=large"];
    gives(&[gene, large[0], large[1], small], &["large g c + 1001-1243,1588-3432 T", "small g c + 1001-1519 T"]);
    gives(&[gene, small, "CDS 1301 1519 ID=short;Parent=g"], &["small g c + 1001-1519 T", "short g c + 1301-1519 T"]);
    gives(&[gene, small, "CDS 2001 2300 ID=next;Parent=g"], &["small g c + 1001-1519 T", "next g c + 2001-2300 T"]);
    gives(
        &[gene, large[0], large[1], small, "five_prime_UTR 901 1000 Parent=g"],
        &["large g c + 901-1243,1588-3432 T", "small g c + 901-1519 T"],
    );
    // No whole codons: the pieces of one CDS.
    gives(&[gene, "CDS 1001 1100 ID=a;Parent=g", "CDS 2001 2200 ID=b;Parent=g"], &["g g c + 1001-1100,2001-2200 T"]);
    gives(&[gene, large[0], large[1], small, "exon 1001 3432 Parent=g"], &["g g c + 1001-3432 T"]);
}

#[test]
fn a_genes_own_pieces_add_no_second_isoform_to_its_mrna() {
    let (gene, mrna) = ("gene 101 1600 ID=g", "mRNA 101 1600 ID=m;Parent=g");
    let spliced = ["m g c + 101-600,1001-1600"];
    let said = gives(&[gene, mrna, "CDS 101 600 Parent=g", "CDS 1001 1600 Parent=g"], &spliced);
    assert!(said.contains("has none: g (line 1)") && !said.contains("one exon"), "{said}");
    gives(&[gene, mrna, "exon 101 600 Parent=g", "exon 1001 1600 Parent=g"], &spliced);
    let coding = ["CDS 201 600 ID=p;Parent=g", "CDS 1001 1500 ID=p;Parent=g"];
    gives(&[gene, mrna, coding[0], coding[1]], &spliced);
    gives(&[mrna, coding[0], coding[1]], &spliced);
    gives(&[gene, mrna, "exon 101 600 Parent=m", "exon 1001 1600 Parent=m", coding[0], coding[1]], &spliced);
    gives(&[gene, "mRNA 101 600 ID=m;Parent=g", "mRNA 1001 1600 ID=m;Parent=g", coding[0], coding[1]], &spliced);
    gives(
        &[gene, mrna, "exon 101 1600 Parent=m", coding[0], coding[1]],
        &["g g c + 201-600,1001-1500", "m g c + 101-1600"],
    );
}

#[test]
fn an_mrna_without_exons_keeps_its_utrs_and_skips_no_frameshift() {
    let mrna = "mRNA 101 1600 ID=m;Parent=g";
    gives(&[mrna, "CDS 201 1400 Parent=m"], &["m g c + 101-1600"]);
    gives(&[mrna, "CDS 201 600 Parent=m", "CDS 1001 1500 Parent=m"], &["m g c + 101-600,1001-1600"]);
    for second in ["CDS 600 1400 ID=p;Parent=m", "CDS 602 1400 ID=p;Parent=m"] {
        gives(&[mrna, "CDS 201 600 ID=p;Parent=m", second], &["m g c + 101-1600"]);
    }
    let said = gives(&[mrna, "CDS 201 1400 ID=p;Parent=m", "start_codon 201 203 Parent=p"], &["m g c + 101-1600"]);
    assert!(said.contains("no exon or CDS line: p (line 3)"), "{said}");
}

#[test]
fn types_are_known_by_accession_and_by_descent() {
    let lines = [
        "SO:0001217 1 900 ID=g;Name=abc",
        "SO:0000234 1 900 ID=a;Parent=g",
        "SO:0000204 1 50 Parent=a",
        "SO:0000316 51 100 Parent=a",
        "SO:0000188 101 800 Parent=a",
        "SO:0000205 801 900 Parent=a",
        "SO:0001877 1 300 ID=b;Parent=g",
        "SO:0000198 1 100 Parent=b",
        "SO:0000507 201 300 Parent=b",
        "SO:0000253 1001 1072 ID=c",
        "rRNA_16S 2001 3500 ID=d",
        "mRNA_with_frameshift 4001 4900 ID=e",
        "exon_of_single_exon_gene 4001 4800 Parent=e",
        "gene_with_polyadenylated_mRNA 5001 5900 ID=h",
    ];
    let (a, b) = ("a g c + 1-100,801-900 abc", "b g c + 1-100,201-300 abc");
    gives(&lines, &[a, b, "c c c + 1001-1072", "d d c + 2001-3500", "e e c + 4001-4800"]);
}

#[test]
fn ids_and_parents_are_optional() {
    let said = gives(&["exon 101 900 ID=p1", "exon 2001 2900 ID=p2"], &["p1 p1 c + 101-900", "p2 p2 c + 2001-2900"]);
    assert!(said.contains("without a parent, read as transcripts: p1 (line 1), p2 (line 2)"), "{said}");
    let lines = ["gene 1 72 ID=g", "tRNA 1 72 Parent=g", "CDS 101 400 Name=lacZ", "exon 501 600 ."];
    let [trna, cds, exon] = [
        "tRNA@c:1-72 g c + 1-72",
        "lacZ@c:101-400 lacZ@c:101-400 c + 101-400",
        "exon@c:501-600 exon@c:501-600 c + 501-600",
    ];
    assert!(gives(&lines, &[trna, cds, exon]).contains("after their position: tRNA@c:1-72 (line 2)"));
    gives(&["mRNA 1 100 ID=t", "exon 1 100 Parent=t", "exon 1 100 ID=again"], &["t t c + 1-100"]);
    gives(&["mRNA 1 9 ID=\"a\"", "mRNA 1 9 ID=b\"", "exon 1 5 Parent=\"a\",b\""], &["a a c + 1-5", "b\" b\" c + 1-5"]);
}

#[test]
fn a_gene_that_gives_no_isoform_is_named() {
    let lines = ["gene 1 300 ID=a", "gene 301 600 ID=b", "mRNA 1 600 ID=t;Parent=a,b", "pseudogene 701 900 ID=c"];
    assert!(gives(&lines, &["t a c + 1-600"]).contains("of their own: b (line 2), c (line 4)\n"));
    let file = gff(&[r#"c gene 1 9 + gene_id "G";"#, r#"c exon 1 9 + gene_id "H"; transcript_id "T";"#]);
    assert!(loads(file, &["T H c + 1-9"]).contains("of their own: G (line 1)\n"));
}

#[test]
fn a_feature_across_the_origin_runs_past_the_end() {
    let (region, whole) = ("region 1 9000 ID=c;Is_circular=true", ["g g c + 8501-9500"]);
    let halves = ["CDS 8501 9000 ID=p;Parent=g", "CDS 1 500 ID=p;Parent=g"];
    gives(&[region, "gene 8501 9500 ID=g", "CDS 8501 9500 ID=p;Parent=g"], &whole);
    gives(&[region, "gene 8501 9000 ID=g", "gene 1 500 ID=g", halves[0], halves[1]], &whole);
    gives(&[region, "gene 1 9000 ID=g", halves[0], halves[1]], &whole);
    gives(&["region 1 9000 ID=c", "gene 1 9000 ID=g", halves[0], halves[1]], &["g g c + 1-500,8501-9000"]);
    gives(&[region, "exon 1 4000 Parent=t", "exon 5001 9000 Parent=t"], &["t t c + 1-4000,5001-9000"]);

    let folder = Folder::new();
    folder.write("genes", gff3(&[region, "CDS 8501 9500 ID=p"]));
    assert_eq!(rows(&folder.output(&format!("{COUNT} genes | nurd-merge -")), "circular"), [["c", "9000"]]);
}

#[test]
fn reads_on_both_sides_of_the_origin_count() {
    let read = |serial: usize| format!("r{serial}\t0\tc\t{}\t60\t60M\t*\t0\t0\t*\t*\n", [8700, 200][serial % 2]);
    let folder = Folder::new();
    folder.write("genes", gff3(&["region 1 9000 ID=c;Is_circular=true", "CDS 8501 9500 ID=p"]));
    folder.write("reads", (0..10).map(read).collect::<String>());
    let counts = column(&folder.output("nurd-count -a genes reads | nurd-solve"), "expected_count");
    assert!((counts["p"] - 10.0).abs() < 0.1, "{counts:?}");
}
