//! Tables, the salmon folder and the report.

pub mod matrix;
mod names;
pub mod salmon;
pub mod table;
pub mod whole;
