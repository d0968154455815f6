//! Tables, the salmon folder and the report.

pub mod matrix;
pub mod names;
pub mod report;
pub mod salmon;
pub mod table;
pub mod whole;
