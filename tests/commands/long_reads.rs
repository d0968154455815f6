//! Long reads, from alignments to tables.

use std::collections::BTreeMap;

use crate::support::{Folder, column, items, rows};

type Exons = [(u32, u32)];

const ALL: &Exons = &[(1001, 1400), (2001, 2300), (3001, 3200), (4001, 4800)];
/// Without the second exon; and from the middle of the third on.
const SKIP: &Exons = &[(1001, 1400), (3001, 3200), (4001, 4800)];
const LATE: &Exons = &[(3101, 3200), (4001, 4800)];
const COUNT: &str = "nurd-count -a genes.gtf";

/// An annotation and reads on chr1.
#[derive(Default)]
struct Library {
    gtf: String,
    sam: String,
    reads: usize,
}

fn cigar(blocks: &Exons) -> String {
    let introns = blocks.windows(2).map(|pair| format!("{}N", pair[1].0 - pair[0].1 - 1)).chain([String::new()]);
    blocks.iter().zip(introns).map(|(block, intron)| format!("{}M{intron}", block.1 - block.0 + 1)).collect()
}

/// The last bases of an isoform.
fn last(exons: &Exons, mut bases: u32) -> Vec<(u32, u32)> {
    let mut blocks = Vec::new();
    for &(start, end) in exons.iter().rev() {
        let taken = bases.min(end - start + 1);
        blocks.splice(..0, (taken > 0).then_some((end + 1 - taken, end)));
        bases -= taken;
    }
    blocks
}

impl Library {
    fn with(isoforms: &[(&str, &Exons)]) -> Self {
        let mut library = Self::default();
        isoforms.iter().for_each(|(id, exons)| library.isoform(id, "G", '+', exons));
        library
    }

    fn isoform(&mut self, id: &str, gene: &str, strand: char, exons: &Exons) {
        for (start, end) in exons {
            self.gtf += &format!(
                "chr1\tx\texon\t{start}\t{end}\t.\t{strand}\t.\tgene_id \"{gene}\"; transcript_id \"{id}\";\n"
            );
        }
    }

    /// Reads that each have these records, written as `FLAG POS MAPQ CIGAR [TAG]`.
    fn records(&mut self, reads: usize, records: &[&str]) -> &mut Self {
        for (read, record) in (self.reads..self.reads + reads).flat_map(|read| records.iter().map(move |it| (read, it)))
        {
            let fields: Vec<_> = record.split(' ').collect();
            let line =
                [&[&*format!("r{read}"), fields[0], "chr1"], &fields[1..4], &["*", "0", "0", "*", "*"], &fields[4..]]
                    .concat()
                    .join("\t");
            self.sam += &(line + "\n");
        }
        self.reads += reads;
        self
    }

    fn reads(&mut self, reads: usize, blocks: &Exons) -> &mut Self {
        self.records(reads, &[&format!("0 {} 60 {}", blocks[0].0, cigar(blocks))])
    }

    /// Reads from the 3' end whose reach is at the quantiles of a distribution.
    fn broken(&mut self, reads: u32, exons: &Exons, reach: impl Fn(f64) -> f64) -> &mut Self {
        for read in 0..reads {
            self.reads(1, &last(exons, reach((f64::from(read) + 0.5) / f64::from(reads)) as u32));
        }
        self
    }

    /// Twenty genes of one isoform, for the library's curve to be learned from.
    fn background(&mut self, reach: impl Fn(f64) -> f64 + Copy) -> &mut Self {
        for gene in 1..=20 {
            let exons = [(10_000 * gene + 1, 10_000 * gene + 500 + 100 * gene)];
            self.isoform(&format!("t{gene}"), &format!("g{gene}"), '+', &exons);
            self.broken(50, &exons, reach);
        }
        self
    }

    fn folder(&self) -> Folder {
        let folder = Folder::new();
        folder.write("genes.gtf", &self.gtf).write("reads.sam", &self.sam);
        folder
    }

    fn counts(&self) -> BTreeMap<String, f64> {
        column(&self.folder().output(&format!("{COUNT} reads.sam | nurd-solve")), "expected_count")
    }
}

#[track_caller]
fn assert_counts(found: &BTreeMap<String, f64>, expected: &[(&str, f64)], tolerance: f64) {
    assert!(expected.iter().all(|(id, count)| (found[*id] - count).abs() <= tolerance), "{found:?}, not {expected:?}");
}

fn tally(stream: &str, unit: &str, fate: &str) -> u64 {
    rows(stream, "tally").iter().find(|row| row[..2] == [unit, fate]).unwrap()[2].parse().unwrap()
}

/// A simulated library in reads.sam, with genes.gtf and truth.tsv.
fn simulated(options: &str) -> Folder {
    let folder = Folder::new();
    folder.output(&format!(
        "simulate --out . --genes 60 --fragments 12000 {options} > reads.sam; mv annotation.gtf genes.gtf"
    ));
    folder
}

#[test]
fn a_read_is_a_molecule_and_the_kind_is_said() {
    let mut library = Library::with(&[("all", ALL), ("skip", SKIP)]);
    let outcome = library.reads(30, ALL).reads(10, SKIP).folder().run(&format!("{COUNT} reads.sam | nurd-solve"));
    assert_counts(&column(&outcome.stdout, "expected_count"), &[("all", 30.0), ("skip", 10.0)], 1e-3);
    assert_counts(&column(&outcome.stdout, "TPM"), &[("all", 750_000.0), ("skip", 250_000.0)], 1.0);
    for words in ["these are long reads, of 1625 bases", "forward-stranded", "TPM follows the counts"] {
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

#[test]
fn broken_reads_are_not_taken_for_a_shorter_isoform_whatever_their_shape() {
    let shapes: [fn(f64) -> f64; 2] =
        [|quantile| 200.0 - 900.0 * (1.0 - quantile).ln(), |quantile| 500.0 + 1600.0 * quantile];
    for reach in shapes {
        let mut library = Library::with(&[("all", ALL), ("late", LATE)]);
        assert_counts(
            &library.background(reach).broken(600, ALL, reach).counts(),
            &[("all", 600.0), ("late", 0.0)],
            10.0,
        );
        assert_counts(&library.broken(400, LATE, reach).counts(), &[("all", 600.0), ("late", 400.0)], 50.0);
    }
}

#[test]
fn an_unannotated_poly_a_site_stays_with_the_isoform_whose_reads_have_it() {
    let (mut library, early) = (Library::with(&[("all", ALL), ("skip", SKIP)]), [ALL[0], ALL[1], ALL[2], (4001, 4500)]);
    let reach = |quantile: f64| 200.0 - 900.0 * (1.0 - quantile).ln();
    library.background(reach).broken(300, &early, reach).broken(600, SKIP, reach);
    assert_counts(&library.counts(), &[("all", 300.0), ("skip", 600.0)], 15.0);
}

#[test]
fn the_tolerance_at_junctions_is_learned_and_other_splicing_is_left_out() {
    let off = |shift: i32| [(1001, 1400u32.strict_add_signed(shift)), ALL[1], ALL[2], ALL[3]];
    // In exact reads, one other donor is another isoform.
    let mut library = Library::with(&[("all", ALL)]);
    assert_counts(&library.reads(100, ALL).reads(20, &off(7)).counts(), &[("all", 100.0)], 1e-3);
    // Among reads that scatter as far, it is an error; one that lies further off is not.
    for shift in [-8, -7, -6, -5, 5, 6, 8] {
        library.reads(1, &off(shift));
    }
    library.reads(9, &off(25)).reads(11, &off(90));
    assert_counts(&library.counts(), &[("all", 127.0)], 1e-3);
    let fates = library.folder().output(&format!("{COUNT} reads.sam | nurd-solve --fates f > t; cat f"));
    assert_eq!(
        ["isoforms", "unknown", "novel_junction_reads"].map(|name| column(&fates, name)["G"]),
        [127.0, 20.0, 20.0]
    );
}

#[test]
fn splice_sites_three_bases_apart_are_told_apart() {
    let other = [ALL[0], (2004, 2300), ALL[2], ALL[3]];
    let mut library = Library::with(&[("all", ALL), ("other", &other)]);
    assert_counts(&library.reads(70, ALL).reads(30, &other).counts(), &[("all", 70.0), ("other", 30.0)], 0.1);
}

#[test]
fn a_splice_site_that_the_aligner_wrote_as_an_indel_is_found() {
    let other = [(1001, 1394), ALL[1], ALL[2], ALL[3]];
    let mut library = Library::with(&[("all", ALL), ("other", &other)]);
    library.reads(50, ALL).records(30, &[&format!("0 1001 60 {}", cigar(ALL).replacen("400M", "392M6D2M", 1))]);
    library.records(20, &[&format!("0 1001 60 {}", cigar(&other).replacen("394M", "390M6I4M", 1))]);
    assert_counts(&library.counts(), &[("all", 70.0), ("other", 30.0)], 0.5);
    // Where no isoform has that site, the indel is the sample's.
    let mut library = Library::with(&[("all", ALL)]);
    library.records(30, &[&format!("0 1001 60 {}", cigar(ALL).replacen("400M", "392M6D2M", 1))]);
    assert_counts(&library.counts(), &[("all", 30.0)], 1e-3);
}

#[test]
fn a_missed_short_exon_is_forgiven_and_a_long_one_is_not() {
    let micro = [ALL[0], (2001, 2012), ALL[2], ALL[3]];
    assert_counts(
        &Library::with(&[("micro", &micro)]).reads(20, &micro).reads(30, SKIP).counts(),
        &[("micro", 50.0)],
        1e-3,
    );
    let mut library = Library::with(&[("all", ALL)]);
    assert_counts(&library.reads(20, ALL).reads(30, SKIP).counts(), &[("all", 20.0)], 1e-3);
    assert_eq!(tally(&library.folder().output(&format!("{COUNT} reads.sam")), "fragments", "no_isoform"), 30);
}

#[test]
fn tails_adapters_deletions_and_priming_inside_change_nothing() {
    let mut library = Library::with(&[("all", ALL), ("skip", SKIP)]);
    let whole = cigar(ALL);
    for record in [
        format!("0 1001 60 70S{whole}120S"),
        // The tail, aligned to a run of A.
        format!("0 1001 60 {whole}5000N11M"),
        format!("0 1001 60 {}", whole.replace("800M", "300M30D470M")),
        format!("0 1001 60 {}", whole.replace('M', "=").replace("800=", "700=3X5=2X4=3X83=")),
        // Run into the intron; and primed in the second exon.
        format!("0 1993 60 {}", cigar(&[(1993, 2300), ALL[2], ALL[3]])),
        format!("0 1001 60 {}", cigar(&[ALL[0], (2001, 2200)])),
    ] {
        library.records(10, &[&record]);
    }
    assert_counts(&library.reads(40, SKIP).counts(), &[("all", 60.0), ("skip", 40.0)], 1e-3);
}

#[test]
fn a_read_counts_once_however_many_records_it_has() {
    let mut library = Library::default();
    library.isoform("a", "A", '+', &[(1001, 2500)]);
    library.isoform("b", "B", '+', &[(9001, 10500)]);
    library.records(50, &["0 1001 60 1500M AS:i:1400", "256 9001 0 1500M AS:i:1200"]);
    library.records(10, &["0 1001 60 1500M700S", "2048 9801 60 1500H700M"]);
    library.records(20, &["0 9001 60 1500M"]);
    // Ties are shared as the other reads are, whichever place is the primary one.
    library.records(40, &["0 9001 0 1500M AS:i:1400", "256 1001 0 1500M AS:i:1400"]);
    assert_counts(&library.counts(), &[("a", 90.0), ("b", 30.0)], 2.0);
    let stream = library.folder().output(&format!("{COUNT} reads.sam"));
    let records =
        ["unique", "multi_mapped", "secondary", "supplementary", "long"].map(|fate| tally(&stream, "records", fate));
    assert_eq!(records, [80, 40, 90, 10, 0]);
}

#[test]
fn strands_are_used_where_the_library_has_them() {
    let antisense = format!("16 1001 60 {}", cigar(ALL));
    let mut library = Library::with(&[("all", ALL)]);
    assert_counts(&library.reads(100, ALL).records(4, &[&antisense]).counts(), &[("all", 100.0)], 1e-3);
    assert_counts(&library.records(96, &[&antisense]).counts(), &[("all", 200.0)], 1e-3);
}

#[test]
fn unspliced_rna_is_not_given_to_an_isoform_that_retains_an_intron() {
    let mut library = Library::with(&[("all", ALL), ("kept", &[(1001, 2300), ALL[2], ALL[3]])]);
    library.reads(300, ALL);
    for start in (1001..4200).step_by(16) {
        library.reads(1, &[(start, start + 599)]);
    }
    assert_counts(&library.counts(), &[("all", 300.0), ("kept", 0.0)], 5.0);
}

#[test]
fn the_stream_has_what_the_manual_says() {
    let mut library = Library::with(&[("all", ALL), ("skip", SKIP)]);
    library.reads(3, ALL).reads(2, &[(1001, 1403), ALL[2], ALL[3]]);
    let stream = library.folder().output(&format!("{COUNT} reads.sam"));
    let found: Vec<_> = items(&stream, "long").iter().map(|row| row.join(" ")).collect();
    assert_eq!(found, ["3 chr1 + 0 1005 4797 0 0 1", "2 chr1 + 0 1005 4797 4 0 2"]);
}

#[test]
fn mixed_reads_and_models_that_do_not_suit_are_refused() {
    let mut library = Library::with(&[("all", ALL)]);
    let folder = library.reads(100, ALL).folder();
    let short = |record: &str| Library { reads: 100, ..Library::default() }.records(2000, &[record]).sam.clone();
    folder.write("single.sam", short("0 4001 60 75M")).write("paired.sam", short("65 4001 60 250M"));
    for files in
        ["reads.sam single.sam", "single.sam reads.sam", "<(cat single.sam reads.sam)", "<(cat reads.sam paired.sam)"]
    {
        folder.refuses(&format!("{COUNT} {files}"), "mixes long and short reads");
    }
    folder.output(&format!("{COUNT} reads.sam > long; {COUNT} single.sam > short"));
    folder.refuses(&format!("{COUNT} --exons-only reads.sam"), "these are long reads");
    folder.refuses("nurd-merge short long", "one of them has long reads");
    folder.refuses("nurd-solve --model long short", "the stream has short reads");
    folder.refuses("nurd-solve --model fragment long", "the stream has long reads");
    folder.refuses("nurd-solve --model gn-urd long", "the stream has long reads");
    folder.refuses("grep -v library long | nurd-solve", "lacks the `meta` row `library long`");
    folder.refuses("sed 's/\t1005\t/\t.\t/' long | nurd-solve", "needs its left end");
}

#[test]
fn simulated_counts_are_found_under_each_kind_of_stops() {
    // Peaked reads are the shortest, and so tell the least.
    for (stops, most) in [("exponential", 0.08), ("peaked --unstranded", 0.16), ("proportional", 0.08), ("primed", 0.1)]
    {
        let folder = simulated(&format!("--long 0.06 --scenario degraded --stops {stops}"));
        let truth = column(&folder.output("cat truth.tsv"), "fragments");
        let found = column(&folder.output(&format!("{COUNT} reads.sam | nurd-solve")), "expected_count");
        let misplaced = truth.iter().map(|(id, reads)| (found[id] - reads).abs()).sum::<f64>() / 2.0 / 12000.0;
        assert!(misplaced < most, "{stops}: {misplaced}");
    }
}

#[test]
fn order_threads_lanes_and_stages_change_no_byte() {
    let folder = simulated("--long 0.04 --scenario realistic --unstranded");
    let stream = folder.output(&format!("{COUNT} reads.sam | tee counts"));
    for script in [
        format!("grep -v ^@ reads.sam | sort -k3,3 -k4,4n | {COUNT} --threads 1"),
        format!(
            "grep -v ^@ reads.sam | awk '{{ print length($10), $0 }}' | sort -n | cut -d' ' -f2 | {COUNT} --threads 3"
        ),
        format!("nurd-merge <(head -5000 reads.sam | {COUNT}) <(tail -n +5001 reads.sam | {COUNT})"),
        "awk -f \"$NURD/examples/swaps/unpack.awk\" counts | nurd-merge -".into(),
    ] {
        assert!(folder.output(&script) == stream, "{script}");
    }
    let table = folder.output("nurd-solve counts");
    assert!(folder.output("nurd-gbc counts | nurd-lbc --threads 1 | tee fitted | nurd-solve --threads 3") == table);
    assert!(folder.output("grep -c 'lbc.*decay' fitted").trim().parse::<u32>().unwrap() > 20);
}

#[test]
fn the_global_curve_is_the_share_of_reads_that_reach_so_far() {
    let mut library = Library::default();
    for gene in 0..20 {
        let exons = [(10_000 * gene + 1, 10_000 * gene + 5000)];
        library.isoform(&format!("t{gene}"), &format!("g{gene}"), '+', &exons);
        library.broken(100, &exons, |quantile| 200.0 - 1000.0 * (1.0 - quantile).ln());
    }
    let stream = library.folder().output(&format!("{COUNT} reads.sam | nurd-gbc"));
    for (reach, share) in [("500", (-0.3f64).exp()), ("1000", (-0.8f64).exp()), ("2200", (-2.0f64).exp())] {
        let found: f64 =
            rows(&stream, "gbc").iter().find(|row| row[..2] == ["tail", reach]).unwrap()[2].parse().unwrap();
        assert!((found / share - 1.0).abs() < 0.15, "{reach}: {found}, not {share}");
    }
}

#[test]
fn details_replicates_tracks_matrices_and_the_report_work() {
    let mut library = Library::with(&[("all", ALL), ("skip", SKIP), ("twin", SKIP)]);
    let folder = library.reads(400, ALL).reads(100, SKIP).folder();
    folder.output(&format!(
        "{COUNT} reads.sam > s.nurd; nurd-solve --details d --tracks t --salmon q --bootstraps 5 s.nurd > s.tsv"
    ));
    let details = folder.output("cat d");
    assert_counts(&column(&details, "unique_count"), &[("all", 400.0), ("skip", 0.0)], 0.0);
    assert_counts(&column(&details, "standard_error"), &[("all", 20.0)], 0.1);
    assert_eq!(folder.output("gzip -dc q/aux_info/bootstrap/bootstraps.gz | wc -c").trim(), (5 * 3 * 8).to_string());
    for (track, tolerance) in [("observed", 0.01), ("fitted", 15.0)] {
        for (position, reads) in [(2150, 400.0), (3100, 500.0)] {
            let depth =
                folder.output(&format!("awk '$2 <= {position} && {position} < $3 {{ print $4 }}' t.{track}.bedGraph"));
            assert!((depth.trim().parse::<f64>().unwrap() - reads).abs() < tolerance, "{track} {position}: {depth}");
        }
    }
    assert_counts(&column(&folder.output("nurd-matrix s.tsv"), "s"), &[("all", 400.0), ("twin", 50.0)], 1e-3);
    let page = folder.output("nurd-report --gene G s.nurd");
    assert!(page.contains("long reads, forward-stranded") && !page.contains("NaN"));
}
