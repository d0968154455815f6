//! Records to whole fragments.

mod assembler;
mod best;
mod group;
mod held;
mod leftovers;
mod mates;
mod places;
mod waiting;

pub use assembler::Assembler;
pub use leftovers::Leftovers;
pub use places::with_places;
pub use waiting::Waiting;
