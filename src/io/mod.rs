//! Bytes in and out, whatever they mean.

mod gzip;
mod input;
mod pipeline;
pub mod whole;

pub use gzip::inflated;
pub use input::Input;
pub use pipeline::{alongside, write_chunks};
