//! Counts long reads into the classes, windows and junctions of the `long` model.

mod compare;
mod counter;
mod kind;
mod worker;

pub use counter::LongCounter;
pub use kind::{Company, MIXED, are_long, is_told};
pub use worker::LongWorker;
