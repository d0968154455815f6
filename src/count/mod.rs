//! Fragments and genes to counts.

pub mod classes;
