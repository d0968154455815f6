//! Remembers which isoforms of a crowded gene the last fragments fitted. Trying thousands for each takes long.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fits::Fits;
use super::index::{Course, Index, Match};
use super::trim::Trimmed;
use crate::reference::grid::{AMPLE_ROOM, NEAR_TIP, TIP_ZONES};
use crate::reference::{BySide, Opposites, Position, Side};

/// From this many candidates on, looking them up is quicker than trying them.
pub const CROWD: u32 = 48;
/// All is forgotten at about this size.
const MOST_BYTES: usize = 8 << 20;

/// A locus; then for each read its number of blocks, the stretches of its ends, and its junctions.
type Key = SmallVec<u32, 16>;

#[derive(Default)]
pub struct Crowds {
    known: FxHashMap<Key, SmallVec<Crowd, 1>>,
    courses: Vec<Course>,
    words: Vec<u32>,
}

/// The isoforms that fit. Fragments of one key follow the same ones, and shift all their margins alike.
struct Crowd {
    /// One that is followed, and the ranges of its margins in which no other starts or ceases to fit.
    witness: Option<(Course, [Range<i32>; 3])>,
    /// Parts of `courses` and `words`.
    courses: Range<usize>,
    words: Range<usize>,
}

impl Crowds {
    /// The few fitting courses that stand for all in the rounding of a site, and all as [`Fits::encode`] gives them. The
    /// reads are as for [`Index::each_course`].
    #[inline(never)]
    pub fn find(
        &mut self,
        (locus, index, segment): (usize, &Index, usize),
        (left, right): (&Trimmed, Option<&Trimmed>),
        ends: BySide<Position>,
    ) -> (&[Course], &[u32]) {
        let Self { known, courses, words } = self;
        if size_of_val(&courses[..]) + size_of_val(&words[..]) + known.len() * size_of::<(Key, Crowd)>() > MOST_BYTES {
            known.clear();
            courses.clear();
            words.clear();
        }
        let (mut key, is_pair) = (Key::from([locus as u32]), right.is_some());
        for read in [left].into_iter().chain(right) {
            key.extend([read.blocks.len() as u32, index.stretch_of(read.first), index.stretch_of(read.last)]);
            key.extend(read.blocks.windows(2).flat_map(|pair| [pair[0].end.0, pair[1].start.0]));
        }
        let crowds = known.entry(key).or_default();
        let holds = |(course, ranges): &(Course, [Range<i32>; 3])| {
            ranges.iter().zip(course.at(ends).margins(is_pair)).all(|(range, margin)| range.contains(&margin))
        };
        let found = crowds.iter().position(|crowd| crowd.witness.as_ref().is_none_or(holds)).unwrap_or_else(|| {
            let (mut all, first) = (Vec::new(), (courses.len(), words.len()));
            index.each_course(segment, left, right, |course| all.push((course, course.at(ends))));
            let witness = all.first().map(|&(course, _)| (course, ranges(&all, is_pair)));
            all.retain(|(_, fit)| fit.fits(is_pair));
            Fits::encode(all.iter().map(|(_, fit)| fit.isoform), words);
            courses.extend(deputies(&all, is_pair));
            crowds.push(Crowd { witness, courses: first.0..courses.len(), words: first.1..words.len() });
            crowds.len() - 1
        });
        (&courses[crowds[found].courses.clone()], &words[crowds[found].words.clone()])
    }
}

/// Of the first one's margins.
fn ranges(all: &[(Course, Match)], is_pair: bool) -> [Range<i32>; 3] {
    let (own, mut ranges) = (all[0].1.margins(is_pair), [const { i32::MIN..i32::MAX }; 3]);
    for (_, fit) in all {
        for ((range, own), margin) in ranges.iter_mut().zip(own).zip(fit.margins(is_pair)) {
            match own - margin {
                zero if margin >= 0 => range.start = range.start.max(zero),
                zero => range.end = range.end.min(zero),
            }
        }
    }
    ranges
}

/// The first; one of each strand; those of the least and the most length; and one for each tip that can bound a zone.
fn deputies(all: &[(Course, Match)], is_pair: bool) -> impl Iterator<Item = Course> {
    let (mut chosen, mut strands) = (Vec::new(), 0);
    for (rank, (_, fit)) in all.iter().enumerate() {
        chosen.extend((strands & 1 << fit.strand as u8 == 0).then_some(rank));
        strands |= 1 << fit.strand as u8;
    }
    let least = |of: &dyn Fn(&Match) -> Option<i32>| {
        all.iter().zip(0..).filter_map(|(it, rank)| Some((of(&it.1)?, rank))).min()
    };
    chosen.extend([1, -1].into_iter().filter_map(|sign| Some(least(&|fit| Some(sign * fit.length))?.1)));
    // The nearest tip is overrun by at most its flank.
    let reach = if is_pair { NEAR_TIP } else { AMPLE_ROOM } - TIP_ZONES[0];
    for side in Side::BOTH {
        let Some((nearest, _)) = least(&|fit| Some(fit.to_tip[side])) else { break };
        let mut is_taken = vec![false; reach as usize];
        for (rank, (_, fit)) in all.iter().enumerate() {
            let is_taken = is_taken.get_mut((fit.to_tip[side] - nearest) as usize);
            chosen.extend(is_taken.is_some_and(|is_taken| !std::mem::replace(is_taken, true)).then_some(rank));
        }
        chosen.extend(least(&|fit| Some(fit.to_tip[side]).filter(|to_tip| to_tip - nearest >= reach)).map(|it| it.1));
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen.into_iter().map(|rank| all[rank].0)
}
