//! The digits of a weight that the stream holds.

/// Keeps products of weights far from overflow.
pub const LARGEST_WEIGHT: f64 = 1e15;

const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// A weight to four significant digits, at most 15 decimals, and whole from 1,000 up. Rounding again changes nothing.
pub fn rounded(weight: f64) -> f64 {
    let scale = POWERS.into_iter().find(|scale| weight * scale >= 1000.0).unwrap_or(1e15);
    // A cast, because `round` is a library call on baseline x86-64. Weights are not negative.
    (weight.min(LARGEST_WEIGHT) * scale + 0.5) as i64 as f64 / scale
}

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn four_digits_are_kept() {
        for (weight, digits) in [(1.23456, 1.235), (0.000987649, 0.0009876), (0.99996, 1.0), (0.0, 0.0), (1e-20, 0.0)] {
            assert_eq!(rounded(weight), digits);
            assert_eq!(rounded(digits), digits);
        }
    }
}
