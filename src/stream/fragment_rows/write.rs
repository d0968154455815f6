//! Writes them.

use super::columns::{CELL, Column, JUNCTION, LONG_SITE, SITE, TOTAL, WINDOW, for_each_column};
use crate::data::{ClassPlace, LocusCounts, Site};
use crate::reference::Genes;
use crate::stream::lists::MOST_ITEMS;
use crate::stream::row_text::Text;

/// Writes the rows of one locus, which may have `LONG` reads.
pub fn write_locus<const LONG: bool>(text: &mut Text, genes: &Genes, contig: usize, counts: &LocusCounts) {
    let kind = if LONG { "long" } else { "class" };
    let unique: Vec<_> = counts.classes.unique().collect();
    for row in unique.chunk_by(|a, b| std::ptr::eq(a.1.1, b.1.1)).flat_map(|same| same.chunks(MOST_ITEMS)) {
        text.row(kind).list(row.iter().map(|class| class.0), TOTAL, true);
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
        text.row(kind).text(contig);
        for_each_column!(column in columns, {
            let (_, kind, item) = columns.as_slice()[column];
            text.list(row.iter().map(item), kind, column == 0);
        });
        text.end();
    }
}

#[inline(always)]
fn write_place<const LONG: bool>(
    text: &mut Text,
    genes: &Genes,
    sites: impl ExactSizeIterator<Item = Site> + Clone,
    (first, isoforms): ClassPlace,
) {
    text.text(&genes.contigs[first.contig as usize]);
    let columns = if LONG { LONG_SITE } else { SITE };
    for_each_column!(column in columns, {
        let (_, kind, item) = columns.as_slice()[column];
        text.list(sites.clone().map(|site| item(&site)), kind, false);
    });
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
