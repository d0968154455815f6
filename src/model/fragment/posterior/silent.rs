//! Effective lengths of isoforms without any fragment. Those depend on little but the length, so they are worked out
//! for a ladder of lengths and interpolated: most of an annotation is silent.

use crate::data::interpolate;
use crate::model::fragment::library::Library;
use crate::model::fragment::locus::layout::Layout;
use crate::model::fragment::locus::rates::Rates;
use crate::model::fragment::tables::Tables;
use crate::reference::Strand;

/// Rungs a tenth apart, up to some 100 kb.
const RUNGS: i32 = 122;

pub struct SilentLengths {
    /// By length, the effective length over that of no bias.
    stranded: Vec<(f64, f64)>,
    unstranded: Vec<(f64, f64)>,
}

impl SilentLengths {
    pub fn new(library: &Library, tables: &Tables) -> Self {
        let mut ladder: Vec<u32> = (0..RUNGS).map(|rung| 1.1f64.powi(rung) as u32).collect();
        ladder.dedup();
        let ratios = [Strand::Forward, Strand::Unknown].map(|strand| {
            let mut rates =
                Rates::new(Layout::of_lengths(&ladder, strand, library.protocol.mean_gc()), &library.protocol, tables);
            let mut lengths = vec![0.0; ladder.len()];
            rates.effective_lengths(tables, &vec![true; ladder.len()], 1.0, &mut lengths);
            ladder
                .iter()
                .zip(lengths)
                .map(|(&rung, length)| (f64::from(rung), length / tables.flat_length(rung)))
                .collect()
        });
        let [stranded, unstranded] = ratios;
        Self { stranded, unstranded }
    }

    pub fn of(&self, tables: &Tables, length: u32, strand: Strand) -> f64 {
        tables.flat_length(length)
            * interpolate(if strand == Strand::Unknown { &self.unstranded } else { &self.stranded }, length.into())
    }
}
