//! One set of genes, written in every dialect, gives the isoforms that it was written from.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::annotations::{COUNT, isoforms};
use crate::support::Folder;

#[derive(Debug)]
struct Transcript {
    id: String,
    gene: String,
    contig: String,
    strand: char,
    /// 0-based and half-open.
    exons: Vec<(u32, u32)>,
}

impl Transcript {
    /// `steps` are the lengths of each exon and of the gap before it.
    fn new(serial: usize, gene: usize, steps: &[(u32, u32)]) -> Self {
        let exons = steps.iter().scan(0, |end, &(gap, length)| {
            *end += gap + length;
            Some((*end - length, *end))
        });
        let (contig, strand) = (format!("{}", 1 + gene % 2), ['+', '-', '.'][gene % 3]);
        Self { id: format!("T{serial}.1"), gene: format!("G{gene}"), contig, strand, exons: exons.collect() }
    }

    fn list(&self, item: impl Fn(u32, u32) -> String) -> String {
        self.exons.iter().map(|&(start, end)| item(start, end)).collect::<Vec<_>>().join(",")
    }

    fn row(&self, has_gene: bool) -> String {
        let Self { id, gene, contig, strand, .. } = self;
        let exons = self.list(|start, end| format!("{}-{end}", start + 1));
        format!("{id} {} {contig} {strand} {exons}", if has_gene { gene } else { id })
    }

    /// Each dialect's name, whether it has genes, and its lines.
    fn dialects(&self) -> [(&'static str, bool, String); 8] {
        let Self { id, gene, contig, strand, exons } = self;
        let (first, last, count) = (exons[0].0, exons[exons.len() - 1].1, exons.len());
        let feature = |kind: &str, (start, end): (u32, u32), attributes: &str| {
            format!("{contig}\t.\t{kind}\t{}\t{end}\t.\t{strand}\t.\t{attributes}\n", start + 1)
        };
        let pieces =
            |kind, attributes: &str| exons.iter().map(|&exon| feature(kind, exon, attributes)).collect::<String>();
        let ids = format!("gene_id \"{gene}\"; transcript_id \"{id}\";");
        let mrna = feature("mRNA", (first, last), &format!("ID={id};Parent={gene}"));
        let (starts, ends) = (self.list(|start, _| start.to_string()), self.list(|_, end| end.to_string()));
        let plain = format!("{id}\t{contig}\t{strand}\t{first}\t{last}\t{last}\t{last}\t{count}\t{starts},\t{ends},");
        let extended = format!("{plain}\t0\t{gene}\tnone\tnone\t-1,");
        let sizes = self.list(|start, end| (end - start).to_string());
        let offsets = self.list(|start, _| (start - first).to_string());
        [
            ("gtf", true, feature("transcript", (first, last), &ids) + &pieces("CDS", &ids) + &pieces("exon", &ids)),
            ("gff3", true, mrna + &pieces("exon", &format!("Parent={id}"))),
            ("refFlat", true, format!("{gene}\t{plain}\n")),
            ("genePred", false, format!("{plain}\n")),
            ("binned", false, format!("585\t{plain}\n")),
            ("extended", true, format!("{extended}\n")),
            ("binnedExtended", true, format!("585\t{extended}\n")),
            (
                "bed",
                false,
                format!("{contig}\t{first}\t{last}\t{id}\t0\t{strand}\t0\t0\t0\t{count}\t{sizes}\t{offsets}\n"),
            ),
        ]
    }
}

/// Loads each dialect plain, and then shuffled and gzipped through a pipe.
fn check(transcripts: &[Transcript], seed: u64) {
    let folder = Folder::new();
    let written: Vec<_> = transcripts.iter().map(Transcript::dialects).collect();
    for (index, &(name, has_gene, _)) in written[0].iter().enumerate() {
        let text: String = written.iter().map(|dialects| dialects[index].2.as_str()).collect();
        let mut lines: Vec<&str> = text.lines().collect();
        lines.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        folder.write("plain", &text).write("shuffled", lines.join("\n"));
        let mut expected: Vec<String> = transcripts.iter().map(|transcript| transcript.row(has_gene)).collect();
        assert_eq!(isoforms(&folder.output(&format!("{COUNT} plain --threads 3"))), expected, "{name}");
        let mut found = isoforms(&folder.output(&format!("{COUNT} <(gzip -1 < shuffled)")));
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_genes(
        drawn in prop::collection::vec((0..6usize, prop::collection::vec((1..5000u32, 1..500u32), 1..8)), 1..12),
        seed: u64,
    ) {
        let transcripts = drawn.iter().enumerate().map(|(serial, (gene, steps))| Transcript::new(serial, *gene, steps));
        check(&transcripts.collect::<Vec<_>>(), seed);
    }
}

#[test]
fn files_of_many_chunks() {
    let transcript =
        |serial: usize| Transcript::new(serial, serial / 3, &[(1 + 20 * serial as u32, 50), (100, 70), (9, 9)]);
    check(&(0..5000).map(transcript).collect::<Vec<_>>(), 1);
}
