//! Fragments that fit isoforms alone end up in the table, however oddly they lie.

use super::assert_near;
use super::library::{COUNT, Library, Reads};

fn total(library: &Library) -> f64 {
    library.solve().column("expected_count").values().sum()
}

/// Genes of two exons, each with `fragments` in every one of some stretches of its second exon.
fn spliced_genes(reads: Reads, intron: u32, stretches: &[(u32, u32)], fragments: u32) -> Library {
    let mut library = Library::of(reads);
    for gene in 0..30 {
        let (id, start) = (format!("g{gene}"), 1 + 20_000 * gene);
        let second = start + 1000 + intron;
        library.isoform(&id, &id, &[(start, start + 999), (second, second + 1999)]);
        for (from, to) in stretches {
            library.even(&[(second + from, second + to)], fragments);
        }
    }
    library
}

#[test]
fn unspliced_rna_does_not_take_tags_or_piles() {
    for intron in [100, 5000] {
        assert_near(total(&spliced_genes(Reads::Forward, intron, &[(1600, 1850)], 50)), 1500.0, 0.01);
        let piles = [(100, 349), (700, 949), (1300, 1549)];
        assert_near(total(&spliced_genes(Reads::Pairs(250), intron, &piles, 40)), 3600.0, 0.01);
    }
}

#[test]
fn a_chain_of_overlapping_genes_keeps_its_fragments() {
    let mut library = Library::of(Reads::Forward);
    for gene in 0..100 {
        let (id, start) = (format!("g{gene}"), 1 + 600 * gene);
        library
            .isoform(&id, &id, &[(start, start + 299), (start + 400, start + 699)])
            .even(&[(start + 120, start + 280)], 3);
    }
    assert_near(total(&library), 300.0, 0.01);
}

#[test]
fn one_deep_gene_does_not_make_a_library_stranded() {
    let mut library = Library::of(Reads::Forward);
    library.isoform("deep", "D", &[(1, 2000)]).even(&[(1, 2000)], 10_000);
    library.reads = Reads::Unstranded;
    let solved = library.flat_genes(20, 100).solve();
    assert_near(solved.count("flat0"), 100.0, 0.01);
}

#[test]
fn fragments_on_the_wrong_strand_are_left_out_with_a_message() {
    let mut library = Library::of(Reads::Forward);
    library.isoform_on("chr1", '-', "against", "A", &[(1, 2000)]).even(&[(1, 2000)], 7);
    let solved = library.flat_genes(20, 100).solve();
    assert_eq!(solved.count("against"), 0.0);
    assert!(solved.messages.contains("holds 2000 fragments; 7 more fit an isoform"), "{}", solved.messages);
}

#[test]
fn a_read_with_thousands_of_places_weighs_one() {
    let (mut library, spans) =
        (Library::of(Reads::Forward), (0..3000).map(|copy| [(1 + 2000 * copy, 1000 + 2000 * copy)]));
    let spans: Vec<_> = spans.collect();
    for (copy, span) in spans.iter().enumerate() {
        library.isoform(&format!("t{copy}"), &format!("g{copy}"), span);
    }
    library.even_on(&spans.iter().map(|span| ("chr1", &span[..])).collect::<Vec<_>>(), 3);
    assert_near(total(&library), 3.0, 0.01);
}

#[test]
fn the_scale_of_a_curve_changes_nothing() {
    let mut library = Library::of(Reads::Pairs(250));
    library
        .isoform("long", "G", &[(1, 3000)])
        .isoform("short", "G", &[(1, 400)])
        .even(&[(1, 3000)], 900)
        .even(&[(1, 400)], 300);
    let [unit, small, large] = ["1", "1e-4", "1e10"].map(|weight| {
        let rows = ["bin", "tail", "five", "three"].map(|axis| format!("gbc\\t{axis}\\t1\\t{weight}\\n")).concat();
        library.solve_by(&format!("({COUNT} | grep -v '^end'; printf '{rows}end\\n') | nurd-solve")).tpm("short")
    });
    assert_near(small, unit, 1.0);
    assert_near(large, unit, 1.0);
}
