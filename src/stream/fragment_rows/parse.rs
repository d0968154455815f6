//! Parses them, once the loci are known.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::columns::{CELL, Column, JUNCTION, LONG_SITE, SEEN, SITE, TOTAL, WINDOW, for_each_column};
use super::runs::Runs;
use crate::data::{Cell, Flaws, Junction, LocusCounts, Seen, Site, Window};
use crate::reference::loci::Loci;
use crate::reference::{ByDirection, BySide, Direction, Genes, Opposites, Position, Span};
use crate::stream::fields::{Fields, digits, spelled_integer, wrong};
use crate::stream::lists::List;

/// Ranges let a few bytes name many isoforms, so a block's text alone does not bound its memory.
const MOST_ISOFORMS_IN_BLOCK: usize = 1 << 26;

pub struct Parser<'a> {
    contigs: Contigs<'a>,
    runs: Runs<'a>,
    /// The isoforms that the block's rows so far have named.
    named: usize,
    /// Of the row in hand. Its places are each a site, a locus, and a part of `isoforms`.
    lists: [List; 7],
    places: Vec<(Site, usize, Range<usize>)>,
    isoforms: Vec<u32>,
}

struct Contigs<'a> {
    indices: &'a FxHashMap<&'a [u8], usize>,
    /// Most rows have the contig of the one before.
    last: (&'a [u8], usize),
}

impl Contigs<'_> {
    #[inline]
    fn parse(&mut self, fields: &mut Fields) -> Result<usize> {
        if self.last.0.is_empty() || !fields.eat(self.last.0) {
            let name = fields.bytes();
            ensure!(!name.is_empty(), wrong("contig", name, ""));
            let known = self.indices.get_key_value(name).map(|(&name, &index)| (name, index));
            self.last = known.with_context(|| format!("no isoform lies on contig {}", name.as_bstr()))?;
        }
        Ok(self.last.1)
    }
}

/// Reads columns into `lists`, and gives each item's values in turn.
#[inline(always)]
fn parse_columns<'a, T, const N: usize>(
    lists: &'a mut [List],
    fields: &mut Fields,
    columns: [Column<T>; N],
    mut items: Option<usize>,
) -> Result<impl ExactSizeIterator<Item = [u64; N]> + use<'a, T, N>> {
    for_each_column!(column in columns, {
        let (list, (what, kind, _)) = (&mut lists[column], columns.as_slice()[column]);
        list.parse(fields, what, kind)?;
        let items = *items.get_or_insert(list.len());
        ensure!(list.len() <= items, "the list of the {what} has {} items, but the row's first has {items}", list.len());
        list.fill(items, kind)?;
    });
    Ok((0..items.unwrap_or(0)).map(|item| std::array::from_fn(|column| lists[column][item])))
}

fn position(one_based: u64) -> Option<Position> {
    (one_based as u32).checked_sub(1).map(Position)
}

fn start(one_based: u64) -> Result<Position> {
    position(one_based).context("the start is missing")
}

impl<'a> Parser<'a> {
    pub fn new(genes: &'a Genes, loci: &'a Loci, indices: &'a FxHashMap<&'a [u8], usize>) -> Self {
        let (contigs, (lists, places, isoforms)) = (Contigs { indices, last: (b"", 0) }, Default::default());
        Self { contigs, runs: Runs::new(genes, loci), named: 0, lists, places, isoforms }
    }

    /// Ends a block.
    pub fn take_runs(&mut self) -> Vec<(usize, LocusCounts)> {
        self.named = 0;
        self.runs.take()
    }

    /// Passes over a row of another kind.
    pub fn parse_row(&mut self, kind: &[u8], fields: &mut Fields) -> Result<()> {
        match kind {
            b"class" => self.parse_class::<false>(fields)?,
            b"long" => self.parse_class::<true>(fields)?,
            b"cell" => self.parse_cells(fields)?,
            b"window" => self.parse_windows(fields)?,
            b"junction" => self.parse_junctions(fields)?,
            _ => {
                fields.skip_row();
                return Ok(());
            }
        }
        fields.finish_row()
    }

    fn parse_class<const LONG: bool>(&mut self, fields: &mut Fields) -> Result<()> {
        let Self { contigs, runs, named, lists: [counts, lists @ ..], places, isoforms } = self;
        counts.parse(fields, "count", TOTAL)?;
        places.clear();
        isoforms.clear();
        while places.is_empty() || !fields.is_done() {
            let (contig, first) = (contigs.parse(fields)? as u32, isoforms.len());
            let sites = parse_columns(lists, fields, if LONG { LONG_SITE } else { SITE }, Some(counts.len()))?;
            parse_isoforms(fields.bytes(), isoforms, named)?;
            let (own, home) = (&isoforms[first..], runs.home_of(&isoforms[first..]));
            for (class, mut site) in sites.enumerate() {
                if LONG {
                    let [direction, unspliced, left, right, shift, missed] = site;
                    ensure!(0 < left && left <= right, "a long read needs its left end, and then its right end");
                    let flaws = Flaws { shift: shift as u8, missed: missed as u8 };
                    site = [direction, Seen::Both as u64, unspliced, left, right, flaws.packed().into()];
                }
                let [direction, seen, unspliced, left, right, length] = site;
                ensure!(left | right != 0, "neither end of the place is given");
                ensure!(!own.is_empty() || unspliced == 1, "the place fits neither an isoform nor unspliced RNA");
                let (direction, seen) = (Direction::second_if(direction == 1), SEEN[seen as usize]);
                let ends = BySide::new(position(left), position(right));
                let site = Site { contig, direction, seen, unspliced: unspliced == 1, ends, length: length as u16 };
                let locus = if counts[class] > 0 { runs.locus_of(&site, own, home)? } else { 0 };
                places.push((site, locus, first..isoforms.len()));
            }
        }
        let mut own = SmallVec::<_, 4>::new();
        for class in (0..counts.len()).filter(|&class| counts[class] > 0) {
            let place = |(site, locus, list): &(Site, usize, Range<usize>)| ((*site, &isoforms[list.clone()]), *locus);
            own.clear();
            own.extend(places[class..].iter().step_by(counts.len()).map(place));
            own.sort_unstable();
            runs.of(own[0].1).classes.push(counts[class], own.iter().map(|place| place.0));
        }
        Ok(())
    }

    fn parse_cells(&mut self, fields: &mut Fields) -> Result<()> {
        let contig = self.contigs.parse(fields)?;
        for [first, a, b, c, d, left, right] in parse_columns(&mut self.lists, fields, CELL, None)? {
            for (gc, ends) in [(left, a + b), (right, c + d)] {
                ensure!(gc <= 100 * ends, "the GC total is \"{gc}\", but {ends} ends have at most {}", 100 * ends);
            }
            let ends = BySide::new(ByDirection::new(a as u32, b as u32), ByDirection::new(c as u32, d as u32));
            let cell = Cell { start: start(first)?, ends, gc: BySide::new(left, right) };
            self.runs.at(contig, cell.start)?.cells.push(cell);
        }
        Ok(())
    }

    fn parse_windows(&mut self, fields: &mut Fields) -> Result<()> {
        let contig = self.contigs.parse(fields)?;
        for [first, a, b, c, d] in parse_columns(&mut self.lists, fields, WINDOW, None)? {
            let (unspliced, spliced) = (ByDirection::new(a as u32, b as u32), ByDirection::new(c as u32, d as u32));
            let window = Window { start: start(first)?, unspliced, spliced };
            self.runs.at(contig, window.start)?.windows.push(window);
        }
        Ok(())
    }

    fn parse_junctions(&mut self, fields: &mut Fields) -> Result<()> {
        let contig = self.contigs.parse(fields)?;
        for [first, length, reads] in parse_columns(&mut self.lists, fields, JUNCTION, None)? {
            let start = start(first)?;
            let end =
                start.0.checked_add(length as u32).context("the intron ends past position 2^32 - 1, the limit")?;
            let junction = Junction { intron: Span::new(start.0, end), reads: reads as u32 };
            self.runs.at(contig, start)?.junctions.push(junction);
        }
        Ok(())
    }
}

fn parse_isoforms(field: &[u8], isoforms: &mut Vec<u32>, named: &mut usize) -> Result<()> {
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
        *named += (last - first) as usize + 1;
        ensure!(*named <= MOST_ISOFORMS_IN_BLOCK, "the classes name too many isoforms");
        isoforms.extend(first - 1..last);
        before = last;
    }
    Ok(())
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
