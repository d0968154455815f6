//! What `nurd-count` makes of annotations: repairs, omissions, names and refusals.

use crate::support::{Folder, rows};

pub const COUNT: &str = "printf '@HD\\tVN:1.6\\n' | nurd-count -a";

/// The isoforms as `id gene contig strand exons [symbol]`.
pub fn isoforms(stream: &str) -> Vec<String> {
    rows(stream, "isoform").iter().map(|row| row[..6].join(" ").trim_end().to_string()).collect()
}

/// Asserts the isoforms of a file, and gives what was said about it.
#[track_caller]
pub fn loads(file: impl AsRef<[u8]>, expected: &[&str]) -> String {
    let outcome = Folder::new().write("genes", file).run(&format!("{COUNT} genes"));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert_eq!(isoforms(&outcome.stdout), expected, "{}", outcome.stderr);
    outcome.stderr
}

#[track_caller]
fn refuses(file: impl AsRef<[u8]>, cause: &str) {
    Folder::new().write("genes", file).refuses(&format!("{COUNT} genes"), cause);
}

/// GTF or GFF3 from lines of `contig type start end strand attributes`.
pub fn gff(lines: &[&str]) -> String {
    let line = |line: &&str| match line.splitn(6, ' ').collect::<Vec<_>>()[..] {
        [contig, kind, start, end, strand, rest] => {
            format!("{contig}\t.\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{rest}\n")
        }
        _ => format!("{line}\n"),
    };
    lines.iter().map(line).collect()
}

/// GTF from lines of `contig type start end strand transcript [exon_number]`, all of gene G.
fn gtf(lines: &[&str]) -> String {
    let line = |line: &&str| {
        let words: Vec<&str> = line.split(' ').collect();
        let number = words.get(6).map(|number| format!(" exon_number \"{number}\";")).unwrap_or_default();
        gff(&[&format!("{} gene_id \"G\"; transcript_id \"{}\";{number}", words[..5].join(" "), words[5])])
    };
    lines.iter().map(line).collect()
}

fn table(lines: &[&str]) -> String {
    lines.iter().map(|line| line.replace(' ', "\t") + "\n").collect()
}

#[test]
fn a_gene_line_gives_no_isoform() {
    let file = gff(&[
        r#"c gene 1 900 + gene_id "G1"; transcript_id ""; gene "ABC";"#,
        r#"c gene 1 900 + gene_id "G2"; transcript_id "G2";"#,
        r#"c exon 1 100 + gene_id "G1"; transcript_id "T1.2";"#,
    ]);
    loads(file, &["T1.2 G1 c + 1-100 ABC"]);
}

#[test]
fn attributes_are_read_by_key_and_quotes_protect_them() {
    let file = gff(&[
        r#"c exon 1 100 + gene_name "PHO1;H3"; transcript_id "T;1"; level 2; gene_id "G""#,
        r#"c exon 1 200 + note "a; transcript_id X"; ref_transcript_id "Y"; gene_id G ; transcript_id T2"#,
        r#"c exon 1 300 . transcript_id "T%41"; gene_id "H"; Parent "P"; # a comment"#,
        r#"c exon 1 400 ? transcript_id "T4";"#,
    ]);
    loads(file, &["T;1 G c + 1-100 PHO1;H3", "T2 G c + 1-200 PHO1;H3", "T%41 H c . 1-300", "T4 T4 c . 1-400"]);
}

#[test]
fn numbers_as_gene_and_transcript_ids_do_not_mix() {
    let lines = [(1, 2), (2, 3)].map(|(gene, id)| {
        ["transcript", "exon"]
            .map(|kind| gff(&[&format!("c {kind} 1 9 + gene_id {gene}; transcript_id {id}")]))
            .concat()
    });
    loads(lines.concat(), &["2 1 c + 1-9", "3 2 c + 1-9"]);
}

#[test]
fn exons_that_overlap_repeat_or_touch_are_merged() {
    let file = gtf(&[
        "c exon 100 300 + A",
        "c exon 100 300 + A",
        "c exon 101 200 + B",
        "c exon 250 400 + A",
        "c exon 1 100 + B",
    ]);
    assert!(loads(file, &["A G c + 100-400", "B G c + 1-200"]).contains("merged: A (line 1)\n"));
}

#[test]
fn the_exons_give_the_strand() {
    let file = gtf(&[
        "c transcript 1 300 - A",
        "c exon 1 100 + A",
        "c exon 201 300 . A",
        "c transcript 1 100 - B",
        "c exon 1 100 . B",
    ]);
    assert!(loads(file, &["A G c + 1-100,201-300", "B G c - 1-100"]).contains("strand, which was used: A (line 1)\n"));
}

#[test]
fn a_bad_transcript_is_left_out_and_named() {
    for (bad, cause) in [
        ("c exon 201 300 - bad", "both strands: bad (line 1)"),
        ("c exon 300 201 + bad", "ends before it starts: bad (line 2)"),
        ("c exon 0 20 + bad", "not a position: bad (line 2)"),
        ("c exon -5 20 + bad", "not a position: bad (line 2)"),
        ("c exon 201 NA + bad", "not a position: bad (line 2)"),
        ("c exon 201 1.23E+08 + bad", "not a position: bad (line 2)"),
        ("c exon 201 300 x bad", "none of + - . ?: bad (line 2)"),
    ] {
        let said = loads(gtf(&["c exon 1 100 + bad", bad, "c exon 1 50 + good"]), &["good G c + 1-50"]);
        assert!(said.contains(cause), "{said}");
    }
    for bad in [
        "+ 0 9 0 0 0  ",
        "+ 0 9 0 0 2 0, 9,",
        "+ 0 9 0 0 1 0,5, 3,9,",
        "+ 0 9 0 0 1 9, 0,",
        "x 0 9 0 0 1 0, 9,",
        "+ 0 9 0 0 1 a, 9,",
    ] {
        let said = loads(table(&[&format!("G bad c {bad}"), "G good c + 0 50 0 0 1 0, 50,"]), &["good G c + 1-50"]);
        assert!(said.contains("left out") && said.contains("bad (line 1)"), "{said}");
    }
    let bed = table(&["c 0 50 bad 0 + 0 0 0 1 51 0", "c 0 50 good 0 + 0 0 0 1 50 0"]);
    assert!(loads(bed, &["good good c + 1-50"]).contains("bad (line 1)"));
    refuses(gtf(&["c exon 9 1 + A"]), "no usable transcripts");
}

#[test]
fn notes_are_bounded() {
    let bad: String = (0..500).map(|serial| gtf(&[&format!("c exon 9 1 + T{serial}")])).collect();
    let said = loads(bad + &gtf(&["c exon 1 50 + good"]), &["good G c + 1-50"]);
    assert!(said.contains("T19 (line 20) and 480 more") && said.len() < 2000, "{said}");
}

#[test]
fn copies_of_an_id_have_names_that_do_not_depend_on_order() {
    let mut lines = [
        "G NM_1 chrX + 0 100 0 0 1 0, 100,",
        "G NM_1 chrY + 0 100 0 0 1 0, 100,",
        "G NM_1 chr1 + 0 100 0 0 1 0, 100,",
        "G NM_1 chr1 + 1000000 1000100 0 0 1 1000000, 1000100,",
        "G NM_1 chr1 + 0 200 0 0 1 0, 200,",
        "G NM_1@chrY:1 chr2 + 0 100 0 0 1 0, 100,",
    ];
    let mut expected = [
        "NM_1@chrX:1 G chrX + 1-100",
        "NM_1@chrY:1_2 G chrY + 1-100",
        "NM_1@chr1:1 G chr1 + 1-100",
        "NM_1@chr1:1000001 G chr1 + 1000001-1000100",
        "NM_1@chr1:1_2 G chr1 + 1-200",
        "NM_1@chrY:1 G chr2 + 1-100",
    ];
    loads(table(&lines), &expected);
    lines.reverse();
    expected.reverse();
    assert!(loads(table(&lines).repeat(2), &expected).contains("exact repeats"));
}

#[test]
fn copies_in_gtf_are_never_joined() {
    let (a, b, c, d) = ("c exon 1 100 + T", "c exon 201 300 + T", "c exon 1001 1100 + T", "c exon 1201 1300 + T");
    let (first, second) = ("c transcript 1 300 + T", "c transcript 1001 1300 + T");
    let copies = ["T@c:1 G c + 1-100,201-300", "T@c:1001 G c + 1001-1100,1201-1300"];
    loads(gtf(&[first, a, b, second, c, d]), &copies);
    loads(gtf(&[first, second, d, a, c, b]), &copies);
    loads(gtf(&[&format!("{a} 1"), &format!("{b} 2"), &format!("{c} 1"), &format!("{d} 2")]), &copies);
    loads(gtf(&[&format!("{a} 2"), &format!("{b} 1"), &format!("{c} 2"), &format!("{d} 1")]), &copies);
    loads(gtf(&[a]) + &gtf(&[b]).replace('G', "H"), &["T@c:1 G c + 1-100", "T@c:201 H c + 201-300"]);
    loads(gtf(&[a, "d exon 1 100 + T"]), &["T@c:1 G c + 1-100", "T@d:1 G d + 1-100"]);
    loads(gtf(&[a, "c exon 50001 50100 - T"]), &["T@c:1 G c + 1-100", "T@c:50001 G c - 50001-50100"]);
    loads(gtf(&[a, "c exon 9000001 9000100 + T"]), &["T@c:1 G c + 1-100", "T@c:9000001 G c + 9000001-9000100"]);
    let short = "c transcript 1 100 + T";
    loads(gtf(&[first, a, b, short, a]), &["T@c:1_2 G c + 1-100,201-300", "T@c:1 G c + 1-100"]);
    assert!(loads(gtf(&[first, short, a, a, b, "c exon 1 9 + U"]), &["U G c + 1-9"]).contains("lines mixed: T"));
}

#[test]
fn a_repeated_run_of_exons_is_a_copy() {
    let exons = |spans: &str| -> String {
        spans.split(',').map(|span| gtf(&[&format!("c exon {} + T", span.replace('-', " "))])).collect()
    };
    for [first, second] in
        [["1-100,201-300", "1000001-1000100,1000201-1000300"], ["1-100,20001-20050", "90001-90100,110011-110060"]]
    {
        let start = second.split('-').next().unwrap();
        let copies = [format!("T@c:1 G c + {first}"), format!("T@c:{start} G c + {second}")];
        loads(exons(first) + &exons(second), &[&copies[0], &copies[1]]);
    }
    for one in [
        "1-100,201-300,1001-1100,1201-1300",
        "1-100,201-300,90001-90100,90301-90400",
        "1-100,20101-20200,40201-40300,60301-60400",
    ] {
        loads(exons(one), &[&format!("T G c + {one}")]);
    }
}

#[test]
fn a_transcript_line_does_not_claim_another_genes_copy() {
    let file = gtf(&["c transcript 1 100 + T", "c exon 1 100 + T"]) + &gtf(&["c CDS 501 800 - T"]).replace('G', "H");
    loads(file, &["T@c:1 G c + 1-100", "T@c:501 H c - 501-800"]);
}

#[test]
fn a_long_intron_does_not_part_a_transcript() {
    let said = loads(gtf(&["c exon 1 100 + T", "c exon 1200001 1200100 + T"]), &["T G c + 1-100,1200001-1200100"]);
    assert!(said.contains("may be two copies of one id: T (line 1)"), "{said}");
    let lines = ["c transcript 1 2147483647 + T", "c exon 1 100 + T", "c exon 2147483600 2147483647 + T"];
    loads(gtf(&lines), &["T G c + 1-100,2147483600-2147483647"]);
    loads(gtf(&["c exon 1 100 + T 1", "c exon 201 300 + T 1"]), &["T G c + 1-100,201-300"]);
}

#[test]
fn coding_lines_stand_in_for_missing_exons_but_move_no_splice_site() {
    let file = gtf(&[
        "c 5UTR 1 50 + A",
        "c CDS 51 100 + A",
        "c CDS 201 297 + A",
        "c stop_codon 298 300 + A",
        "c exon 1 100 + B",
        "c CDS 201 300 + B",
        "c exon 1 100 + C",
        "c exon 201 300 + C",
        "c CDS 51 250 + C",
        "c stop_codon 100 102 + C",
        "c transcript 1 300 + D",
    ]);
    loads(file, &["A G c + 1-100,201-300", "B G c + 1-100,201-300", "C G c + 1-100,201-300", "D G c + 1-300"]);
}

#[test]
fn lines_without_a_transcript_id_join_no_transcript() {
    let file = gff(&[
        r#"c exon 1 100 + gene_id "G"; transcript_id "T";"#,
        r#"c exon 201 300 + gene_id "G";"#,
        r#"c CDS 501 600 + gene_id "H"; transcript_id "";"#,
        r#"c exon 701 800 + note "nothing";"#,
    ]);
    let said = loads(file, &["T G c + 1-100", "H H c + 501-600"]);
    assert!(said.contains("left out: G (line 2)") && said.contains("name no transcript: line 4"), "{said}");
}

#[test]
fn gff3_parents_are_followed_in_any_order() {
    let mut lines = [
        "c gene 1 300 + ID=G;Name=abc",
        "c mRNA 1 300 + ID=A;Parent=G",
        "c V_gene_segment 1 100 + Parent=G;ID=B",
        "c exon 1 100 + ID=e1;Parent=A,B",
        "c exon 201 300 + Parent=A",
        "c protein 51 100 + ID=A-Protein;Derives_from=A",
        "c CDS 51 100 + Parent=A,A-Protein",
        "c miRNA 11 30 + ID=M;Parent=A",
        "c exon 401 500 + Parent=stray",
        "c gene 601 900 - ID=K;gene=dnaA",
        "c CDS 611 890 - ID=cds-K;Parent=K",
        "c CDS 1001 1300 + ID=prokka_1",
        "c pseudogene 2001 2300 + ID=empty",
        "##FASTA\n>c\nACGTN",
    ];
    let [a, b, m, stray, k, prokka] = [
        "A G c + 1-100,201-300 abc",
        "B G c + 1-100 abc",
        "M G c + 11-30 abc",
        "stray stray c + 401-500",
        "K K c - 611-890 dnaA",
        "prokka_1 prokka_1 c + 1001-1300",
    ];
    assert!(loads(gff(&lines), &[a, b, m, stray, k, prokka]).contains("read as transcripts: stray (line 9)\n"));
    lines[..13].reverse();
    loads(gff(&lines), &[prokka, k, stray, m, a, b]);
    loads(gff(&["c mRNA 1 9 + ID=A;Parent=A"]), &["A A c + 1-9"]);
}

#[test]
fn a_feature_is_a_gene_or_a_transcript_by_its_place_in_the_tree() {
    let ensembl = gff(&[
        "c pseudogene 1 300 + ID=gene:P;gene_id=P",
        "c processed_pseudogene 1 100 + ID=A;Parent=gene:P",
        "c exon 1 100 + Parent=A",
        "c pseudogene 201 300 + ID=B;Parent=gene:P",
        "c exon 201 300 + Parent=B",
        "c processed_transcript 1 900 - ID=gene:Q;gene_id=Q",
        "c processed_transcript 1 100 - ID=C;Parent=gene:Q",
        "c exon 1 100 - Parent=C",
        "c gene 1 900 - ID=R",
        "c nontranslating_CDS 1 900 - ID=D;Parent=R",
        "c exon 1 100 - Parent=D",
        "c exon 801 900 - Parent=D",
    ]);
    loads(ensembl, &["A gene:P c + 1-100", "B gene:P c + 201-300", "C gene:Q c - 1-100", "D R c - 1-100,801-900"]);
    let virus = gff(&[
        "c five_prime_UTR 1 100 + ID=id-c:1..100",
        "c gene 101 400 + ID=gene-S",
        "c CDS 101 400 + ID=cds-S;Parent=gene-S",
        "c mature_protein_region_of_CDS 101 250 + ID=id-S:1..50;Parent=cds-S",
    ]);
    loads(virus, &["gene-S gene-S c + 101-400"]);
}

#[test]
fn names_are_decoded_and_safe_in_a_table() {
    let file = gff(&["c%3A1 mRNA 1 9 + ID=a%2Cb%09c%0A;Parent=caf%C3%A9", "c%3A1 exon 1 9 + Parent=a%2Cb%09c%0A"]);
    loads(file, &["a,b%09c%0A café c:1 + 1-9"]);
    loads(b"c\t.\texon\t1\t9\t.\t+\t.\tgene_id \"caf\xe9\"; transcript_id \"a\tb\";\n", &["a%09b caf%E9 c + 1-9"]);
}

#[test]
fn the_one_line_forms_of_gffread_keep_their_exons_and_genes() {
    let tlf = gff(&["c transcript 1 300 - ID=T;exonCount=2;exons=1-100,201-300;geneID=G"]);
    loads(tlf, &["T G c - 1-100,201-300"]);
    let file =
        table(&["c 0 50 A 100 + 0 50 0,0,0 1 50, 0, CDS=0:50;geneID=G;gene_name=abc", "c 0 9 B 0 + 0 0 0 1 9 0 x"]);
    loads(file, &["A G c + 1-50", "B B c + 1-9"]);
}

#[test]
fn a_number_in_the_first_column_is_a_bin_or_a_gene() {
    let rest = "T c + 200000 200100 0 0 1 200000, 200100,";
    loads(table(&[&format!("586 {rest}")]), &["T T c + 200001-200100"]);
    loads(table(&[&format!("7157 {rest}")]), &["T 7157 c + 200001-200100"]);
    loads(table(&[&format!("{rest} P04637 uc001")]), &["T T c + 200001-200100"]);
    // The first of the second set's smallest bins is 9362, and 2^29 is 4096 of them.
    loads(table(&["13458 T c + 536870912 536870920 0 0 1 536870912, 536870920,"]), &["T T c + 536870913-536870920"]);
}

#[test]
fn files_as_users_save_them_read_the_same() {
    let clean = gtf(&["c exon 1 100 + T", "c exon 201 100000 + T"]);
    let quoted = |quote: &str| clean.replace('"', quote).replace("gene_id", "\"gene_id").replace(";\n", ";\"\n");
    for file in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r").repeat(5_000) + "\n",
        clean.replace('\n', "\t\t\n\t\t\n\n"),
        format!("\u{feff}{}", clean.trim_end()),
        format!("Genes of 2024\n\nseqname\tsource\tfeature\tstart\tend\n{clean}"),
        format!("browser position c:1-100\ntrack name=genes\n##gff-version 2\n{clean}"),
        format!("{}{clean}", "##sequence-region c 1 100000\n".repeat(20_000)),
        clean.replace("100000", "1e+05"),
        quoted("\"\""),
        quoted("\\\""),
    ] {
        loads(file, &["T G c + 1-100,201-100000"]);
    }
    loads(table(&["G T c + 0 300 0 0 2 \"0,200\" \"100,300\""]), &["T G c + 1-100,201-300"]);
}

#[test]
fn other_files_are_refused_by_name() {
    let good = gtf(&["c exon 1 100 + T"]);
    refuses(good.replace('\t', " "), "genes: line 1: tabs are missing");
    refuses(good.replace('\t', " ") + &good, "genes: line 1: GTF or GFF3 has 9 tab-separated columns, not 1: tabs are");
    refuses(good.repeat(20_000) + "c\t.\tex\n" + &good.repeat(20_000) + "c\t.", "line 20001: GTF or GFF3 has 9");
    refuses(&good[..good.len() - 3], "line 1: the quote after transcript_id is not closed");
    refuses(gff(&["c exon 1 100 + Transcript \"B0019.1\""]), "GFF2");
    refuses(gff(&["c gene 1 100 + ID=G"]), "no transcripts");
    refuses(gtf(&["c exon 1,001 1,100 + T"]), "line 1: the coordinates are not plain whole numbers");
    refuses("", "empty");
    refuses(table(&["c 0 100 T 0 +"]), "BED with fewer than 12");
    refuses(table(&["GeneID Chr Start End Strand", "G c 1 100 +"]), "SAF");
    refuses(table(&["r 0 c 1 60 50M * 0 0 * *"]), "SAM");
    refuses(">c\nACGT\n", "FASTA");
    refuses(b"\xff\xfec\0", "UTF-16");
    refuses(b"\xfd7zXZ\0", "xz");
    refuses("Dear reader\n", "not GTF, GFF3, refFlat, genePred or BED12");
}

#[test]
fn cut_gzip_is_refused_even_between_bgzip_blocks() {
    let mut writer = noodles_bgzf::io::Writer::new(Vec::new());
    std::io::Write::write_all(&mut writer, gtf(&["c exon 1 100 + T"]).as_bytes()).unwrap();
    let whole = writer.finish().unwrap();
    loads(&whole, &["T G c + 1-100"]);
    refuses(&whole[..whole.len() - 28], "end-of-file block is missing");
    refuses(&whole[..40], "cut or damaged gzip data");
}

#[test]
fn limits_are_refused_by_name() {
    refuses(gtf(&["c exon 2147483600 2147483648 + T"]), "line 1: position 2147483648 is past the limit of 2147483647");
    refuses(table(&["c 2147483600 2147483647 T 0 + 0 0 0 1 99 0"]), "past the limit of 2147483647");
    refuses(gtf(&["c exon 1 50000001 + T"]), "T is 50000001 bases long, past the limit");
    let exons: String = (1..=10_001).map(|at| gtf(&[&format!("c exon {at}0 {at}5 + T")])).collect();
    refuses(exons, "T has 10001 exons, past the limit");
    Folder::new().refuses(&format!("{COUNT} <(yes | tr -d '\\n')"), "line 1: longer than the limit of 16 MiB");
}
