//! A container's compression header: section 8.4 of the CRAM specification.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::framing::{array, number, put_number, put_sized, size, sized};

/// A tag's two letters and its type.
pub type TagKey = [u8; 3];

/// How one kind of value is stored.
pub enum Encoding {
    Constant(i32),
    /// In the block of this id.
    External(i32),
    /// Strings in a block, each ended by a byte.
    Ended {
        by: u8,
        block: i32,
    },
    /// Strings, as their lengths and their bytes.
    Sized(Box<Encoding>, Box<Encoding>),
    /// In the core block, among the bits of others.
    Bits,
}

pub struct Encodings<'a> {
    pub needs_reference: bool,
    pub substitutions: [u8; 5],
    /// The tags that a record may have.
    pub tag_lists: Vec<&'a [TagKey]>,
    pub series: Vec<([u8; 2], Encoding)>,
    pub tags: Vec<(TagKey, Encoding)>,
    /// How many of those each block holds.
    users: FxHashMap<i32, usize>,
    /// The rest of the preservation map, and the other maps, as they came.
    switches: Vec<([u8; 2], [u8; 1])>,
    maps: &'a [u8],
}

impl Encoding {
    fn read(source: &mut &[u8], may_nest: bool) -> Result<Self> {
        const EXTERNAL: i32 = 1;
        const HUFFMAN: i32 = 3;
        const BYTE_ARRAY_LEN: i32 = 4;
        const BYTE_ARRAY_STOP: i32 = 5;
        let (codec, parameters) = (number(source)?, &mut sized(source)?);
        Ok(match codec {
            EXTERNAL => Self::External(number(parameters)?),
            HUFFMAN if size(parameters)? == 1 => Self::Constant(number(parameters)?),
            BYTE_ARRAY_LEN if may_nest => {
                Self::Sized(Self::read(parameters, false)?.into(), Self::read(parameters, false)?.into())
            }
            BYTE_ARRAY_STOP => Self::Ended { by: array::<1>(parameters)?[0], block: number(parameters)? },
            _ => Self::Bits,
        })
    }

    /// Its blocks, each once. Nothing stands for the core block.
    fn blocks(&self) -> Vec<Option<i32>> {
        let mut blocks = match self {
            Self::Constant(_) => vec![],
            Self::External(block) | Self::Ended { block, .. } => vec![Some(*block)],
            Self::Sized(lengths, bytes) => [lengths.blocks(), bytes.blocks()].concat(),
            Self::Bits => vec![None],
        };
        blocks.dedup();
        blocks
    }
}

impl<'a> Encodings<'a> {
    pub fn read(mut source: &'a [u8]) -> Result<Self> {
        let (preserved, maps) = (&mut sized(&mut source)?, source);
        let series = read_map(sized(&mut source)?, array)?;
        let tags =
            read_map(sized(&mut source)?, |source| number(source).map(i32::to_be_bytes).map(|[_, key @ ..]| key))?;
        let mut users = FxHashMap::default();
        let all = series.iter().map(|(_, encoding)| encoding).chain(tags.iter().map(|(_, encoding)| encoding));
        all.flat_map(Encoding::blocks).flatten().for_each(|block| *users.entry(block).or_default() += 1);

        let (mut needs_reference, mut substitutions, mut tag_lists, mut switches) = (true, [0; 5], vec![], vec![]);
        for _ in 0..size(preserved)? {
            match &array(preserved)? {
                b"RR" => needs_reference = array(preserved)? != [0],
                b"SM" => substitutions = array(preserved)?,
                b"TD" => {
                    tag_lists.extend(sized(preserved)?.split_inclusive(|&byte| byte == 0).map(|it| it.as_chunks().0))
                }
                key @ (b"RN" | b"AP") => switches.push((*key, array(preserved)?)),
                key => bail!("the file is corrupt: its preservation map has the key {:?}", key.as_bstr()),
            }
        }
        Ok(Self { needs_reference, substitutions, tag_lists, series, tags, users, switches, maps })
    }

    pub fn of_series(&self, name: &[u8; 2]) -> Option<&Encoding> {
        self.series.iter().find(|(key, _)| key == name).map(|(_, encoding)| encoding)
    }

    /// An encoding's blocks, if it has them to itself, as samtools and htsjdk arrange. Then it can be read alone.
    pub fn own_blocks(&self, encoding: &Encoding) -> Option<Vec<i32>> {
        encoding.blocks().into_iter().map(|block| block.filter(|block| self.users[block] == 1)).collect()
    }

    /// The header without some tags. It asks for no reference, because we embed that.
    pub fn to_bytes_without(&self, struck: &[TagKey]) -> Vec<u8> {
        let (mut map, mut lists, mut header) = (Vec::new(), Vec::new(), Vec::new());
        put_number(&mut map, self.switches.len() as i32 + 3);
        self.switches.iter().for_each(|([first, second], [value])| map.extend([first, second, value]));
        map.extend([&b"RR\0SM"[..], &self.substitutions, b"TD"].concat());
        for list in &self.tag_lists {
            lists.extend(list.iter().filter(|tag| !struck.contains(tag)).flatten().chain(&[0]));
        }
        put_sized(&mut map, &lists);
        put_sized(&mut header, &map);
        header.extend_from_slice(self.maps);
        header
    }
}

fn read_map<K>(mut map: &[u8], key: fn(&mut &[u8]) -> Result<K>) -> Result<Vec<(K, Encoding)>> {
    (0..size(&mut map)?).map(|_| Ok((key(&mut map)?, Encoding::read(&mut map, true)?))).collect()
}
