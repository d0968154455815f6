//! A Newton step across several levels, which keeps them at or above 0.

use std::ops::Range;

use super::columns::Columns;
use super::dense::{add_multiple, dot, dots, padded, vectorised};

/// Added to the information's diagonal, as a share of it, since levels may be linearly dependent.
const RIDGE: f64 = 1e-11;
const ABSENT: u32 = u32::MAX;

/// Working memory. A step's levels and their rows are laid out densely, for vector instructions.
#[derive(Default)]
pub struct Newton {
    /// Per row of the problem: its index in `rows`. `ABSENT` between steps.
    slots: Vec<u32>,
    rows: Vec<u32>,
    /// Per row: `√count`, and that over the mean.
    roots: Vec<f64>,
    scales: Vec<f64>,
    /// Column by column: `weight · √count / mean`. Their dot products are the information.
    design: Vec<f64>,
    /// Per column: the part outside which it is 0. Rows are numbered as they are met, so the ends ascend.
    extents: Vec<Range<usize>>,
    /// The information's upper Cholesky factor, row by row.
    factor: Vec<f64>,
    gradient: Vec<f64>,
    residual: Vec<f64>,
    direction: Vec<f64>,
    targets: Vec<f64>,
    /// Per row: the relative change of its mean, times `√count`.
    changes: Vec<f64>,
}

impl Newton {
    /// Raises the likelihood by moving the levels in `block`. Returns whether the whole step could be taken.
    pub fn step(
        &mut self,
        columns: &Columns,
        counts: &[f64],
        block: &[u32],
        levels: &mut [f64],
        means: &mut [f64],
    ) -> bool {
        vectorised(
            #[inline(always)]
            || {
                self.lay_out(columns, counts, block, means);
                self.factorise(block.len());
                self.advance(block, levels, means)
            },
        )
    }

    #[inline(always)]
    fn advance(&mut self, block: &[u32], levels: &mut [f64], means: &mut [f64]) -> bool {
        self.targets.clear();
        self.targets.extend(block.iter().map(|&level| levels[level as usize]));
        self.climb_quadratic();

        self.changes.clear();
        self.changes.resize(padded(self.rows.len()), 0.0);
        let mut slope = 0.0;
        for (index, column) in self.design.chunks_exact(self.changes.len()).enumerate() {
            let change = self.targets[index] - levels[block[index] as usize];
            slope += change * self.gradient[index];
            let extent = self.extents[index].clone();
            add_multiple(&mut self.changes[extent.clone()], change, &column[extent]);
        }
        let Some(length) = self.safe_length(slope) else { return false };
        for (&level, target) in block.iter().zip(&self.targets) {
            levels[level as usize] = (1.0 - length) * levels[level as usize] + length * target;
        }
        self.changes.iter_mut().zip(&self.roots).for_each(|(change, root)| *change = 1.0 + length * *change / root);
        self.rows.iter().zip(&self.changes).for_each(|(&row, factor)| means[row as usize] *= factor);
        length == 1.0
    }

    #[inline(always)]
    fn lay_out(&mut self, columns: &Columns, counts: &[f64], block: &[u32], means: &[f64]) {
        self.slots.resize(self.slots.len().max(counts.len()), ABSENT);
        self.rows.resize(counts.len().min(block.iter().map(|&level| columns.of(level as usize).len()).sum()) + 1, 0);
        self.extents.clear();
        let mut rows = 0;
        for &level in block {
            let mut first = rows;
            // Without a branch, since whether a row is new cannot be foreseen.
            for &(row, _) in columns.of(level as usize) {
                let slot = self.slots[row as usize].min(rows);
                (self.slots[row as usize], self.rows[rows as usize]) = (slot, row);
                (first, rows) = (first.min(slot), rows + u32::from(slot == rows));
            }
            self.extents.push(padded(first as usize + 1) - padded(1)..padded(rows as usize));
        }
        self.rows.truncate(rows as usize);
        let height = padded(self.rows.len());
        for values in [&mut self.roots, &mut self.scales] {
            values.clear();
            values.resize(height, 1.0);
        }
        for ((&row, root), scale) in self.rows.iter().zip(&mut self.roots).zip(&mut self.scales) {
            (*root, *scale) = (counts[row as usize], means[row as usize]);
        }
        for (root, scale) in self.roots.iter_mut().zip(&mut self.scales) {
            *root = root.sqrt();
            *scale = *root / *scale;
        }
        self.design.clear();
        self.design.resize(block.len() * height, 0.0);
        self.gradient.clear();
        for ((&level, dense), extent) in block.iter().zip(self.design.chunks_exact_mut(height)).zip(&self.extents) {
            for &(row, weight) in columns.of(level as usize) {
                let slot = self.slots[row as usize] as usize;
                dense[slot] = weight * self.scales[slot];
            }
            self.gradient.push(dot(&dense[extent.clone()], &self.roots[extent.clone()]) - 1.0);
        }
        for &row in &self.rows {
            self.slots[row as usize] = ABSENT;
        }
    }

    #[inline(always)]
    fn factorise(&mut self, size: usize) {
        self.factor.clear();
        self.factor.resize(size * size, 0.0);
        for index in 0..size {
            let (above, row) = self.factor.split_at_mut(index * size);
            let row = &mut row[index..size];
            let extent = &self.extents[index];
            let column = |other: usize| &self.design[other.min(size - 1) * self.roots.len()..][extent.clone()];
            for (values, first) in row.chunks_mut(4).zip((index..).step_by(4)) {
                let products =
                    dots(column(index), [column(first), column(first + 1), column(first + 2), column(first + 3)]);
                values.iter_mut().zip(products).for_each(|(value, product)| *value = product);
            }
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
        self.residual.clone_from(&self.gradient);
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
    fn safe_length(&self, slope: f64) -> Option<f64> {
        let (changes, roots) = (self.changes.as_chunks::<4>().0, self.roots.as_chunks::<4>().0);
        for length in [1.0, 0.75, 0.5, 0.25, 0.1, 0.01] {
            let mut losses = [0.0; 4];
            for (changes, roots) in changes.iter().zip(roots) {
                for ((loss, change), &root) in losses.iter_mut().zip(changes).zip(roots) {
                    *loss += change * change * root / (root + length * change).max(0.0).min(root);
                }
            }
            if 0.5 * length * losses.iter().sum::<f64>() < slope {
                return Some(length);
            }
        }
        None
    }
}
