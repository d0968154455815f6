//! `exp` and `ln` in plain arithmetic, to about ten digits. In a loop they compile to vector instructions of any width, and give
//! the same bytes with each. One at a time, the standard library's are faster.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const MANTISSA: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: u64 = f64::MAX_EXP as u64 - 1;
/// Added to a small number, it leaves the nearest whole one in the lowest bits.
const WHOLE: f64 = (3u64 << (MANTISSA - 1)) as f64;

/// Arguments beyond ±700 count as that.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let x = if x > -700.0 { x } else { -700.0 };
    let x = if x < 700.0 { x } else { 700.0 };
    let twos = x * LOG2_E + WHOLE;
    let rest = x - (twos - WHOLE) * LN_2;
    let (square, pair) = (rest * rest, |first: f64, second: f64| first.recip() + rest * second.recip());
    let (low, high) = (pair(1.0, 1.0) + square * pair(2.0, 6.0), pair(24.0, 120.0) + square * pair(720.0, 5040.0));
    let series = low + square * square * (high + square * square * 40320f64.recip());
    series * f64::from_bits(twos.to_bits().wrapping_add(BIAS) << MANTISSA)
}

/// Of a positive number; 0 gives -709.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let twos = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> MANTISSA;
    let near_one = f64::from_bits(x.to_bits().wrapping_sub(twos.wrapping_sub(BIAS) << MANTISSA));
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let square = ratio * ratio;
    let (fourth, pair) = (square * square, |odd: f64| odd.recip() + square * (odd + 2.0).recip());
    let series = pair(1.0) + fourth * (pair(5.0) + fourth * pair(9.0));
    2.0 * ratio * series + (f64::from_bits(WHOLE.to_bits() + twos) - (WHOLE + BIAS as f64)) * LN_2
}
