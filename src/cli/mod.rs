//! Options, and which step runs when.

mod analysis;
mod arguments;
pub mod command;
mod each;
mod filter;
mod input;
mod merge;
mod pool;
mod report;
mod settings;
mod solve;

pub use analysis::Analysis;
pub use arguments::Arguments;
pub use filter::{Curves, fit};
pub use merge::merge;
pub use pool::pool;
pub use report::{Request, report};
pub use settings::{ModelName, Options, Settings};
pub use solve::{Outputs, solve};
