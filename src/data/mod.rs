//! Plain values that the other modules share: counts, fates, curves and estimates.

mod counts;
mod curves;
mod estimates;
mod fates;
mod learned;
mod pool;
mod rounding;

pub use counts::*;
pub use curves::*;
pub use estimates::*;
pub use fates::*;
pub use learned::*;
pub use pool::*;
pub use rounding::*;
