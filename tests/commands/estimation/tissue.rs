//! Libraries as real tissue gives them, where the annotation does not tell the whole truth.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::library::{COUNT, Solved};
use super::sequencer::{Rna, Sequencer, median, on_seeds};
use super::{assert_near, assert_within};
use crate::support::column;

const GENES: u32 = 40;

#[track_caller]
fn assert_count(sequencer: &Sequencer, solved: &Solved, id: &str, tolerance: f64) {
    assert_near(solved.count(id) / sequencer.fragments[id], 1.0, tolerance);
}

fn with_details(sequencer: &Sequencer) -> (Solved, String) {
    let folder = sequencer.library.folder();
    let table = folder.output(&format!("{COUNT} | nurd-solve --details details"));
    (Solved { table, messages: String::new() }, folder.output("cat details"))
}

fn host() -> Rna {
    Rna::new("host", 20_000, &[500, 1500], 4000)
}

#[test]
fn an_rna_in_an_intron_takes_nothing_from_its_host() {
    on_seeds(|mut it| {
        it.background(GENES).add(&host(), 200.0).express(&Rna::new("hidden", 21_500, &[500], 0), 20_000.0);
        assert_count(&it, &it.solve(), "host", 0.1);
    });
}

#[test]
fn even_pre_mrna_is_taken_off_the_exons() {
    on_seeds(|mut it| {
        it.background(GENES).add(&host(), 1000.0).express(&host().unspliced("nascent"), 700.0);
        assert_count(&it, &it.solve(), "host", 0.1);
    });
}

#[test]
fn a_nested_genes_leak_is_not_its_hosts_pre_mrna() {
    on_seeds(|mut it| {
        it.sense = 0.015;
        it.background(GENES).add(&host(), 100.0).add(&Rna::new("nested", 21_500, &[2000], 0).on('-'), 15_000.0);
        assert_count(&it, &it.solve(), "host", 0.1);
    });
}

#[test]
fn a_strong_genes_leak_goes_back_to_it() {
    on_seeds(|mut it| {
        it.sense = 0.02;
        it.background(GENES).add(&Rna::new("strong", 1000, &[300, 300, 1400], 500), 15_000.0);
        // It has about 14 fragments, beside 250 that leak onto it.
        let solved = it.add(&Rna::new("anti", 2700, &[1200, 400], 2100).on('-'), 10.0).solve();
        assert_within(solved.count("anti"), 0.0..=50.0);
        assert_count(&it, &solved, "strong", 0.01);
    });
}

#[test]
fn dna_does_not_express_silent_genes() {
    on_seeds(|mut it| {
        for gene in 0..40 {
            let rna = Rna::new(&format!("s{gene}"), 3000 + 6000 * gene, &[2000], 0).on(['+', '-'][gene as usize % 2]);
            it.annotate(&rna);
            if gene < 20 {
                it.express(&rna, 600.0);
            }
        }
        let dna = Rna::new("dna", 1, &[243_000], 0);
        let solved = it.express(&dna, 25.0).express(&dna.on('-'), 25.0).solve();
        // DNA gives each gene about 90 fragments.
        assert_within((20..40).map(|gene| solved.count(&format!("s{gene}"))).sum::<f64>() / 20.0, 0.0..=12.0);
        (0..20).for_each(|gene| assert_count(&it, &solved, &format!("s{gene}"), 0.05));
    });
}

#[test]
fn an_unused_utr_costs_nothing_and_the_details_name_the_end_in_use() {
    for strand in ['+', '-'] {
        on_seeds(|mut it| {
            let sizes = if strand == '+' { [300, 150, 300, 900] } else { [900, 150, 300, 300] };
            let major = Rna::new("g.major", 20_000, &sizes, 500).on(strand);
            it.background(GENES).annotate(&major.extended("g.major", 2000)).express(&major, 900.0);
            it.add(&major.skipping("g.minor"), 100.0);
            let (solved, details) = with_details(&it);
            assert_within(solved.column("IsoPct")["g.major"], 82.0..=96.0);
            assert_within(it.folds(&solved)["g.major"], 0.8..=1.25);

            let (ends, shares) = (column(&details, "end_in_use"), column(&details, "end_share"));
            let end = f64::from(if strand == '+' { major.exons[3].1 } else { major.exons[0].0 });
            assert_eq!([ends["g.major"], ends["g.minor"]], [end; 2]);
            assert_within(shares["g.major"], 0.95..=1.0);
        });
    }
}

#[test]
fn an_end_that_no_isoform_has_is_found_from_the_coverage() {
    on_seeds(|mut it| {
        let near = Rna::new("g", 20_000, &[300, 300, 900], 500);
        let far = near.extended("g", 2000);
        it.background(GENES).add(&far, 250.0).express(&near, 750.0);
        let (solved, details) = with_details(&it);
        assert_near(column(&details, "end_in_use")["g"], near.exons[2].1.into(), 100.0);
        assert_near(column(&details, "end_share")["g"], 0.75, 0.08);
        assert_within(it.folds(&solved)["g"], 0.85..=1.15);
    });
}

#[test]
fn an_annotated_near_end_keeps_its_fragments() {
    on_seeds(|mut it| {
        let near = Rna::new("g.near", 20_000, &[300, 300, 900], 500);
        it.background(GENES).add(&near, 950.0).add(&near.extended("g.far", 2000), 50.0);
        assert_within(it.solve().column("IsoPct")["g.far"], 2.5..=10.0);
    });
}

#[test]
fn an_unannotated_exon_hardly_lowers_its_gene() {
    on_seeds(|mut it| {
        let whole = Rna::new("g", 20_000, &[300, 200, 300, 300], 500);
        it.background(GENES).add(&whole.skipping("g"), 1000.0).express(&whole, 1000.0);
        assert_within(it.folds(&it.solve())["g"], 0.75..=1.25);
    });
}

#[test]
fn a_pcr_tower_is_counted_but_has_no_say_in_the_levels() {
    on_seeds(|mut it| {
        let major = Rna::new("g.major", 1000, &[400, 150, 400, 800], 500);
        let minor = major.skipping("g.minor");
        it.background(GENES).add(&major, 900.0).add(&minor, 100.0);
        (0..1000).for_each(|_| it.fragment(&[&minor], (375, 600)));
        let (solved, details) = with_details(&it);
        assert_within(solved.column("IsoPct")["g.minor"], 5.0..=25.0);
        let towers = column(&details, "tower_count");
        assert_near(towers["g.minor"], 1000.0, 30.0);
        assert_near(towers.values().sum(), 1000.0, 30.0);
    });
}

#[test]
fn small_rnas_do_not_swamp_the_tpm() {
    on_seeds(|mut it| {
        it.background(150);
        for length in [22, 72, 130] {
            let rna = Rna::new(&format!("s{length}"), 100 * length, &[length], 0);
            it.annotate(&rna);
            (0..150).for_each(|_| it.fragment(&[&rna], (0, length)));
        }
        let solved = it.solve();
        assert_within(["s22", "s72", "s130"].map(|id| solved.tpm(id)).iter().sum(), 5e3..=2e5);
    });
}

#[test]
fn the_genes_of_an_operon_get_one_level_whatever_their_length() {
    on_seeds(|mut it| {
        let mut sizes = [150, 240, 450, 900, 1500];
        for operon in 0..40 {
            sizes.shuffle(&mut it.random);
            let genes = Rna::new("", 1000 + 8000 * operon, &sizes, 30);
            for (&(start, _), size) in genes.exons.iter().zip(sizes) {
                it.annotate(&Rna::new(&format!("{size}_{operon}"), start, &[size], 0));
            }
            it.express(&Rna::new("operon", genes.exons[0].0 - 40, &[genes.length() + 220], 0), 300.0);
        }
        let tpm = it.solve().column("TPM");
        let mut levels = sizes.map(|size| median((0..40).map(|operon| tpm[&format!("{size}_{operon}")])));
        levels.sort_by(f64::total_cmp);
        assert_within(levels[4] / levels[0], 1.0..=1.6);
    });
}

#[test]
fn tags_are_told_though_many_lie_far_from_the_annotated_end() {
    on_seeds(|mut it| {
        (it.paired, it.sense) = (false, 0.99);
        let genes: Vec<_> = it.genes(200).into_iter().filter(|(rna, _)| rna.id.ends_with('a')).collect();
        for (rna, level) in &genes {
            let (length, random) = (rna.length(), &mut it.random);
            let inner = [(); 3].map(|()| random.random_range(350..length));
            let end = if random.random_bool(0.4) { length * random.random_range(55..80) / 100 } else { length };
            for molecule in 0..*level as usize {
                let to = if molecule % 5 == 0 { inner[molecule % 3] } else { end };
                let from = to - it.random.random_range(130..310);
                it.fragment(&[rna], (from, to));
            }
        }
        let tpm = column(&it.library.solve_by(&format!("{COUNT} | nurd-solve --genes")).table, "TPM");
        let folds = || genes.iter().map(|(rna, level)| tpm[rna.id.trim_end_matches(".a")] / level.floor());
        let centre = median(folds());
        assert_within(folds().filter(|fold| !(0.67..1.5).contains(&(fold / centre))).count() as f64, 0.0..=16.0);
    });
}

#[test]
fn a_silent_paralog_stays_silent_with_or_without_nh() {
    for writes_nh in [true, false] {
        on_seeds(|mut it| {
            let (gene, paralog) = (Rna::new("gene", 1000, &[2000], 0), Rna::new("paralog", 21_000, &[2000], 0));
            it.annotate(&gene).annotate(&paralog).writes_nh = writes_nh;
            for cut in it.cuts(&gene, 2000.0) {
                it.fragment(&[&gene, &paralog][..if cut.0 < 500 { 1 } else { 2 }], cut);
            }
            let solved = it.solve();
            assert_within(solved.count("paralog"), 0.0..=100.0);
            assert_count(&it, &solved, "gene", 0.03);
        });
    }
}

#[test]
fn a_few_bases_at_an_end_tell_two_copies_apart() {
    on_seeds(|mut it| {
        let (gene, copy) =
            (Rna::new("gene", 1000, &[200, 500, 1400], 500), Rna::new("", 21_000, &[200, 500, 1400], 500));
        it.background(GENES).annotate(&gene).annotate(&Rna::new("copy", 21_030, &[170, 500, 1400], 500));
        it.cuts(&gene, 2000.0).into_iter().for_each(|cut| it.fragment(&[&gene, &copy], cut));
        assert_within(it.solve().count("copy") / it.fragments["gene"], 0.0..=0.35);
    });
}
