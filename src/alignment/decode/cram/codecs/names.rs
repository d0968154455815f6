//! Read names, stored by how their tokens differ from an earlier name's: section 5 of the codecs specification.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::rans_nx16;
use crate::alignment::decode::cram::framing::{array, until};

// The kinds of token. Each position in a name has a stream for each.
const KIND: u8 = 0;
const STRING: u8 = 1;
const CHARACTER: u8 = 2;
const PADDED_DIGITS: u8 = 3;
const WIDTH: u8 = 4;
const DUPLICATE: u8 = 5;
const DIFFERENT: u8 = 6;
const DIGITS: u8 = 7;
const DELTA: u8 = 8;
const PADDED_DELTA: u8 = 9;
const MATCH: u8 = 10;
const NOTHING: u8 = 11;
const END: u8 = 12;
const KINDS: usize = 16;

const MOST_POSITIONS: usize = 256;
const DANGLING: &str = "a name refers to something that is not there";

#[derive(Clone)]
struct Token {
    text: Range<usize>,
    /// If it is digits.
    value: u32,
}

#[derive(Clone)]
struct Name {
    text: Range<usize>,
    tokens: Range<usize>,
}

/// The other choice is the arithmetic coder.
pub fn uses_rans(packed: &[u8]) -> bool {
    packed.get(8) == Some(&0)
}

/// The names, each ended by a zero byte.
pub fn decode(mut source: &[u8], length: usize) -> Result<Vec<u8>> {
    let (_length, count, [_coder]) = (array::<4>(&mut source)?, array(&mut source)?, array(&mut source)?);
    let count = u32::from_le_bytes(count) as usize;
    ensure!(count <= length, "it has more names than bytes");
    let streams = read_streams(source, count, length)?;
    let mut streams: Vec<[&[u8]; KINDS]> = streams.iter().map(|kinds| kinds.each_ref().map(Vec::as_slice)).collect();
    let (first, positions) = streams.split_first_mut().context(DANGLING)?;

    let (mut text, mut tokens, mut names) = (Vec::with_capacity(length), Vec::new(), Vec::<Name>::with_capacity(count));
    for _ in 0..count {
        let [kind] = array(&mut first[KIND as usize])?;
        ensure!(matches!(kind, DUPLICATE | DIFFERENT) && text.len() <= length, DANGLING);
        let distance = u32::from_le_bytes(array(&mut first[kind as usize])?) as usize;
        let model = names.get(names.len().wrapping_sub(distance)).cloned();
        let (start, first_token) = (text.len(), tokens.len());
        let own_tokens = if kind == DUPLICATE {
            let model = model.context(DANGLING)?;
            text.extend_from_within(model.text);
            model.tokens
        } else {
            read_name(positions, model.map_or(0..0, |model| model.tokens), &mut tokens, &mut text)?;
            first_token..tokens.len()
        };
        names.push(Name { text: start..text.len(), tokens: own_tokens });
        text.push(0);
    }
    Ok(text)
}

/// `model` are the tokens of the name that this one is told against.
fn read_name(
    positions: &mut [[&[u8]; KINDS]],
    mut model: Range<usize>,
    tokens: &mut Vec<Token>,
    text: &mut Vec<u8>,
) -> Result<()> {
    for streams in positions {
        let ([kind], start) = (array(&mut streams[KIND as usize])?, text.len());
        let (before, stream) = (model.next().map(|token| &tokens[token]), &mut streams[kind as usize % KINDS]);
        let mut digits = |value: u32, width: usize| {
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(value);
            text.resize(start + width.saturating_sub(digits.len()), b'0');
            text.extend_from_slice(digits.as_bytes());
            value
        };
        let value = match kind {
            DIGITS => digits(u32::from_le_bytes(array(stream)?), 0),
            PADDED_DIGITS => {
                digits(u32::from_le_bytes(array(stream)?), array::<1>(&mut streams[WIDTH as usize])?[0].into())
            }
            DELTA | PADDED_DELTA => {
                let (before, [delta]) = (before.context(DANGLING)?, array(stream)?);
                digits(before.value.wrapping_add(delta.into()), if kind == DELTA { 0 } else { before.text.len() })
            }
            MATCH => {
                let before = before.context(DANGLING)?;
                text.extend_from_within(before.text.clone());
                before.value
            }
            STRING => {
                text.extend_from_slice(until(stream, 0)?);
                0
            }
            CHARACTER => {
                text.extend(array::<1>(stream)?);
                0
            }
            NOTHING => 0,
            END => return Ok(()),
            _ => bail!("a name has a token of kind {kind}"),
        };
        tokens.push(Token { text: start..text.len(), value });
    }
    bail!("a name has no end")
}

fn read_streams(mut source: &[u8], names: usize, length: usize) -> Result<Vec<[Vec<u8>; KINDS]>> {
    const NEXT_POSITION: u8 = 0x80;
    const COPY: u8 = 0x40;
    let mut positions = Vec::<[Vec<u8>; KINDS]>::new();
    while let Some(&flags) = source.split_off_first() {
        let kind = flags % KINDS as u8;
        if flags & NEXT_POSITION != 0 {
            ensure!(positions.len() < MOST_POSITIONS, "a name has over {MOST_POSITIONS} tokens");
            // Unless the kinds are given, the first name has this one and all others match it.
            let implied = [kind].into_iter().chain(std::iter::repeat(MATCH)).take(names);
            let mut kinds = <[Vec<u8>; KINDS]>::default();
            kinds[KIND as usize].extend(implied);
            positions.push(kinds);
        }
        let stream = if flags & COPY != 0 {
            let [position, kind] = array(&mut source)?.map(usize::from);
            positions.get(position).and_then(|kinds| kinds.get(kind)).context(DANGLING)?.clone()
        } else {
            rans_nx16::decode(rans_nx16::sized(&mut source)?, 0..=length + 4 * names)?
        };
        positions.last_mut().context(DANGLING)?[kind as usize] = stream;
    }
    Ok(positions)
}
