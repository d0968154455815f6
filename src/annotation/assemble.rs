//! Puts the parts of each id together, and the transcripts into their genes.

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::{Cause, Notes};
use super::parts::{Kind, Part, Parts};
use super::transcript::{self, Transcript};
use super::{MAX_EXONS, MAX_ISOFORM_LENGTH, copies, foreign};
use crate::reference::{Genes, GenesBuilder, Labels, Name, Names, NewIsoform};

/// More levels than real files have between a transcript and its gene. The bound ends a cycle of parents.
const MAX_ANCESTORS: usize = 8;

pub fn genes(Parts { mut parts, names, symbols, parents, circular, mut notes, .. }: Parts) -> Result<(Genes, Notes)> {
    parts.par_sort_unstable_by_key(|part| (part.id, part.contig, part.line));
    let file = File::new(&parts, &names, &parents);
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

    let mut builder = GenesBuilder::default();
    circular.iter().for_each(|&(contig, length)| builder.mark_circular(&names[contig], length));
    for Transcript { id, distinct_name, gene, contig, strand, line, exons } in transcripts {
        // The parent of a mature miRNA is its precursor, and the gene lies above that.
        let ancestors = std::iter::successors(Some(gene), |child| parents.get(child).copied());
        let gene = ancestors.take(MAX_ANCESTORS).last().unwrap_or(gene);
        let symbol = &names[symbols.get(&gene.or(id)).copied().unwrap_or_default()];
        let id = distinct_name.as_deref().unwrap_or(&names[id]);
        let (count, length) = (exons.len(), exons.iter().map(|exon| exon.length()).sum::<u32>());
        ensure!(count <= MAX_EXONS, "line {line}: {id} has {count} exons, past the limit of {MAX_EXONS}");
        ensure!(
            length <= MAX_ISOFORM_LENGTH,
            "line {line}: {id} is {length} bases long, past the limit of {MAX_ISOFORM_LENGTH}"
        );
        let gene = if gene == Name::NONE { id } else { &names[gene] };
        builder.push(NewIsoform {
            id,
            gene,
            labels: Labels { symbol, ..Labels::default() },
            contig: &names[contig],
            strand,
            exons,
        });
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
}

impl<'a> File<'a> {
    fn new(parts: &[Part], names: &'a Names, parents: &FxHashMap<Name, Name>) -> Self {
        let mut genes_with_transcripts = FxHashSet::default();
        if parts.iter().any(|part| part.kind == Kind::OfGene) {
            let named = parts.iter().filter(|part| matches!(part.kind, Kind::Exon | Kind::Coding));
            genes_with_transcripts.extend(named.map(|part| part.gene));
        }
        let roots = parents.values().copied().filter(|parent| !parents.contains_key(parent)).collect();
        Self { names, genes_with_transcripts, roots }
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
                let Some(mut transcript) = Transcript::repaired(own, pieces, name, notes) else { return };
                if own.is_some_and(|own| own.kind == Kind::Gene) {
                    transcript.gene = id;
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
