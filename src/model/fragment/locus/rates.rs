//! The rate of fragments along the molecules of one locus, under given curves.

use super::layout::{Layout, Piece, Track};
use crate::model::fragment::protocol::Protocol;
use crate::model::fragment::tables::{STEP, Tables};
use crate::reference::loci::FLANK;

/// A tilt grows up to this distance from the 3' end: few genes have reads to tell it further out.
pub const TILT_REACH: f64 = 6000.0;

/// Arrays of two are `[5', 3']` ends for pieces and steps, and `[left, right]` ends for slots.
pub struct Rates<'a> {
    pub layout: Layout,
    pub protocol: &'a Protocol,
    /// Per piece: the summed weights of its places by the `five` and `three` axes.
    pub masses: Vec<[f32; 2]>,
    /// Per step: the weight of an end by the `tail` and `bin` axes.
    global: [Vec<f32>; 2],
    /// Per slot: the weight by the `gc` axis, the local weight, and their product.
    by_gc: Vec<[f32; 2]>,
    pub local: Vec<[f32; 2]>,
    slot_weights: Vec<[f32; 2]>,
    /// Per track: the logarithm of its factor per kb.
    pub tilts: Vec<f64>,
    /// Two pairs of arrays over all steps, and a last 1. First `global` with the tilt. Then that times the
    /// summed weight of the other ends that a fragment ending there can have.
    pub along: Vec<f32>,
    grids: [Vec<f32>; 2],
}

pub fn step_of(place: u32) -> usize {
    (place / STEP) as usize
}

impl<'a> Rates<'a> {
    pub fn new(layout: Layout, protocol: &'a Protocol, tables: &Tables) -> Self {
        let slots = vec![[1.0; 2]; layout.cells.ends.len()];
        let mut rates = Self {
            protocol,
            masses: Vec::with_capacity(layout.pieces.len()),
            global: [(); 2].map(|()| vec![0.0; layout.steps]),
            by_gc: slots.clone(),
            local: slots.clone(),
            slot_weights: slots,
            tilts: vec![0.0; layout.tracks.len()],
            along: vec![1.0; 4 * layout.steps + 1],
            grids: Default::default(),
            layout,
        };
        rates.set_global(tables);
        rates
    }

    /// Like any change to `local` or `tilts`, this takes effect in [`Self::effective_lengths`].
    pub fn set_global(&mut self, tables: &Tables) {
        let Layout { tracks, pieces, cells, .. } = &self.layout;
        self.masses.clear();
        for track in tracks {
            let ([five, three], places) = (tables.tips(track.strand), track.places());
            for (end, global) in self.global.iter_mut().enumerate() {
                tables.fill_smooth(track.length, track.strand, end, &mut global[track.steps.clone()]);
            }
            self.masses.extend(pieces[track.pieces.clone()].iter().map(|piece| {
                [
                    if piece.from < FLANK { 0.0 } else { five.sum(places - piece.to, places - piece.from) },
                    if piece.to > places - FLANK { 0.0 } else { three.sum(piece.from, piece.to) },
                ]
            }));
        }
        if let Some(weights) = &tables.gc {
            for (by_gc, gc) in self.by_gc.iter_mut().zip(&cells.gc) {
                *by_gc = gc.map(|percent| weights[(4.0 * percent + 0.5) as usize]);
            }
        }
    }

    /// Works out the effective lengths of the `wanted` molecules. `floor` is the share of the length floor to add.
    pub fn effective_lengths(&mut self, tables: &Tables, wanted: &[bool], floor: f64, lengths: &mut [f64]) {
        let factors = self.by_gc.as_flattened().iter().zip(self.local.as_flattened());
        self.slot_weights
            .as_flattened_mut()
            .iter_mut()
            .zip(factors)
            .for_each(|(weight, (gc, local))| *weight = gc * local);
        for (molecule, length) in lengths.iter_mut().enumerate().filter(|(molecule, _)| wanted[*molecule]) {
            let total = match molecule.checked_sub(self.layout.tracks.len()) {
                None => self.convolve(molecule, tables, floor),
                Some(unspliced) => {
                    let mut ends = 0.0;
                    self.unspliced_ends(unspliced, |_, [left, right]| ends += f64::from(left + right));
                    ends / (self.protocol.visible[0] + self.protocol.visible[1])
                }
            };
            *length = total.clamp(1e-30, 1e30);
        }
    }

    /// Fills in a track's part of `along`, and returns its effective length.
    fn convolve(&mut self, index: usize, tables: &Tables, floor: f64) -> f64 {
        let (track, all) = (&self.layout.tracks[index], self.layout.steps);
        let ([five, three], steps) = (track.sides(), track.steps.len());
        let mut arrays = self.along.chunks_exact_mut(all).map(|array| &mut array[track.steps.clone()]);
        let [at_five, at_three, of_five, of_three] = std::array::from_fn(|_| arrays.next().expect("there are four"));
        for (smooth, global) in [&mut *at_five, &mut *at_three].into_iter().zip(&self.global) {
            smooth.copy_from_slice(&global[track.steps.clone()]);
        }
        if self.tilts[index] != 0.0 {
            tilt(at_five, at_three, self.tilts[index]);
        }

        // The ends as partners. One that is never sequenced has no cell weights.
        let [fives, threes] = self.grids.each_mut().map(|grid| {
            grid.clear();
            grid.resize(steps, 0.0);
            &mut grid[..]
        });
        let pieces = self.layout.pieces[track.pieces.clone()].iter().zip(&self.masses[track.pieces.clone()]);
        let paired = self.protocol.paired;
        for (piece, masses) in pieces {
            let weights = if paired { self.slot_weights[piece.slot as usize] } else { [1.0; 2] };
            fives[step_of(piece.from)] += masses[0] * weights[five];
            threes[step_of(piece.from)] += masses[1] * weights[three];
        }
        multiply(fives, at_five);
        multiply(threes, at_three);
        of_five.fill(0.0);
        of_three.fill(0.0);
        for (tap, apart) in tables.taps.iter().zip(tables.first_tap..steps) {
            of_five[apart..].iter_mut().zip(&*threes).for_each(|(sum, mass)| *sum += tap * mass);
            of_three.iter_mut().zip(&fives[apart..]).for_each(|(sum, mass)| *sum += tap * mass);
        }
        let mut total: f32 = of_five.iter().zip(&*fives).map(|(sum, mass)| sum * mass).sum();
        multiply(of_five, at_five);
        multiply(of_three, at_three);
        let floor = floor * f64::from(at_five[steps / 2] * at_three[steps / 2]) * tables.length_floor(track.length);
        if !paired {
            total = 0.0;
            self.track_ends(index, |_, _, [five, three]| total += five + three);
            total /= (self.protocol.visible[0] + self.protocol.visible[1]) as f32;
        }
        f64::from(total) + floor
    }

    /// Gives each piece of a track, with its masses, its expected sequenced `[5', 3']` ends at level 1.
    #[inline]
    pub fn track_ends(&self, index: usize, mut visit: impl FnMut(Piece, [f32; 2], [f32; 2])) {
        let track = &self.layout.tracks[index];
        let ([five, three], visibility) = (track.sides(), self.protocol.visibility(track.strand));
        let visible = [visibility[five] as f32, visibility[three] as f32];
        let [of_five, of_three] = [2, 3].map(|array| &self.along[array * self.layout.steps..][track.steps.clone()]);
        for (&piece, &masses) in self.layout.pieces[track.pieces.clone()].iter().zip(&self.masses[track.pieces.clone()])
        {
            let (weights, step) = (self.slot_weights[piece.slot as usize], step_of(piece.from));
            let fives = masses[0] * weights[five] * visible[0] * of_five[step];
            visit(piece, masses, [fives, masses[1] * weights[three] * visible[1] * of_three[step]]);
        }
    }

    /// Gives each slot of an unspliced RNA its expected `[left, right]` ends at level 1. Such molecules are too long
    /// to convolve, so a pair's other end is taken to weigh as much as this one.
    #[inline]
    fn unspliced_ends(&self, index: usize, mut visit: impl FnMut(usize, [f32; 2])) {
        let unspliced = &self.layout.unspliced[index];
        let visible = self.protocol.visibility(unspliced.strand).map(|share| share as f32);
        for slot in unspliced.slots.clone() {
            let ([left, right], width) = (self.slot_weights[slot], self.layout.cells.widths[slot]);
            let [left, right] = if self.protocol.paired { [left * left, right * right] } else { [left, right] };
            visit(slot, [width * left * visible[0], width * right * visible[1]]);
        }
    }

    /// Per slot: the expected `[left, right]` ends.
    pub fn expected_ends(&self, levels: &[f64]) -> Vec<[f32; 2]> {
        let (tracks, mut expected) = (&self.layout.tracks, vec![[0.0; 2]; self.local.len()]);
        for (molecule, &level) in levels.iter().enumerate().filter(|(_, level)| **level > 0.0) {
            let level = level as f32;
            let mut add = |slot: usize, [left, right]: [f32; 2]| {
                expected[slot] = [expected[slot][0] + level * left, expected[slot][1] + level * right];
            };
            match tracks.get(molecule).map(Track::sides) {
                Some([0, _]) => self.track_ends(molecule, |piece, _, ends| add(piece.slot as usize, ends)),
                Some(_) => self.track_ends(molecule, |piece, _, [five, three]| add(piece.slot as usize, [three, five])),
                None => self.unspliced_ends(molecule - tracks.len(), add),
            }
        }
        expected
    }
}

fn multiply(values: &mut [f32], factors: &[f32]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

/// Gives either end's weights, from the 3' flank on, their half of a tilt.
fn tilt(at_five: &mut [f32], at_three: &mut [f32], per_kb: f64) {
    let (mut factor, per_step) = (1.0, (0.5 * per_kb * f64::from(STEP) / 1000.0).exp() as f32);
    let growing = step_of(FLANK)..step_of(FLANK + TILT_REACH as u32);
    for (step, (five, three)) in at_five.iter_mut().zip(at_three).enumerate() {
        (*five, *three) = (*five * factor, *three * factor);
        factor *= if growing.contains(&step) { per_step } else { 1.0 };
    }
}
