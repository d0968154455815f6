//! Bytes in and out, whatever they mean.

mod gzip;
mod input;
mod lines;
#[cfg(target_os = "linux")]
mod pipe;
mod pipeline;
mod tabbed;
pub mod whole;

pub use gzip::{inflated, is_gzip};
pub use input::{Input, peek};
pub use lines::{LineChunks, whole_lines};
pub use pipeline::{alongside, write_chunks};
pub use tabbed::Tabbed;
