//! The rate of fragments along the molecules of one locus, under given curves.

use super::layout::{Layout, Track};
use super::protocol::Protocol;
use super::tables::{STEP, Tables, distance_of};
use crate::counts::Seen;
use crate::genes::Strand;
use crate::loci::FLANK;
use crate::solve::Problem;

/// A tilt grows up to this distance from the 3' end: few genes have reads to tell it further out.
pub const TILT_REACH: f64 = 6000.0;

/// Arrays of two are `[5', 3']` ends for pieces and steps, and `[left, right]` ends for slots.
pub struct Rates<'a> {
    pub layout: Layout,
    pub protocol: &'a Protocol,
    /// Per piece: the summed weights of its places by the `five` and `three` axes.
    pub masses: Vec<[f32; 2]>,
    /// Per entry: its chance, times the weights of its sequenced ends by those axes.
    bases: Vec<f32>,
    /// Per step: the weight of an end by the `tail` and `bin` axes, without and with the tilt.
    global: Vec<f32>,
    smooth: Vec<f32>,
    /// Per slot: the weight by the `gc` axis, and the local weight.
    pub by_gc: Vec<[f32; 2]>,
    pub local: Vec<[f32; 2]>,
    /// Per track: the logarithm of its factor per kb.
    pub tilts: Vec<f64>,
    /// Per step: `smooth`, times the summed weight of all the other ends that an end there can have.
    pub partners: [Vec<f32>; 2],
    pub problem: Problem,
    pub floor: f64,
    grids: [Vec<f32>; 2],
}

fn step_of(place: u32) -> usize {
    (place / STEP) as usize
}

impl<'a> Rates<'a> {
    pub fn new(layout: Layout, protocol: &'a Protocol, tables: &Tables) -> Self {
        let problem = Problem {
            exposures: vec![0.0; layout.molecules()],
            counts: layout.rows.iter().map(|row| row.count).collect(),
            ends: layout.rows.iter().map(|row| row.entries.end as u32).collect(),
            members: layout.entries.iter().map(|entry| entry.molecule).collect(),
            weights: vec![0.0; layout.entries.len()],
        };
        let (steps, slots) = (vec![0.0; layout.steps], vec![[1.0; 2]; layout.cells.ends.len()]);
        let mut rates = Self {
            protocol,
            masses: Vec::new(),
            bases: Vec::new(),
            global: steps.clone(),
            smooth: steps.clone(),
            by_gc: slots.clone(),
            local: slots,
            tilts: vec![0.0; layout.tracks.len()],
            partners: [steps.clone(), steps],
            problem,
            floor: crate::knob::knob("lfloor", 0.02),
            grids: Default::default(),
            layout,
        };
        rates.set_global(tables);
        rates
    }

    /// Call [`Self::update`] after this, and after any change to `local` or `tilts`.
    pub fn set_global(&mut self, tables: &Tables) {
        let Layout { tracks, pieces, rows, entries, cells, .. } = &self.layout;
        self.masses.clear();
        for track in tracks {
            let ([five, three], places) = (tables.tips(track.strand), track.places());
            tables.fill_smooth(track.length, track.strand, &mut self.global[track.steps.clone()]);
            self.masses.extend(pieces[track.pieces.clone()].iter().map(|piece| {
                [
                    if piece.from < FLANK { 0.0 } else { five.sum(places - piece.to, places - piece.from) },
                    if piece.to > places - FLANK { 0.0 } else { three.sum(piece.from, piece.to) },
                ]
            }));
        }
        self.bases.clear();
        for row in rows {
            self.bases.extend(entries[row.entries.clone()].iter().map(|entry| {
                let Some(track) = tracks.get(entry.molecule as usize) else { return entry.chance };
                let [five, three] = tables.tips(track.strand);
                let tips = [five.at(track.places() - 1 - entry.places[0]), three.at(entry.places[1])];
                entry.chance * seen_end(row.seen, track).map_or(tips[0] * tips[1], |end| tips[end])
            }));
        }
        match &tables.gc {
            Some(weights) => {
                for (by_gc, gc) in self.by_gc.iter_mut().zip(cells.gc.iter().cycle()) {
                    *by_gc = gc.map(|percent| weights[(4.0 * percent + 0.5) as usize]);
                }
            }
            None => self.by_gc.fill([1.0; 2]),
        }
    }

    pub fn slot_weight(&self, slot: usize, side: usize) -> f32 {
        self.by_gc[slot][side] * self.local[slot][side]
    }

    /// Works out the effective lengths and the classes' weights.
    pub fn update(&mut self, tables: &Tables) {
        self.update_lengths(tables);
        let Layout { tracks, rows, entries, .. } = &self.layout;
        for row in rows {
            for index in row.entries.clone() {
                let entry = entries[index];
                let along = tracks.get(entry.molecule as usize).map_or(1.0, |track| {
                    let steps = entry.places.map(|place| track.steps.start + step_of(place));
                    match seen_end(row.seen, track) {
                        None => self.smooth[steps[0]] * self.smooth[steps[1]],
                        Some(end) => self.partners[end][steps[end]],
                    }
                });
                self.problem.weights[index] = f64::from(self.bases[index]) * f64::from(along).max(1e-30);
            }
        }
    }

    pub fn update_lengths(&mut self, tables: &Tables) {
        for track in 0..self.layout.tracks.len() {
            self.problem.exposures[track] = self.convolve(track, tables);
        }
        for index in 0..self.layout.unspliced.len() {
            let mut ends = 0.0;
            self.unspliced_ends(index, |_, [left, right]| ends += f64::from(left + right));
            let visible = self.protocol.visible[0] + self.protocol.visible[1];
            self.problem.exposures[self.layout.tracks.len() + index] = (ends / visible).max(1e-9);
        }
    }

    /// Fills in a track's `smooth` and `partners`, and returns its effective length.
    fn convolve(&mut self, index: usize, tables: &Tables) -> f64 {
        let track = &self.layout.tracks[index];
        let (sides, steps) = (track.sides(), track.steps.len());
        let smooth = &mut self.smooth[track.steps.clone()];
        smooth.copy_from_slice(&self.global[track.steps.clone()]);
        if self.tilts[index] != 0.0 {
            let per_base = 0.5 * self.tilts[index] / 1000.0;
            let (mut factor, per_step) = (1.0, (per_base * f64::from(STEP)).exp());
            for (weight, step) in smooth.iter_mut().zip(0..) {
                *weight *= factor as f32;
                factor *= if (1.0..TILT_REACH).contains(&distance_of(step + 1)) { per_step } else { 1.0 };
            }
        }

        // An end that is never sequenced has no cell weights. `grids` holds the ends as partners.
        let paired = self.protocol.paired;
        for grid in &mut self.grids {
            grid.clear();
            grid.resize(steps, 0.0);
        }
        let pieces = self.layout.pieces[track.pieces.clone()].iter().zip(&self.masses[track.pieces.clone()]);
        let weight =
            |slot: u32, end: usize| self.by_gc[slot as usize][sides[end]] * self.local[slot as usize][sides[end]];
        for (piece, masses) in pieces.clone() {
            for end in 0..2 {
                self.grids[end][step_of(piece.from)] +=
                    masses[end] * if paired { weight(piece.slot, end) } else { 1.0 };
            }
        }
        for grid in &mut self.grids {
            grid.iter_mut().zip(&*smooth).for_each(|(mass, weight)| *mass *= weight);
        }
        let [of_five, of_three] = self.partners.each_mut().map(|partners| &mut partners[track.steps.clone()]);
        of_five.fill(0.0);
        of_three.fill(0.0);
        for (tap, apart) in tables.taps.iter().zip(tables.first_tap..steps) {
            of_five[apart..].iter_mut().zip(&self.grids[1]).for_each(|(sum, mass)| *sum += tap * mass);
            of_three.iter_mut().zip(&self.grids[0][apart..]).for_each(|(sum, mass)| *sum += tap * mass);
        }
        let total: f32 =
            if paired { of_five.iter().zip(&self.grids[0]).map(|(sum, mass)| sum * mass).sum() } else { 0.0 };
        for partners in [&mut *of_five, &mut *of_three] {
            partners.iter_mut().zip(&*smooth).for_each(|(sum, weight)| *sum *= weight);
        }
        let total = if paired {
            f64::from(total)
        } else {
            let visibility = self.protocol.visibility(track.strand);
            let mut ends = [0.0; 2];
            for (piece, masses) in pieces {
                ends[0] += masses[0] * weight(piece.slot, 0) * of_five[step_of(piece.from)];
                ends[1] += masses[1] * weight(piece.slot, 1) * of_three[step_of(piece.from)];
            }
            (f64::from(ends[0]) * visibility[sides[0]] + f64::from(ends[1]) * visibility[sides[1]])
                / (visibility[0] + visibility[1])
        };
        let typical = smooth[steps / 2] * smooth[steps / 2];
        (total + self.floor * f64::from(typical) * self.protocol.length_floor(track.length)).max(1e-30)
    }

    /// Gives each piece of a track its expected sequenced `[5', 3']` ends at level 1.
    pub fn track_ends(&self, index: usize, mut visit: impl FnMut(usize, [f32; 2])) {
        let track = &self.layout.tracks[index];
        let (sides, visibility) = (track.sides(), self.protocol.visibility(track.strand).map(|share| share as f32));
        for piece in track.pieces.clone() {
            let (slot, step) =
                (self.layout.pieces[piece].slot, track.steps.start + step_of(self.layout.pieces[piece].from));
            let ends = [0, 1].map(|end| {
                let weight = self.slot_weight(slot as usize, sides[end]) * visibility[sides[end]];
                self.masses[piece][end] * weight * self.partners[end][step]
            });
            visit(piece, ends);
        }
    }

    /// Gives each slot of an unspliced RNA its expected `[left, right]` ends at level 1. Such molecules are too long
    /// to convolve, so a fragment's other end is taken to lie in the same cell.
    fn unspliced_ends(&self, index: usize, mut visit: impl FnMut(usize, [f32; 2])) {
        let (unspliced, cells) = (&self.layout.unspliced[index], &self.layout.cells);
        let visibility = self.protocol.visibility(unspliced.strand).map(|share| share as f32);
        for cell in unspliced.cells.clone() {
            let slot = cells.first_slot(unspliced.strand) + cell;
            let mut weights = [0, 1].map(|side| self.slot_weight(slot, side));
            if self.protocol.paired {
                weights = [weights[0] * weights[1]; 2];
            }
            visit(slot, [0, 1].map(|side| cells.span(cell).length() as f32 * weights[side] * visibility[side]));
        }
    }

    /// Per slot: the expected `[left, right]` ends.
    pub fn expected_ends(&self, levels: &[f64]) -> Vec<[f32; 2]> {
        let Layout { tracks, pieces, .. } = &self.layout;
        let mut expected = vec![[0.0; 2]; self.local.len()];
        for (index, &level) in levels.iter().enumerate().filter(|(_, level)| **level > 0.0) {
            let level = level as f32;
            match tracks.get(index).map(Track::sides) {
                Some(sides) => self.track_ends(index, |piece, ends| {
                    (0..2).for_each(|end| expected[pieces[piece].slot as usize][sides[end]] += level * ends[end]);
                }),
                None => self.unspliced_ends(index - tracks.len(), |slot, ends| {
                    (0..2).for_each(|side| expected[slot][side] += level * ends[side]);
                }),
            }
        }
        expected
    }
}

/// Of a single read: 0 if it shows its fragment's 5' end, 1 for the 3' end.
pub fn seen_end(seen: Seen, track: &Track) -> Option<usize> {
    (seen != Seen::Both).then(|| usize::from((seen == Seen::Right) != (track.strand == Strand::Reverse)))
}
