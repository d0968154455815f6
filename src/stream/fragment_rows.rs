//! The `class`, `long`, `cell`, `window` and `junction` rows.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::deferred::Deferred;
use super::fields::{Fields, LARGEST_COUNT, Line, digits, spelled_integer, wrong};
use super::lists::{Kind, List, MOST_ITEMS};
use super::row_text::Text;
use crate::data::{Cell, ClassPlace, Flaws, Junction, LocusCounts, Seen, Site, Window};
use crate::reference::loci::Loci;
use crate::reference::{ByDirection, BySide, Direction, Genes, Opposites, Position, Side, Span};

/// Ranges let a few bytes name many isoforms, so a block's text alone does not bound its memory.
const MOST_ISOFORMS_IN_BLOCK: usize = 1 << 26;

const COUNT: Kind = Kind::Count(u32::MAX as u64);
const TOTAL: Kind = Kind::Count(LARGEST_COUNT);
const SEEN: [Seen; 3] = [Seen::Both, Seen::Left, Seen::Right];

/// A column of lists: its name in messages, its kind, and its item for a thing of its row.
type Column<T> = (&'static str, Kind, fn(&T) -> u64);

fn one_based(end: Option<Position>) -> u64 {
    end.map_or(0, Position::one_based).into()
}

const SITE: [Column<Site>; 6] = [
    ("strand", Kind::Letter("+-"), |site| site.direction as u64),
    ("seen end", Kind::Letter("BLR"), |site| site.seen as u64),
    ("unspliced flag", Kind::Count(1), |site| site.unspliced.into()),
    ("left end", Kind::Position, |site| one_based(site.ends[Side::Left])),
    ("right end", Kind::Position, |site| one_based(site.ends[Side::Right])),
    ("length", Kind::Count(u16::MAX as u64), |site| site.length.into()),
];

const LONG_SITE: [Column<Site>; 6] = [
    SITE[0],
    SITE[2],
    SITE[3],
    SITE[4],
    ("shift", Kind::Count(u8::MAX as u64), |site| Flaws::unpacked(site.length).shift.into()),
    ("missed length", Kind::Count(u8::MAX as u64), |site| Flaws::unpacked(site.length).missed.into()),
];

const CELL: [Column<Cell>; 7] = [
    ("start", Kind::Position, |cell| cell.start.one_based().into()),
    ("count", COUNT, |cell| cell.ends[Side::Left][Direction::Forward].into()),
    ("count", COUNT, |cell| cell.ends[Side::Left][Direction::Reverse].into()),
    ("count", COUNT, |cell| cell.ends[Side::Right][Direction::Forward].into()),
    ("count", COUNT, |cell| cell.ends[Side::Right][Direction::Reverse].into()),
    ("GC total", TOTAL, |cell| cell.gc[Side::Left]),
    ("GC total", TOTAL, |cell| cell.gc[Side::Right]),
];

const WINDOW: [Column<Window>; 5] = [
    ("start", Kind::Position, |window| window.start.one_based().into()),
    ("count", COUNT, |window| window.unspliced[Direction::Forward].into()),
    ("count", COUNT, |window| window.unspliced[Direction::Reverse].into()),
    ("count", COUNT, |window| window.spliced[Direction::Forward].into()),
    ("count", COUNT, |window| window.spliced[Direction::Reverse].into()),
];

const JUNCTION: [Column<Junction>; 3] = [
    ("start", Kind::Position, |junction| junction.intron.start.one_based().into()),
    ("length", COUNT, |junction| junction.intron.length().into()),
    ("count", COUNT, |junction| junction.reads.into()),
];

/// Writes the rows of one locus, which may have `LONG` reads.
pub fn write_locus<const LONG: bool>(text: &mut Text, genes: &Genes, contig: usize, counts: &LocusCounts) {
    let kind = if LONG { "long" } else { "class" };
    let unique: Vec<_> = counts.classes.unique().collect();
    for row in unique.chunk_by(|a, b| std::ptr::eq(a.1.1, b.1.1)).flat_map(|same| same.chunks(MOST_ITEMS)) {
        text.row(kind).first_list(row.iter().map(|class| class.0), TOTAL);
        write_place::<LONG>(text, genes, row.iter().map(|class| class.1.0), row[0].1);
        text.end();
    }
    for class in counts.classes.multi_mapped() {
        text.row(kind).integer(counts.classes.count(class));
        counts.classes.places(class).for_each(|place| write_place::<LONG>(text, genes, [place.0].into_iter(), place));
        text.end();
    }
    let contig = &genes.contigs[contig];
    write_rows(text, "cell", contig, &Vec::from_iter(counts.cells.iter()), CELL);
    write_rows(text, "window", contig, &counts.windows, WINDOW);
    write_rows(text, "junction", contig, &counts.junctions, JUNCTION);
}

#[inline(always)]
fn write_rows<T, const N: usize>(text: &mut Text, kind: &str, contig: &str, things: &[T], columns: [Column<T>; N]) {
    for row in things.chunks(MOST_ITEMS) {
        text.row(kind).text(contig).first_list(row.iter().map(columns[0].2), columns[0].1);
        for (_, kind, item) in &columns[1..] {
            text.list(row.iter().map(item), *kind);
        }
        text.end();
    }
}

#[inline(always)]
fn write_place<const LONG: bool>(
    text: &mut Text,
    genes: &Genes,
    sites: impl Iterator<Item = Site> + Clone,
    (first, isoforms): ClassPlace,
) {
    text.text(&genes.contigs[first.contig as usize]);
    for (_, kind, item) in if LONG { LONG_SITE } else { SITE } {
        text.list(sites.clone().map(|site| item(&site)), kind);
    }
    // Short numbers are plainer than steps.
    let mut before = 0;
    let mut number = |text: &mut Text, separator: &str, number: u32| {
        let is_step = before > 100;
        text.row(separator)
            .row(if is_step { "+" } else { "" })
            .number((number - if is_step { before } else { 0 }).into());
        before = number;
    };
    for (index, range) in isoforms.chunk_by(|a, b| a + 1 == *b).enumerate() {
        number(text, if index == 0 { "\t" } else { "," }, range[0] + 1);
        if let [_, .., last] = range {
            number(text, "-", last + 1);
        }
    }
    if isoforms.is_empty() {
        text.text(".");
    }
}

/// The rows of one block. They wait as text, until the loci are known.
#[derive(Default)]
pub struct FragmentText {
    /// The line of the stream on which the block starts.
    pub first_line: Line,
    pub rows: Deferred,
    /// The lines of its first `class` row and its first `long` row.
    first_class: Option<Line>,
    first_long: Option<Line>,
}

impl FragmentText {
    #[inline]
    pub fn add(&mut self, kind: &[u8], line: Line, row: Range<usize>) {
        match kind {
            b"class" => self.first_class = self.first_class.or(Some(line)),
            b"long" => self.first_long = self.first_long.or(Some(line)),
            _ => {}
        }
        self.rows.add(line, row);
    }

    /// The line of the stream that has its first class of long reads, or of short ones.
    pub fn first_class(&self, of_long_reads: bool) -> Option<Line> {
        if of_long_reads { self.first_long } else { self.first_class }.map(|line| self.first_line + line)
    }

    fn parse(self) -> Result<FragmentRows> {
        let (mut rows, scratch) =
            (FragmentRows { first_line: self.first_line, ..Default::default() }, &mut Scratch::default());
        self.rows.parse(self.first_line, |kind, line, fields| {
            match kind {
                b"class" => rows.parse_class::<false>(line, fields, scratch)?,
                b"long" => rows.parse_class::<true>(line, fields, scratch)?,
                b"cell" => rows.parse_cells(line, fields, scratch)?,
                b"window" => rows.parse_windows(line, fields, scratch)?,
                b"junction" => rows.parse_junctions(line, fields, scratch)?,
                _ => {
                    fields.skip_row();
                    return Ok(());
                }
            }
            fields.finish_row()
        })?;
        Ok(rows)
    }
}

/// Those rows, parsed.
#[derive(Default)]
struct FragmentRows {
    first_line: Line,
    counts: LocusCounts,
    rows: Vec<Row>,
    /// The contigs that its rows and sites name, each with the first line that has it.
    contigs: Vec<(Box<str>, Line)>,
    indices: FxHashMap<Box<str>, u32>,
    last_contig: u32,
    /// The isoforms that the rows so far have named.
    named: usize,
}

struct Row {
    line: Line,
    contig: u32,
    holds: Holds,
    items: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Classes,
    Cells,
    Windows,
    Junctions,
}

/// Working memory for one row.
#[derive(Default)]
struct Scratch {
    lists: [List; 7],
    /// Sites, with their parts of `isoforms`.
    places: Vec<(Site, Range<usize>)>,
    isoforms: Vec<u32>,
}

/// Reads columns into `lists`, and gives each item's values in turn.
#[inline(always)]
fn parse_columns<'a, T, const N: usize>(
    lists: &'a mut [List],
    fields: &mut Fields,
    columns: [Column<T>; N],
    items: Option<usize>,
) -> Result<impl ExactSizeIterator<Item = [u64; N]> + use<'a, T, N>> {
    let mut items = items;
    for (list, (what, kind, _)) in lists.iter_mut().zip(columns) {
        list.parse(fields, what, kind)?;
        let items = *items.get_or_insert(list.len());
        ensure!(
            list.len() <= items,
            "the list of the {what} has {} items, but the row's first has {items}",
            list.len()
        );
        list.fill(items, kind)?;
    }
    Ok((0..items.unwrap_or(0)).map(|item| std::array::from_fn(|column| lists[column][item])))
}

fn position(one_based: u64) -> Option<Position> {
    (one_based as u32).checked_sub(1).map(Position)
}

fn start(one_based: u64) -> Result<Position> {
    position(one_based).context("the start is missing")
}

impl FragmentRows {
    fn parse_class<const LONG: bool>(&mut self, line: Line, fields: &mut Fields, scratch: &mut Scratch) -> Result<()> {
        let columns = if LONG { LONG_SITE } else { SITE };
        let Scratch { lists: [counts, lists @ ..], places, isoforms } = scratch;
        counts.parse(fields, "count", TOTAL)?;
        places.clear();
        isoforms.clear();
        while places.is_empty() || !fields.is_done() {
            let contig = self.parse_contig(line, fields)?;
            let (sites, first) = (parse_columns(lists, fields, columns, Some(counts.len()))?, isoforms.len());
            self.parse_isoforms(fields.long_bytes(), isoforms)?;
            for mut site in sites {
                if LONG {
                    let [direction, unspliced, left, right, shift, missed] = site;
                    ensure!(0 < left && left <= right, "a long read needs its left end, and then its right end");
                    let flaws = Flaws { shift: shift as u8, missed: missed as u8 };
                    site = [direction, Seen::Both as u64, unspliced, left, right, flaws.packed().into()];
                }
                let [direction, seen, unspliced, left, right, length] = site;
                ensure!(left != 0 || right != 0, "neither end of the place is given");
                ensure!(
                    unspliced == 1 || isoforms.len() > first,
                    "the place fits neither an isoform nor unspliced RNA"
                );
                let (direction, seen) = (Direction::second_if(direction == 1), SEEN[seen as usize]);
                let ends = BySide::new(position(left), position(right));
                let site = Site { contig, direction, seen, unspliced: unspliced == 1, ends, length: length as u16 };
                places.push((site, first..isoforms.len()));
            }
        }
        let before = self.counts.classes.len();
        for class in (0..counts.len()).filter(|&class| counts[class] > 0) {
            let places = places[class..].iter().step_by(counts.len());
            self.counts.classes.push(counts[class], places.map(|(site, list)| (*site, &isoforms[list.clone()])));
        }
        self.rows.push(Row { line, contig: 0, holds: Holds::Classes, items: self.counts.classes.len() - before });
        Ok(())
    }

    fn parse_isoforms(&mut self, field: &[u8], isoforms: &mut Vec<u32>) -> Result<()> {
        if field == b"." {
            return Ok(());
        }
        let (mut list, mut before) = (field, 0);
        while before == 0 || !list.is_empty() {
            let Some((first, last)) = take_numbers(&mut list, before) else {
                if before == 0 && (field.is_empty() || field.iter().any(|byte| b"eE.".contains(byte))) {
                    isoforms.push(spelled_integer("list of isoforms", field, 1, u32::MAX.into())? as u32 - 1);
                    return Ok(());
                }
                return Err(wrong("list of isoforms", field, "ascending numbers such as 12-15,19 or 12-+3,+4"));
            };
            self.named += (last - first) as usize + 1;
            ensure!(self.named <= MOST_ISOFORMS_IN_BLOCK, "the classes name too many isoforms");
            isoforms.extend(first - 1..last);
            before = last;
        }
        Ok(())
    }

    fn parse_cells(&mut self, line: Line, fields: &mut Fields, scratch: &mut Scratch) -> Result<()> {
        let (contig, before) = (self.parse_contig(line, fields)?, self.counts.cells.iter().len());
        for [first, a, b, c, d, left, right] in parse_columns(&mut scratch.lists, fields, CELL, None)? {
            for (gc, ends) in [(left, a + b), (right, c + d)] {
                ensure!(gc <= 100 * ends, "the GC total is \"{gc}\", but {ends} ends have at most {}", 100 * ends);
            }
            let ends = BySide::new(ByDirection::new(a as u32, b as u32), ByDirection::new(c as u32, d as u32));
            self.counts.cells.push(Cell { start: start(first)?, ends, gc: BySide::new(left, right) });
        }
        self.rows.push(Row { line, contig, holds: Holds::Cells, items: self.counts.cells.iter().len() - before });
        Ok(())
    }

    fn parse_windows(&mut self, line: Line, fields: &mut Fields, scratch: &mut Scratch) -> Result<()> {
        let contig = self.parse_contig(line, fields)?;
        let windows = parse_columns(&mut scratch.lists, fields, WINDOW, None)?;
        self.rows.push(Row { line, contig, holds: Holds::Windows, items: windows.len() });
        for [first, a, b, c, d] in windows {
            let (unspliced, spliced) = (ByDirection::new(a as u32, b as u32), ByDirection::new(c as u32, d as u32));
            self.counts.windows.push(Window { start: start(first)?, unspliced, spliced });
        }
        Ok(())
    }

    fn parse_junctions(&mut self, line: Line, fields: &mut Fields, scratch: &mut Scratch) -> Result<()> {
        let contig = self.parse_contig(line, fields)?;
        let junctions = parse_columns(&mut scratch.lists, fields, JUNCTION, None)?;
        self.rows.push(Row { line, contig, holds: Holds::Junctions, items: junctions.len() });
        for [first, length, reads] in junctions {
            let start = start(first)?;
            let end =
                start.0.checked_add(length as u32).context("the intron ends past position 2^32 - 1, the limit")?;
            self.counts.junctions.push(Junction { intron: Span::new(start.0, end), reads: reads as u32 });
        }
        Ok(())
    }

    #[inline]
    fn parse_contig(&mut self, line: Line, fields: &mut Fields) -> Result<u32> {
        if !self.contigs.get(self.last_contig as usize).is_some_and(|(name, _)| fields.eat(name.as_bytes())) {
            let name = fields.text("contig")?;
            self.last_contig = self.indices.get(name).copied().unwrap_or_else(|| {
                self.indices.insert(name.into(), self.contigs.len() as u32);
                self.contigs.push((name.into(), line));
                self.contigs.len() as u32 - 1
            });
        }
        Ok(self.last_contig)
    }

    /// Checks the rows against the annotation, and sorts them into runs of one locus each.
    fn resolve(self, genes: &Genes, loci: &Loci, known: &FxHashMap<&str, usize>) -> Result<Vec<(usize, LocusCounts)>> {
        let find = |(name, line): &(Box<str>, Line)| {
            let line = self.first_line + line;
            known.get(&**name).copied().with_context(|| format!("line {line}: no isoform lies on contig {name}"))
        };
        let contigs: Vec<usize> = self.contigs.iter().map(find).collect::<Result<_>>()?;
        let mut runs = Runs { genes, loci, runs: Vec::new() };
        let LocusCounts { classes, cells, windows, junctions } = &self.counts;
        let (mut indices, mut cells, mut windows, mut junctions) =
            (0.., cells.iter(), windows.iter(), junctions.iter());
        let mut places = Vec::new();
        for &Row { line, contig, holds, items } in &self.rows {
            let contig = contigs[contig as usize];
            let sorted = match holds {
                Holds::Classes => indices.by_ref().take(items).try_for_each(|class| {
                    let renumbered = |site: Site| Site { contig: contigs[site.contig as usize] as u32, ..site };
                    places.clear();
                    places.extend(classes.places(class).map(|(site, isoforms)| (renumbered(site), isoforms)));
                    runs.add_class(classes.count(class), &mut places)
                }),
                Holds::Cells => cells
                    .by_ref()
                    .take(items)
                    .try_for_each(|cell| runs.at(contig, cell.start).map(|counts| counts.cells.push(cell))),
                Holds::Windows => windows
                    .by_ref()
                    .take(items)
                    .try_for_each(|&window| runs.at(contig, window.start).map(|counts| counts.windows.push(window))),
                Holds::Junctions => junctions.by_ref().take(items).try_for_each(|&junction| {
                    runs.at(contig, junction.intron.start).map(|counts| counts.junctions.push(junction))
                }),
            };
            sorted.with_context(|| format!("line {}", self.first_line + line))?;
        }
        // A copy has no spare room, which the allocator would not give back.
        Ok(runs.runs.iter().map(|(locus, counts)| (*locus, counts.clone())).collect())
    }
}

/// Takes the first range off a list of isoforms that has come as far as `before`.
#[inline(always)]
fn take_numbers(list: &mut &[u8], before: u32) -> Option<(u32, u32)> {
    let take = |list: &mut &[u8], before: u32| {
        let (from, rest) = list.strip_prefix(b"+").filter(|_| before > 0).map_or((0, *list), |rest| (before, rest));
        let (value, length) = digits(rest);
        *list = &rest[length..];
        u32::try_from(value).ok().filter(|_| (1..=10).contains(&length))?.checked_add(from)
    };
    let first = take(list, before)?;
    let mut last = first;
    if let [b'-', rest @ ..] = *list {
        *list = rest;
        last = take(list, first)?;
    }
    if !list.is_empty() {
        *list = list.strip_prefix(b",")?;
    }
    (before < first && first <= last).then_some((first, last))
}

struct Runs<'a> {
    genes: &'a Genes,
    loci: &'a Loci,
    runs: Vec<(usize, LocusCounts)>,
}

impl Runs<'_> {
    #[inline]
    fn of(&mut self, locus: usize) -> &mut LocusCounts {
        if self.runs.last().is_none_or(|run| run.0 != locus) {
            self.runs.push((locus, LocusCounts::default()));
        }
        &mut self.runs.last_mut().expect("one was pushed").1
    }

    #[inline]
    fn at(&mut self, contig: usize, position: Position) -> Result<&mut LocusCounts> {
        match self.loci.find_next(contig, position, self.runs.last().map_or(0, |run| run.0)) {
            Some(locus) => Ok(self.of(locus)),
            None => bail!("{}:{} lies past the last isoform", self.genes.contigs[contig], position.one_based()),
        }
    }

    #[inline]
    fn add_class(&mut self, count: u64, places: &mut [ClassPlace]) -> Result<()> {
        places.sort_unstable();
        let mut first = 0;
        for (site, isoforms) in places.iter().rev() {
            let home = |&isoform: &u32| {
                ((isoform as usize) < self.genes.isoforms.len()).then(|| self.loci.home_of(isoform as usize))
            };
            let guess = isoforms.first().and_then(home).unwrap_or(0);
            let locus = self.loci.find(site.contig as usize, site.position(), guess);
            let ends_inside =
                |&locus: &usize| site.ends[Side::Right].is_none_or(|end| self.loci.loci[locus].span.contains(end));
            match locus.filter(ends_inside) {
                Some(locus) if isoforms.iter().all(|isoform| home(isoform) == Some(locus)) => first = locus,
                _ => return Err(self.misplaced(site, isoforms)),
            }
        }
        self.of(first).classes.push(count, places.iter().copied());
        Ok(())
    }

    #[cold]
    fn misplaced(&self, site: &Site, isoforms: &[u32]) -> anyhow::Error {
        let (contig, Genes { genes, isoforms: all, .. }) = (&self.genes.contigs[site.contig as usize], self.genes);
        let is_there =
            |&isoform: &u32| all.get(isoform as usize).is_some_and(|it| genes[it.gene].contig == site.contig as usize);
        match isoforms.iter().find(|isoform| !is_there(isoform)) {
            Some(stray) => anyhow::anyhow!("there is no isoform number {} on contig {contig}", stray + 1),
            None => anyhow::anyhow!("the class at {contig}:{} lies outside its isoforms", site.position().one_based()),
        }
    }
}

/// Each locus's counts, in canonical order.
pub fn by_locus(blocks: Vec<FragmentText>, genes: &Genes, loci: &Loci) -> Result<Vec<LocusCounts>> {
    let known = genes.contigs.iter().map(|name| &**name).zip(0..).collect();
    let runs: Vec<_> = blocks.into_par_iter().map(|block| block.parse()?.resolve(genes, loci, &known)).collect();
    let mut by_locus = vec![LocusCounts::default(); loci.loci.len()];
    for runs in runs {
        runs?.into_iter().for_each(|(locus, counts)| by_locus[locus].append(counts));
    }
    by_locus.par_iter_mut().for_each(LocusCounts::canonicalise);
    Ok(by_locus)
}

/// Sums up the structures that classes refer to. Names are left out, so that they can be edited.
pub fn checksum(genes: &Genes) -> String {
    // FNV-1a over 64-bit words, written out because streams are stored and the value may never change.
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x100_0000_01b3);
    let hash = genes.isoforms.iter().fold(0xcbf2_9ce4_8422_2325, |hash, isoform| {
        let exons = isoform.exons.iter().flat_map(|exon| [exon.start.0, exon.end.0]);
        exons.map(u64::from).fold(mix(hash, isoform.exons.len() as u64), mix)
    });
    // The letter keeps R and spreadsheets from taking it for a number.
    format!("h{hash:016x}")
}
