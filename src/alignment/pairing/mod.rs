//! Records to whole fragments.

mod assembler;
mod group;
mod places;
mod waiting;

pub use assembler::Assembler;
pub use places::with_places;
pub use waiting::Waiting;
