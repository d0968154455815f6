//! Which isoform gets the fragments.

use super::assert_near;
use super::library::{Library, READ, Reads, Solved};

#[test]
fn stray_reads_do_not_revive_a_long_isoform() {
    for neighbours in [0, 50] {
        let solved = [0, 1, 2].map(|strays| {
            let mut library = Library::default();
            library.isoform("A", "G", &[(1001, 18_000)]).isoform("B", "G", &[(1001, 1250)]);
            library.even(&[(1001, 1250)], 100).even(&[(2001, 18_000)], strays).flat_genes(neighbours, 200).solve()
        });
        let length = |solved: &Solved| solved.column("effective_length")["A"];
        for (strays, one) in (0..).zip(&solved) {
            assert!(one.count("A") < f64::from(strays) + 1.0 && one.count("B") > 99.0, "{}", one.table);
            assert!(one.column("IsoPct")["A"] < 1.0, "{}", one.table);
            assert_near(length(one) / length(&solved[0]), 1.0, 0.1);
        }
    }
}

/// The copies of an isoform at 1-1000 and of one nested at 401-600.
const NESTED_MIXES: [(u32, u32); 3] = [(1, 10), (10, 1), (10, 0)];

/// Each copy yields one read from each of its places.
fn nested(reads: Reads, (long, short): (u32, u32)) -> (Solved, [f64; 2]) {
    let fragments = [long * (1001 - READ), short * (201 - READ)];
    let mut library = Library::of(reads);
    library.isoform("long", "G", &[(1, 1000)]).isoform("short", "G", &[(401, 600)]).flat_genes(50, 400);
    (library.even(&[(1, 1000)], fragments[0]).even(&[(401, 600)], fragments[1]).solve(), fragments.map(f64::from))
}

#[test]
fn a_nested_isoform_gets_its_fragments_back() {
    for reads in [Reads::Forward, Reads::Unstranded] {
        for mix in NESTED_MIXES {
            let (solved, [long, short]) = nested(reads, mix);
            // The short one is seen as the excess over the long one's reads there, which has Poisson noise.
            let tolerance = 0.05 * short + (0.16 * long).sqrt();
            let found = solved.count("short");
            assert!((found - short).abs() < tolerance, "{reads:?} {mix:?}: {found}, not {short}");
            assert_near(found + solved.count("long"), long + short, 0.01 * long);
        }
    }
}

#[test]
fn a_nested_isoform_gets_its_molar_share_back() {
    for reads in [Reads::Forward, Reads::Unstranded] {
        for (long, short) in NESTED_MIXES {
            let found = nested(reads, (long, short)).0.column("IsoPct")["short"];
            let expected = f64::from(100 * short) / f64::from(long + short);
            assert!((found - expected).abs() < 4.0, "{reads:?} {long}:{short}: {found}%, not {expected}%");
        }
    }
}

#[test]
fn an_empty_extension_leaves_the_reads_to_the_short_isoform() {
    for (reads, neighbours) in [(Reads::Forward, 0), (Reads::Forward, 50), (Reads::Unstranded, 0)] {
        let mut library = Library::of(reads);
        library.isoform("short", "G", &[(1, 800)]).isoform("long", "G", &[(1, 2000)]);
        let found = library.even(&[(1, 800)], 200).flat_genes(neighbours, 200).solve().count("short");
        assert!((195.0..=200.001).contains(&found), "{reads:?} beside {neighbours} genes: {found}");
    }
}

#[test]
fn an_isoform_shorter_than_the_fragments_has_a_bounded_tpm() {
    let [before, after] = [20, 21].map(|pairs| {
        let mut library = Library::of(Reads::Pairs(250));
        library.flat_genes(10, 1000).isoform("tiny", "tiny", &[(101, 230)]).reads = Reads::Pairs(120);
        library.even(&[(101, 230)], pairs).solve()
    });
    assert_near(before.count("tiny"), 20.0, 0.5);
    // Even with only the 11 places that these pairs have, it would be a quarter of the molecules.
    assert!(before.tpm("tiny") < 250_000.0, "{}", before.table);
    assert_near(after.tpm("flat0") / before.tpm("flat0"), 1.0, 0.02);
}

/// A gene whose intron at 2201-3200 is also annotated as retained, and whose other introns are not.
fn retention(reads: Reads) -> (Library, [Vec<(u32, u32)>; 2]) {
    let spliced = vec![(1, 200), (2001, 2200), (3201, 3400), (5201, 5400)];
    let retained = vec![(1, 200), (2001, 3400), (5201, 5400)];
    let mut library = Library::of(reads);
    library.isoform("spliced", "G", &spliced).isoform("retained", "G", &retained);
    (library, [spliced, retained])
}

#[test]
fn unspliced_rna_is_not_taken_for_intron_retention() {
    for reads in [Reads::Forward, Reads::Pairs(200)] {
        let (mut library, [spliced, _]) = retention(reads);
        // About 500 of the unspliced RNA's fragments fit the retained isoform.
        let alone = library.even(&[(1, 5400)], 2000).solve();
        assert!(alone.count("retained") < 25.0, "{reads:?}\n{}", alone.table);
        let mixed = library.even(&spliced, 1000).solve();
        assert!(mixed.count("retained") < 25.0, "{reads:?}\n{}", mixed.table);
        assert_near(mixed.count("spliced"), 1000.0, 50.0);
    }
}

#[test]
fn unspliced_rna_is_seen_where_another_isoform_widens_the_gene() {
    let mut library = Library::default();
    library.isoform("spliced", "G", &[(1, 200), (1201, 1400)]).isoform("retained", "G", &[(1, 1400)]);
    library.isoform("wide", "G", &[(1, 200), (1201, 1400), (5001, 5200)]);
    let solved = library.even(&[(1, 5200)], 2000).solve();
    assert!(solved.count("retained") < 25.0, "{}", solved.table);
}

#[test]
fn true_intron_retention_is_reported() {
    for reads in [Reads::Forward, Reads::Pairs(200)] {
        let (mut library, [spliced, retained]) = retention(reads);
        let solved = library.even(&spliced, 1000).even(&retained, 1000).flat_genes(50, 200).solve();
        assert_near(solved.count("retained"), 1000.0, 50.0);
    }
}

#[test]
fn genes_with_the_same_exons_share_evenly() {
    let exons = [(101, 600), (1001, 1500)];
    let solved = Library::default().isoform("A", "GA", &exons).isoform("B", "GB", &exons).even(&exons, 100).solve();
    assert_near(solved.count("A"), 50.0, 0.5);
    assert_near(solved.count("B"), 50.0, 0.5);
}

#[test]
fn isoforms_with_the_same_exons_share_evenly() {
    let exons = [(101, 600), (1001, 1500)];
    let solved = Library::default().isoform("A", "G", &exons).isoform("B", "G", &exons).even(&exons, 100).solve();
    assert_near(solved.count("A"), 50.0, 0.5);
    assert_near(solved.count("B"), 50.0, 0.5);
}

#[test]
fn a_deep_gene_does_not_drown_a_thin_one() {
    let mut library = Library::default();
    library.isoform("deep", "deep", &[(1, 2049)]).isoform("thin", "thin", &[(10_001, 12_000)]);
    let solved = library.even(&[(10_001, 12_000)], 10).solve_by(
        r#"awk 'BEGIN { for (i = 0; i < 2e6; i++) print i "\t0\tchr1\t" 1 + i % 2000 "\t60\t50M\t*\t0\t0\t*\t*\tNH:i:1" }' |
           cat reads.sam - | nurd-count -a genes.gtf | nurd-solve"#,
    );
    assert_near(solved.count("deep"), 2e6, 1.0);
    assert_near(solved.count("thin"), 10.0, 0.1);
    assert_near(solved.tpm("thin"), 5.0, 0.5);
}

#[test]
fn pseudoautosomal_copies_share_their_reads() {
    let (mut library, exons) = (Library::default(), [(1001, 2000)]);
    library.isoform_on("chrX", '+', "T1", "G1", &exons).isoform_on("chrY", '+', "T1_PAR_Y", "G1_PAR_Y", &exons);
    let solved = library.even_on(&[("chrX", &exons), ("chrY", &exons)], 100).solve();
    assert_near(solved.count("T1") + solved.count("T1_PAR_Y"), 100.0, 0.01);
    assert_near(solved.count("T1"), 50.0, 1.0);
}

#[test]
fn paralogs_split_their_common_reads_as_their_unique_ones() {
    for reads in [Reads::Forward, Reads::Pairs(200)] {
        let mut library = Library::of(reads);
        library.isoform("A", "GA", &[(1, 4000)]).isoform("B", "GB", &[(50_001, 54_000)]).flat_genes(50, 200);
        library.even(&[(1, 2000)], 900).even(&[(50_001, 52_000)], 100);
        // The primary alignments all lie on the weaker one.
        let solved = library.even_on(&[("chr1", &[(52_001, 54_000)]), ("chr1", &[(2001, 4000)])], 1000).solve();
        assert_near(solved.count("A"), 1800.0, 20.0);
        assert_near(solved.count("B"), 200.0, 20.0);
    }
}
