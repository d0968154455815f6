//! Cuts a container's compression header (section 8.4) down to what counting needs.
//!
//! A kind of value can be left out if it has its blocks to itself, as samtools and htsjdk arrange. Unused tags are
//! struck from the records' lists of tags. Qualities and template lengths must still be read, but from zeros.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use noodles_sam::alignment::record::data::field::Tag;
use rustc_hash::FxHashMap;

use super::framing::{array, bytes, number, put_number, put_sized, size, sized};
use crate::alignment::decode::tags::Tags;

const UNUSED_SERIES: [[u8; 2]; 2] = [*b"QS", *b"TS"];

pub struct Selection {
    /// The compression header for noodles. It asks for no reference, because we embed that.
    pub header: Vec<u8>,
    pub needs_reference: bool,
    /// The blocks that need not be unpacked.
    pub skipped: Vec<i32>,
}

/// Where an encoding takes its data from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Core,
    Block(i32),
}

impl Selection {
    pub fn new(mut source: &[u8]) -> Result<Self> {
        let preserved = sized(&mut source)?;
        let encodings = source;
        let series = read_encodings(sized(&mut source)?, array::<2>)?;
        let tags = read_encodings(sized(&mut source)?, |source| Ok(number(source)?.to_be_bytes()))?;

        let mut users = FxHashMap::<Origin, usize>::default();
        let all = series.iter().map(|(_, origins)| origins).chain(tags.iter().map(|(_, origins)| origins));
        all.flatten().for_each(|&origin| *users.entry(origin).or_default() += 1);
        let mut skipped = Vec::new();
        let mut skip = |origins: &[Origin]| {
            let own = origins.iter().map(|origin| match origin {
                Origin::Block(id) if users[origin] == 1 => Some(*id),
                _ => None,
            });
            own.collect::<Option<Vec<_>>>().map(|own| skipped.extend(own)).is_some()
        };
        for (_, origins) in series.iter().filter(|(key, _)| UNUSED_SERIES.contains(key)) {
            skip(origins);
        }
        let struck =
            tags.iter().filter(|([_, a, b, _], origins)| !Tags::USED.contains(&Tag::new(*a, *b)) && skip(origins));
        let struck: Vec<_> = struck.map(|(key, _)| &key[1..]).collect();

        let (preserved, needs_reference) = rewrite_preserved(preserved, &struck)?;
        let mut header = Vec::new();
        put_sized(&mut header, &preserved);
        header.extend_from_slice(encodings);
        Ok(Self { header, needs_reference, skipped })
    }
}

/// The preservation map without some tags and without the need for a reference, and whether it had that need.
fn rewrite_preserved(mut source: &[u8], struck: &[&[u8]]) -> Result<(Vec<u8>, bool)> {
    let (mut entries, mut count, mut needs_reference) = (b"RR\0".to_vec(), 1, true);
    for _ in 0..size(&mut source)? {
        let key = array(&mut source)?;
        if &key == b"RR" {
            needs_reference = array(&mut source)? != [0];
            continue;
        }
        count += 1;
        entries.extend(key);
        match &key {
            b"RN" | b"AP" => entries.extend(bytes(&mut source, 1)?),
            b"SM" => entries.extend(bytes(&mut source, 5)?),
            b"TD" => {
                let kept = |list: &[u8]| -> Vec<u8> {
                    list.chunks(3).filter(|tag| !struck.contains(tag)).flatten().copied().collect()
                };
                put_sized(&mut entries, &bstr::join([0], sized(&mut source)?.split_str(&[0]).map(kept)));
            }
            _ => bail!("the file is corrupt: its preservation map has the key {:?}", key.as_bstr()),
        }
    }
    let mut map = Vec::new();
    put_number(&mut map, count);
    map.extend(entries);
    Ok((map, needs_reference))
}

fn read_encodings<K>(mut map: &[u8], key: fn(&mut &[u8]) -> Result<K>) -> Result<Vec<(K, Vec<Origin>)>> {
    const BYTE_ARRAY_LEN: i32 = 4;
    let entry = |map: &mut &[u8]| {
        let (key, codec, mut parameters) = (key(map)?, number(map)?, sized(map)?);
        let mut origins = Vec::new();
        if codec == BYTE_ARRAY_LEN {
            for _lengths_then_bytes in 0..2 {
                origins.extend(origin(number(&mut parameters)?, sized(&mut parameters)?)?);
            }
        } else {
            origins.extend(origin(codec, parameters)?);
        }
        origins.dedup();
        Ok((key, origins))
    };
    (0..size(&mut map)?).map(|_| entry(&mut map)).collect()
}

fn origin(codec: i32, mut parameters: &[u8]) -> Result<Option<Origin>> {
    const EXTERNAL: i32 = 1;
    const HUFFMAN: i32 = 3;
    const BYTE_ARRAY_STOP: i32 = 5;
    Ok(match codec {
        EXTERNAL => Some(Origin::Block(number(&mut parameters)?)),
        BYTE_ARRAY_STOP => Some(Origin::Block(bytes(&mut parameters, 1).and_then(|_| number(&mut parameters))?)),
        // A constant.
        HUFFMAN if size(&mut parameters)? == 1 => None,
        _ => Some(Origin::Core),
    })
}
