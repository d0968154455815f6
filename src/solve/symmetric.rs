//! A symmetric matrix, for many small updates. It keeps its lower triangle alone, in whole registers.

use nalgebra::DMatrix;

const LANES: usize = 4;

#[derive(Default)]
pub struct Symmetric {
    size: usize,
    /// Row by row, each as far as the register of its diagonal.
    values: Vec<[f64; LANES]>,
    /// The column that was last taken, padded with zeros.
    column: Vec<[f64; LANES]>,
}

/// The registers before a row.
#[inline(always)]
fn before(row: usize) -> usize {
    let whole = row / LANES;
    (whole + 1) * (row - whole * LANES / 2)
}

impl Symmetric {
    /// From each row's values up to its diagonal.
    #[inline(always)]
    pub fn fill<Row: Iterator<Item = f64>>(&mut self, size: usize, row: impl Fn(usize) -> Row) {
        self.size = size;
        self.values.clear();
        self.values.resize(before(size), [0.0; LANES]);
        self.column.clear();
        self.column.resize(size.div_ceil(LANES), [0.0; LANES]);
        for index in 0..size {
            self.values[before(index)..].as_flattened_mut().iter_mut().zip(row(index)).for_each(|it| *it.0 = it.1);
        }
    }

    #[inline(always)]
    pub fn diagonal(&mut self, index: usize) -> &mut f64 {
        &mut self.values.as_flattened_mut()[LANES * before(index) + index]
    }

    #[inline(always)]
    pub fn take_column(&mut self, index: usize) -> &[f64] {
        let (own, column) = (before(index), &mut self.column);
        column.iter_mut().zip(&self.values[own..before(index + 1)]).for_each(|it| *it.0 = *it.1);
        let (values, column) = (self.values.as_flattened(), &mut column.as_flattened_mut()[..self.size]);
        (index + 1..self.size).for_each(|row| column[row] = values[LANES * before(row) + index]);
        self.column.as_flattened_mut()[self.size..].fill(0.0);
        &self.column.as_flattened()[..self.size]
    }

    /// Adds `factor · column · columnᵀ`, for the column that was last taken.
    #[inline(always)]
    pub fn add_outer(&mut self, factor: f64) {
        // The rows of a register's diagonal are equally long, and so go together.
        let mut rest = &mut self.values[..];
        for (own, width) in self.column.iter().zip(1..) {
            let rows = rest.split_off_mut(..(LANES * width).min(rest.len())).expect("it is no longer");
            for (row, value) in rows.chunks_exact_mut(width).zip(own) {
                let scale = factor * value;
                for (sums, others) in row.iter_mut().zip(&self.column) {
                    *sums = std::array::from_fn(|lane| sums[lane] + scale * others[lane]);
                }
            }
        }
    }

    /// By the sweep operator. Returns false unless it is positive definite.
    #[inline(always)]
    pub fn invert(&mut self) -> bool {
        for pivot in 0..self.size {
            let Some(scale) = Some(self.take_column(pivot)[pivot]).filter(|&it| it > 0.0).map(f64::recip) else {
                return false;
            };
            self.add_outer(-scale);
            let (values, column) = (self.values.as_flattened_mut(), self.column.as_flattened());
            values[LANES * before(pivot)..].iter_mut().zip(&column[..pivot]).for_each(|it| *it.0 = it.1 * scale);
            (pivot + 1..self.size).for_each(|row| values[LANES * before(row) + pivot] = column[row] * scale);
            *self.diagonal(pivot) = -scale;
        }
        self.values.as_flattened_mut().iter_mut().for_each(|value| *value = -*value);
        true
    }

    #[inline(always)]
    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.size];
        for index in 0..self.size {
            let row = &self.values[before(index)..].as_flattened()[..=index];
            super::dense::add_multiple(&mut product[..index], vector[index], row);
            product[index] = super::dense::dot(row, &vector[..=index]);
        }
        product
    }

    pub fn at(&self, one: usize, other: usize) -> f64 {
        self.values.as_flattened()[LANES * before(one.max(other)) + one.min(other)]
    }

    pub fn whole(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.size, self.size, |row, column| self.at(row, column))
    }
}

/// Nothing unless the matrix is positive definite.
pub fn inverse(matrix: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let mut inverse = Symmetric::default();
    let is_definite = super::dense::vectorised(
        #[inline(always)]
        || {
            inverse.fill(matrix.nrows(), |row| (0..=row).map(move |column| matrix[(column, row)]));
            inverse.invert()
        },
    );
    is_definite.then(|| inverse.whole())
}
