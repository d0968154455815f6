//! Puts the parts of each id together, and the transcripts into their genes.

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{MAX_EXONS, MAX_ISOFORM_LENGTH};
use super::notes::{Cause, Notes};
use super::parts::{Kind, Part, Parts};
use super::transcript::{self, Basis, Transcript};
use super::{circular, copies, foreign, proteins, relatives};
use crate::reference::{Genes, GenesBuilder, Name, Names, NewIsoform};

/// More levels than real files have between a transcript and its gene. The bound ends a cycle of parents.
const MAX_ANCESTORS: usize = 8;

pub fn genes(all: Parts) -> Result<(Genes, Notes)> {
    let Parts { mut parts, names, labels, cds_ids, gene_lines, has_ids, parents, circular, mut notes, .. } = all;
    let sort = |parts: &mut [Part]| parts.par_sort_unstable_by_key(|part| (part.id, part.contig, part.line));
    sort(&mut parts);
    let proteins = proteins::separate(&mut parts, &cds_ids);
    if !proteins.is_empty() {
        sort(&mut parts);
    }
    circular::join_at_origin(&mut parts, &circular);
    let file = File::new(&parts, &names, &parents, has_ids, proteins);
    let batches = parts.par_chunk_by(|a, b| a.id == b.id).fold(Batch::default, |mut batch, parts| {
        batch.add(parts, &file);
        batch
    });
    let batches: Vec<Batch> = batches.collect();
    drop(parts);
    let mut transcripts = Vec::new();
    for batch in batches {
        transcripts.extend(batch.transcripts);
        notes.append(batch.notes, 0);
    }
    ensure!(!transcripts.is_empty(), nothing_left(&notes));
    transcripts.par_sort_unstable_by_key(|transcript| (transcript.line, transcript.id));
    relatives::reconcile(&mut transcripts, &names, &mut notes);

    let mut has_isoform = vec![false; names.iter().len()];
    let mut keys = Vec::with_capacity(transcripts.len());
    for Transcript { id, gene, distinct_name, .. } in &mut transcripts {
        // The parent of a mature miRNA is its precursor, and the gene lies above that.
        let ancestors = std::iter::successors(Some(*gene), |child| parents.get(child).copied());
        *gene = ancestors.take(MAX_ANCESTORS).last().unwrap_or(*gene);
        has_isoform[gene.or(*id).index()] = true;
        // NCBI's GTF gives many genes `unknown_transcript_1`, so the labels of a copy's id may be another gene's.
        let is_foreign =
            distinct_name.is_some() && labels.transcripts.get(*id).symbol != labels.genes.get(*gene).symbol;
        keys.push((if is_foreign && *gene != Name::NONE { Name::NONE } else { *id }, gene.or(*id)));
    }
    for (line, ids) in gene_lines.into_iter().filter(|(_, ids)| !ids.iter().any(|id| has_isoform[id.index()])) {
        notes.add(Cause::EmptyGene, line, &names[ids[0]]);
    }

    let mut builder = GenesBuilder::default();
    circular.iter().for_each(|(&contig, &length)| builder.mark_circular(&names[contig], length));
    for (transcript, labels) in transcripts.into_iter().zip(labels.resolve(&keys)) {
        let Transcript { id, distinct_name, gene, contig, strand, line, exons, .. } = transcript;
        let labels = labels.map(|label| &names[label]);
        let id = distinct_name.as_deref().unwrap_or(&names[id]);
        let (count, length) = (exons.len(), exons.iter().map(|exon| exon.length()).sum::<u32>());
        ensure!(count <= MAX_EXONS, "line {line}: {id} has {count} exons, past the limit of {MAX_EXONS}");
        ensure!(
            length <= MAX_ISOFORM_LENGTH,
            "line {line}: {id} is {length} bases long, past the limit of {MAX_ISOFORM_LENGTH}"
        );
        let gene = if gene == Name::NONE { id } else { &names[gene] };
        builder.push(NewIsoform { id, gene, labels, contig: &names[contig], strand, exons });
    }
    Ok((builder.finish(), notes))
}

fn nothing_left(notes: &Notes) -> anyhow::Error {
    match (notes.lines().next(), notes.first_line(Cause::NoId)) {
        (_, Some(line)) => anyhow!("line {line}: {}", foreign::GFF2),
        (Some(note), _) => anyhow!("no usable transcripts: {note}"),
        _ => anyhow!("no transcripts: there is no exon, CDS or transcript line"),
    }
}

/// What one id needs to know of the others.
struct File<'a> {
    names: &'a Names,
    /// Filled only if some line names a gene but no transcript.
    genes_with_transcripts: FxHashSet<Name>,
    /// The parents of transcripts that have none themselves. They are genes, whatever their type says.
    roots: FxHashSet<Name>,
    has_ids: bool,
    /// The ids of CDSs that became transcripts of their genes.
    proteins: FxHashSet<Name>,
}

impl<'a> File<'a> {
    fn new(
        parts: &[Part],
        names: &'a Names,
        parents: &FxHashMap<Name, Name>,
        has_ids: bool,
        proteins: FxHashSet<Name>,
    ) -> Self {
        let mut genes_with_transcripts = FxHashSet::default();
        if parts.iter().any(|part| part.kind == Kind::OfGene) {
            let named = parts.iter().filter(|part| part.kind == Kind::Exon || part.kind.is_coding());
            genes_with_transcripts.extend(named.map(|part| part.gene));
        }
        let roots = parents.values().copied().filter(|parent| !parents.contains_key(parent)).collect();
        Self { names, genes_with_transcripts, roots, has_ids, proteins }
    }
}

#[derive(Default)]
struct Batch {
    transcripts: Vec<Transcript>,
    notes: Notes,
    // Kept between ids to save allocations.
    declared: Vec<Part>,
    pieces: Vec<Part>,
    copies: Vec<Transcript>,
}

impl Batch {
    /// Adds the transcripts of one id, whose parts are sorted by contig and line.
    fn add(&mut self, parts: &[Part], file: &File) {
        let Self { transcripts, notes, declared, pieces, copies } = self;
        let (id, name) = (parts[0].id, &file.names[parts[0].id]);
        let is_bare = parts.iter().all(|part| part.kind.declares());
        let unassigned = parts.iter().find(|part| part.kind == Kind::OfGene);
        let left_out = unassigned.filter(|_| file.genes_with_transcripts.contains(&id));
        if let Some(part) = left_out {
            notes.add(Cause::NoTranscriptId, part.line, name);
        }
        for parts in parts.chunk_by(|a, b| a.contig == b.contig) {
            declared.clear();
            pieces.clear();
            for part in parts.iter().filter(|part| left_out.is_none() || part.kind != Kind::OfGene) {
                if part.kind.declares() { declared.push(*part) } else { pieces.push(*part) }
            }
            // Some files give a gene and its transcript, or a transcript and its protein, the same id.
            if declared.iter().any(|own| own.kind == Kind::Transcript) {
                declared.retain(|own| own.kind == Kind::Transcript);
            }
            let is_joined = file.has_ids && declared.len() > 1 && copies::join_lines(declared, pieces);
            if pieces.is_empty() {
                for own in declared.iter().filter(|own| own.kind == Kind::Transcript && !file.roots.contains(&id)) {
                    if is_bare {
                        copies.extend(Transcript::repaired(None, &[*own], name, notes));
                    } else {
                        notes.add(Cause::ExonsElsewhere, own.line, name);
                    }
                }
                continue;
            }
            if !declared.is_empty() && declared.iter().all(|own| own.kind == Kind::Protein) {
                continue;
            }
            let mut found = |own: Option<&Part>, pieces: &[Part]| {
                // In GFF3, the parent of such lines is often a CDS or an exon.
                if own.is_none_or(|own| own.kind == Kind::Gene) && pieces.iter().all(|piece| piece.kind == Kind::Region)
                {
                    return notes.add(Cause::OnlyRegions, pieces[0].line, name);
                }
                let Some(mut transcript) = Transcript::repaired(own, pieces, name, notes) else { return };
                if is_joined {
                    notes.add(Cause::SeveralLines, transcript.line, name);
                    transcript.basis = Basis::SeveralLines;
                }
                if own.map_or(file.roots.contains(&id), |own| own.kind == Kind::Gene) {
                    (transcript.gene, transcript.basis) = (id, Basis::Gene);
                } else if file.proteins.contains(&id) {
                    transcript.basis = Basis::Gene;
                } else if own.is_none() && pieces[0].kind == Kind::Exon && transcript.gene == Name::NONE {
                    notes.add(Cause::UnknownParent, transcript.line, name);
                }
                copies.push(transcript);
            };
            if let Err(cause) = copies::divide(declared, pieces, &mut found) {
                notes.add(cause, parts[0].line, name);
            }
        }
        if copies.len() > 1 {
            transcript::tell_apart(copies, file.names, notes);
        }
        transcripts.append(copies);
    }
}
