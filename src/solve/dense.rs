//! Dense vectors and matrices. Each sum has a fixed order, so the width of the instructions changes no result.

use multiversion::multiversion;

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
