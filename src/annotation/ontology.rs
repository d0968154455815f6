//! What the type in column 3 of GTF and GFF3 means for a transcript.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::parts::Kind;

/// GFF3 allows a term's accession in place of its name.
static TERMS: LazyLock<FxHashMap<Box<[u8]>, Kind>> = LazyLock::new(|| {
    let mut terms = FxHashMap::default();
    for line in include_str!("ontology.txt").lines().filter(|line| !line.starts_with('#')) {
        let (role, words) = line.split_once(' ').expect("each line has a role");
        let kind = match role {
            "exon" => Kind::Exon,
            "cds" => Kind::Cds,
            "region" => Kind::Region,
            "transcript" => Kind::Transcript,
            "gene" => Kind::Gene,
            "pseudogene" => Kind::Pseudogene,
            "protein" => Kind::Protein,
            _ => unreachable!("there is no role {role}"),
        };
        for word in words.split(' ') {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            let spellings = match (first.parse::<u32>(), last.parse()) {
                (Ok(first), Ok(last)) => (first..=last).map(|number| format!("SO:{number:07}")).collect(),
                _ => vec![word.to_string()],
            };
            terms.extend(spellings.into_iter().map(|spelling| (spelling.as_bytes().into(), kind)));
        }
    }
    terms
});

/// Nothing for the types that are many and never part or parent of a transcript.
#[inline]
pub fn kind(feature: &[u8]) -> Option<Kind> {
    match feature {
        b"exon" => Some(Kind::Exon),
        b"CDS" => Some(Kind::Cds),
        _ => TERMS.get(feature).copied().or_else(|| by_ending(feature)),
    }
}

/// This takes other capitals too, newer terms, and the names that tools make up.
fn by_ending(feature: &[u8]) -> Option<Kind> {
    let ends = |suffixes: &[&str]| {
        let tail = |suffix: &str| &feature[feature.len().saturating_sub(suffix.len())..];
        suffixes.iter().any(|suffix| tail(suffix).eq_ignore_ascii_case(suffix.as_bytes()))
    };
    Some(match () {
        _ if ends(&["exon"]) => Kind::Exon,
        // A part of a protein, whose parent is a CDS.
        _ if ends(&["region_of_cds"]) => return None,
        _ if ends(&["nontranslating_cds"]) => Kind::Transcript,
        _ if ends(&["cds"]) => Kind::Cds,
        _ if ends(&["utr", "utr5", "utr3", "start_codon", "stop_codon"]) => Kind::Region,
        _ if ends(&["transcript", "rna"]) => Kind::Transcript,
        _ if ends(&["pseudogene"]) => Kind::Pseudogene,
        _ if ends(&["gene"]) => Kind::Gene,
        _ if ends(&["protein", "polypeptide"]) => Kind::Protein,
        _ if ends(&["intron", "match", "match_part"]) => return None,
        _ => Kind::Other,
    })
}

/// Whether column 2 holds the transcript's biotype, as in Ensembl's GTF up to release 75, and not a program's name.
pub fn is_biotype(source: &[u8]) -> bool {
    let endings = ["protein_coding", "pseudogene", "_gene", "RNA", "_decay", "retained_intron", "processed_transcript"];
    let words = ["antisense", "sense_intronic", "sense_overlapping", "3prime_overlapping_ncrna"];
    endings.iter().chain(&words).any(|ending| source.ends_with(ending.as_bytes()))
}
