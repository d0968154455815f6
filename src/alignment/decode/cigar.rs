//! CIGAR operations to aligned blocks.

use anyhow::{Result, bail, ensure};

use crate::reference::{Position, Span};

/// The operations, in the order of their BAM codes.
pub const OPERATIONS: &[u8; 9] = b"MIDNSHP=X";

/// An operation as BAM holds it: its length times 16, plus its code.
pub type Operation = [u8; 4];

/// Appends the stretches of genome between `N` operations to `blocks`. Returns the bases that it covers.
#[inline]
pub fn walk(cigar: &[Operation], start: Position, blocks: &mut Vec<Span>) -> Result<u64> {
    let mut bases = 0;
    let (mut start, mut end) = (u64::from(start.0), u64::from(start.0));
    let mut close = |start: u64, end: u64| {
        if start < end {
            blocks.push(Span::new(start as u32, end as u32));
        }
    };
    for (index, operation) in cigar.iter().enumerate() {
        let length = u64::from(u32::from_le_bytes(*operation) >> 4);
        match letter(operation) {
            b'M' | b'=' | b'X' => (end, bases) = (end + length, bases + length),
            b'N' if length > 0 => {
                close(start, end);
                (start, end) = (end + length, end + length);
            }
            b'I' => bases += length,
            b'D' => end += length,
            b'S' => {
                let is_hard = |others: &[Operation]| others.iter().all(|other| letter(other) == b'H');
                let left = is_hard(&cigar[..index]);
                ensure!(left || is_hard(&cigar[index + 1..]), "CIGAR has a soft clip that is not at an end");
                bases += length;
            }
            b'H' => ensure!(index == 0 || index + 1 == cigar.len(), "CIGAR has a hard clip that is not at an end"),
            b'N' | b'P' => {}
            _ => bail!("CIGAR has an unknown operation"),
        }
    }
    ensure!(end < u64::from(Position::MAX.0), "CIGAR runs past position {}, the limit", Position::MAX.0 - 1);
    close(start, end);
    Ok(bases)
}

fn letter(operation: &Operation) -> u8 {
    OPERATIONS.get(usize::from(operation[0] & 0xf)).copied().unwrap_or(b'?')
}
