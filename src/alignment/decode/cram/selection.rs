//! What of a container counting can do without.
//!
//! Unused tags are struck from the records' lists of tags. Qualities and template lengths must still be read, but
//! from zeros.

use noodles_sam::alignment::record::data::field::Tag;

use super::encodings::{Encodings, TagKey};
use crate::alignment::decode::tags::Tags;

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
        for (key, encoding) in encodings.tags.iter().filter(|(key, _)| !is_used(key, &encodings.tag_lists)) {
            if let Some(blocks) = encodings.own_blocks(encoding) {
                skipped.extend(blocks);
                struck.push(*key);
            }
        }
        Self { header: encodings.to_bytes_without(&struck), skipped }
    }
}

fn is_used(key: &TagKey, lists: &[&[TagKey]]) -> bool {
    let tag = |key: &TagKey| Tag::new(key[0], key[1]);
    let lacks_nh = |list: &&[TagKey]| list.contains(key) && list.iter().all(|it| tag(it) != Tag::ALIGNMENT_HIT_COUNT);
    Tags::USED.contains(&tag(key)) || (Tags::USED_WITHOUT_NH.contains(&tag(key)) && lists.iter().any(lacks_nh))
}
