//! With the curves held: each isoform's fragments and effective length, and where the other fragments went.

mod depths;
mod estimate;
mod fates;
mod fitter;
mod silent;

pub use fitter::Fitter;
