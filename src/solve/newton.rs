//! A Newton step across several levels, which keeps them at or above 0.

use super::columns::Columns;
use super::dense::{add_multiple, dot};
use super::expansion::Expansion;
use super::lanes::{Lanes, Sum};

/// Added to the information's diagonal, as a share of it, since levels may be linearly dependent.
const RIDGE: f64 = 1e-11;

/// Working memory.
#[derive(Default)]
pub struct Newton {
    /// The panels that the step's levels feed. Per panel: whether it is one, which none is between steps.
    panels: Vec<u32>,
    is_fed: Vec<bool>,
    expansion: Expansion,
    /// The information's upper Cholesky factor, row by row.
    factor: Vec<f64>,
    residual: Vec<f64>,
    direction: Vec<f64>,
    targets: Vec<f64>,
    /// Per panel: the relative change of its means.
    changes: Vec<Lanes>,
}

impl Newton {
    /// Raises the likelihood by moving the ascending levels in `block`. Returns whether the whole step could be taken.
    #[inline(always)]
    pub fn step(&mut self, columns: &Columns, block: &[u32], levels: &mut [f64], means: &mut [Lanes]) -> bool {
        self.expand(columns, block, levels.len(), means);
        self.factorise(block.len());
        self.targets.clear();
        self.targets.extend(block.iter().map(|&level| levels[level as usize]));
        self.climb_quadratic();

        let mut slope = 0.0;
        for (slot, (&level, target)) in block.iter().zip(&self.targets).enumerate() {
            let change = target - levels[level as usize];
            slope += change * self.expansion.slope(slot);
            for (panel, weights) in columns.of(level as usize) {
                self.changes[panel] = self.changes[panel] + weights * change;
            }
        }
        for &panel in &self.panels {
            self.changes[panel as usize] = self.changes[panel as usize] / means[panel as usize];
        }
        let Some(length) = self.safe_length(&columns.panels.counts, slope) else { return false };
        for (&level, target) in block.iter().zip(&self.targets) {
            levels[level as usize] = (1.0 - length) * levels[level as usize] + length * target;
        }
        for &panel in &self.panels {
            means[panel as usize] = means[panel as usize] * (self.changes[panel as usize] * length + 1.0);
        }
        length == 1.0
    }

    #[inline(always)]
    fn expand(&mut self, columns: &Columns, block: &[u32], levels: usize, means: &[Lanes]) {
        self.is_fed.resize(means.len(), false);
        self.changes.resize(self.changes.len().max(means.len()), Lanes::default());
        self.panels.clear();
        if 4 * block.len() >= levels {
            self.panels.extend(0..means.len() as u32);
        } else {
            for (panel, _) in block.iter().flat_map(|&level| columns.of(level as usize)) {
                self.panels.extend((!std::mem::replace(&mut self.is_fed[panel], true)).then_some(panel as u32));
            }
        }
        self.expansion.open(levels, block);
        for panel in self.panels.iter().map(|&panel| panel as usize) {
            (self.is_fed[panel], self.changes[panel]) = Default::default();
            self.expansion.add(&columns.panels, panel, means[panel].map(f64::recip));
        }
        self.expansion.close(block);
    }

    #[inline(always)]
    fn factorise(&mut self, size: usize) {
        self.factor.clear();
        self.factor.resize(size * size, 0.0);
        for slot in 0..size {
            self.factor[slot..]
                .iter_mut()
                .step_by(size)
                .zip(self.expansion.information(slot))
                .for_each(|it| *it.0 = it.1);
        }
        for index in 0..size {
            let (above, row) = self.factor.split_at_mut(index * size);
            let row = &mut row[index..size];
            let ridge = RIDGE * row[0] + f64::MIN_POSITIVE;
            for earlier in above.chunks_exact(size).filter(|earlier| earlier[index] != 0.0) {
                add_multiple(row, -earlier[index], &earlier[index..]);
            }
            row[0] = row[0].max(0.0) + ridge;
            let scale = row[0].sqrt().recip();
            row.iter_mut().for_each(|value| *value *= scale);
        }
    }

    /// Moves `targets` towards the top of the quadratic model. A level that reaches 0 stays there, and the rest go on.
    #[inline(always)]
    fn climb_quadratic(&mut self) {
        self.residual.clear();
        self.residual.extend((0..self.targets.len()).map(|slot| self.expansion.slope(slot)));
        for _ in 0..self.targets.len() {
            self.solve();
            let (mut length, mut blocking) = (1.0, None);
            for (index, (&target, &direction)) in self.targets.iter().zip(&self.direction).enumerate() {
                if target + length * direction < 0.0 {
                    (length, blocking) = (target / -direction, Some(index));
                }
            }
            for (target, direction) in self.targets.iter_mut().zip(&self.direction) {
                *target = (*target + length * direction).max(0.0);
            }
            let Some(index) = blocking else { return };
            self.residual.iter_mut().for_each(|residual| *residual *= 1.0 - length);
            (self.targets[index], self.residual[index]) = (0.0, 0.0);
            self.remove(index);
        }
    }

    /// `direction = information⁻¹ · residual`.
    #[inline(always)]
    fn solve(&mut self) {
        let size = self.residual.len();
        self.direction.clone_from(&self.residual);
        for (index, row) in self.factor.chunks_exact(size).enumerate() {
            self.direction[index] /= row[index];
            let value = self.direction[index];
            add_multiple(&mut self.direction[index + 1..], -value, &row[index + 1..]);
        }
        for (index, row) in self.factor.chunks_exact(size).enumerate().rev() {
            let known = dot(&row[index + 1..], &self.direction[index + 1..]);
            self.direction[index] = (self.direction[index] - known) / row[index];
        }
    }

    /// Takes a level out of the factor by Givens rotations, which is quadratic where a new factor would be cubic.
    #[inline(always)]
    fn remove(&mut self, removed: usize) {
        let size = self.residual.len();
        let (above, below) = self.factor.split_at_mut((removed + 1) * size);
        above.chunks_exact_mut(size).for_each(|row| row[removed] = 0.0);
        let spare = &mut above[removed * size..];
        for (index, row) in (removed + 1..).zip(below.chunks_exact_mut(size)) {
            if spare[index] != 0.0 {
                let scale = (row[index] * row[index] + spare[index] * spare[index]).sqrt().recip();
                let (cosine, sine) = (row[index] * scale, spare[index] * scale);
                for (kept, gone) in row[index..].iter_mut().zip(&mut spare[index..]) {
                    (*kept, *gone) = (cosine * *kept + sine * *gone, cosine * *gone - sine * *kept);
                }
            }
        }
        spare.fill(0.0);
        spare[removed] = 1.0;
    }

    /// The longest of a few step lengths that is sure to gain, by `u − ln(1 + u) ≤ u² / (2 · min(1, 1 + u))`.
    #[inline(always)]
    fn safe_length(&self, counts: &[Lanes], slope: f64) -> Option<f64> {
        for length in [1.0, 0.75, 0.5, 0.25, 0.1, 0.01] {
            let mut loss = Sum::default();
            for &panel in &self.panels {
                let changes = self.changes[panel as usize];
                let left = (changes * length + 1.0).positive().map(|left| if left < 1.0 { left } else { 1.0 });
                loss += counts[panel as usize] * changes * changes / left;
            }
            if 0.5 * length * loss.finish() < slope {
                return Some(length);
            }
        }
        None
    }
}
