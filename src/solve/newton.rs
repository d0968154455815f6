//! A Newton step across several levels, which keeps them at or above 0.

use super::columns::Columns;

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
        self.lay_out(columns, counts, block, means);
        self.factorise(block.len());
        self.targets.clear();
        self.targets.extend(block.iter().map(|&level| levels[level as usize]));
        self.climb_quadratic();

        self.changes.clear();
        self.changes.resize(self.rows.len(), 0.0);
        let mut slope = 0.0;
        for (index, column) in self.design.chunks_exact(self.rows.len()).enumerate() {
            let change = self.targets[index] - levels[block[index] as usize];
            slope += change * self.gradient[index];
            add_multiple(&mut self.changes, change, column);
        }
        let Some(length) = self.safe_length(slope) else { return false };
        for (&level, target) in block.iter().zip(&self.targets) {
            levels[level as usize] = (1.0 - length) * levels[level as usize] + length * target;
        }
        for ((&row, change), root) in self.rows.iter().zip(&self.changes).zip(&self.roots) {
            means[row as usize] *= 1.0 + length * change / root;
        }
        length == 1.0
    }

    fn lay_out(&mut self, columns: &Columns, counts: &[f64], block: &[u32], means: &[f64]) {
        self.slots.resize(self.slots.len().max(counts.len()), ABSENT);
        self.rows.clear();
        for &level in block {
            for &(row, _) in columns.of(level as usize) {
                if self.slots[row as usize] == ABSENT {
                    self.slots[row as usize] = self.rows.len() as u32;
                    self.rows.push(row);
                }
            }
        }
        self.roots.clear();
        self.roots.extend(self.rows.iter().map(|&row| counts[row as usize].sqrt()));
        self.scales.clear();
        self.scales.extend(self.rows.iter().zip(&self.roots).map(|(&row, root)| root / means[row as usize]));
        self.design.clear();
        self.design.resize(block.len() * self.rows.len(), 0.0);
        self.gradient.clear();
        for (&level, dense) in block.iter().zip(self.design.chunks_exact_mut(self.rows.len())) {
            for &(row, weight) in columns.of(level as usize) {
                let slot = self.slots[row as usize] as usize;
                dense[slot] = weight * self.scales[slot];
            }
            self.gradient.push(dot(dense, &self.roots) - 1.0);
        }
        for &row in &self.rows {
            self.slots[row as usize] = ABSENT;
        }
    }

    fn factorise(&mut self, size: usize) {
        let column = |index: usize| &self.design[index * self.rows.len()..][..self.rows.len()];
        self.factor.clear();
        self.factor.resize(size * size, 0.0);
        for index in 0..size {
            let (above, row) = self.factor.split_at_mut(index * size);
            let row = &mut row[index..size];
            for (offset, value) in row.iter_mut().enumerate() {
                *value = dot(column(index), column(index + offset));
            }
            let ridge = RIDGE * row[0] + f64::MIN_POSITIVE;
            for earlier in above.chunks_exact(size) {
                add_multiple(row, -earlier[index], &earlier[index..]);
            }
            row[0] = row[0].max(0.0) + ridge;
            let scale = row[0].sqrt().recip();
            row.iter_mut().for_each(|value| *value *= scale);
        }
    }

    /// Moves `targets` towards the top of the quadratic model. A level that reaches 0 stays there, and the rest go on.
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
    fn safe_length(&self, slope: f64) -> Option<f64> {
        [1.0, 0.75, 0.5, 0.25, 0.1, 0.01].into_iter().find(|length| {
            let losses = self.changes.iter().zip(&self.roots);
            let losses =
                losses.map(|(change, &root)| change * change * root / (root + length * change).clamp(0.0, root));
            0.5 * length * losses.sum::<f64>() < slope
        })
    }
}

/// Four running sums, which the compiler may keep in vector registers without changing the result.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    a_rest.iter().zip(b_rest).fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, (a, b)| sum + a * b)
}

#[inline(always)]
fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
