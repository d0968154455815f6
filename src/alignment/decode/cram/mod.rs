//! CRAM 3.0 and 3.1. Each thread has noodles decode whole containers, cut down to what counting needs.

mod codecs;
mod encodings;
mod features;
mod framing;
mod genome;
mod records;
mod reference;
mod selection;
mod series;
mod slice;
mod tag_values;

pub use framing::{Container, Reader, starts};
pub use genome::Genome;
pub use records::{Buffers, Cram};
