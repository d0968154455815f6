//! Finds a position among ascending ones.

use wide::u32x4;

use super::coordinates::Position;

/// So many are compared at once.
const NEAR: usize = 16;

pub struct Borders(Box<[u32]>);

impl Borders {
    pub fn new(ascending: impl Iterator<Item = Position>) -> Self {
        Self(ascending.map(|border| border.0).chain([Position::MAX.0; NEAR]).collect())
    }

    /// How many are at or before a position, unless that is far from a `guess`. A search would mispredict its way there.
    #[inline(always)]
    pub fn passed_near(&self, position: Position, guess: usize) -> Option<usize> {
        let first = guess.saturating_sub(NEAR / 2);
        let near = self.0.get(first..)?.first_chunk::<NEAR>()?.as_chunks().0.iter();
        let beyond = near.map(|&it| u32x4::from_array(it).simd_gt(u32x4::splat(position.0)));
        let passed = NEAR - beyond.fold(u32x4::splat(0), |sum, it| sum - it).reduce_add() as usize;
        ((passed < NEAR) & ((passed > 0) | (first == 0))).then_some(first + passed)
    }

    /// The same, where it is known to lie in a range.
    #[inline]
    pub fn passed(&self, position: Position, from: usize, to: usize) -> usize {
        from + self.0[from..to].partition_point(|&border| border <= position.0)
    }

    pub fn count(&self) -> usize {
        self.0.len() - NEAR
    }

    pub fn as_numbers(&self) -> &[u32] {
        &self.0[..self.count()]
    }
}
