//! CIGAR operations to aligned blocks.

use anyhow::{Result, ensure};
use noodles_sam::alignment::record::cigar::Op;
use noodles_sam::alignment::record::cigar::op::Kind;

use crate::reference::{Position, Span};

/// Appends the stretches of genome between `N` operations to `blocks`. Returns the bases that it covers.
#[inline(always)]
pub fn walk(cigar: impl Iterator<Item = Result<Op>>, start: Position, blocks: &mut Vec<Span>) -> Result<u64> {
    let mut bases = 0;
    let (mut start, mut end) = (u64::from(start.0), u64::from(start.0));
    let mut close = |start: u64, end: u64| {
        if start < end {
            blocks.push(Span::new(start as u32, end as u32));
        }
    };
    for operation in cigar {
        let operation = operation?;
        let length = operation.len().min(u32::MAX as usize) as u64;
        match operation.kind() {
            Kind::Match | Kind::SequenceMatch | Kind::SequenceMismatch => (end, bases) = (end + length, bases + length),
            Kind::Skip if length > 0 => {
                close(start, end);
                (start, end) = (end + length, end + length);
            }
            Kind::Insertion | Kind::SoftClip => bases += length,
            Kind::Deletion => end += length,
            Kind::Skip | Kind::HardClip | Kind::Pad => {}
        }
    }
    ensure!(end < u64::from(Position::MAX.0), "CIGAR runs past position {}, the limit", Position::MAX.0 - 1);
    close(start, end);
    Ok(bases)
}
