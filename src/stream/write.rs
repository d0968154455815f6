//! Writes a stream, or the rows that a filter adds to one.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::assemble::Directory;
use super::block::VERSION;
use super::contents::Stream;
use super::fragment_rows::{checksum, write_locus};
use super::isoform_rows::{write_circular, write_isoform};
use super::pool_rows::write_pool;
use super::row_text::Text;
use crate::data::{
    Axis, FragmentCounts, FragmentTotals, GlobalCurve, Learned, LocalAxis, LocalCurve, LocusCounts, Oriented, Pool,
    Unit,
};
use crate::io::write_chunks;
use crate::reference::Genes;

pub const CANNOT_WRITE: &str = "cannot write the stream";

/// The `fragment` model's counts, however they are held.
pub struct FragmentSource<'a> {
    pub totals: &'a FragmentTotals,
    pub loci: usize,
    /// A locus's contig and counts.
    pub locus: &'a (dyn Fn(usize) -> (usize, Cow<'a, LocusCounts>) + Sync),
}

/// Starts a stream with what is known before any read is counted. It leaves the thread pool to the counting.
pub fn write_annotation(genes: &Genes, order: &[usize], has_fragments: bool, mut out: impl Write) -> io::Result<()> {
    // The versions differ only in the `fragment` model's rows.
    writeln!(out, "nurd\t{}", if has_fragments { VERSION } else { 1 })?;
    let mut text = Text(Vec::new());
    for isoforms in order.chunks(1024) {
        text.0.clear();
        isoforms.iter().for_each(|&index| write_isoform(&mut text, genes, index, has_fragments));
        out.write_all(&text.0)?;
    }
    write_circular(&mut out, genes)
}

impl Stream {
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write_annotation(&self.genes, &self.order(), self.fragments.is_some(), &mut out)?;
        self.write_own_counts(out)
    }

    /// All that follows [`write_annotation`].
    pub fn write_own_counts(&self, out: impl Write) -> io::Result<()> {
        let Some(FragmentCounts { loci, by_locus, totals }) = &self.fragments else {
            return self.write_counts(None, out);
        };
        let locus = |locus: usize| (loci.loci[locus].contig, Cow::Borrowed(&by_locus[locus]));
        self.write_counts(Some(FragmentSource { totals, loci: by_locus.len(), locus: &locus }), out)
    }

    /// The same, with these counts of the `fragment` model in place of its own.
    pub fn write_counts(&self, fragments: Option<FragmentSource>, out: impl Write) -> io::Result<()> {
        let mut rows = Rows(out);
        rows.meta(self.meta.iter().map(|(key, value)| (&**key, &**value)))?;
        rows.each(&Vec::from_iter(&self.tallies), 1, |text, _, ((unit, fate), count)| {
            text.row("tally").choice(*unit, &Unit::NAMES).text(fate).integer(**count).end();
        })?;
        rows.exons(self)?;
        fragments.into_iter().try_for_each(|fragments| rows.fragments(self, fragments))?;
        self.pool.iter().try_for_each(|pool| rows.pool(&self.genes, pool))?;
        rows.learned(&self.learned)?;
        self.global.iter().try_for_each(|curve| rows.global(curve))?;
        self.local.iter().try_for_each(|curves| rows.local(&self.genes, curves))?;
        rows.0.write_all(&self.unknown)?;
        rows.end()
    }
}

/// Writes rows by their kind.
pub struct Rows<W>(pub W);

impl<W: Write> Rows<W> {
    pub fn meta<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> io::Result<()> {
        entries.into_iter().try_for_each(|(key, value)| writeln!(self.0, "meta\t{key}\t{value}"))
    }

    pub fn learned(&mut self, learned: &Learned) -> io::Result<()> {
        learned.0.iter().try_for_each(|(name, value)| writeln!(self.0, "learned\t{name}\t{value}"))
    }

    pub fn pool(&mut self, genes: &Genes, pool: &Pool) -> io::Result<()> {
        write_pool(&mut self.0, genes, pool)
    }

    pub fn global(&mut self, curve: &GlobalCurve) -> io::Result<()> {
        for (axis, name) in Axis::NAMES {
            for (knot, weight) in curve.axes.get(&axis).into_iter().flatten() {
                writeln!(self.0, "gbc\t{name}\t{knot}\t{weight}")?;
            }
        }
        Ok(())
    }

    pub fn local(&mut self, genes: &Genes, curves: &[LocalCurve]) -> io::Result<()> {
        // Curves that are all flat still need a row, or the next stage would fit them again.
        let flat = genes.genes.first().filter(|_| curves.iter().all(|curve| curve.weights.is_empty()));
        let flat =
            flat.map(|gene| [LocalCurve { weights: vec![(LocalAxis::Exon, genes.exon_parts(gene)[0].start, 1.0)] }]);
        let directory = Directory::new(genes);
        self.each(flat.as_ref().map_or(curves, |flat| flat), 16, |text, gene, curve| {
            let gene = &genes.genes[gene];
            let is_shared = !curve.weights.is_empty() && directory.is_shared(&gene.id);
            for &(axis, place, weight) in &curve.weights {
                text.row("lbc").text(&gene.id).choice(axis, &LocalAxis::NAMES).integer(place.one_based());
                text.text(ryu::Buffer::new().format(weight).trim_end_matches(".0"));
                if is_shared {
                    text.location(genes, gene);
                }
                text.end();
            }
        })
    }

    pub fn end(mut self) -> io::Result<()> {
        self.0.write_all(b"end\n")?;
        self.0.flush()
    }

    fn exons(&mut self, Stream { genes, exons, .. }: &Stream) -> io::Result<()> {
        self.each(exons, 16, |text, gene, counts| {
            let gene = &genes.genes[gene];
            for &(span, reads) in counts.exons.iter().filter(|(_, reads)| *reads != Oriented::default()) {
                text.row("exon")
                    .text(&gene.id)
                    .location(genes, gene)
                    .integer(span.start.one_based())
                    .integer(span.end.0);
                text.pair(reads).end();
            }
            for (bin, &reads) in counts.bins.iter().flat_map(|bins| bins.iter().enumerate()) {
                text.row("bin").text(&gene.id).integer(bin as u64 + 1).pair(reads).end();
            }
        })
    }

    fn fragments(&mut self, stream: &Stream, FragmentSource { totals, loci, locus }: FragmentSource) -> io::Result<()> {
        let (genes, has_classes) = (&*stream.genes, AtomicBool::new(false));
        let write_locus = if stream.has_long_reads() { write_locus::<true> } else { write_locus::<false> };
        self.in_ranges(loci, 64, |text, range| {
            for (contig, counts) in range.map(locus) {
                has_classes.fetch_or(!counts.classes.is_empty(), Relaxed);
                write_locus(text, genes, contig, &counts);
            }
        })?;
        self.each(&totals.lengths, 1, |text, length, &count| {
            if count > 0 {
                text.row("length").integer(length as u64).integer(count).end();
            }
        })?;
        let has_classes = u8::from(has_classes.into_inner());
        writeln!(self.0, "no_seq\t{}\nnumbering\t{}\t{has_classes}", totals.without_bases, checksum(genes))
    }

    fn each<T: Sync>(
        &mut self,
        items: &[T],
        size: usize,
        format: impl Fn(&mut Text, usize, &T) + Sync,
    ) -> io::Result<()> {
        self.in_ranges(items.len(), size, |text, range| range.for_each(|index| format(text, index, &items[index])))
    }

    /// Formats items in parallel. `size` is about how many short rows an item makes.
    fn in_ranges(
        &mut self,
        items: usize,
        size: usize,
        format: impl Fn(&mut Text, Range<usize>) + Sync,
    ) -> io::Result<()> {
        write_chunks(&mut self.0, items, 4096 / size, |range| {
            let mut text = Text(Vec::with_capacity(1 << 18));
            format(&mut text, range);
            text.0
        })
    }
}
