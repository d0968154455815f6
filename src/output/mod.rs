//! Tables and the salmon folder.

pub mod matrix;
pub mod names;
pub mod salmon;
pub mod table;
