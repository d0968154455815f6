//! The rANS format of CRAM 3.1, with its stripes, runs and packed bits: section 3 of the codecs specification.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};

use super::rans::{self, MOST_BITS, Table, Tables, for_each_symbol};
use crate::alignment::decode::cram::framing::{array, bytes};

const ORDER_1: u8 = 1;
const STATES_32: u8 = 4;
const STRIPED: u8 = 8;
const NO_LENGTH: u8 = 16;
const PLAIN: u8 = 32;
const RUNS: u8 = 64;
const PACKED: u8 = 128;

const BAD_LENGTH: &str = "a length in it is impossible";

/// A number of up to 32 bits in groups of seven, the highest first.
pub fn number(source: &mut &[u8]) -> Result<usize> {
    let mut number = 0u32;
    loop {
        let [byte] = array(source)?;
        number = number << 7 | u32::from(byte & 0x7f);
        if byte < 0x80 {
            return Ok(number as usize);
        }
    }
}

pub fn sized<'a>(source: &mut &'a [u8]) -> Result<&'a [u8]> {
    let size = number(source)?;
    bytes(source, size)
}

fn length_up_to(source: &mut &[u8], most: usize) -> Result<usize> {
    Some(number(source)?).filter(|&length| length <= most).context(BAD_LENGTH)
}

/// `lengths` are those that the content may have; if it states none, it has the first.
pub fn decode(mut source: &[u8], lengths: RangeInclusive<usize>) -> Result<Vec<u8>> {
    let source = &mut source;
    let [flags] = array(source)?;
    let has = |flag: u8| flags & flag != 0;
    let length = if has(NO_LENGTH) { *lengths.start() } else { number(source)? };
    ensure!(lengths.contains(&length), BAD_LENGTH);
    if has(STRIPED) {
        return decode_stripes(source, length);
    }
    let (mut alphabet, mut packed_length) = (None, length);
    if has(PACKED) {
        let [symbols] = array(source)?;
        (alphabet, packed_length) = (Some(bytes(source, symbols.into())?), length_up_to(source, length)?);
    }
    let (mut runs, mut coded_length) = (None, packed_length);
    if has(RUNS) {
        let twice_size = length_up_to(source, 2 * (length + 258))?;
        coded_length = length_up_to(source, length)?;
        runs = Some(match twice_size % 2 {
            0 => decode_entropy(sized(source)?, flags & STATES_32, twice_size / 2)?,
            _ => bytes(source, twice_size / 2)?.to_vec(),
        });
    }
    let mut content = match has(PLAIN) || coded_length == 0 {
        true => bytes(source, coded_length)?.to_vec(),
        false => decode_entropy(source, flags, coded_length)?,
    };
    if let Some(runs) = runs {
        content = expand_runs(&content, &runs, packed_length)?;
    }
    if let Some(alphabet) = alphabet {
        content = unpack_bits(&content, alphabet, length)?;
    }
    ensure!(content.len() == length, BAD_LENGTH);
    Ok(content)
}

fn decode_stripes(source: &mut &[u8], length: usize) -> Result<Vec<u8>> {
    let [stripes] = array(source)?.map(usize::from);
    let sizes = (0..stripes).map(|_| number(source)).collect::<Result<Vec<_>>>()?;
    let mut content = vec![0; length];
    for (stripe, size) in sizes.into_iter().enumerate() {
        let (packed, own) = (bytes(source, size)?, length.saturating_sub(stripe).div_ceil(stripes));
        ensure!(packed.first().is_none_or(|flags| flags & STRIPED == 0), "its stripes are striped");
        let places = content.iter_mut().skip(stripe).step_by(stripes);
        places.zip(decode(packed, own..=own)?).for_each(|(place, byte)| *place = byte);
    }
    Ok(content)
}

fn decode_entropy(mut source: &[u8], flags: u8, length: usize) -> Result<Vec<u8>> {
    let (tables, bits) = if flags & ORDER_1 == 0 {
        let alphabet = read_alphabet(&mut source)?;
        let frequencies = alphabet.iter().map(|&symbol| Ok((symbol, number(&mut source)?))).collect::<Result<_>>()?;
        (Tables::Order0(scaled(frequencies, MOST_BITS)?.into()), MOST_BITS)
    } else {
        let [layout] = array(&mut source)?;
        let bits = u32::from(layout >> 4);
        if layout & 1 == 0 {
            (read_order_1(&mut source, bits)?, bits)
        } else {
            let size = length_up_to(&mut source, 257 * 257 * 3)?;
            (read_order_1(&mut &decode_entropy(sized(&mut source)?, 0, size)?[..], bits)?, bits)
        }
    };
    match flags & STATES_32 {
        0 => rans::decode::<4, true>(source, &tables, bits, length),
        _ => rans::decode::<32, true>(source, &tables, bits, length),
    }
}

fn read_alphabet(source: &mut &[u8]) -> Result<Vec<u8>> {
    let mut alphabet = Vec::new();
    for_each_symbol(source, |symbol, _| {
        alphabet.push(symbol);
        Ok(())
    })?;
    Ok(alphabet)
}

fn read_order_1(source: &mut &[u8], bits: u32) -> Result<Tables> {
    let alphabet = read_alphabet(source)?;
    let mut tables = Vec::with_capacity(alphabet.len());
    for &before in &alphabet {
        let (mut symbols, mut frequencies) = (alphabet.iter(), Vec::new());
        while let Some(&symbol) = symbols.next() {
            match number(source)? {
                0 => symbols.by_ref().take(array::<1>(source)?[0].into()).for_each(drop),
                count => frequencies.push((symbol, count)),
            }
        }
        tables.push((before, scaled(frequencies, bits)?));
    }
    Ok(Tables::Order1(tables))
}

/// Frequencies are stored with a total of a smaller power of two.
fn scaled(mut frequencies: Vec<(u8, usize)>, bits: u32) -> Result<Table> {
    let total: usize = frequencies.iter().map(|(_, count)| count).sum();
    let shift = bits.saturating_sub(total.next_power_of_two().ilog2());
    frequencies.iter_mut().for_each(|(_, count)| *count <<= shift);
    Table::new(&frequencies)
}

/// `runs` lists the symbols that have runs, and then each run's further length.
fn expand_runs(symbols: &[u8], mut runs: &[u8], length: usize) -> Result<Vec<u8>> {
    let ([listed], mut has_runs) = (array(&mut runs)?, [false; 256]);
    let listed = bytes(&mut runs, if listed == 0 { 256 } else { listed.into() })?;
    listed.iter().for_each(|&symbol| has_runs[usize::from(symbol)] = true);
    let mut content = Vec::with_capacity(length);
    for &symbol in symbols {
        let end = content.len() + 1 + if has_runs[usize::from(symbol)] { number(&mut runs)? } else { 0 };
        ensure!(end <= length, BAD_LENGTH);
        content.resize(end, symbol);
    }
    Ok(content)
}

fn unpack_bits(packed: &[u8], alphabet: &[u8], length: usize) -> Result<Vec<u8>> {
    fn unpack<const PER_BYTE: usize>(packed: &[u8], alphabet: &[u8]) -> Vec<u8> {
        let bits = 8 / PER_BYTE;
        let symbol = |byte: usize, at: usize| alphabet.get((byte >> (at * bits)) % (1 << bits)).copied().unwrap_or(0);
        let meanings: [[u8; PER_BYTE]; 256] = std::array::from_fn(|byte| std::array::from_fn(|at| symbol(byte, at)));
        packed.iter().map(|&byte| meanings[usize::from(byte)]).collect::<Vec<_>>().into_flattened()
    }
    let mut content = match alphabet.len() {
        1 => vec![alphabet[0]; length],
        2 => unpack::<8>(packed, alphabet),
        3..=4 => unpack::<4>(packed, alphabet),
        5..=16 => unpack::<2>(packed, alphabet),
        0 if length == 0 => Vec::new(),
        symbols => bail!("it packs {symbols} symbols into bits"),
    };
    content.truncate(length);
    Ok(content)
}
