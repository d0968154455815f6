//! The rANS coder of both CRAM versions, and the frequency tables of 3.0: section 2 of the codecs specification.

use anyhow::{Context, Result, ensure};

use crate::alignment::decode::cram::framing::{array, bytes, size};

pub const MOST_BITS: u32 = 12;

/// The frequencies of the symbols that follow one symbol or, at order 0, of all.
pub struct Table {
    symbols: [u8; 1 << MOST_BITS],
    /// Each symbol's first slot, and its number of slots.
    slots: [(u16, u16); 256],
}

impl Table {
    const EMPTY: Self = Self { symbols: [0; _], slots: [(0, 0); _] };

    pub fn new(frequencies: &[(u8, usize)]) -> Result<Self> {
        let (mut table, mut first) = (Self::EMPTY, 0);
        for &(symbol, count) in frequencies {
            table.symbols.get_mut(first..first + count).context("its frequencies exceed their total")?.fill(symbol);
            table.slots[usize::from(symbol)] = (first as u16, count as u16);
            first += count;
        }
        Ok(table)
    }
}

pub enum Tables {
    Order0(Box<Table>),
    /// Each with the symbol that it follows.
    Order1(Vec<(u8, Table)>),
}

/// Calls `visit` on each symbol of a list, in which a run of neighbours is given by its length.
pub fn for_each_symbol(source: &mut &[u8], mut visit: impl FnMut(u8, &mut &[u8]) -> Result<()>) -> Result<()> {
    let ([mut symbol], mut run) = (array(source)?, 0);
    loop {
        visit(symbol, source)?;
        let next = symbol.checked_add(1);
        if run > 0 {
            (symbol, run) = (next.context("a run of symbols is too long")?, run - 1);
            continue;
        }
        let before = symbol;
        [symbol] = array(source)?;
        if symbol <= before {
            return Ok(());
        } else if Some(symbol) == next {
            [run] = array(source)?;
        }
    }
}

pub fn decode_4x8(mut source: &[u8], length: usize) -> Result<Vec<u8>> {
    let read_table = |source: &mut &[u8]| {
        let mut frequencies = Vec::new();
        for_each_symbol(source, |symbol, source| size(source).map(|count| frequencies.push((symbol, count))))?;
        Table::new(&frequencies)
    };
    let ([order], _sizes) = (array(&mut source)?, bytes(&mut source, 8)?);
    let tables = if order == 0 {
        Tables::Order0(read_table(&mut source)?.into())
    } else {
        let mut tables = Vec::new();
        for_each_symbol(&mut source, |symbol, source| read_table(source).map(|table| tables.push((symbol, table))))?;
        Tables::Order1(tables)
    };
    decode::<4, false>(source, &tables, MOST_BITS, length)
}

/// `N` states take turns, and each is refilled by a byte or, if `WIDE`, by two. Frequencies add up to `1 << bits`.
pub fn decode<const N: usize, const WIDE: bool>(
    mut source: &[u8],
    tables: &Tables,
    bits: u32,
    length: usize,
) -> Result<Vec<u8>> {
    ensure!(bits <= MOST_BITS, "its frequencies have {bits} bits");
    let mut states = [0; N];
    states.iter_mut().try_for_each(|state| array(&mut source).map(|bytes| *state = u32::from_le_bytes(bytes)))?;
    let mut read = 0;
    let mut step = |state: &mut u32, table: &Table| {
        let slot = *state & ((1 << bits) - 1);
        let symbol = table.symbols[slot as usize % table.symbols.len()];
        let (first, count) = table.slots[usize::from(symbol)];
        let rest = u32::from(count).wrapping_mul(*state >> bits).wrapping_add(slot).wrapping_sub(first.into());
        // Whether a state needs more cannot be predicted, so there is no branch on it.
        let byte = |at: usize| source.get(at).copied().unwrap_or(0);
        let next = [byte(read), byte(read + 1)];
        let (taken, word) = match WIDE {
            true => (2 * u32::from(rest < 1 << 15), u16::from_le_bytes(next)),
            false => (u32::from(rest < 1 << 23) + u32::from(rest < 1 << 15), u16::from_be_bytes(next)),
        };
        *state = rest << (8 * taken) | u32::from(word) >> (16 - 8 * taken);
        read += taken as usize;
        symbol
    };
    let mut out = vec![0; length];
    match tables {
        Tables::Order0(table) => {
            let (rounds, rest) = out.as_chunks_mut::<N>();
            rounds.iter_mut().for_each(|round| *round = std::array::from_fn(|turn| step(&mut states[turn], table)));
            rest.iter_mut().zip(&mut states).for_each(|(symbol, state)| *symbol = step(state, table));
        }
        // Each state has a stretch of its own, and the last one the rest too.
        Tables::Order1(tables) => {
            let (mut after, mut last, stretch) = ([&Table::EMPTY; 256], [0; N], length / N);
            tables.iter().for_each(|(symbol, table)| after[usize::from(*symbol)] = table);
            for offset in 0..stretch {
                for turn in 0..N {
                    last[turn] = step(&mut states[turn], after[usize::from(last[turn])]);
                    out[turn * stretch + offset] = last[turn];
                }
            }
            for symbol in &mut out[N * stretch..] {
                last[N - 1] = step(&mut states[N - 1], after[usize::from(last[N - 1])]);
                *symbol = last[N - 1];
            }
        }
    }
    Ok(out)
}
