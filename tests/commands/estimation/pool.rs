//! A study that is solved against its pool: what that gains, and what it must not cost.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, LogNormal};

use super::sequencer::{Rna, Sequencer};
use super::{assert_near, assert_within};
use crate::support::{Folder, column, rows};

const GENES: usize = 40;
/// Of the isoforms that keep all exons, skip the second, skip the third, and skip both.
type Levels = [f64; 4];
type Column = BTreeMap<String, f64>;

fn isoforms(gene: usize) -> [Rna; 4] {
    let all = Rna::new(&format!("g{gene}.0"), 5000 + 20_000 * gene as u32, &[400, 150, 200, 300, 600], 500);
    let without = |isoform: usize, exons: &[usize]| Rna {
        id: format!("g{gene}.{isoform}"),
        exons: (0..5).filter(|exon| !exons.contains(exon)).map(|exon| all.exons[exon]).collect(),
        ..all.clone()
    };
    [without(0, &[]), without(1, &[1]), without(2, &[2]), without(3, &[1, 2])]
}

/// Each gene's molecules in a tissue, where two or three of its isoforms are expressed.
fn tissue(seed: u64) -> Vec<Levels> {
    let random = &mut Sequencer::new(1000 + seed).random;
    let gene = |_| {
        let mut levels: Levels = std::array::from_fn(|_| LogNormal::new(3.5, 0.7).unwrap().sample(random));
        (0..2).for_each(|_| levels[random.random_range(0..4)] = 0.0);
        levels
    };
    (0..GENES).map(gene).collect()
}

/// Streams s0, s1 and so on, and each one's true percentages.
struct Study {
    folder: Folder,
    truths: Vec<Column>,
}

impl Study {
    /// `adapt` may change a sample's protocol and levels. Individuals then vary by a tenth.
    fn new(samples: u64, adapt: impl Fn(u64, &mut Sequencer, &mut Vec<Levels>)) -> Self {
        let mut study = Self { folder: Folder::new(), truths: Vec::new() };
        for sample in 0..samples {
            let (mut it, mut genes, mut truth) = (Sequencer::new(0), tissue(0), Column::new());
            it.random = SeedableRng::seed_from_u64(sample);
            adapt(sample, &mut it, &mut genes);
            for (gene, levels) in genes.into_iter().enumerate() {
                let levels = levels.map(|level| level * LogNormal::new(0.0, 0.1).unwrap().sample(&mut it.random));
                for (rna, level) in isoforms(gene).into_iter().zip(levels) {
                    it.annotate(&rna);
                    (level > 0.0).then(|| it.express(&rna, level));
                    truth.insert(rna.id, 100.0 * level / levels.iter().sum::<f64>());
                }
            }
            let stream = it.library.folder().output(super::library::COUNT);
            study.folder.write(&format!("s{sample}"), stream);
            study.truths.push(truth);
        }
        study.folder.output("nurd-pool s* > pool");
        study
    }

    fn solved(&self, options: &str, name: &str) -> Vec<Column> {
        let solve = |sample| column(&self.folder.output(&format!("nurd-solve {options} s{sample}")), name);
        (0..self.truths.len()).map(solve).collect()
    }

    /// Each sample's mean error in points: alone, and with the pool.
    fn errors(&self) -> [Vec<f64>; 2] {
        let error = |(found, truth): (&Column, &Column)| {
            truth.iter().map(|(id, percent)| (found[id] - percent).abs()).sum::<f64>() / 2.0 / GENES as f64
        };
        ["", "--pool pool"].map(|options| self.solved(options, "IsoPct").iter().zip(&self.truths).map(error).collect())
    }
}

fn ratio([alone, pooled]: &[Vec<f64>; 2], samples: impl Iterator<Item = usize> + Clone) -> f64 {
    samples.clone().map(|it| pooled[it]).sum::<f64>() / samples.map(|it| alone[it]).sum::<f64>()
}

#[test]
fn related_samples_gain_and_so_does_a_later_one() {
    let study = Study::new(9, |_, _, _| {});
    study.folder.output("nurd-pool s[0-7] > pool");
    let errors = study.errors();
    assert_within(ratio(&errors, 0..8), 0.0..=0.75);
    assert_within(ratio(&errors, 8..9), 0.0..=0.75);
}

#[test]
fn unrelated_samples_are_no_worse_than_alone() {
    let study = Study::new(8, |sample, _, genes| *genes = tissue(sample));
    assert_within(ratio(&study.errors(), 0..8), 0.0..=1.02);
    // Nor is a stranger harmed by the pool of one tissue.
    let study = Study::new(8, |sample, _, genes| *genes = tissue(sample.saturating_sub(4)));
    study.folder.output("nurd-pool s[0-4] > pool");
    assert_within(ratio(&study.errors(), 5..8), 0.0..=1.02);
    let is_alone =
        |sample| study.folder.run(&format!("nurd-solve --pool pool {sample}")).stderr.contains("solved alone");
    assert_eq!(["s0", "s6"].map(is_alone), [false, true]);
}

#[test]
fn samples_of_other_protocols_do_each_other_no_harm() {
    let errors = Study::new(9, |sample, it, _| match sample / 3 {
        0 => {}
        1 => (it.paired, it.sense) = (false, 0.5),
        _ => it.intact = 500.0,
    })
    .errors();
    for protocol in [0..3, 3..6, 6..9] {
        assert_within(ratio(&errors, protocol), 0.0..=0.9);
    }
}

#[test]
fn an_isoform_of_one_sample_in_twenty_comes_back_there_and_nowhere_else() {
    // In five genes. 300 molecules give about two dozen reads across its own junction.
    let study = Study::new(20, |sample, _, genes| {
        genes[..5].fill([600.0, 200.0, 0.0, if sample == 7 { 300.0 } else { 0.0 }]);
    });
    for (sample, percents) in study.solved("--pool pool", "IsoPct").iter().enumerate() {
        for id in (0..5).map(|gene| format!("g{gene}.3")) {
            assert_near(percents[&id], study.truths[sample][&id], if sample == 7 { 10.0 } else { 0.0 });
        }
    }
}

#[test]
fn a_change_in_a_deep_gene_is_not_shrunk() {
    let study = Study::new(8, |sample, _, genes| {
        for (gene, levels) in genes[..10].iter_mut().enumerate() {
            *levels = [1000.0, 600.0 * if sample < 4 { 1.0 } else { [2.0, 0.5, 3.0, 0.3][gene % 4] }, 400.0, 0.0];
        }
    });
    let changes = |samples: &[Column]| {
        let change = |gene| (0..4).map(move |it| [it + 4, it].map(|it| samples[it][&format!("g{gene}.1")]));
        Vec::from_iter((0..10).map(|gene| change(gene).map(|[after, before]| after - before).sum::<f64>()))
    };
    let (found, truth) = (changes(&study.solved("--pool pool", "IsoPct")), changes(&study.truths));
    let with_truth = |values: &[f64]| values.iter().zip(&truth).map(|(a, b)| a * b).sum::<f64>();
    assert_within(with_truth(&found) / with_truth(&truth), 0.95..=1.05);
}

#[test]
fn replicates_are_as_wide_as_the_samples_own_evidence_leaves_them() {
    let study = Study::new(8, |_, _, _| {});
    let [alone, pooled] = ["", "--pool pool"].map(|options| {
        let details = study.folder.output(&format!("nurd-solve {options} --details d s0 > table; cat d"));
        column(&details, "standard_error").values().sum::<f64>()
    });
    assert_within(pooled / alone, 0.85..=1.15);
    study.folder.output("nurd-solve --pool pool s0 | cmp - table");
}

#[test]
fn order_threads_stages_and_the_way_of_saving_change_no_byte() {
    let Study { folder, .. } = Study::new(4, |_, _, _| {});
    let (pool, table) = (folder.output("cat pool"), folder.output("nurd-solve --pool pool s0"));
    assert!(table != folder.output("nurd-solve s0"));
    assert_eq!(rows(&pool, "pool").iter().map(|row| [row[0], row[2]]).collect::<Vec<_>>(), [["1", "4"]]);
    for script in ["nurd-pool --threads 1 s3 s1 s0 s2", "gzip < s1 | nurd-pool --threads 3 s2 - <(nurd-lbc s3) s0"] {
        assert!(folder.output(script) == pool, "{script}");
    }
    for script in [
        "nurd-gbc --pool pool s0 | nurd-lbc | nurd-solve --threads 1",
        "nurd-gbc --pool pool s0 | nurd-lbc --pool pool | nurd-solve --pool pool",
        "nurd-lbc --pool pool s0 | nurd-solve",
        "nurd-solve --pool <(printf '\\xef\\xbb\\xbf# A study\\n\\n'; sed 's/$/\\t\\r/' pool) s0",
        "nurd-solve --pool <({ head -n 1 pool; grep ^usage pool | sort -r; printf end; } | gzip) s0",
    ] {
        assert!(folder.output(script) == table, "{script}");
    }
    let [with_pool, without] = ["--pool pool", ""].map(|it| folder.output(&format!("nurd-report {it} --gene g0 s0")));
    assert!(with_pool != without);
}

#[test]
fn what_is_no_pool_of_this_annotation_is_refused() {
    let Study { folder, .. } = Study::new(3, |_, _, _| {});
    folder.output("sed 's/\tg1[.]0\t/\tother\t/' s2 > renamed; nurd-pool s0 s1 > fewer");
    for (script, cause) in [
        ("nurd-pool s0 renamed", "were counted with different annotations"),
        ("nurd-solve --pool pool renamed", "pool: the pool was made with another annotation"),
        ("nurd-report --pool pool s0 renamed", "renamed: pool: the pool was made with another annotation"),
        ("nurd-pool s0 <(head -n 300 s1)", "no `end` row"),
        ("nurd-pool s0 pool", "a pool goes to --pool"),
        ("nurd-pool --model urd s0 s1", "s0: the model urd stays as published"),
        ("nurd-solve --pool pool --model mn-urd s0", "knows no pool"),
        ("nurd-solve --pool s1 s0", "s1: line 1: this is not a pool"),
        ("nurd-solve --pool /dev/null s0", "the pool is empty"),
        ("nurd-solve --pool <(head -n 9 pool) s0", "line 9: the pool has no `end` row"),
        ("nurd-solve --pool <(cat pool pool) s0", "follows the `end` row"),
        ("nurd-solve --pool <(sed '1s/\t1\t/\t2\t/' pool) s0", "format version 2, newer"),
        ("nurd-solve --pool <(sed 2p pool) s0", "line 3: this isoform and cut have a row already, on line 2"),
        ("nurd-solve --pool <(sed '2s/g0/x/' pool) s0", "line 2: no isoform has the id x"),
        ("nurd-solve --pool <(awk -v OFS='\\t' 'NR == 2 { $5 = 7 } 1' pool) s0", "line 2: the share is 7"),
        ("nurd-gbc --pool fewer s0 | nurd-solve --pool pool", "the stream has another pool"),
    ] {
        folder.refuses(script, cause);
    }
    for script in ["nurd-pool", "nurd-pool s0 ./s0", "nurd-solve --pool - s0"] {
        assert_eq!(folder.run(script).status, 2, "{script}");
    }
}

#[test]
fn long_and_short_reads_share_a_pool() {
    let folder = Folder::new();
    folder.output(
        "for sample in 1 2 3 4 5 6; do
           [ $sample -le 3 ] && reads='--long 0.03 --fragments 1500' || reads='--fragments 20000'
           simulate --out t$sample --genes 60 $reads --replicate $sample > reads.sam
           nurd-count -a t1/annotation.gtf reads.sam > s$sample
         done
         nurd-pool s? > pool",
    );
    let copies = column(&folder.output("cat t1/truth.tsv"), "copies");
    let total: f64 = copies.values().sum();
    for sample in ["s1", "s4"] {
        let [alone, pooled] = ["", "--pool pool"].map(|options| {
            let tpm = column(&folder.output(&format!("nurd-solve {options} {sample}")), "TPM");
            copies.iter().map(|(id, copies)| (tpm[id] / 1e6 - copies / total).abs()).sum::<f64>()
        });
        assert_within(pooled / alone, 0.0..=0.97);
    }
}
