//! Writes a stream, or the rows that a filter adds to one.

use std::io::{self, Write};

use super::assemble::Directory;
use super::fields::STRANDS;
use super::fragment_rows::{REVERSE, SEEN, checksum};
use super::{Stream, Unit, VERSION};
use crate::bias::{Axis, GlobalCurve, LocalAxis, LocalCurve};
use crate::counts::{ClassPlace, FragmentCounts};
use crate::genes::{Gene, Genes};
use crate::overlap::write_chunks;

impl Stream {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut rows = Rows(out);
        writeln!(rows.0, "nurd\t{VERSION}")?;
        rows.meta(self.meta.iter().map(|(key, value)| (&**key, &**value)))?;
        rows.each(&Vec::from_iter(&self.tallies), 1, |text, _, ((unit, fate), count)| {
            text.row("tally").choice(*unit, &Unit::NAMES).text(fate).integer(**count).end();
        })?;
        rows.isoforms(self)?;
        rows.exons(self)?;
        self.fragments.iter().try_for_each(|fragments| rows.fragments(&self.genes, fragments))?;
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
                text.row("lbc").text(&gene.id).choice(axis, &LocalAxis::NAMES).integer(place + 1);
                text.text(ryu::Buffer::new().format(weight).trim_end_matches(".0"));
                if is_shared {
                    text.locus(genes, gene);
                }
                text.end();
            }
        })
    }

    pub fn end(mut self) -> io::Result<()> {
        self.0.write_all(b"end\n")?;
        self.0.flush()
    }

    fn isoforms(&mut self, stream: &Stream) -> io::Result<()> {
        let genes = &stream.genes;
        self.each(&stream.order(), 4, |text, _, &index| {
            let isoform = &genes.isoforms[index];
            let gene = &genes.genes[isoform.gene];
            text.row("isoform").text(&isoform.id).text(&gene.id).locus(genes, gene);
            for (index, exon) in isoform.exons.iter().enumerate() {
                text.after(if index == 0 { b'\t' } else { b',' }, exon.start + 1).after(b'-', exon.end);
            }
            if stream.fragments.is_some() {
                text.text(&gene.symbol).integer(index + 1);
            } else if !gene.symbol.is_empty() {
                text.text(&gene.symbol);
            }
            text.end();
        })
    }

    fn exons(&mut self, Stream { genes, exons, .. }: &Stream) -> io::Result<()> {
        self.each(exons, 16, |text, gene, counts| {
            let gene = &genes.genes[gene];
            for &(span, [sense, antisense]) in &counts.exons {
                text.row("exon").text(&gene.id).locus(genes, gene).integer(span.start + 1).integer(span.end);
                text.integer(sense).integer(antisense).end();
            }
            for (bin, &[sense, antisense]) in counts.bins.iter().flat_map(|bins| bins.iter().enumerate()) {
                text.row("bin").text(&gene.id).integer(bin + 1).integer(sense).integer(antisense).end();
            }
        })
    }

    fn fragments(&mut self, genes: &Genes, counts: &FragmentCounts) -> io::Result<()> {
        let FragmentCounts { classes, cells, lengths, without_bases } = counts;
        writeln!(self.0, "numbering\t{}\t{}\nno_seq\t{without_bases}", checksum(genes), classes.len())?;
        self.each(lengths, 1, |text, length, &count| {
            if count > 0 {
                text.row("length").integer(length).integer(count).end();
            }
        })?;
        self.each(&vec![(); classes.len()], 1, |text, class, ()| {
            text.row("class").integer(classes.count(class));
            classes.places(class).for_each(|place| text.place(genes, place));
            text.end();
        })?;
        self.each(cells, 1, |text, _, cell| {
            text.row("cell").text(&genes.contigs[cell.contig as usize]).integer(cell.start + 1);
            for &count in cell.ends.as_flattened() {
                text.integer(count);
            }
            text.integer(cell.gc[0]).integer(cell.gc[1]).end();
        })
    }

    /// Formats items in parallel. `size` is about how many short rows an item makes.
    fn each<T: Sync>(
        &mut self,
        items: &[T],
        size: usize,
        format: impl Fn(&mut Text, usize, &T) + Sync,
    ) -> io::Result<()> {
        write_chunks(&mut self.0, items.len(), 4096 / size, |chunk| {
            let mut text = Text(Vec::with_capacity(1 << 18));
            chunk.for_each(|index| format(&mut text, index, &items[index]));
            text.0
        })
    }
}

/// Rows in the making. Each column brings the tab before it.
struct Text(Vec<u8>);

impl Text {
    #[inline(always)]
    fn row(&mut self, kind: &str) -> &mut Self {
        self.0.extend_from_slice(kind.as_bytes());
        self
    }

    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.0.push(b'\t');
        self.row(text)
    }

    #[inline(always)]
    fn after(&mut self, separator: u8, value: impl itoa::Integer) -> &mut Self {
        self.0.push(separator);
        // Byte by byte: most numbers are too short to pay for a call to memcpy.
        itoa::Buffer::new().format(value).bytes().for_each(|digit| self.0.push(digit));
        self
    }

    #[inline(always)]
    fn integer(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.after(b'\t', value)
    }

    #[inline(always)]
    fn choice<T: PartialEq>(&mut self, value: T, names: &[(T, &str)]) -> &mut Self {
        self.text(names.iter().find(|(named, _)| *named == value).map_or("", |(_, name)| name))
    }

    fn locus(&mut self, genes: &Genes, gene: &Gene) -> &mut Self {
        self.text(&genes.contigs[gene.contig]).choice(gene.strand, &STRANDS)
    }

    fn place(&mut self, genes: &Genes, (site, isoforms): ClassPlace) {
        self.text(&genes.contigs[site.contig as usize]).choice(site.reverse, &REVERSE);
        self.choice(site.seen, &SEEN).integer(u8::from(site.unspliced));
        for end in site.ends {
            match end {
                Some(position) => self.integer(position + 1),
                None => self.text("."),
            };
        }
        self.integer(site.length);
        if isoforms.is_empty() {
            self.text(".");
        }
        for (index, range) in isoforms.chunk_by(|a, b| a + 1 == *b).enumerate() {
            self.after(if index == 0 { b'\t' } else { b',' }, range[0] + 1);
            if let [_, .., last] = range {
                self.after(b'-', last + 1);
            }
        }
    }

    fn end(&mut self) {
        self.0.push(b'\n');
    }
}
