//! Finds the annotation's contig for each contig of an alignment file, also where one says `chr1` and the other `1`.

use std::sync::Mutex;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::alignment::{Contigs, FileContig};

/// What the names that UCSC, GENCODE and Ensembl give one contig have in common.
pub fn common_name(name: &[u8]) -> Vec<u8> {
    let name = name.to_ascii_lowercase();
    let bare = name.strip_prefix(b"chr").unwrap_or(&name);
    // UCSC's chr1_KI270706v1_random is the others' KI270706.1.
    let is_number = |text: &[u8]| !text.is_empty() && text.iter().all(u8::is_ascii_digit);
    let scaffold = bare.split_str("_").nth(1).filter(|_| bare.len() < name.len());
    match (bare, scaffold.and_then(|scaffold| scaffold.rsplit_once_str("v"))) {
        (b"m" | b"mito" | b"mtdna" | b"mitochondria", _) => b"mt".to_vec(),
        (b"mitochondrion_genome" | b"dmel_mitochondrion_genome", _) => b"mt".to_vec(),
        (b"c" | b"pltd" | b"chloroplast", _) => b"pt".to_vec(),
        (_, Some((id, version))) if id.get(2..).is_some_and(is_number) && is_number(version) => {
            [id, version].join(&b'.')
        }
        _ => bare.to_vec(),
    }
}

pub struct AnnotatedContigs<'a> {
    names: &'a [Box<str>],
    exact: FxHashMap<&'a [u8], usize>,
    /// Nothing where several contigs have the same common name.
    common: FxHashMap<Vec<u8>, Option<usize>>,
}

impl<'a> AnnotatedContigs<'a> {
    pub fn new(names: &'a [Box<str>]) -> Self {
        let exact: FxHashMap<_, _> = names.iter().map(|name| name.as_bytes()).zip(0..).collect();
        let mut common = FxHashMap::default();
        for (name, &contig) in &exact {
            common.entry(common_name(name)).and_modify(|taken| *taken = None).or_insert(Some(contig));
        }
        Self { names, exact, common }
    }
}

/// Matches one file's contigs as they become known.
pub struct ContigMatcher<'a> {
    annotated: &'a AnnotatedContigs<'a>,
    contigs: &'a Contigs,
    matched: Mutex<Matched>,
}

struct Matched {
    /// The annotation's contig for each of the file's.
    forward: Vec<Option<usize>>,
    /// The file's contig for each of the annotation's.
    back: Vec<Option<FileContig>>,
}

impl<'a> ContigMatcher<'a> {
    pub fn new(annotated: &'a AnnotatedContigs, contigs: &'a Contigs) -> Self {
        let matched = Matched { forward: Vec::new(), back: vec![None; annotated.names.len()] };
        Self { annotated, contigs, matched: Mutex::new(matched) }
    }

    /// Extends `known`, the annotation's contig for each of the file's, to all that the file has shown so far.
    pub fn update(&self, known: &mut Vec<Option<usize>>) -> Result<()> {
        let file = self.contigs.known();
        if known.len() == file.list.len() {
            return Ok(());
        }
        let Matched { forward, back } = &mut *self.matched.lock().unwrap();
        let annotated_name = |contig: usize| self.annotated.names[contig].as_bytes();
        for own in &file.list[forward.len()..] {
            let is_own = |other: &FileContig| file.list[other.index()].name == own.name;
            // A header that lists both `chr1` and `1` means two contigs, perhaps of two species.
            let is_free = |&contig: &usize| {
                self.contigs.declared == 0 || file.numbers.get(annotated_name(contig)).is_none_or(is_own)
            };
            let exact = own.names().filter_map(|name| self.annotated.exact.get(name).copied());
            let alike = own.names().filter_map(|name| *self.annotated.common.get(&common_name(name))?);
            let contig = exact.chain(alike).find(is_free);
            if let Some(contig) = contig
                && let Some(rival) = back[contig].replace(FileContig(forward.len() as u32)).filter(|it| !is_own(it))
            {
                bail!(
                    "contigs {} and {} could both be the annotation's {}. Keep the header (`samtools view -h`), and \
                     give the annotation the name that is meant",
                    file.list[rival.index()].name.as_bstr(),
                    own.name.as_bstr(),
                    annotated_name(contig).as_bstr()
                );
            }
            forward.push(contig);
        }
        known.extend_from_slice(&forward[known.len()..file.list.len()]);
        Ok(())
    }

    /// A line for the user, if any contigs were matched under other names.
    pub fn aliases(&self) -> Option<String> {
        let (file, matched) = (self.contigs.known(), self.matched.lock().unwrap());
        let pairs = matched.back.iter().zip(self.annotated.names);
        let pairs =
            pairs.filter_map(|(contig, annotated)| Some((file.list[(*contig)?.index()].name.as_bstr(), annotated)));
        let mut aliases = pairs.filter(|(name, annotated)| **name != annotated.as_bytes());
        let (name, annotated) = aliases.next()?;
        let others = match aliases.count() {
            0 => String::new(),
            count => format!(", and likewise {count} more"),
        };
        Some(format!("contig names differ: matched {name} with the annotation's {annotated}{others}"))
    }
}
