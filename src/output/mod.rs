//! Tables, the salmon folder and the report.

pub mod matrix;
mod names;
