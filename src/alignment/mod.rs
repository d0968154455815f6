//! SAM and BAM to fragments.

mod fragment;

pub use fragment::{Place, Read};
