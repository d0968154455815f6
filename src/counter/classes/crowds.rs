//! Remembers which isoforms of a crowded gene the last fragments followed. Trying thousands for each takes long.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::{Course, Index};
use super::trim::Trimmed;

/// From this many candidates on, looking them up is quicker than trying them.
pub const CROWD: u32 = 96;
/// All is forgotten at this many courses, which take 20 MB.
const MOST_COURSES: usize = 1 << 20;

/// A locus; then for each read its number of blocks, the stretches of its ends, and its junctions.
type Key = SmallVec<u32, 16>;

#[derive(Default)]
pub struct Crowds {
    /// Parts of `courses`.
    known: FxHashMap<Key, std::ops::Range<usize>>,
    courses: Vec<Course>,
}

impl Crowds {
    /// As [`Index::each_course`].
    #[inline(never)]
    pub fn courses(
        &mut self,
        locus: usize,
        index: &Index,
        segment: usize,
        left: &Trimmed,
        right: Option<&Trimmed>,
    ) -> &[Course] {
        if self.courses.len() + 8 * self.known.len() > MOST_COURSES {
            self.known.clear();
            self.courses.clear();
        }
        let mut key = Key::from([locus as u32]);
        for read in [left].into_iter().chain(right) {
            key.extend([read.blocks.len() as u32, index.stretch_of(read.first), index.stretch_of(read.last)]);
            key.extend(read.blocks.windows(2).flat_map(|pair| [pair[0].end.0, pair[1].start.0]));
        }
        let part = self.known.entry(key).or_insert_with(|| {
            let first = self.courses.len();
            index.each_course(segment, left, right, |course| self.courses.push(course));
            first..self.courses.len()
        });
        &self.courses[part.clone()]
    }
}
