//! The rate of fragments along the molecules of a cluster, under given curves.

use super::layout::Layout;
use super::molecules::{Background, Piece};
use crate::model::assumptions::local::TILT_REACH;
use crate::model::fragment::protocol::Protocol;
use crate::model::fragment::tables::{LANES, STEP, Tables, step_of};
use crate::reference::grid::FLANK;
use crate::reference::{ByEnd, BySide, End, Offset, Opposites};
use crate::solve::vectorised;

pub struct Rates<'a> {
    pub layout: Layout,
    pub protocol: &'a Protocol,
    /// Per piece: the summed weights of its offsets by the `five` and `three` axes.
    masses: Vec<ByEnd<f32>>,
    /// Per step: the weight of an end by the `tail` and `bin` axes.
    global: ByEnd<Vec<f32>>,
    /// Per cell: the weight by the `gc` axis, the local weight, and their product.
    by_gc: Vec<BySide<f32>>,
    pub local: Vec<BySide<f32>>,
    pub cell_weights: Vec<BySide<f32>>,
    /// Per track: the logarithm of its factor per kb.
    pub tilts: Vec<f64>,
    /// Per step: `global` with the tilt.
    pub smooth: ByEnd<Vec<f32>>,
    /// Per step: that, times the summed weight of the other ends that a fragment ending there can have.
    pub marginal: ByEnd<Vec<f32>>,
    partners: ByEnd<Vec<f32>>,
    /// Per track, until a weight changes.
    convolved: Vec<Option<Convolved>>,
}

#[derive(Clone, Copy)]
struct Convolved {
    tilt: f64,
    /// The effective length, and the length floor that may be added to it.
    length: f64,
    floor: f64,
}

impl<'a> Rates<'a> {
    pub fn new(layout: Layout, protocol: &'a Protocol, tables: &Tables) -> Self {
        let by_cell = vec![BySide::both(1.0); layout.cells.len()];
        let by_step = || ByEnd::from_fn(|_| vec![0.0; layout.molecules.steps]);
        let mut rates = Self {
            protocol,
            masses: vec![ByEnd::default(); layout.molecules.pieces.len()],
            global: by_step(),
            by_gc: by_cell.clone(),
            local: by_cell.clone(),
            cell_weights: by_cell,
            tilts: vec![0.0; layout.molecules.tracks.len()],
            smooth: by_step(),
            marginal: by_step(),
            partners: ByEnd::default(),
            convolved: vec![None; layout.molecules.tracks.len()],
            layout,
        };
        rates.set_global(tables);
        rates
    }

    /// Like any change to `local` or `tilts`, this takes effect in [`Self::effective_lengths`].
    pub fn set_global(&mut self, tables: &Tables) {
        self.convolved.fill(None);
        let Layout { molecules, cells, .. } = &self.layout;
        for track in molecules.tracks.iter().filter(|track| !track.steps.is_empty()) {
            let (tips, extent) = (tables.tips(track.strand), track.extent());
            vectorised(
                #[inline(always)]
                || {
                    let [fives, threes] = self.global.each_mut().into_array();
                    tables.fill_smooth(track.length, track.strand, End::Five, &mut fives[track.steps.clone()]);
                    tables.fill_smooth(track.length, track.strand, End::Three, &mut threes[track.steps.clone()]);
                },
            );
            let pieces = &molecules.pieces[track.pieces.clone()];
            for (masses, &Piece { from: Offset(from), to: Offset(to), .. }) in
                self.masses[track.pieces.clone()].iter_mut().zip(pieces)
            {
                *masses = ByEnd::new(
                    if from < FLANK { 0.0 } else { tips[End::Five].sum(extent - to, extent - from) },
                    if to > extent - FLANK { 0.0 } else { tips[End::Three].sum(from, to) },
                );
            }
        }
        if let Some(weights) = &tables.gc {
            for (by_gc, gc) in self.by_gc.iter_mut().zip(&cells.gc) {
                *by_gc = gc.map(|percent| weights[(4.0 * percent + 0.5) as usize]);
            }
        }
    }

    /// Works out the effective lengths of the `wanted` molecules. `floor` is the share of the length floor to add.
    pub fn effective_lengths(&mut self, tables: &Tables, wanted: &[bool], floor: f64, lengths: &mut [f64]) {
        let mut has_changed = false;
        for (weights, (by_gc, local)) in self.cell_weights.iter_mut().zip(self.by_gc.iter().zip(&self.local)) {
            let product = by_gc.zip(*local, |by_gc, local| by_gc * local);
            has_changed |= std::mem::replace(weights, product) != product;
        }
        if has_changed {
            self.convolved.fill(None);
        }
        for (molecule, length) in lengths.iter_mut().enumerate().filter(|(molecule, _)| wanted[*molecule]) {
            let total = match self.layout.molecules.background(molecule) {
                None => {
                    let known = self.convolved[molecule].filter(|known| known.tilt == self.tilts[molecule]);
                    let convolved = known.unwrap_or_else(|| {
                        vectorised(
                            #[inline(always)]
                            || self.convolve(molecule, tables),
                        )
                    });
                    self.convolved[molecule] = Some(convolved);
                    convolved.length + floor * convolved.floor
                }
                Some(background) => {
                    let mut ends = 0.0;
                    self.background_ends(background, |_, by_side| ends += f64::from(by_side.sum()));
                    ends / self.protocol.seen_ends()
                }
            };
            *length = total.clamp(1e-30, 1e30);
        }
    }

    /// Fills in a track's part of `smooth` and `marginal`.
    #[inline(always)]
    fn convolve(&mut self, index: usize, tables: &Tables) -> Convolved {
        let track = &self.layout.molecules.tracks[index];
        let (sides, steps) = (ByEnd::from_fn(|end| track.strand.side(end)), track.steps.len());
        let mut smooth = self.smooth.each_mut().zip(self.global.each_ref(), |smooth, global| {
            smooth[track.steps.clone()].copy_from_slice(&global[track.steps.clone()]);
            &mut smooth[track.steps.clone()]
        });
        if self.tilts[index] != 0.0 {
            tilt(&mut smooth, self.tilts[index]);
        }

        // The ends as partners. One that is never sequenced has no cell weights.
        // Zeros on both sides spare the convolution any test of the borders.
        let (margin, padded) = (tables.first_tap + tables.taps.len(), steps.next_multiple_of(LANES));
        let [all_fives, all_threes] = self.partners.each_mut().into_array().map(|partners| {
            partners.clear();
            partners.resize(padded + 2 * margin, 0.0);
            &mut partners[..]
        });
        let (fives, threes) = (&mut all_fives[margin..][..steps], &mut all_threes[margin..][..steps]);
        let pieces = self.layout.molecules.pieces[track.pieces.clone()].iter().zip(&self.masses[track.pieces.clone()]);
        let paired = self.protocol.paired;
        for (piece, masses) in pieces {
            let weights = if paired { &self.cell_weights[piece.cell as usize] } else { &const { BySide::both(1.0) } };
            let step = step_of(piece.from);
            (fives[step], threes[step]) = (
                fives[step] + masses[End::Five] * weights[sides[End::Five]],
                threes[step] + masses[End::Three] * weights[sides[End::Three]],
            );
        }
        multiply(fives, smooth[End::Five]);
        multiply(threes, smooth[End::Three]);
        let [of_five, of_three] =
            self.marginal.each_mut().into_array().map(|all| &mut all[track.steps.start..][..padded]);
        let mut totals = [0.0; LANES];
        let chunks = of_five.as_chunks_mut().0.iter_mut().zip(of_three.as_chunks_mut().0);
        for ((of_five, of_three), first) in chunks.zip((margin..).step_by(LANES)) {
            let (mut five, mut three) = ([0.0; LANES], [0.0; LANES]);
            for (&tap, apart) in tables.taps.iter().zip(tables.first_tap..) {
                let (before, after) = (&all_threes[first - apart..][..LANES], &all_fives[first + apart..][..LANES]);
                for lane in 0..LANES {
                    five[lane] += tap * before[lane];
                    three[lane] += tap * after[lane];
                }
            }
            let own = &all_fives[first..][..LANES];
            (0..LANES).for_each(|lane| totals[lane] += five[lane] * own[lane]);
            (*of_five, *of_three) = (five, three);
        }
        let mut total: f32 = totals.iter().sum();
        multiply(of_five, smooth[End::Five]);
        multiply(of_three, smooth[End::Three]);
        let at_middle = smooth[End::Five][steps / 2] * smooth[End::Three][steps / 2];
        let floor = f64::from(at_middle) * tables.length_floor(track.length);
        if !paired {
            total = 0.0;
            self.track_ends(index, |_, _, ends| total += ends.sum());
            total /= self.protocol.seen_ends() as f32;
        }
        Convolved { tilt: self.tilts[index], length: total.into(), floor }
    }

    /// Gives each piece of a track, with its masses, its expected sequenced ends at level 1.
    #[inline]
    pub fn track_ends(&self, index: usize, mut visit: impl FnMut(Piece, ByEnd<f32>, ByEnd<f32>)) {
        let (track, pieces) = (&self.layout.molecules.tracks[index], &self.layout.molecules.pieces);
        let (sides, visibility) =
            (ByEnd::from_fn(|end| track.strand.side(end)), self.protocol.visibility(track.strand));
        let visible = sides.map(|side| visibility[side] as f32);
        let marginal = self.marginal.each_ref().map(|all| &all[track.steps.clone()]);
        for (&piece, &masses) in pieces[track.pieces.clone()].iter().zip(&self.masses[track.pieces.clone()]) {
            let (weights, step) = (&self.cell_weights[piece.cell as usize], step_of(piece.from));
            visit(
                piece,
                masses,
                ByEnd::from_fn(|end| masses[end] * weights[sides[end]] * visible[end] * marginal[end][step]),
            );
        }
    }

    /// Gives each cell of a background its expected ends at level 1. Such molecules are too long to convolve, so a
    /// pair's other end is taken to weigh as much as this one.
    #[inline]
    fn background_ends(&self, background: &Background, mut visit: impl FnMut(usize, BySide<f32>)) {
        let visible = self.protocol.visibility(background.strand).map(|share| share as f32);
        for cell in background.cells.clone() {
            let weights =
                self.cell_weights[cell].map(|weight| if self.protocol.paired { weight * weight } else { weight });
            visit(cell, weights.zip(visible, |weight, visible| self.layout.cells.width(cell) * weight * visible));
        }
    }

    /// Per cell.
    pub fn expected_ends(&self, levels: &[f64]) -> Vec<BySide<f32>> {
        let (molecules, mut expected) = (&self.layout.molecules, vec![BySide::default(); self.local.len()]);
        for (molecule, &level) in levels.iter().enumerate().filter(|(_, level)| **level > 0.0) {
            let mut add = |cell: usize, ends: BySide<f32>| expected[cell] += ends.map(|ends| level as f32 * ends);
            match molecules.background(molecule) {
                Some(background) => self.background_ends(background, add),
                None => {
                    let is_reverse = molecules.tracks[molecule].strand.side(End::Five).is_second();
                    self.track_ends(molecule, |piece, _, by_end| {
                        let [five, three] = by_end.into_array();
                        add(
                            piece.cell as usize,
                            if is_reverse { BySide::new(three, five) } else { BySide::new(five, three) },
                        )
                    });
                }
            }
        }
        expected
    }
}

#[inline(always)]
fn multiply(values: &mut [f32], factors: &[f32]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

/// Gives either end's weights, from the 3' flank on, their half of a tilt.
fn tilt(weights: &mut ByEnd<&mut [f32]>, per_kb: f64) {
    let (mut factor, per_step) = (1.0, (0.5 * per_kb * f64::from(STEP) / 1000.0).exp() as f32);
    let growing = step_of(Offset(FLANK))..step_of(Offset(FLANK + TILT_REACH as u32));
    let [fives, threes] = weights.each_mut().into_array();
    for (step, (five, three)) in fives.iter_mut().zip(threes.iter_mut()).enumerate() {
        (*five, *three) = (*five * factor, *three * factor);
        factor *= if growing.contains(&step) { per_step } else { 1.0 };
    }
}
