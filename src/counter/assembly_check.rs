//! Notices alignments and an annotation that are not of the same genome.
//!
//! In both checks `matched` is the annotation's contig for each of the file's.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::contig_names::common_name;
use crate::alignment::Contigs;
use crate::reference::{Genes, Isoform};

/// Why reads on these contigs cannot be counted, if they cannot.
pub fn names(genes: &Genes, contigs: &Contigs, matched: &[Option<usize>]) -> Option<String> {
    let names = &contigs.known().list;
    let shared = matched.iter().flatten().count();
    if 2 * shared >= matched.len() {
        return None;
    }
    // Transcript FASTA files add fields after `|`, and may differ in the version.
    fn bare(name: &[u8]) -> &[u8] {
        let id = name.split_once_str("|").map_or(name, |(id, _)| id);
        id.rsplit_once_str(".").map_or(id, |(id, _)| id)
    }
    let strangers = names.iter().zip(matched).filter(|(_, contig)| contig.is_none());
    let strangers: FxHashSet<_> = strangers.map(|(contig, _)| bare(&contig.name)).collect();
    let mut transcripts = genes.isoforms.iter().filter(|isoform| strangers.contains(bare(isoform.id.as_bytes())));
    // A few shared contigs may be the decoys of a transcript index.
    if let Some(Isoform { id, .. }) = transcripts.nth(shared) {
        return Some(format!(
            "the reads were aligned to transcripts, such as {id}, and not to the genome. Align them to the genome; \
             of STAR's files, use Aligned.out.bam and not Aligned.toTranscriptome.out.bam"
        ));
    }
    (shared == 0).then(|| {
        format!(
            "the alignments and the annotation share no contig: the alignments have {}, the annotation has {}{}",
            some_of(names.iter().map(|contig| &contig.name[..])),
            some_of(genes.contigs.iter().map(|name| name.as_bytes())),
            if contigs.declared == 0 { ". Aliases (AN) are in the header, which `samtools view -h` keeps" } else { "" }
        )
    })
}

fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a [u8]>) -> String {
    const SHOWN: usize = 3;
    let more = if names.len() > SHOWN { ", ..." } else { "" };
    format!("{}{more}", bstr::join(", ", names.take(SHOWN)).as_bstr())
}

/// Refuses an annotation that does not fit on the header's contigs. Returns a line for the user if it nearly does.
///
/// A gene that only hangs over the end is let pass where that is rare: circular contigs have one at their origin,
/// and only GFF3 can say which those are.
pub fn lengths(genes: &Genes, contigs: &Contigs, matched: &[Option<usize>]) -> Result<Option<String>> {
    const RARE: usize = 10;
    let mut lengths = vec![None; genes.contigs.len()];
    for (contig, described) in matched.iter().zip(&contigs.known().list) {
        if let Some(contig) = *contig {
            let length = described.length.and_then(|length| u32::try_from(length).ok());
            lengths[contig] = length.filter(|length| genes.circular.get(&contig) != Some(length));
        }
    }
    let (mut checked, mut overhanging, mut example) = (0, 0, None);
    for gene in &genes.genes {
        let (Some(length), contig) = (lengths[gene.contig], &genes.contigs[gene.contig]) else { continue };
        checked += 1;
        let isoforms = gene.isoforms.iter().map(|&isoform| &genes.isoforms[isoform]);
        let past = isoforms.filter(|isoform| isoform.span().end.0 > length);
        if let Some(isoform) = past.max_by_key(|isoform| isoform.span()) {
            let (id, end) = (&isoform.id, isoform.span().end.0);
            let fact = format!("{id} ends at {end} on {contig}, which the header gives a length of {length}");
            if isoform.span().start.0 >= length {
                return another_assembly(&fact);
            }
            overhanging += usize::from(common_name(contig.as_bytes()) != b"mt");
            example.get_or_insert(fact);
        }
    }
    match example {
        Some(fact) if overhanging * RARE > checked => another_assembly(&fact),
        fact => Ok(fact.map(|fact| format!("{fact}. Unless that contig is circular, check the assembly"))),
    }
}

fn another_assembly<T>(fact: &str) -> Result<T> {
    bail!("the annotation belongs to another assembly than the alignments: {fact}")
}
