//! The codecs of the CRAM codecs specification that are slow in noodles: it builds a megabyte of tables for each rANS
//! block of order 1, searches for each symbol in version 3.1, and allocates for each token of a name.

mod names;
mod rans;
mod rans_nx16;

use anyhow::{Context, Result, ensure};

use super::framing::Block;

const RANS_4X8: u8 = 4;
const RANS_NX16: u8 = 5;
const NAME_TOKENIZER: u8 = 8;

/// The content of a block, or nothing if it is left to noodles.
pub fn unpack(block: &Block) -> Result<Option<Vec<u8>>> {
    let (packed, size) = (block.packed, block.unpacked_size);
    let content = match block.method {
        _ if size == 0 => return Ok(None),
        RANS_4X8 => rans::decode_4x8(packed, size),
        RANS_NX16 => rans_nx16::decode(packed, size..=size),
        NAME_TOKENIZER if names::uses_rans(packed) => names::decode(packed, size),
        _ => return Ok(None),
    };
    let content = content.context("a CRAM block cannot be unpacked")?;
    ensure!(content.len() == size, "the file is corrupt: a CRAM block has not the size that it states");
    Ok(Some(content))
}
