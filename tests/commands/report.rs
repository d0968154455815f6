//! nurd-report. What needs a browser is in .ci/checks/report.py.

use serde_json::Value;

use crate::support::Folder;

/// Two isoforms of 1,000 nt with an exon in common, and a gene of one isoform. `slope` tilts the global curve.
fn stream(sample: &str, slope: f64) -> String {
    let curve: String =
        (1..=10).map(|bin| format!("gbc\tbin\t{bin}\t{}\n", if bin > 5 { slope } else { 1.0 })).collect();
    format!(
        "nurd\t1\nmeta\tsample\t{sample}\ntally\tfragments\tisoform\t750\ntally\tfragments\tunmapped\t250\n\
         isoform\tearly\tG1.7\tchr1\t+\t1-500,1001-1500\t<script>alert(1)</script>\n\
         isoform\tlate\tG1.7\tchr1\t+\t1001-1500,2001-2500\t<script>alert(1)</script>\n\
         isoform\tonly\tG2\tchr1\t-\t5001-6000\tAct\t\t\tgene:R2.1\n\
         exon\tG1.7\tchr1\t+\t1\t500\t0\t100\nexon\tG1.7\tchr1\t+\t1001\t1500\t0\t400\n\
         exon\tG1.7\tchr1\t+\t2001\t2500\t0\t300\n{curve}end\n"
    )
}

fn texts(page: &str) -> Vec<&str> {
    page.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).filter(|text| !text.is_empty()).collect()
}

/// With the 3' half three times as likely, equal levels give 100, 300 + 100 and 300 reads. Taken as even, that is 1:3.
#[test]
fn shows_percentages_without_and_with_correction() {
    let page = Folder::new().write("a", stream("a", 3.0)).output("nurd-report < a");
    let texts = texts(&page);
    let after = |isoform: &str| &texts[texts.iter().rposition(|text| *text == isoform).unwrap() + 1..][..2];
    assert_eq!((after("early"), after("late")), (&["25.0", "50.0"][..], &["75.0", "50.0"][..]));
    assert!(page.contains("chr1:1–2,500 (+) · 800 fragments · the correction moves 25.0 points"));
    assert!(page.contains("unmapped: 250 (25.0%)") && page.contains("reverse-stranded"));
}

/// A gene whose 3' exon has three times the reads of its 5' one, as the curve says it should.
#[test]
fn the_fit_follows_the_reads_only_with_correction() {
    let rows = "exon\tG2\tchr1\t-\t5001\t5500\t0\t300\nexon\tG2\tchr1\t-\t6001\t6500\t0\t100\nend";
    let stream = stream("a", 3.0).replace("5001-6000", "5001-5500,6001-6500").replace("end", rows);
    let page = Folder::new().write("a", stream).output("nurd-report --top 0 --gene G2 a");
    let starts = |class: &str| -> Vec<Vec<&str>> {
        let path = page.split(&format!("class=\"{class}\" d=\"M")).nth(1).unwrap().split('"').next().unwrap();
        path.split('M').map(|exon| exon.split([' ', 'h']).take(2).collect()).collect()
    };
    // The plot rises from y = 216 to y = 66 for 300 reads, and the 3' end is on the right.
    assert_eq!(starts("fitted"), [["880", "66"], ["501", "166"]]);
    assert_eq!(starts("flat"), [["880", "116"], ["501", "116"]]);
}

#[test]
fn finds_genes_by_any_name() {
    let folder = Folder::new();
    folder.write("a", stream("a", 1.0));
    assert!(!folder.output("nurd-report a").contains("G2"));
    for (name, title) in [
        ("G2", "Act (G2)"),
        ("Act", "Act (G2)"),
        ("ACT", "Act (G2)"),
        ("G1", "(G1.7)"),
        ("only", "Act (G2)"),
        ("R2", "Act (G2)"),
        ("chr1:5,500-9,000", "Act (G2)"),
        ("late", "(G1.7)"),
    ] {
        let page = folder.output(&format!("nurd-report --gene {name} --gene {name} a"));
        assert_eq!(texts(&page).iter().filter(|text| text.ends_with(title)).count(), 1, "{name}");
        assert!(!page.contains("NaN") && !page.contains("inf"));
    }
    folder.refuses("nurd-report --gene Actb a", "no gene has the id or symbol \"Actb\"");
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    folder.write("a", stream("\"><img src=x>", 3.0)).write("b", stream("b", 1.0));
    let page = folder.output("nurd-report --gene '<script>alert(1)</script>' a b");
    assert!(page.contains("&lt;script&gt;alert(1)&lt;/script&gt;") && page.contains("&quot;&gt;&lt;img src=x&gt;"));
    assert!(!page.contains("<script>") && !page.contains("<img") && !page.contains("://"));
    assert!(!folder.output("nurd-report --multiqc a").contains('<'));
}

#[test]
fn names_the_outlier_in_the_page_and_for_multiqc() {
    let folder = Folder::new();
    for (name, slope) in [("a", 1.0), ("b", 1.05), ("odd", 3.0), ("d", 0.9), ("e", 1.1)] {
        folder.write(name, stream(name, slope));
    }
    let page = folder.output("nurd-report --threads 1 a b odd d e");
    assert!(page.contains("<ul class=\"warning\"><li><b>odd</b> is an outlier: Along the transcript</li></ul>"));
    assert_eq!(page, folder.output("nurd-report --threads 3 a b odd d e"));
    assert!(folder.output("nurd-report a b d e").contains("No sample stands out"));

    let content: Value = serde_json::from_str(&folder.output("nurd-report --multiqc a b odd d e")).unwrap();
    let (odd, a) = (&content["data"]["odd"], &content["data"]["a"]);
    assert_eq!((odd["outlier"].as_str(), a["outlier"].as_str()), (Some("yes"), Some("no")));
    for (key, expected) in [("fragments", 1000.0), ("assigned", 75.0), ("sense", 0.0), ("three_prime_bias", 3.0)] {
        assert!((odd[key].as_f64().unwrap() - expected).abs() < 1e-9, "{key}");
    }
}

#[test]
fn one_slope_on_either_axis_is_no_outlier() {
    let folder = Folder::new();
    let by_position: String = (1..=10).map(|bin| format!("gbc\tbin\t{bin}\t{}\n", 1.1f64.powi(bin))).collect();
    let with = |sample: &str, curve: &str| {
        let counts: String = stream(sample, 1.0).split_inclusive('\n').filter(|row| !row.starts_with("gbc")).collect();
        folder.write(sample, counts.replace("end\n", &format!("gbc\ttail\t0\t1\n{curve}end\n")));
    };
    with("a", &by_position);
    with("b", &by_position);
    with("c", &format!("gbc\ttail\t2000\t{}\n", 1.1f64.powi(-10)));
    assert!(folder.output("nurd-report a b c").contains("No sample stands out"));
}

#[test]
fn tells_samples_of_one_name_apart() {
    let page =
        Folder::new().write("x.nurd", stream("a", 1.0)).write("y.nurd", stream("a", 1.0)).output("nurd-report *");
    assert!(page.contains("<option>a (x)</option><option>a (y)</option>"));
}

#[test]
fn one_cut_stream_leaves_no_page() {
    let folder = Folder::new();
    folder.write("a", stream("a", 1.0)).write("b", stream("b", 1.0).replace("end\n", ""));
    folder.refuses("nurd-report a b", "b: line 20: the stream has no `end` row");
}

#[test]
fn a_library_without_reads_gets_a_page() {
    let folder = Folder::new();
    folder.write("genes.gtf", "chr1\tx\texon\t1\t900\t.\t+\t.\tgene_id \"G\"; transcript_id \"T\";\n");
    let page = folder.output(r"printf '@SQ\tSN:chr1\tLN:5000\n' | nurd-count -a genes.gtf | nurd-report --gene G");
    assert!(page.contains("0 fragments") && !page.contains("NaN") && !page.contains("stranded<"));
}

/// Samples a and c have the usage 25:75, and b and d 75:25. `curves` are further rows of theirs.
fn study(curves: [String; 4]) -> Folder {
    let folder = Folder::new();
    for (name, curve) in ["a", "b", "c", "=d"].into_iter().zip(curves) {
        let counts: String = stream(name, 1.0).split_inclusive('\n').filter(|row| !row.starts_with("gbc")).collect();
        let swapped = counts.replace("\t500\t0\t100", "\t500\t0\t300").replace("2500\t0\t300", "2500\t0\t100");
        let counts = if matches!(name, "a" | "c") { counts } else { swapped };
        folder.write(name, counts.replace("end\n", &format!("gbc\tbin\t1\t1\n{curve}end\n")));
    }
    folder.write("groups", "sample\tdex\r\nb\t'+<dex>\r\na\tnone\r\n'=d\t'+<dex>\r\nc\tnone\r\n").write(
        "switches",
        "transcript_id\tgene_id\tsymbol\tchange\tfrom\tto\tisoform_padj\tgene_padj\n\
         only\tG2\tAct\t0\tx\ty\tNA\tNA\nlate\tG1.7\t\t50\tx\ty\t0.2\t1e-05\nearly\tG1.7\t\t-50\tx\ty\t0.003\t1e-05\n",
    );
    folder
}

#[test]
fn orders_samples_by_group_and_draws_switches() {
    let folder = study(Default::default());
    let page = folder.output("nurd-report --groups groups --switches switches a b c =d");
    assert!(page.contains("<option>b</option><option>=d</option><option>a</option><option>c</option>"));
    assert!(page.contains("<b>1</b> of 1 tested") && page.contains("usage changes, adjusted p 1.0e-5"));
    let texts = texts(&page);
    let early = &texts[texts.iter().position(|text| *text == "early").unwrap() + 2..][..7];
    assert_eq!(early, ["b: 75.0%", "=d: 75.0%", "a: 25.0%", "c: 25.0%", "from x to y", "-50.0", "0.0030"]);
    assert!(texts.contains(&"+&lt;dex&gt; (1,600 fragments)") && !page.contains("NaN"));
    assert!(folder.output("nurd-report --groups groups --gene Act a b").contains("Act (G2) by group"));

    folder.refuses("sed /^c/d groups | nurd-report --groups - a c", "no group for sample c");
    folder.refuses("sed s/early/other/ switches | nurd-report --groups groups --switches - a", "isoform other is not");
    folder.refuses("nurd-report --groups groups --switches groups a", "not a table of switches");
    assert_eq!(folder.run("nurd-report --switches switches a").status, 2);
}

#[test]
fn says_when_the_groups_differ_in_bias() {
    let page = |curves| study(curves).output("nurd-report --groups groups a b c =d");
    let decay = |weight: f64| format!("gbc\tbin\t5\t1\ngbc\tbin\t6\t{weight}\n");
    let gc = |weight: f64| format!("gbc\tgc\t55\t1\ngbc\tgc\t60\t{weight}\n");
    let differs = page([1.0, 2.0, 1.0, 4.5].map(|weight| decay(weight) + &gc(0.5)));
    assert!(
        differs
            .contains("Decay differs between the groups</b>: the 3′ bias is 3.00× in +&lt;dex&gt; and 1.00× in none")
    );
    assert!(differs.contains("GC bias does not differ"));
    assert!(page([1.0, 0.5, 1.0, 0.5].map(gc)).contains("GC-rich fragments weigh 1.00× in none and 0.50× in"));
    // Too little, and no more than within the groups.
    for weights in [[1.0, 1.1, 1.0, 1.1], [1.0, 1.5, 3.0, 4.5]] {
        let alike = page(weights.map(decay));
        assert!(alike.contains("Decay does not differ") && !alike.contains("GC bias d"));
    }
}
