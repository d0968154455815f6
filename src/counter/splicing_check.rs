//! Notices alignments that lack their junctions. Those are what tells isoforms apart, so the table would be wrong.

use rustc_hash::FxHashMap;

use super::junctions::gaps;
use super::tally::Tally;
use crate::data::{ExonCounts, RecordFate};
use crate::reference::{Genes, Isoform, Span};

pub const SPLIT_BY_GATK: &str = "GATK's SplitNCigarReads has cut these reads at their junctions, which are what \
    tells isoforms apart. Count the file from before that step";

const CURES: &str = "Use an aligner that splices, such as STAR or HISAT2. GSNAP does with `-N 1`, and minimap2 with \
    `-x splice:sr`, from version 2.29; bwa and bowtie2 cannot. If GATK's SplitNCigarReads was run, count the file \
    from before that step";

/// A loss of fewer of the reads is no worse than what aligners differ by.
const HARMLESS_SHARE: f64 = 0.05;

/// How many reads were split around each stretch of a contig of the annotation.
pub type SplitGaps = FxHashMap<(usize, Span), u64>;

pub enum Verdict {
    Fine,
    Doubtful(String),
    Unspliced(String),
}

pub fn judge(genes: &Genes, exons: &[ExonCounts], tally: &Tally, mut split_gaps: SplitGaps) -> Verdict {
    /// So many cannot all be missing by chance, nor because of which isoforms are expressed.
    const FEWEST_EXPECTED: f64 = 200.0;
    /// Even nuclear RNA has a tenth of the junctions that its exons' reads promise.
    const ALMOST_NONE: f64 = 0.02;
    let [reads, spliced] = [tally.survey.reads, tally.survey.spliced].map(|count| count as f64);

    let mut split = 0;
    if !split_gaps.is_empty() {
        let introns =
            genes.isoforms.iter().flat_map(|it| gaps(&it.exons).map(|gap| (genes.genes[it.gene].contig, gap)));
        split = introns.filter_map(|intron| split_gaps.remove(&intron)).sum();
    }
    if split as f64 > spliced.max(HARMLESS_SHARE * reads).max(1.0) {
        return Verdict::Unspliced(format!(
            "{split} reads are cut in two at an annotated intron, and {spliced} are spliced. {CURES}"
        ));
    }

    if spliced >= ALMOST_NONE * reads {
        return Verdict::Fine;
    }
    let expected = expected_spliced(genes, exons, tally.survey.bases as f64 / reads);
    if expected < FEWEST_EXPECTED.max(HARMLESS_SHARE * reads) || spliced >= ALMOST_NONE * expected {
        return Verdict::Fine;
    }
    let finding = format!("{spliced} reads are spliced, where about {expected:.0} should cross a junction. {CURES}");
    // An aligner that cannot splice clips such reads, or leaves them unmapped.
    let lost = tally.survey.broken + tally.records(RecordFate::Unmapped);
    if 4.0 * lost as f64 >= expected { Verdict::Unspliced(finding) } else { Verdict::Doubtful(finding) }
}

/// The reads that would cross a junction if each gene's isoforms were alike in level and evenly covered.
fn expected_spliced(genes: &Genes, exons: &[ExonCounts], read_length: f64) -> f64 {
    let share =
        |isoform: &Isoform| (read_length * (isoform.exons.len() - 1) as f64 / f64::from(isoform.length())).min(1.0);
    let of_genes = genes.genes.iter().zip(exons).map(|(gene, counts)| {
        let reads: u64 = counts.exons.iter().map(|(_, reads)| reads.sum()).sum();
        let shares = gene.isoforms.iter().map(|&isoform| share(&genes.isoforms[isoform]));
        reads as f64 * shares.sum::<f64>() / gene.isoforms.len() as f64
    });
    of_genes.sum()
}
