//! Counts and levels to global and local curves.

mod curve;
pub mod papers;
mod rounding;

pub use curve::{Axis, GlobalCurve, LocalAxis, LocalCurve};
pub use rounding::rounded;
