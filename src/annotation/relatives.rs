//! Finds the transcripts that are only another description of a relative.

use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::{Cause, Notes};
use super::transcript::{Basis, Transcript};
use crate::reference::{Names, Span};

/// Leaves out such transcripts, and notes those that stand on little. Keeps the order.
pub fn reconcile(transcripts: &mut Vec<Transcript>, names: &Names, notes: &mut Notes) {
    if transcripts.iter().all(|transcript| transcript.basis == Basis::Pieces) {
        return;
    }
    let mut causes = FxHashMap::default();
    of_genes(transcripts, &mut causes);
    parts_of_others(transcripts, &mut causes);
    let mut indices = 0..;
    transcripts.retain(|transcript| {
        let left_out = indices.next().and_then(|index| causes.remove(&index));
        let remark = match transcript.basis {
            Basis::OwnLine => Some(Cause::NoPieces),
            Basis::LoneExon => Some(Cause::LoneExon),
            _ => None,
        };
        left_out.or(remark).inspect(|&cause| notes.add(cause, transcript.line, &names[transcript.id]));
        left_out.is_none()
    });
}

/// GenBank's files put a CDS beside its mRNA, not under it.
fn of_genes(transcripts: &mut [Transcript], left_out: &mut FxHashMap<usize, Cause>) {
    let on_gene: Vec<usize> = (0..transcripts.len()).filter(|&at| transcripts[at].basis == Basis::Gene).collect();
    let mut siblings: FxHashMap<_, Vec<usize>> = on_gene.iter().map(|&at| (transcripts[at].gene, Vec::new())).collect();
    for (at, transcript) in transcripts.iter().enumerate().filter(|(_, transcript)| transcript.basis != Basis::Gene) {
        siblings.entry(transcript.gene).and_modify(|siblings| siblings.push(at));
    }
    for at in on_gene {
        let (loose, extent) = (&transcripts[at], transcripts[at].extent());
        let around = siblings[&loose.gene].iter().map(|&at| (at, &transcripts[at])).filter(|(_, sibling)| {
            (sibling.contig, sibling.strand) == (loose.contig, loose.strand)
                && sibling.extent().overlap(extent) == extent.length()
        });
        let childless = around.clone().filter(|(_, sibling)| sibling.basis == Basis::OwnLine);
        if let Some((owner, _)) = childless.min_by_key(|(_, sibling)| (sibling.extent().length(), sibling.extent())) {
            let (exons, bounds) = (loose.exons.clone(), transcripts[owner].extent());
            (transcripts[owner].exons, transcripts[owner].basis) = (exons, Basis::Pieces);
            transcripts[owner].extend_to(bounds);
            left_out.insert(at, Cause::GivenToTranscript);
        } else if around.clone().any(|(_, sibling)| clipped(&sibling.exons, extent).eq(loose.exons.iter().copied())) {
            left_out.insert(at, Cause::PartOfAnother);
        }
    }
}

/// The two ends of a trans-spliced mRNA are its children, and some files repeat exons without their parent.
fn parts_of_others(transcripts: &[Transcript], left_out: &mut FxHashMap<usize, Cause>) {
    let with = |basis| transcripts.iter().enumerate().filter(move |(_, transcript)| transcript.basis == basis);
    let joined: FxHashSet<_> = with(Basis::SeveralLines).map(|(_, transcript)| transcript.id).collect();
    let ends = with(Basis::OwnLine).filter(|(_, transcript)| joined.contains(&transcript.gene));
    left_out.extend(ends.map(|(at, _)| (at, Cause::PartOfAnother)));

    let lone = with(Basis::LoneExon).map(|(at, exon)| ((exon.contig, exon.strand, exon.extent()), at));
    let lone: FxHashMap<_, usize> = lone.collect();
    for other in transcripts.iter().filter(|other| !lone.is_empty() && other.basis != Basis::LoneExon) {
        let repeats = other.exons.iter().filter_map(|&exon| lone.get(&(other.contig, other.strand, exon)));
        left_out.extend(repeats.map(|&at| (at, Cause::PartOfAnother)));
    }
}

fn clipped(exons: &[Span], bounds: Span) -> impl Iterator<Item = Span> {
    let clip = move |exon: &Span| Span { start: exon.start.max(bounds.start), end: exon.end.min(bounds.end) };
    exons.iter().map(clip).filter(|exon| exon.start < exon.end)
}
