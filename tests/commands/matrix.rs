//! nurd-matrix.

use crate::support::Folder;

const HEADER: &str = "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct\n";
const COUNTS: &str = "transcript_id\ta\tb\nT1\t0.10\t5.00\nU1\t7.00\t0.00\nT2\t0.20\t1.50\n";

/// Two samples. The isoforms of G are not neighbours.
fn tables() -> Folder {
    let a = "T1\tG\t900\t700\t0.10\t10\t1\t25\nU1\tH\t500\t300\t7.00\t20\t2\t100\nT2\tG\t800\t600\t0.20\t30\t3\t75\n";
    let b = "T1\tG\t900\t710\t5.00\t60\t6\t60\nU1\tH\t500\t310\t0.00\t0\t0\t0\nT2\tG\t800\t610\t1.50\t40\t4\t40\n";
    let folder = Folder::new();
    folder.write("a.tsv", format!("{HEADER}{a}")).write("b.tsv", format!("{HEADER}{b}"));
    folder
}

#[test]
fn takes_the_chosen_column() {
    let folder = tables();
    assert_eq!(folder.output("nurd-matrix a.tsv b.tsv"), COUNTS);
    for (value, row) in [("tpm", "T2\t30\t40\n"), ("fpkm", "T2\t3\t4\n"), ("percent", "T2\t75\t40\n")] {
        assert_eq!(folder.output(&format!("nurd-matrix --value {value} a.tsv b.tsv | tail -n 1")), row);
    }
}

#[test]
fn adds_up_genes() {
    let folder = tables();
    assert_eq!(folder.output("nurd-matrix --genes a.tsv b.tsv"), "gene_id\ta\tb\nG\t0.3\t6.5\nH\t7\t0\n");
    assert_eq!(folder.run("nurd-matrix --genes --value percent a.tsv").status, 2);
}

#[test]
fn joins_gene_tables_whose_lengths_differ() {
    let header = "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n";
    let folder = tables();
    folder.write("x.genes.results", format!("{header}G\tT1,T2\t825.00\t600\t3\t1\t1\n"));
    folder.write("y.genes.results", format!("{header}G\tT1,T2\t860.00\t650\t4\t1\t1\n"));
    assert_eq!(folder.output("nurd-matrix ?.genes.results"), "gene_id\tx\ty\nG\t3\t4\n");
    folder.refuses("nurd-matrix a.tsv x.genes.results", "one is a table of genes");
    folder.refuses("sed s/,T2// y.genes.results | nurd-matrix x.genes.results -", "different annotations");
}

#[test]
fn a_table_saved_another_way_means_the_same() {
    let folder = tables();
    for saving in [
        "gzip",
        r"tr '\n' '\r'",
        "{ echo 'My results'; sed 's/gene_id/ Gene_ID /; s/900/9e+02/'; }",
        r"awk -v OFS='\t' '{ first = $1; $1 = $5; $5 = first } 1'",
        r#"awk '{ printf "%s\r\n", $0 }'"#,
        r"{ printf '\357\273\277'; cat; echo; }",
        "{ read -r header; echo \"$header\"; sort -r; }",
        r#"awk -v OFS='\t' -v q='"' '{ for (i = 1; i <= (NR == 1 ? NF : 2); i++) $i = q $i q } 1'"#,
    ] {
        let script = format!("mkdir -p saved; {saving} < b.tsv > saved/b.tsv; nurd-matrix a.tsv saved/b.tsv");
        assert_eq!(folder.output(&script), COUNTS, "{saving}");
    }
}

#[test]
fn refuses_other_annotations_and_broken_tables() {
    let folder = tables();
    for (edit, cause) in [
        ("sed s/T2/T3/", "only one has T3; they come from different annotations"),
        ("sed s/800/801/", "T2 differs"),
        ("sed s/H/K/", "U1 differs"),
        ("sed 4d", "only one has T2"),
        ("sed 2p", "T1 has two rows"),
        ("head -c 90", "line 2: "),
        ("sed s/1.50/NaN/", "stdin: line 4: expected_count is \"NaN\""),
        ("sed s/1.50/-1/", "line 4"),
        ("sed 1d", "not a table from nurd-solve"),
        ("sed d", "empty"),
    ] {
        folder.refuses(&format!("{edit} b.tsv | nurd-matrix a.tsv -"), cause);
    }
}

#[test]
fn names_samples_apart() {
    let folder = tables();
    let header = |arguments: &str| folder.output(&format!("nurd-matrix {arguments} | sed -n 1p"));
    folder.output("mkdir -p out/x out/y; cp a.tsv out/x/quant.tsv; cp b.tsv out/y/quant.tsv; cp a.tsv 'day 1.5.tsv'");
    assert_eq!(header("out/*/quant.tsv"), "transcript_id\tx\ty\n");
    assert_eq!(header("day*"), "transcript_id\tday 1.5\n");
    folder.write("names", "wild type\r\n<mutant>\r\n");
    assert_eq!(header("--names names a.tsv b.tsv"), "transcript_id\twild type\t<mutant>\n");
    folder.refuses("nurd-matrix --names names a.tsv", "2 names for 1 tables");
    folder.refuses("nurd-matrix a.tsv a.tsv", "given twice");
}

#[test]
fn a_row_of_sums_is_no_isoform() {
    let folder = tables();
    let numbers = "2200\\t1630\\t6.50\\t100\\t10\\t100";
    for row in [
        format!("Total\\t\\t{numbers}"),
        format!("TOTAL:\\tGHG\\t{numbers}"),
        format!("Sum\\t-\\t{numbers}"),
        format!("\\tG Total\\t{numbers}"),
        "Grand Total\\t\\t\\t\\t6.5".into(),
    ] {
        let script = format!("for t in a b; do printf '{row}\\n' | cat $t.tsv - > $t.txt; done; nurd-matrix ?.txt");
        assert_eq!(folder.output(&script), COUNTS, "{row}");
    }
    folder
        .refuses(&format!("printf 'Summe\\t\\t{numbers}' | cat b.tsv - | nurd-matrix"), "line 5: the row lacks an id");
    assert!(folder.output("sed s/U1/sum/ a.tsv | nurd-matrix").contains("sum\t7.00\n"));
}

#[test]
fn adds_symbols() {
    let folder = tables();
    folder.write("annotation", "transcript_id\tgene_id\tsymbol\nU1\tH\t\nT1\tG\tabc\nT2\tG\tdef\n");
    let matrix = |options| folder.output(&format!("nurd-matrix --symbols annotation {options} a.tsv"));
    assert_eq!(matrix(""), "transcript_id\tsymbol\ta\nT1\tabc\t0.10\nU1\t\t7.00\nT2\tdef\t0.20\n");
    assert_eq!(matrix("--genes"), "gene_id\tsymbol\ta\nG\tabc,def\t0.3\nH\t\t7\n");
    folder.refuses("sed 2d annotation | nurd-matrix --symbols - a.tsv", "lacks U1");
    folder.refuses("nurd-matrix --symbols a.tsv a.tsv", "a.tsv: not a table from nurd-solve --annotation");
}

#[test]
fn formulas_stay_text_and_ids_still_match() {
    let folder = Folder::new();
    let isoforms = "isoform\t=T()\t@G\t+c\t+\t1-100\t-x()\t\t\"=y\"\nisoform\t-1\t@G\t+c\t+\t1-200\n";
    folder.write("stream", format!("nurd\t1\n{isoforms}exon\t@G\t+c\t+\t1\t100\t9\t0\nend\n"));
    folder.output("nurd-solve --details details --salmon s --bootstraps 2 stream > '=cmd().tsv'");
    let start = |script: &str, columns: &str| folder.output(&format!("{script} | sed 1d | cut -f {columns}"));
    for table in ["cat =*", "cat details", "nurd-solve --annotation stream | tee annotation"] {
        assert_eq!(start(table, "1,2"), "'=T()\t'@G\n-1\t'@G\n", "{table}");
    }
    assert_eq!(start("cat s/quant.sf", "1"), "'=T()\n-1\n");
    assert_eq!(folder.output("gzip -dc s/aux_info/bootstrap/names.tsv.gz"), "'=T()\t-1\n");
    assert_eq!(start("nurd-solve --genes stream", "1,2"), "'@G\t'=T(),-1\n");
    assert_eq!(start("sed 2q annotation", "3-7"), "'-x()\t'\"=y\"\t\t'+c:1-200\t'+c\n");
    let matrix = folder.output("nurd-matrix --symbols annotation =* | cut -f 1-3");
    assert!(matrix.starts_with("transcript_id\tsymbol\t'=cmd()\n'=T()\t'-x()\t"), "{matrix}");
}
