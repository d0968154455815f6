//! Each isoform's symbol, biotype and reference gene, from the annotation to the stream.

use crate::annotations::{COUNT, gff};
use crate::support::{Folder, rows};

/// Each isoform's id and its columns from the seventh on, as they are after the stream was read and written again.
fn labelled(lines: &[&str], options: &str) -> Vec<String> {
    let folder = Folder::new();
    let stream = folder.write("genes", gff(lines)).output(&format!("{COUNT} genes {options} | tee stream"));
    assert_eq!(folder.output("nurd-merge stream"), stream);
    rows(&stream, "isoform").iter().map(|row| [&row[..1], &row[5..]].concat().join("|")).collect()
}

#[test]
fn the_isoforms_of_joined_genes_keep_their_own_labels() {
    let lines = [
        r#"c transcript 1 90 + gene_id "M.1"; transcript_id "M.1.1";"#,
        r#"c transcript 1 90 + gene_id "M.1"; transcript_id "A1"; gene_name "A"; ref_gene_id "GA";"#,
        r#"c exon 1 90 + gene_id "M.1"; transcript_id "A1"; gene_name "A"; ref_gene_id "GA";"#,
        r#"c exon 51 200 + gene_id "M.1"; transcript_id "B1"; ref_gene_id "GB"; ref_gene_name "B";"#,
        r#"c exon 501 600 + gene_id "M.2"; transcript_id "M.2.1";"#,
        r#"c exon 501 700 + gene_id "M.2"; transcript_id "C1"; gene_name "C"; biotype "x"; a "b"; ref_gene_id "GC";"#,
    ];
    assert_eq!(labelled(&lines, ""), ["M.1.1||1", "A1|A|2||GA", "B1|B|3||GB", "M.2.1|C|4", "C1|C|5|x|GC"]);
    assert_eq!(labelled(&lines, "--exons-only"), ["M.1.1", "A1|A|||GA", "B1|B|||GB", "M.2.1|C", "C1|C||x|GC"]);
}

#[test]
fn the_biotype_is_the_transcripts_or_else_the_genes() {
    let lines = [
        r#"c exon 1 9 + gene_id "G"; transcript_id "gencode"; gene_type "protein_coding"; transcript_type "TEC";"#,
        r#"c exon 1 9 + gene_id "G"; transcript_id "ensembl"; transcript_biotype "lncRNA"; gene_biotype "x";"#,
        r#"c exon 1 9 + gene_id "G"; transcript_id "plain"; gene_type "snRNA";"#,
        "c\tretained_intron\texon\t1\t9\t.\t+\t.\tgene_id\t\"G\";transcript_id\t\"old\";gene_biotype\t\"x\";",
        "c gene 1 9 + ID=H;Name=h;gene_biotype=tRNA",
        "c tRNA 1 9 + ID=ncbi;Parent=H",
        "c lnc_RNA 1 9 + ID=own;Parent=H;biotype=lncRNA",
    ];
    assert_eq!(
        labelled(&lines, ""),
        [
            "gencode||1|TEC",
            "ensembl||2|lncRNA",
            "plain||3|snRNA",
            "old||4|retained_intron",
            "ncbi|h|5|tRNA",
            "own|h|6|lncRNA"
        ]
    );
}

#[test]
fn copies_of_an_id_have_the_symbols_of_their_own_genes() {
    let lines = [
        r#"c CDS 1 90 + gene_id "G"; transcript_id "unknown"; gene "g";"#,
        r#"c CDS 201 290 + gene_id "H"; transcript_id "unknown"; gene "h";"#,
    ];
    assert_eq!(labelled(&lines, ""), ["unknown@c:1|g|1", "unknown@c:201|h|2"]);
}

#[test]
fn the_annotation_table_has_labels_and_loci() {
    let lines = [
        r#"c exon 1001 1500 + gene_id "M"; transcript_id "A1"; gene_name "A"; gene_type "x"; ref_gene_id "GA";"#,
        r#"c exon 9001 9100 . gene_id "F"; transcript_id "F1";"#,
        r#"c exon 1401 2000 - gene_id "B"; transcript_id "B1";"#,
    ];
    let table = Folder::new().write("genes", gff(&lines)).output(&format!("{COUNT} genes | nurd-solve --annotation"));
    assert_eq!(
        table.replace('\t', "|"),
        "transcript_id|gene_id|symbol|biotype|ref_gene_id|locus|contig|start|end|strand\n\
         A1|M|A|x|GA|c:1001-2000|c|1001|1500|+\nF1|F||||c:9001-9100|c|9001|9100|.\nB1|B||||c:1001-2000|c|1401|2000|-\n"
    );
}
