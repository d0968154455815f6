//! What the names of a fragment's records have in common.

use memchr::memchr;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A hash of a name within its read group, and the number of the suffix that was left out of it.
#[inline(always)]
pub fn hash(name: &[u8], read_group: &[u8]) -> (u64, u8) {
    let (stem, suffix) = split_suffix(name);
    (if read_group.is_empty() { xxh3_64(stem) } else { xxh3_64_with_seed(stem, xxh3_64(read_group)) }, suffix)
}

/// Splits off what the names of mates may differ by: `.1`, `/1`, ` 1`, or the ` 1:N:0:ACGT` of a whole FASTQ title.
#[inline(always)]
fn split_suffix(name: &[u8]) -> (&[u8], u8) {
    let number = |kind: u8, digit: &u8| 2 * kind + digit - b'0';
    match (name, memchr(b' ', name).map(|space| name.split_at(space))) {
        (_, Some((stem, [_, digit @ (b'1' | b'2'), b':', b'N' | b'Y', b':', ..]))) => (stem, number(3, digit)),
        (_, Some(([stem @ .., b'.' | b'/', digit @ (b'1' | b'2')], _))) => (stem, number(4, digit)),
        ([stem @ .., b'.', digit @ (b'1' | b'2')], _) => (stem, number(0, digit)),
        ([stem @ .., b'/', digit @ (b'1' | b'2')], _) => (stem, number(1, digit)),
        ([stem @ .., b' ', digit @ (b'1' | b'2')], _) => (stem, number(2, digit)),
        _ => (name, 0),
    }
}
