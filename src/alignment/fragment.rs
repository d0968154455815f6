//! What the counters see of an alignment.

use crate::reference::{Direction, Opposites, Position, Span};

/// One aligned read.
#[derive(Clone, Copy, Debug)]
pub struct Read<'a> {
    /// The stretches of genome between introns and long deletions: ascending, at least one, none empty.
    pub blocks: &'a [Span],
    /// Some gaps between the blocks were written as deletions. Only the annotation can tell those from introns.
    pub has_deletions: bool,
    pub reverse: bool,
    /// The second read of a pair; single reads are first reads.
    pub second: bool,
    /// G and C bases in SEQ. This and `bases` are 0 where SEQ is absent or has `=`, and in multi-mapped fragments.
    pub gc: u32,
    pub bases: u32,
}

impl Read<'_> {
    /// From its first aligned base to its last.
    #[inline]
    pub fn span(&self) -> Span {
        Span { start: self.blocks[0].start, end: self.blocks[self.blocks.len() - 1].end }
    }

    /// The aligned base that was sequenced first.
    #[inline]
    pub fn five_prime_end(&self) -> Position {
        let span = self.span();
        std::hint::select_unpredictable(self.reverse, span.end - 1, span.start)
    }

    /// That of its fragment's first read.
    #[inline]
    pub fn direction(&self) -> Direction {
        Direction::second_if(self.reverse != self.second)
    }
}

/// One place where a fragment aligns.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// An index into the annotation's contigs.
    pub contig: usize,
    /// The first read if it is there, else the second.
    pub read: Read<'a>,
    /// The second read, where both are there and lie on one contig.
    pub mate: Option<Read<'a>>,
}

/// Why a fragment is not counted. One rejected record rejects all of it; the greatest reason is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    Long,
    Duplicate,
    QcFailed,
}

/// All that a file says of one sequenced molecule.
#[derive(Clone, Copy, Debug)]
pub struct Fragment<'a> {
    /// Those on annotated contigs, in no fixed order. Mates on two contigs are two places.
    pub places: &'a [Place<'a>],
    pub rejection: Option<Rejection>,
    /// Its flags promise an aligned mate, but the file has none.
    pub orphan: bool,
    /// It is flagged as a duplicate, whether or not that rejects it.
    pub duplicate: bool,
}
