//! Reads a stream: blocks are parsed in parallel and taken in in order.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::assemble::Directory;
use super::block::{Block, Row, Sharing, after_end};
use super::contents::Stream;
use super::deferred::Deferred;
use super::fields::Line;
use super::fragment_rows::{FragmentText, by_locus, checksum};
use super::gene_rows::GeneRows;
use super::isoform_rows::{Annotation, IsoformRows, Isoforms, KnownAnnotation};
use super::pool_rows::PoolRows;
use super::text::Text;
use super::write::CANNOT_WRITE;
use crate::data::{FragmentCounts, FragmentTotals};
use crate::io::{Input, alongside};

const CUT: &str = "the stream has no `end` row: it was cut short, or the stage before failed";
const NO_STREAM: &str = "this is not a NURD stream, whose first row is `nurd` and a version; nurd-count makes one, and a pool goes to --pool";

/// Receives whole rows of a stream's text.
pub type CopyRows<'a> = &'a mut dyn FnMut(&[u8]) -> io::Result<()>;

/// How to read a stream.
#[derive(Default)]
pub struct Reading<'a, 'b> {
    /// Receives the rows as they come, all but `end`. Nothing of a short stream gets there unless all is well.
    pub copy: Option<CopyRows<'b>>,
    /// Says from the other rows that `class` and `cell` rows are of no use, so that they are not parsed.
    pub skips_fragments: Option<&'a dyn Fn(&Stream) -> bool>,
    pub known: Option<&'a KnownAnnotation>,
}

impl Stream {
    pub fn read(input: Input) -> Result<Self> {
        Reading::default().read(input)
    }

    /// One of several.
    pub fn read_with(input: Input, known: &KnownAnnotation) -> Result<Self> {
        Reading { known: Some(known), ..Reading::default() }.read(input)
    }
}

impl Reading<'_, '_> {
    pub fn read(mut self, Input { name, reader }: Input) -> Result<Stream> {
        let named = |error: anyhow::Error| error.context(name.clone());
        let blocks = 4 * rayon::current_num_threads();
        let mut text = Text::new(reader).map_err(named)?;
        let sharing =
            self.known.map_or(Sharing::Alone, |known| known.0.get().map_or(Sharing::First, |_| Sharing::Known));
        let mut batch = text.batch(1).map_err(named)?;
        let (mut gathered, mut parsed, mut held) = (Gathered::default(), Vec::<Block>::new(), Vec::new());
        while !(batch.is_empty() && parsed.is_empty()) {
            let is_last = batch.is_empty();
            let take_in = || {
                for mut block in parsed {
                    let before = std::mem::replace(&mut held, std::mem::take(&mut block.text));
                    gathered.add(block).map_err(named)?;
                    self.pass_on(&before)?;
                }
                if is_last { Ok(Vec::new()) } else { text.batch(blocks).map_err(named) }
            };
            let next;
            (next, parsed) =
                alongside(take_in, || batch.into_par_iter().map(|text| Block::parse(text, sharing)).collect());
            batch = next?;
        }
        let skips_fragments = self.skips_fragments.is_some_and(|skips| skips(&gathered.stream));
        let stream = gathered.finish(skips_fragments, self.known).map_err(named)?;
        self.pass_on(&held)?;
        Ok(stream)
    }

    fn pass_on(&mut self, rows: &[u8]) -> Result<()> {
        self.copy.as_mut().filter(|_| !rows.is_empty()).map_or(Ok(()), |copy| copy(rows)).context(CANNOT_WRITE)
    }
}

#[derive(Default)]
struct Gathered {
    stream: Stream,
    lines: Line,
    started: bool,
    ended: bool,
    isoforms: Isoforms,
    /// In their place: the rows, by the line of their block. And either way, their hash.
    annotation: Vec<(Line, Deferred)>,
    annotation_hash: u64,
    genes: Vec<GeneRows>,
    fragments: Vec<FragmentText>,
    totals: FragmentTotals,
    pool: PoolRows,
    numbering: Option<(Line, String, bool)>,
}

impl Gathered {
    fn add(&mut self, mut block: Block) -> Result<()> {
        let first_line = self.lines + 1;
        self.lines = first_line.checked_add(block.lines).context("the stream has over 2^32 lines")? - 1;
        if let Some((line, is_start)) = block.first_row {
            ensure!(!self.ended, "line {}: {}", first_line + line, after_end(is_start));
            ensure!(self.started || is_start, "line {}: {NO_STREAM}", first_line + line);
        }
        for (line, row) in block.rows {
            self.add_row(first_line + line, row).with_context(|| format!("line {}", first_line + line))?;
        }
        if let Some(error) = block.error {
            let error = if block.unterminated && self.started && !self.ended { anyhow!(CUT) } else { error };
            return Err(error.context(format!("line {}", self.lines + 1)));
        }
        self.stream.unknown.extend(block.unknown);
        self.isoforms.append(block.isoforms, first_line);
        self.annotation.push((first_line, block.annotation));
        if block.annotation_hash != 0 {
            self.annotation_hash = xxh3_64_with_seed(&block.annotation_hash.to_le_bytes(), self.annotation_hash);
        }
        self.genes.push(GeneRows { first_line, ..block.genes });
        block.fragments.first_line = first_line;
        self.fragments.push(block.fragments);
        Ok(())
    }

    fn add_row(&mut self, line: Line, row: Row) -> Result<()> {
        let add = |sum: &mut u64, count| *sum = sum.saturating_add(count);
        match row {
            Row::Start if self.started => bail!(after_end(true)),
            Row::Start => self.started = true,
            Row::End => self.ended = true,
            Row::Meta(key, value) => {
                let earlier = self.stream.meta.entry(key.clone()).or_insert_with(|| value.clone());
                ensure!(*earlier == value, "{key} is {value:?} here, but {earlier:?} in an earlier `meta` row");
            }
            Row::Tally(unit, fate, count) => add(self.stream.tallies.entry((unit, fate)).or_default(), count),
            Row::Numbering { checksum, has_classes } => {
                let earlier = self.numbering.replace((line, checksum, has_classes));
                ensure!(earlier.is_none(), "a second `numbering` row; add streams up with nurd-merge");
            }
            Row::Length(length, count) => {
                let lengths = &mut self.totals.lengths;
                lengths.resize(lengths.len().max(length + 1), 0);
                add(&mut lengths[length], count);
            }
            Row::WithoutBases(count) => add(&mut self.totals.without_bases, count),
            Row::Learned(name, value) => {
                let earlier = *self.stream.learned.0.entry(name.clone()).or_insert(value);
                ensure!(earlier == value, "{name} is {value} here, but {earlier} in an earlier `learned` row");
            }
            Row::Pool(row) => self.pool.add(line, row)?,
            Row::Global(axis, knot, weight) => {
                let knots = self.stream.global.get_or_insert_default().axes.entry(axis).or_default();
                match knots.binary_search_by(|(other, _)| other.total_cmp(&knot)) {
                    Ok(same) => ensure!(knots[same].1 == weight, "knot {knot} has another weight already"),
                    Err(place) => knots.insert(place, (knot, weight)),
                }
                ensure!(knots.len() <= 10_000, "an axis has more than the limit of 10,000 knots");
            }
        }
        Ok(())
    }

    fn annotation(&mut self, known: Option<&KnownAnnotation>) -> Result<Arc<Annotation>> {
        let hash = self.annotation_hash ^ u64::from(self.numbering.is_some());
        if let Some((_, annotation)) = known.and_then(|known| known.0.get()).filter(|known| known.0 == hash) {
            return Ok(annotation.clone());
        }
        for (first_line, deferred) in std::mem::take(&mut self.annotation) {
            let mut rows = IsoformRows::default();
            deferred.parse(first_line, |kind, line, fields| rows.parse_row(kind, line, fields))?;
            self.isoforms.append(rows, first_line);
        }
        let annotation = Arc::new(std::mem::take(&mut self.isoforms).finish(self.numbering.is_some())?);
        known.map(|known| known.0.set((hash, annotation.clone())));
        Ok(annotation)
    }

    fn finish(mut self, skips_fragments: bool, known: Option<&KnownAnnotation>) -> Result<Stream> {
        ensure!(self.started, "the input is empty, with no `end` row: did the stage before fail?");
        ensure!(self.ended, "line {}: {CUT}", self.lines);
        let annotation = self.annotation(known)?;
        let (stream, genes, reordered) = (self.stream, annotation.genes.clone(), annotation.reordered.clone());
        drop(self.annotation);
        let mut axes = stream.global.iter().flat_map(|curve| curve.axes.values());
        let is_weighted = |knots: &Vec<(f64, f64)>| knots.iter().any(|&(_, weight)| weight > 0.0);
        ensure!(axes.all(is_weighted), "all `gbc` weights of an axis are 0, so that no read could occur");

        // A stream that was counted without a class is not one from which the classes were taken out.
        let is_long = stream.has_long_reads();
        let has_classes = self.fragments.iter().any(|rows| rows.first_class(is_long).is_some());
        let has_fragments = has_classes || matches!(self.numbering, Some((_, _, false)));
        if let Some(line) = self.fragments.iter().find_map(|rows| rows.first_class(!is_long)) {
            let (row, has) = if is_long { ("class", "has") } else { ("long", "lacks") };
            bail!("line {line}: this is a `{row}` row, but the stream {has} the `meta` row `library long`");
        }
        let fragments = || {
            if !has_fragments || skips_fragments {
                return Ok(None);
            }
            if let Some((line, expected, _)) = self.numbering {
                ensure!(
                    checksum(&genes) == expected,
                    "line {line}: `isoform` rows were added, removed or changed, but the `class` rows refer to them; \
                     count again with the new annotation"
                );
            }
            let loci = annotation.loci()?;
            Ok(Some(FragmentCounts { by_locus: by_locus(self.fragments, &genes, &loci)?, loci, totals: self.totals }))
        };
        let by_gene = || {
            let directory = Directory::new(&genes);
            let exons = directory.exon_counts(&self.genes)?;
            anyhow::Ok((directory.local_curves(&self.genes, &exons)?, exons))
        };
        let (fragments, by_gene) = rayon::join(fragments, by_gene);
        let (fragments, (local, exons)) = (fragments?, by_gene?);
        let pool = self.pool.pool(&genes)?.map(Arc::new);
        Ok(Stream { genes, exons, fragments, local, pool, reordered, ..stream })
    }
}
