//! Writes a stream, or the rows that a filter adds to one.

use std::io::{self, Write};
use std::ops::Range;

use super::assemble::Directory;
use super::fragment_rows::checksum;
use super::isoform_rows::{write_circular, write_isoform};
use super::row_text::Text;
use super::{Stream, VERSION};
use crate::data::{Axis, FragmentSource, GlobalCurve, LocalAxis, LocalCurve, Unit};
use crate::io::write_chunks;
use crate::reference::Genes;

impl Stream {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        self.write_with(self.fragments.as_ref(), out)
    }

    /// With these counts of the `fragment` model in place of its own.
    pub fn write_with(&self, fragments: Option<&impl FragmentSource>, out: impl Write) -> io::Result<()> {
        let mut rows = Rows(out);
        writeln!(rows.0, "nurd\t{VERSION}")?;
        rows.meta(self.meta.iter().map(|(key, value)| (&**key, &**value)))?;
        rows.each(&Vec::from_iter(&self.tallies), 1, |text, _, ((unit, fate), count)| {
            text.row("tally").choice(*unit, &Unit::NAMES).text(fate).integer(**count).end();
        })?;
        rows.each(&self.order(), 4, |text, _, &index| write_isoform(text, &self.genes, index, fragments.is_some()))?;
        write_circular(&mut rows.0, &self.genes)?;
        rows.exons(self)?;
        fragments.into_iter().try_for_each(|fragments| rows.fragments(&self.genes, fragments))?;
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
            for &(span, reads) in &counts.exons {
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

    fn fragments<S: FragmentSource>(&mut self, genes: &Genes, counts: &S) -> io::Result<()> {
        let ((lengths, without_bases), (classes, groups)) = (counts.totals(), counts.sizes());
        writeln!(self.0, "numbering\t{}\t{classes}\nno_seq\t{without_bases}", checksum(genes))?;
        self.each(lengths, 1, |text, length, &count| {
            if count > 0 {
                text.row("length").integer(length as u64).integer(count).end();
            }
        })?;
        self.in_ranges(classes, 1, |text, range| {
            counts.visit_classes(range, |count, places| {
                text.row("class").integer(count);
                places.for_each(|place| text.place(genes, place));
                text.end();
            });
        })?;
        self.in_ranges(groups, S::GROUP_SIZE, |text, range| {
            counts.visit_cells(range, |cell| {
                text.row("cell").text(&genes.contigs[cell.contig as usize]).integer(cell.start.one_based());
                for &count in cell.ends.as_flattened() {
                    text.integer(count);
                }
                text.integer(cell.gc[0]).integer(cell.gc[1]).end();
            });
        })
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
