//! Positions, spans and strands.

use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};

use super::pairs::{Direction, End, Opposites, Sense, Side};

/// A 0-based position on a contig. Adding a length gives a position, and two positions differ by a length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Position(pub u32);

impl Position {
    pub const MAX: Self = Self(u32::MAX);

    /// As files and messages give it.
    #[inline]
    pub fn one_based(self) -> u32 {
        self.0 + 1
    }

    #[inline]
    pub fn saturating_sub(self, length: u32) -> Self {
        Self(self.0.saturating_sub(length))
    }
}

impl Add<u32> for Position {
    type Output = Self;

    #[inline]
    fn add(self, length: u32) -> Self {
        Self(self.0 + length)
    }
}

impl AddAssign<u32> for Position {
    #[inline]
    fn add_assign(&mut self, length: u32) {
        self.0 += length;
    }
}

impl Sub<u32> for Position {
    type Output = Self;

    #[inline]
    fn sub(self, length: u32) -> Self {
        Self(self.0 - length)
    }
}

impl Sub for Position {
    type Output = u32;

    #[inline]
    fn sub(self, earlier: Self) -> u32 {
        self.0 - earlier.0
    }
}

/// A distance along a transcript, from the outer edge of its 3' flank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offset(pub u32);

/// A half-open stretch of a contig.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

impl Span {
    /// From 0-based, half-open numbers.
    #[inline]
    pub fn new(start: u32, end: u32) -> Self {
        Self { start: Position(start), end: Position(end) }
    }

    #[inline]
    pub fn length(self) -> u32 {
        self.end - self.start
    }

    #[inline]
    pub fn contains(self, position: Position) -> bool {
        position.0.wrapping_sub(self.start.0) < self.length()
    }

    /// From the first base of either to the last.
    #[inline]
    pub fn joined(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    #[inline]
    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The number of bases that both have.
    #[inline]
    pub fn overlap(self, other: Self) -> u32 {
        self.end.min(other.end).0.saturating_sub(self.start.max(other.start).0)
    }
}

/// 1-based and closed, as in `101-200`.
impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}-{}", self.start.one_based(), self.end.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strand {
    Forward,
    Reverse,
    Unknown,
}

/// An unknown strand is taken as the forward one.
impl Strand {
    /// Where the first read of a sense or antisense fragment lies.
    #[inline]
    pub fn direction(self, sense: Sense) -> Direction {
        Direction::second_if(sense.is_second() != (self == Self::Reverse))
    }

    #[inline]
    pub fn sense(self, direction: Direction) -> Sense {
        Sense::second_if(direction.is_second() != (self == Self::Reverse))
    }

    #[inline]
    pub fn side(self, end: End) -> Side {
        Side::second_if(end.is_second() != (self == Self::Reverse))
    }

    #[inline]
    pub fn end(self, side: Side) -> End {
        End::second_if(side.is_second() != (self == Self::Reverse))
    }
}
