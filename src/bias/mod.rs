//! Counts and levels to global and local curves.

mod curve;

pub use curve::{Axis, GlobalCurve, LocalAxis, LocalCurve};
