//! Counts and levels to global and local curves.

mod curve;
pub mod papers;
mod rounding;
mod three_prime_tag;

pub use curve::{Axis, GlobalCurve, LocalAxis, LocalCurve};
pub use rounding::{LARGEST_WEIGHT, rounded};
pub use three_prime_tag::bins_show_three_prime_tag;
