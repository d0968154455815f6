//! Tables and the salmon folder.

pub mod annotation;
pub mod fates;
pub mod matrix;
pub mod names;
pub mod rows;
pub mod salmon;
pub mod saved;
pub mod spreadsheet;
pub mod table;
pub mod tracks;
