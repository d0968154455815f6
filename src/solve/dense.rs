//! Dense vectors and matrices. Each sum has a fixed order, so the width of the instructions changes no result.

use multiversion::multiversion;
use nalgebra::DMatrix;

const LANES: usize = 4;

/// Runs `work` with AVX2 where the processor has it. That reaches only what is inlined into it.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// The length of a vector that holds so many values, and zeros to fill its last register.
pub fn padded(length: usize) -> usize {
    length.next_multiple_of(LANES)
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let [sum] = dots(a, [b]);
    let whole = a.len() / LANES * LANES;
    a[whole..].iter().zip(&b[whole..]).fold(sum, |sum, (a, b)| sum + a * b)
}

/// The dot products of a [`padded`] vector with the starts of several others, whose additions then overlap.
#[inline(always)]
pub fn dots<const N: usize>(a: &[f64], others: [&[f64]; N]) -> [f64; N] {
    let a = a.as_chunks::<LANES>().0;
    let mut chunks = [a; N];
    for other in 0..N {
        chunks[other] = &others[other].as_chunks().0[..a.len()];
    }
    let mut sums = [[0.0; LANES]; N];
    for (index, a) in a.iter().enumerate() {
        for other in 0..N {
            for lane in 0..LANES {
                sums[other][lane] += a[lane] * chunks[other][index][lane];
            }
        }
    }
    // Else the compiler would shuffle the lanes in the loop, to suit the last additions.
    std::hint::black_box(sums).map(|[a, b, c, d]| (a + c) + (b + d))
}

#[inline(always)]
pub fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Adds `factor · vector · vectorᵀ` to a square matrix.
pub fn add_outer(matrix: &mut DMatrix<f64>, factor: f64, vector: &[f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (column, &value) in matrix.as_mut_slice().chunks_exact_mut(vector.len()).zip(vector) {
                if value != 0.0 {
                    add_multiple(column, factor * value, vector);
                }
            }
        },
    )
}

/// The inverse of a symmetric matrix, by the sweep operator. Nothing unless it is positive definite.
pub fn inverse(mut matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let size = matrix.nrows();
    let mut scaled = vec![0.0; size];
    for pivot in 0..size {
        let scale = Some(matrix[(pivot, pivot)]).filter(|&it| it > 0.0)?.sqrt().recip();
        scaled.iter_mut().zip(&matrix.as_slice()[pivot * size..]).for_each(|(scaled, value)| *scaled = value * scale);
        add_outer(&mut matrix, -1.0, &scaled);
        scaled[pivot] = -scale;
        for (other, value) in scaled.iter().enumerate() {
            (matrix[(other, pivot)], matrix[(pivot, other)]) = (value * scale, value * scale);
        }
    }
    Some(-matrix)
}
