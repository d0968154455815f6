//! Strands, missing mates, ragged ends, tags, and libraries with nothing in them.

use super::assert_near;
use super::library::{COUNT, Library, Reads};

#[test]
fn a_library_without_genic_reads_gives_zeros_and_says_so() {
    for intergenic in [0, 100] {
        let mut library = Library::default();
        library.isoform("A", "G", &[(1, 1000)]).isoform("B", "G", &[(1, 200), (801, 1000)]);
        let solved = library.even(&[(500_001, 510_000)], intergenic).solve();
        for name in ["expected_count", "TPM", "FPKM", "IsoPct"] {
            assert_eq!(solved.column(name).into_values().collect::<Vec<_>>(), [0.0; 2], "{name}");
        }
        assert!(solved.column("effective_length").values().all(|length| (1.0..=1000.0).contains(length)));
        assert!(solved.messages.contains("every estimate is zero"), "{}", solved.messages);
    }
}

#[test]
fn reads_whose_mates_are_all_missing_are_solved_as_single_reads() {
    let (long, short) = ([(1, 500), (1001, 1300), (2001, 2500)], [(1, 500), (2001, 2500)]);
    let mut library = Library::default();
    library.isoform("long", "G", &long).isoform("short", "G", &short).even(&long, 300).even(&short, 600);
    let single = library.flat_genes(10, 100).solve();
    let orphans = library.solve_by(
        r#"awk -v OFS='\t' '!/^@/ { $2 = 99; $7 = "="; $8 = $4 + 200 } 1' reads.sam | nurd-count -a genes.gtf | nurd-solve"#,
    );
    assert_eq!(orphans.table, single.table);
    assert_near(orphans.count("short"), 600.0, 30.0);
    assert!(orphans.messages.contains("mate is missing") && !single.messages.contains("mate is missing"));
}

#[test]
fn a_gene_of_unknown_strand_takes_both_directions_in_a_stranded_library() {
    for strand in ['.', '?'] {
        let mut library = Library::default();
        library.flat_genes(20, 200).isoform_on("chr1", strand, "A", "G", &[(1, 2000)]).reads = Reads::Unstranded;
        let solved = library.even(&[(1, 2000)], 200).solve();
        assert_near(solved.count("A"), 200.0, 0.5);
        assert_near(solved.tpm("A") / solved.tpm("flat0"), 1.0, 0.1);
    }
}

#[test]
fn a_gene_of_unknown_strand_gets_no_directional_curve() {
    let share_of_left = |strand| {
        let mut library = Library::of(Reads::Unstranded);
        library.isoform_on("chr1", strand, "left", "G", &[(1, 2000)]);
        library.isoform_on("chr1", strand, "right", "G", &[(1001, 3000)]);
        let rising: String = (1..=10).map(|bin| format!("gbc\\tbin\\t{bin}\\t{bin}\\n")).collect();
        let script = format!("{COUNT} | awk '$1 == \"end\" {{ printf \"{rising}\" }} 1' | nurd-solve");
        library.even(&[(1, 2000)], 200).even(&[(1001, 3000)], 200).solve_by(&script).count("left") / 400.0
    };
    assert_near(share_of_left('.'), 0.5, 0.01);
    assert!(share_of_left('+') > 0.55);
}

#[test]
fn a_read_that_overruns_an_end_counts() {
    for (others, start) in [(0, 98), (0, 554), (100, 98), (100, 554)] {
        let mut library = Library::default();
        library.isoform("A", "G", &[(101, 600)]).even(&[(101, 600)], others).even(&[(start, start + 49)], 1);
        assert_near(library.solve().count("A"), f64::from(others + 1), 0.05);
    }
}

#[test]
fn an_unstranded_library_that_starts_antisense_is_unstranded() {
    let mut library = Library::default();
    library.isoform_on("chr1", '-', "first", "G", &[(1, 2000)]).even(&[(1, 2000)], 1000).reads = Reads::Unstranded;
    let solved = library.flat_genes(20, 500).solve();
    assert_near(solved.count("first"), 1000.0, 5.0);
    assert_near(solved.count("flat7"), 500.0, 2.5);
}

#[test]
fn a_stranded_library_tells_a_gene_from_its_antisense() {
    let mut library = Library::default();
    library.isoform("sense", "GA", &[(1, 2000)]).isoform_on("chr1", '-', "antisense", "GB", &[(1, 2000)]);
    let solved = library.even(&[(1, 2000)], 300).flat_genes(20, 200).solve();
    assert_near(solved.count("sense"), 300.0, 0.5);
    assert_near(solved.count("antisense"), 0.0, 0.5);
}

/// Genes of 1 to 6 kb with 100 reads each in their last 300 nt, and one with two 3' ends.
fn tags() -> Library {
    let mut library = Library::default();
    for gene in 0..24 {
        let (id, end) = (format!("tagged{gene}"), 100_000 + 20_000 * gene);
        library.isoform(&id, &id, &[(end - 1000 * (1 + gene % 6), end)]).even(&[(end - 299, end)], 100);
    }
    library.isoform("near", "G", &[(1, 1500)]).isoform("far", "G", &[(1, 4000)]);
    library.even(&[(1201, 1500)], 300).even(&[(3701, 4000)], 100);
    library
}

#[test]
fn tags_are_not_scaled_by_length() {
    let solved = tags().solve();
    assert_near(solved.tpm("tagged5") / solved.tpm("tagged0"), 1.0, 0.02);
    assert!(solved.messages.contains("3'-tag"), "{}", solved.messages);
}

#[test]
fn tags_go_to_the_isoform_that_ends_there() {
    let solved = tags().solve();
    assert_near(solved.count("near"), 300.0, 6.0);
    assert_near(solved.column("IsoPct")["far"], 25.0, 1.5);
}
