//! The modelling choices of the default model, each with its reason. docs/models.md gives their formulas.
//!
//! Tolerances and bounds on work stand beside their loops, and the stream's resolution in reference/grid.rs.

/// How a library was made.
pub mod protocol {
    /// The prior for fragment lengths: a gamma distribution with the mean and spread of common Illumina protocols.
    pub const USUAL_LENGTH: f64 = 250.0;
    pub const LENGTH_SHAPE: f64 = 12.0;
    /// That prior counts as this many pairs, and its mean as this many single reads near an isoform's end.
    pub const PRIOR_PAIRS: f64 = 5.0;
    pub const PRIOR_READS: f64 = 50.0;
    /// Means for libraries whose fragments are hardly longer than their reads. Under the usual mean, many of their
    /// reads would be all but impossible.
    pub const SHORT_LENGTHS: [f64; 4] = [30.0, 50.0, 75.0, 110.0];
    /// The gain in log-likelihood that one of them must bring.
    pub const SHORT_LENGTH_EVIDENCE: f64 = 3.0;
    /// No length is impossible, so that one odd pair cannot outweigh all others.
    pub const ODD_LENGTH: f64 = 1e-8;
    /// An RNA is taken to be sequenced whole where less than this share of the fragments would fit in it.
    pub const SEQUENCED_WHOLE: f64 = 0.025;
    /// A gene has at most this many fragments' say in the strandedness, so that no one gene or pile decides.
    pub const MOST_VOTES: f64 = 50.0;
    /// A library is as likely stranded as not where its two strands differ by this many standard deviations.
    pub const STRAND_EVIDENCE: f64 = 4.0;
    /// This close to a gene, reads are more often its unannotated ends than DNA.
    pub const READ_THROUGH: u32 = 1000;
    /// A tag protocol piles most of a gene's reads within this many nt, wherever it primes.
    pub const PILE_WIDTH: u32 = 400;
    /// Even RNA that breaks every 400 nt leaves only 63% of its reads there.
    pub const PILE_SHARE: f64 = 0.7;
}

/// What the annotation does not know.
pub mod surprises {
    /// A count is plausible up to this multiple of its mean, plus this many standard deviations.
    pub const PLAUSIBLE_FOLD: f64 = 3.0;
    pub const PLAUSIBLE_DEVIATIONS: f64 = 4.0;
    /// PCR copies make clumps of about this many fragments out of one.
    pub const PLAUSIBLE_CLUMP: f64 = 5.0;
    /// DNA's density varies between loci as if the library's were measured on this many fragments: by a third.
    pub const DNA_STRENGTH: f64 = 10.0;
    /// An early 3' end lies at least this far before the annotated one. Closer ones are the `three` axis's matter.
    pub const LEAST_CUT: u32 = 250;
    /// It leaves at least this much of the last exon, as a poly(A) signal needs.
    pub const LEAST_KEPT: u32 = 40;
    /// The coverage falls there by this factor, which is more than sequence bias does over hundreds of bases...
    pub const LEAST_DROP: f64 = 3.0;
    /// ...and by this deviance, which chance reaches in few last exons.
    pub const DROP_EVIDENCE: f64 = 14.0;
    /// Cleavage at one poly(A) signal scatters over about this many bases.
    pub const SAME_END: u32 = 60;
    /// Loci are solved together where this share of the smaller one's fragments, and this many, also fit the other.
    pub const LINKING_SHARE: f64 = 0.05;
    pub const LINKING_FRAGMENTS: f64 = 3.0;
}

/// The global curve.
pub mod global {
    /// The weight of an end that overruns its isoform, where the curve does not say.
    pub const OVERRUN: f64 = 0.01;
    /// A rarer overrun is more likely an aligner's fault than evidence.
    pub const LEAST_TIP: f64 = 1e-5;
    /// The prior of a zone at a tip counts as this many ends, times how far the isoforms disagree there.
    pub const PRIOR_TIP_ENDS: f64 = 5.0;
    /// From these depths on, an isoform's own quirks outweigh its sampling noise: along its body, and at its tips.
    pub const AMPLE_FOR_BODY: f64 = 100.0;
    pub const AMPLE_FOR_TIPS: f64 = 1000.0;
    /// An isoform with a smaller share of its cells' ends mostly shows the shape of others.
    pub const LEAST_PURITY: f64 = 0.1;
    /// An isoform counts half where its misfit is this many times the median.
    pub const STRAY_MISFIT: f64 = 2.0;
    /// GC is known only where reads are. With fewer ends in 64 nt, the gaps would pass for a GC that loses reads.
    pub const DENSE_FOR_GC: f64 = 2.0;
    /// A group of shapes is kept only if it explains this many times what chance would.
    pub const COMPLEXITY_PENALTY: f64 = 1.5;
    /// The penalty is doubled with this few isoforms, whose own quirks are hard to tell from the library's.
    pub const FEW_ISOFORMS: f64 = 20.0;
    /// With fewer than this the curve stays flat.
    pub const FEWEST_ISOFORMS: usize = 3;
}

/// The local curves.
pub mod local {
    /// A cluster with fewer has flat curves: they would move its levels by a few percent, against a noise of 14%.
    pub const FEWEST_FRAGMENTS: f64 = 50.0;
    /// A tilt grows up to this distance from the 3' end: few genes have reads to tell it further out.
    pub const TILT_REACH: f64 = 6000.0;
    /// The gain in log-likelihood that tilts must bring. A tilt moves TPM far, so one from chance is costly.
    pub const TILT_EVIDENCE: f64 = 4.0;
    /// A tilt is a gene's own rate of decay, which cannot be negative. So its standard deviation is at most this share
    /// of the library's rate, and a library without decay has no tilts.
    pub const DECAY_VARIATION: f64 = 0.5;
    /// A class's count has the noise of two ends, and each end's is shared with about the cells on either side.
    pub const SHARED_NOISE: f64 = 2.0 * 3.0;
}

/// The `long` model. docs/long-reads.md gives its formulas.
pub mod long {
    /// Where fewer reads than this share lie on one strand of their genes, those are taken for antisense RNA.
    pub const STRANDED: f64 = 0.1;
    /// Cells splice about one read in a thousand at an unannotated site nearby. Twice that is the aligner's doing...
    pub const ALIGNER_SHIFTS: f64 = 0.002;
    /// ...if it is scattered over this many introns or variants of them, and so is not one novel isoform.
    pub const SCATTERED: f64 = 4.0;
    /// A shift of up to this many bases is always tolerated: it comes of an indel. One of 3 may be a real splice site.
    pub const LEAST_TOLERANCE: f64 = 2.0;
    /// A rarer error is more likely than the library can show.
    pub const RAREST_ERROR: f64 = 1e-4;
    /// Cells skip about one read in two hundred past an exon that is annotated as constant. Four times that is the
    /// aligner's doing.
    pub const ALIGNER_MISSES: f64 = 0.02;
    /// The chance that an aligner misses an exon of up to 16, 32 and 64 bases, until the library tells. It needs a
    /// seed of about 15 bases without an error.
    pub const VAGUE_MISSES: [f64; 3] = [0.3, 0.05, 0.002];
    /// An intron or exon has half of its full say in those rates at this many reads.
    pub const HALF_A_VOTE: f64 = 10.0;
    /// An isoform has at most this many reads' say in the global curve: its ends are one case, however deep it is.
    pub const MOST_VOTES: f64 = 30.0;
    /// Until the library tells: reads break once in this many bases, an end lies within this many of the annotated
    /// one, and each of a curve's intervals has this many reads' worth of that.
    pub const VAGUE_REACH: f64 = 2000.0;
    pub const VAGUE_TIP: f64 = 50.0;
    pub const VAGUE_READS: f64 = 1.0;
    /// The most that an isoform's 3' ends follow its own poly(A) sites; the rest follow the library's curve, as after
    /// priming inside the molecule. It is half of that at this many reads.
    pub const OWN_ENDS: f64 = 0.98;
    pub const OWN_ENDS_READS: f64 = 3.0;
    /// Genes' decays vary by this standard deviation, as if this many genes had shown it.
    pub const VAGUE_DECAY_SPREAD: f64 = 0.3;
    pub const VAGUE_GENES: f64 = 3.0;
}

/// What levels are likely before a gene's own counts are seen.
pub mod prior {
    /// The chance that a gene is expressed at all.
    pub const GENE_PRESENCE: f64 = 0.6;
    /// Genes' levels spread over about four orders of magnitude.
    pub const GENE_SCALE: f64 = 1.4;
    /// A background molecule is typically this share of a gene's level.
    pub const BACKGROUND: f64 = 0.02;
    /// An isoform that leads is typically this many times its siblings together, or more.
    pub const LEAD: f64 = 3.0;
    /// Until a library shows that many annotated isoforms are absent, they get the benefit of the doubt.
    pub const VAGUE_PRESENCE: f64 = 0.75;
    pub const VAGUE_SHARE: f64 = 0.5;
    /// Likewise the chance that an isoform uses an early end: one that only the coverage shows, and another isoform's.
    pub const VAGUE_NOVEL_END: f64 = 0.7;
    pub const VAGUE_BORROWED_END: f64 = 0.02;
    /// Those count as this many cases.
    pub const VAGUE_CASES: f64 = 3.0;
    /// However alike a library's siblings are, the prior allows for about two-fold differences.
    pub const LEAST_SCALE: f64 = 0.3;
    /// A level is kept if it is likelier than not to have given a count.
    pub const LEAST_CHANCE: f64 = 0.5;
    /// That chance is halved for a level with this many fragments on average, which a study would miss as a switch.
    pub const MUCH_AT_STAKE: f64 = 10.0;
    /// Replicates have this many times the posterior's variance, which knows no unannotated isoform and no error of a curve.
    pub const MISFIT: f64 = 1.5;
}

/// What the samples of a study share.
pub mod pool {
    /// However like its study a library is, one isoform in so many goes its own way.
    pub const MOST_TRUST: f64 = 0.995;
    /// A library in which more than a quarter do is of another tissue, and is solved alone.
    pub const LEAST_TRUST: f64 = 0.75;
    /// A share whose true variance is this many times its noise shows a change, which shrinking would only understate.
    /// Its prior is twice as wide there, and ever wider beyond.
    pub const PLAIN_CHANGE: f64 = 2.0;
    /// From this many fragments that each tell their isoform, a gene's shares are known about as well as they vary
    /// between individuals, and a deeper sample has little more say.
    pub const AMPLE: f64 = 100.0;
    /// Samples share the faults that make an isoform seem present or absent, so they count as at most this many.
    pub const MOST_WITNESSES: f64 = 3.0;
    /// A sample that is this sure of an isoform keeps it in the pool, whatever the others say.
    pub const SURE: f64 = 0.999;
    /// A kit favours the same cells in each sample, so only this share of their noise hides a change between samples.
    pub const UNSHARED_NOISE: f64 = 0.2;
    /// Samples disagree on a gene where its shares' true variances add up to more than this, as those of two isoforms do
    /// at 14 points each.
    pub const MOST_DISCORD: f64 = 0.04;
    /// No treatment switches this share of the genes. Such samples are unrelated, and pooled only in the other genes.
    pub const UNRELATED: f64 = 1.0 / 3.0;
    /// A share whose variance is more than this times its mean's square is taken to be 0 in some samples.
    pub const MOST_VARIATION: f64 = 0.7;
}
