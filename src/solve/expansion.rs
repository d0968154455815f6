//! The log-likelihood's derivatives in a block of levels, in units of expected counts.

use super::dense::vectorised;
use super::lanes::{Lanes, Sum};
use super::panels::Panels;

/// A level's *slot* is its rank in the block.
#[derive(Default)]
pub struct Expansion {
    size: usize,
    /// Per level: its slot plus 1 while it is in the block, else 0.
    slots: Vec<u32>,
    /// Per slot: `Σ count · weight / mean`, and the same with the third power.
    pulls: Vec<[Sum; 2]>,
    /// For each slot, those with all slots up to it.
    products: Vec<Sum>,
    /// The panel in hand: its strips in the block, and their slots.
    strips: Vec<(u32, u32)>,
    shares: Vec<Lanes>,
}

impl Expansion {
    /// About given levels, of which `block` names some in ascending order. Rows without a mean are left out.
    pub fn about(&mut self, panels: &Panels, levels: &[f64], block: &[u32]) {
        vectorised(
            #[inline(always)]
            || {
                self.open(levels.len(), block);
                for panel in 0..panels.len() {
                    let inverses = panels.means(panel, levels).map(|mean| if mean > 0.0 { 1.0 / mean } else { 0.0 });
                    self.add(panels, panel, inverses);
                }
                self.close(block);
            },
        );
    }

    pub(super) fn open(&mut self, levels: usize, block: &[u32]) {
        self.size = block.len();
        self.slots.resize(levels, 0);
        block.iter().zip(1..).for_each(|(&level, slot)| self.slots[level as usize] = slot);
        self.pulls.clear();
        self.pulls.resize(self.size, Default::default());
        self.products.clear();
        self.products.resize(before(self.size), Sum::default());
        self.strips.resize(self.strips.len().max(self.size + 1), (0, 0));
        self.shares.resize(self.strips.len(), Lanes::default());
    }

    /// `inverses` are those of the panel's means.
    #[inline(always)]
    pub(super) fn add(&mut self, panels: &Panels, panel: usize, inverses: Lanes) {
        let (mut inside, counts, own) = (0, panels.counts[panel], panels.strips_of(panel));
        // Without a branch, since which levels are in the block cannot be foreseen.
        for (&level, strip) in panels.levels[own.clone()].iter().zip(own) {
            let slot = self.slots[level as usize];
            self.strips[inside] = (strip as u32, slot.wrapping_sub(1));
            inside += usize::from(slot > 0);
        }
        let (strips, shares) = (&self.strips[..inside], &mut self.shares[..inside]);
        for (index, &(strip, slot)) in strips.iter().enumerate() {
            let (share, slot) = (panels.weights[strip as usize] * inverses, slot as usize);
            let (pull, [pulls, cubes]) = (counts * share, &mut self.pulls[slot]);
            *pulls += pull;
            *cubes += pull * share * share;
            shares[index] = share;
            let products = &mut self.products[before(slot)..][..=slot];
            for (&(_, other), &share) in strips.iter().zip(&shares[..=index]) {
                products[other as usize] += pull * share;
            }
        }
    }

    pub(super) fn close(&mut self, block: &[u32]) {
        block.iter().for_each(|&level| self.slots[level as usize] = 0);
    }

    #[inline(always)]
    pub fn slope(&self, slot: usize) -> f64 {
        self.pulls[slot][0].total() - 1.0
    }

    /// The observed information between a slot and each up to it.
    #[inline(always)]
    pub fn information(&self, slot: usize) -> impl Iterator<Item = f64> {
        self.products[before(slot)..][..=slot].iter().map(Sum::total)
    }

    /// How far a count can fall before the rows that lean on it most are left empty.
    pub fn room(&self, slot: usize) -> f64 {
        self.products[before(slot) + slot].total() / self.pulls[slot][1].total().max(1e-300)
    }
}

#[inline(always)]
fn before(slot: usize) -> usize {
    slot * (slot + 1) / 2
}
