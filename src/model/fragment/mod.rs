//! The `fragment` model: a fragment from `s` to `e` on isoform `i` has the rate
//! `θ_i · F(length) · start(i, s) · end(i, e)`. docs/models.md explains it.

mod coverage;
mod global;
mod local;
mod locus;
mod posterior;
mod protocol;
mod shares;
mod tables;

use std::hash::BuildHasher;

use anyhow::{Result, bail};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use self::local::spread::Spread;
use self::local::weights;
use self::locus::fit::Fit;
use self::locus::gc;
use self::protocol::Protocol;
use self::tables::Tables;
use crate::data::{Classes, FragmentCounts, GlobalCurve, LocalCurve};
use crate::reference::loci::Loci;
use crate::reference::{Genes, Strand};

/// Fewer genes or isoforms than this cannot tell a library's bias from their own.
const FEWEST_GENES: usize = 10;
/// What holds for the whole library is learned from this many loci, none of them so large that it would take the time.
const SAMPLE: usize = 400;
const MOST_SAMPLED_ISOFORMS: usize = 300;

/// The fragments of a class that belong to one of its places.
#[derive(Clone, Copy)]
struct Part {
    place: u32,
    count: f32,
    /// The class is multi-mapped, and so missing from the cells' totals.
    shared: bool,
}

/// A library's counts, sorted into loci that can be solved one by one.
pub struct Library<'a> {
    genes: &'a Genes,
    counts: &'a FragmentCounts,
    protocol: Protocol,
    loci: Loci,
    /// Per isoform: its index within its locus.
    ranks: Vec<u32>,
    /// Per locus.
    parts: Vec<Vec<Part>>,
    /// In percent; absent where too many reads had no bases.
    mean_gc: Option<f64>,
}

pub struct Summary {
    /// The share of fragments whose first read lies on their gene's strand.
    pub sense_share: f64,
    pub paired: bool,
}

impl<'a> Library<'a> {
    pub fn new(genes: &'a Genes, counts: &'a FragmentCounts, fragment_length: Option<f64>) -> Result<Self> {
        let sort = || Loci::new(genes).and_then(|loci| Ok((sort_into_loci(genes, &counts.classes, &loci)?, loci)));
        let (sorted, (protocol, mean_gc)) =
            rayon::join(sort, || (Protocol::new(genes, counts, fragment_length), gc::library_mean(counts)));
        let ((ranks, parts), loci) = sorted?;
        let mut library = Self { genes, counts, protocol, loci, ranks, parts, mean_gc };
        shares::share_multi_mapped(&mut library);
        Ok(library)
    }

    fn strand_of(&self, isoform: usize) -> Strand {
        self.genes.genes[self.genes.isoforms[isoform].gene].strand
    }

    /// A bounded sample of the loci, the same in every run. Deep ones come first, and those of few
    /// isoforms; with `simple`, of very few.
    fn sample(&self, simple: bool) -> Vec<usize> {
        let rank = |locus: usize| {
            let isoforms = &self.loci.loci[locus].isoforms;
            let fragments: f64 = self.parts[locus].iter().map(|part| f64::from(part.count)).sum();
            let tier = (fragments < 30.0, isoforms.len() > if simple { 12 } else { 48 }, fragments < 100.0);
            (tier, FxBuildHasher.hash_one(isoforms[0]), locus)
        };
        let mut ranked: Vec<_> = (0..self.parts.len())
            .filter(|&locus| {
                !self.parts[locus].is_empty() && self.loci.loci[locus].isoforms.len() <= MOST_SAMPLED_ISOFORMS
            })
            .map(rank)
            .collect();
        ranked.sort_unstable();
        ranked.iter().take(SAMPLE).map(|ranked| ranked.2).collect()
    }

    /// What the user should be told about the library under a curve.
    pub fn notes(&self, global: &GlobalCurve) -> impl Iterator<Item = String> {
        let length = self.protocol.is_guessed.then(|| {
            let mean = Tables::new(global, &self.protocol).mean_length;
            format!(
                "the reads are single; their fragments seem about {mean:.0} nt long, and --fragment-length sets that"
            )
        });
        let (wrong, all) = (self.protocol.on_wrong_strand(), self.protocol.oriented.iter().sum::<f64>());
        let strand = (wrong > 0.0).then(|| {
            let percent = 100.0 * wrong / all;
            format!("the library is stranded, so {wrong} fragments ({percent:.1}%) on their isoforms' wrong strand are left out")
        });
        length.into_iter().chain(strand)
    }

    pub fn summary(&self) -> Summary {
        let Protocol { oriented: [sense, antisense], paired, .. } = self.protocol;
        Summary { sense_share: (sense + 0.5) / (sense + antisense + 1.0), paired }
    }

    pub fn fit_global(&self) -> GlobalCurve {
        global::fit(self)
    }

    /// One curve for each gene.
    pub fn fit_local(&self, global: &GlobalCurve) -> Vec<LocalCurve> {
        let tables = Tables::new(global, &self.protocol);
        let spread = Spread::learn(self, &tables);
        let fitted = self.expressed().flat_map_iter(|locus| {
            let mut fit = Fit::new(self, locus, &tables);
            fit.settle(&tables, &spread);
            weights::curves(&fit)
        });
        let mut curves = vec![LocalCurve::default(); self.genes.genes.len()];
        for (gene, curve) in fitted.collect::<Vec<_>>() {
            curves[gene].weights.extend(curve.weights);
        }
        curves.par_iter_mut().for_each(|curve| curve.weights.sort_unstable_by_key(|&(axis, place, _)| (axis, place)));
        curves
    }

    fn expressed(&self) -> impl ParallelIterator<Item = usize> {
        (0..self.parts.len()).into_par_iter().with_max_len(16).filter(|&locus| !self.parts[locus].is_empty())
    }
}

/// Each isoform's index within its locus, and each locus's parts.
fn sort_into_loci(genes: &Genes, classes: &Classes, loci: &Loci) -> Result<(Vec<u32>, Vec<Vec<Part>>)> {
    let (mut ranks, mut homes) = (vec![0; genes.isoforms.len()], vec![0; genes.isoforms.len()]);
    for (home, locus) in loci.loci.iter().enumerate() {
        for (&isoform, rank) in locus.isoforms.iter().zip(0..) {
            (ranks[isoform as usize], homes[isoform as usize]) = (rank, home as u32);
        }
    }
    let mut parts = vec![Vec::new(); loci.loci.len()];
    for class in 0..classes.len() {
        for place in classes.place_indices(class) {
            let (site, isoforms) = classes.place(place);
            let guess = isoforms.first().map_or(0, |&isoform| homes[isoform as usize] as usize);
            let is_home = |&locus: &usize| isoforms.iter().all(|&isoform| homes[isoform as usize] as usize == locus);
            let Some(locus) = loci.find(site.contig as usize, site.position(), guess).filter(is_home) else {
                let (contig, position) = (&genes.contigs[site.contig as usize], site.position().one_based());
                bail!("the `class` row at {contig}:{position} lies outside its isoforms");
            };
            parts[locus].push(Part { place: place as u32, count: classes.count(class) as f32, shared: false });
        }
    }
    Ok((ranks, parts))
}
