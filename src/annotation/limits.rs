//! The largest annotation that is read.

pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The last base that SAM can address.
pub const MAX_POSITION: u32 = i32::MAX as u32;
pub const MAX_EXONS: usize = 10_000;
pub const MAX_ISOFORM_LENGTH: u32 = 50_000_000;
