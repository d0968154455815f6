//! A cluster's RNAs, and how each class of reads lies on those that it fits.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::library::{Cluster, Library};
use crate::data::{Flaws, Site};
use crate::reference::grid::long::FINE_STEP;
use crate::reference::{ByEnd, BySide, End, Opposites, Position, Side, Span};

/// An isoform, or a gene's unspliced RNA.
#[derive(Clone, Copy)]
pub struct Rna {
    pub isoform: Option<usize>,
    /// An index into [`Layout::genes`].
    pub gene: usize,
    pub span: Span,
    pub length: u32,
}

/// A gene within one locus.
#[derive(Clone, Copy)]
pub struct Member {
    pub gene: usize,
    pub locus: usize,
    pub isoforms: u32,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub rna: u32,
    /// The RNA's bases beyond each end of the reads; negative where they overrun it.
    pub lacks: ByEnd<i32>,
    /// Of their strand and their flaws.
    pub chance: f32,
    /// The step of the isoform that holds their 3' end, as an index into [`Layout::neighbours`].
    pub step: u32,
}

impl Entry {
    /// By more than the step that ends are counted in.
    pub fn overruns(&self) -> bool {
        End::BOTH.iter().any(|&end| self.lacks[end] < -(FINE_STEP as i32))
    }
}

pub struct Row {
    pub count: f64,
    pub entries: Range<usize>,
}

/// Why reads that come near a gene's RNA do not count.
#[derive(Clone, Copy)]
pub enum Misfit {
    Strand,
    Splicing,
}

#[derive(Default)]
pub struct Layout {
    /// Locus by locus, and then the unspliced ones.
    pub rnas: Vec<Rna>,
    pub isoforms: usize,
    pub genes: Vec<Member>,
    pub rows: Vec<Row>,
    pub entries: Vec<Entry>,
    /// For each step that holds a 3' end, those before and after it. Step 0 stands for all that hold none.
    pub neighbours: Vec<[u32; 2]>,
    /// By an index into `genes`.
    pub misfits: Vec<(usize, Misfit, f64)>,
}

/// An isoform's bases to the left of a position; negative before it, and more than all past it.
pub fn bases_before(exons: &[Span], position: Position) -> i64 {
    let (mut before, from) = (0, |start: Position| i64::from(position.0) - i64::from(start.0));
    for (index, exon) in exons.iter().enumerate() {
        if position < exon.end || index + 1 == exons.len() {
            return before + if index == 0 { from(exon.start) } else { from(exon.start).max(0) };
        }
        before += i64::from(exon.length());
    }
    before
}

impl Layout {
    pub fn new(library: &Library, cluster: &Cluster) -> Self {
        let (genes, loci, mut layout) = (library.genes, &library.counts.loci, Self::default());
        let (mut members, mut firsts) = (FxHashMap::default(), Vec::new());
        for locus in cluster.loci.iter().map(|&locus| locus as usize) {
            firsts.push(layout.rnas.len());
            for (isoform, own) in
                loci.loci[locus].isoforms.iter().map(|&it| (it as usize, &genes.isoforms[it as usize]))
            {
                let gene = *members.entry((own.gene, locus)).or_insert_with(|| {
                    layout.genes.push(Member { gene: own.gene, locus, isoforms: 0 });
                    layout.genes.len() - 1
                });
                layout.genes[gene].isoforms += 1;
                layout.rnas.push(Rna { isoform: Some(isoform), gene, span: own.span(), length: own.length() });
            }
        }
        layout.isoforms = layout.rnas.len();
        let unspliced = cluster.loci.iter().map(|&locus| {
            let first = layout.rnas.len();
            layout.rnas.extend(loci.loci[locus as usize].primaries(genes).iter().map(|it| Rna {
                isoform: None,
                gene: members[&(it.gene, locus as usize)],
                span: it.span,
                length: it.span.length(),
            }));
            first..layout.rnas.len()
        });
        let unspliced: Vec<_> = unspliced.collect();

        let mut fits = Vec::new();
        for classes in cluster.loci.iter().map(|&locus| &library.counts.by_locus[locus as usize].classes) {
            for class in 0..classes.len() {
                fits.clear();
                for place @ (site, isoforms) in classes.places(class) {
                    let rank = match cluster.loci.len() {
                        1 => 0,
                        _ => cluster.loci.partition_point(|&locus| (locus as usize) < library.locus_of(place)),
                    };
                    fits.extend(isoforms.iter().map(|&isoform| (firsts[rank] + loci.rank_of(isoform as usize), site)));
                    let holds = |&rna: &usize| site.unspliced && layout.rnas[rna].span.overlap(site.span()) > 0;
                    fits.extend(unspliced[rank].clone().filter(holds).map(|rna| (rna, site)));
                }
                layout.add_row(library, classes.count(class) as f64, &mut fits);
            }
        }
        layout.number_steps();
        layout
    }

    fn add_row(&mut self, library: &Library, count: f64, fits: &mut Vec<(usize, Site)>) {
        let Self { rnas, genes, entries, misfits, isoforms, .. } = self;
        let strand = |rna: usize| library.genes.genes[genes[rnas[rna].gene].gene].strand;
        let flaws =
            |rna: usize, site: &Site| if rna < *isoforms { Flaws::unpacked(site.length) } else { Flaws::default() };
        // An RNA has one entry, even if the reads fit it in two ways.
        if !fits.is_sorted_by(|a, b| a.0 < b.0) {
            fits.sort_unstable_by_key(|(rna, site)| (*rna, site.length, *site));
            fits.dedup_by_key(|fit| fit.0);
        }
        let Some(&(mut example, _)) = fits.first() else { return };
        let mut misfit = Misfit::Strand;
        fits.retain(|(rna, site)| library.direction_chance(strand(*rna), site.direction) > 0.0);
        if let Some(&(rna, _)) = fits.first() {
            (example, misfit) = (rna, Misfit::Splicing);
        }
        let (longest_missed, tolerance) = (library.splicing.longest_missed(), library.splicing.tolerance);
        fits.retain(|(rna, site)| u32::from(flaws(*rna, site).missed) <= longest_missed);
        let least = fits.iter().map(|(rna, site)| flaws(*rna, site).shift).min();
        let Some(least) = least.filter(|&least| f64::from(least) <= tolerance) else {
            return misfits.push((rnas[example].gene, misfit, count));
        };

        let first = entries.len();
        entries.extend(fits.iter().map(|&(rna, ref site)| {
            let (own, Span { start, end }) = (&rnas[rna], site.span());
            let exons = own.isoform.map_or(std::slice::from_ref(&own.span), |it| &library.genes.isoforms[it].exons);
            let lacks = BySide::new(bases_before(exons, start), i64::from(own.length) - bases_before(exons, end));
            let chance = library.direction_chance(strand(rna), site.direction);
            Entry {
                rna: rna as u32,
                lacks: ByEnd::from_fn(|end| lacks[strand(rna).side(end)].clamp(-1 << 12, 1 << 30) as i32),
                chance: (chance * library.splicing.chance(flaws(rna, site), least)) as f32,
                step: 0,
            }
        }));
        self.rows.push(Row { count, entries: first..self.entries.len() });
    }

    fn number_steps(&mut self) {
        let key = |entry: &Entry| (entry.rna, entry.lacks[End::Three].div_euclid(FINE_STEP as i32));
        let mut numbers = FxHashMap::with_capacity_and_hasher(self.entries.len() / 4, Default::default());
        self.neighbours.push([0; 2]);
        for entry in self.entries.iter_mut().filter(|entry| (entry.rna as usize) < self.isoforms) {
            let (next, (rna, step)) = (self.neighbours.len() as u32, key(entry));
            entry.step = *numbers.entry((rna, step)).or_insert(next);
            if entry.step == next {
                let neighbours = [step - 1, step + 1].map(|step| numbers.get(&(rna, step)).copied().unwrap_or(0));
                self.neighbours.push(neighbours);
                for side in Side::BOTH.map(|side| side as usize).into_iter().filter(|&side| neighbours[side] > 0) {
                    self.neighbours[neighbours[side] as usize][1 - side] = next;
                }
            }
        }
    }
}
