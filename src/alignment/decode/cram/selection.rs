//! What of a container noodles need not decode.
//!
//! Tags that are unused, or that we read ourselves, are struck from the records' lists of tags. Qualities and template
//! lengths must still be read, but from zeros.

use super::encodings::Encodings;
use super::series::Series;
use super::tag_values::{TagValues, is_used};

const UNUSED_SERIES: [&[u8; 2]; 2] = [b"QS", b"TS"];

pub struct Selection {
    /// The compression header for noodles.
    pub header: Vec<u8>,
    /// The blocks that need not be unpacked.
    pub skipped: Vec<i32>,
}

impl Selection {
    pub fn new(encodings: &Encodings) -> Self {
        let unused = UNUSED_SERIES.iter().filter_map(|name| encodings.own_blocks(encodings.of_series(name)?));
        let (mut skipped, mut struck): (Vec<_>, _) = (unused.flatten().collect(), Vec::new());
        let we_read_tags = TagValues::new(Series { encodings, blocks: &[] }).is_some();
        for (key, encoding) in &encodings.tags {
            match (encodings.own_blocks(encoding), is_used(key, &encodings.tag_lists)) {
                (Some(blocks), false) => skipped.extend(blocks),
                (Some(_), true) if we_read_tags => {}
                _ => continue,
            }
            struck.push(*key);
        }
        Self { header: encodings.to_bytes_without(&struck), skipped }
    }
}
