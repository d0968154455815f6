//! One locus: its molecules and cells, their rates, and its likelihood.

pub mod cells;
pub mod fit;
pub mod gc;
pub mod layout;
pub mod rates;
