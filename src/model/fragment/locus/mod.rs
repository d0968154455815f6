//! One locus, or a cluster of linked ones: its molecules, cells and classes, their rates, and the likelihood.

pub mod cells;
mod early_ends;
pub mod fit;
mod gc;
pub mod layout;
pub mod molecules;
pub mod rates;
pub mod rows;
mod towers;
mod windows;
