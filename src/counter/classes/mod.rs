//! Counts fragments into the classes, cells, windows and junctions of the `fragment` model.

mod counter;
mod crowds;
mod fits;
mod index;
mod site;
mod tables;
mod trim;
mod worker;

pub use counter::{ClassCounter, Finished};
pub use worker::{ClassWorker, Fit};
