//! The `fragment` model: a fragment from `s` to `e` on isoform `i` has the rate
//! `θ_i · F(length) · start(i, s) · end(i, e)`. docs/models.md explains it.

mod global;
mod library;
mod local;
mod locus;
mod model;
mod outliers;
mod posterior;
mod protocol;
mod shares;
mod tables;
#[cfg(test)]
mod tests;

pub use library::Library;
