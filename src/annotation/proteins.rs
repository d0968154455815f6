//! Parts the CDS lines that hang straight on a gene into its proteins, as viruses and bacteria have them.

use rustc_hash::FxHashSet;

use super::parts::{Kind, Part};
use crate::reference::Name;

/// Where a gene has several proteins and no exons, gives each protein's parts its `ID`, and returns those ids.
/// `parts` come sorted by id and contig, and `cds_ids` by line.
pub fn separate(parts: &mut Vec<Part>, cds_ids: &[(u32, Name)]) -> FxHashSet<Name> {
    let (mut separated, mut shared) = (FxHashSet::default(), Vec::new());
    if cds_ids.is_empty() {
        return separated;
    }
    let protein =
        |part: &Part| cds_ids.binary_search_by_key(&part.line, |&(line, _)| line).ok().map(|at| cds_ids[at].1);
    for parts in parts.chunk_by_mut(|a, b| (a.id, a.contig) == (b.id, b.contig)) {
        let has = |kind| parts.iter().any(|part| part.kind == kind);
        if !has(Kind::Gene) || has(Kind::Transcript) || has(Kind::Exon) {
            continue;
        }
        let named = |part: &Part| Some(Part { id: protein(part)?, gene: part.id, ..*part });
        let mut coding: Vec<Part> = parts.iter().filter_map(named).collect();
        coding.sort_unstable_by_key(|part| part.span);
        if !are_several(&coding) {
            continue;
        }
        separated.extend(coding.iter().map(|part| part.id));
        for part in parts.iter_mut() {
            if part.kind == Kind::Region {
                let touched =
                    coding.iter().filter(|cds| cds.span.start <= part.span.end && part.span.start <= cds.span.end);
                let mut copies = touched.map(|cds| Part { id: cds.id, gene: cds.gene, ..*part });
                let first = copies.next();
                shared.extend(copies);
                *part = first.unwrap_or(*part);
            } else {
                *part = named(part).unwrap_or(*part);
            }
        }
    }
    parts.append(&mut shared);
    separated
}

/// Against the specification, some files give each piece of one CDS an `ID` of its own. Such pieces lie apart, and
/// most are no whole number of codons.
fn are_several(coding: &[Part]) -> bool {
    let ids: FxHashSet<Name> = coding.iter().map(|part| part.id).collect();
    let overlap = coding.windows(2).any(|pair| pair[1].span.start < pair[0].span.end);
    let are_whole = coding.iter().all(|part| part.span.length().is_multiple_of(3));
    ids.len() > 1 && (ids.len() < coding.len() || overlap || are_whole)
}
