//! Finds where the coverage of a last exon drops, as it does at a poly(A) site before the annotated one.

use super::cells::Member;
use crate::model::assumptions::surprises::{DROP_EVIDENCE, LEAST_CUT, LEAST_DROP, LEAST_KEPT};
use crate::model::fragment::protocol::Protocol;
use crate::reference::{Direction, End, Opposites, Position, Span, Strand};

/// Coverage is compared over these distances on either side: the near one finds a step where more RNA follows it.
const REACHES: [(u32, u32); 2] = [(600, 600), (1200, u32::MAX)];
const MOST_SITES: usize = 3;

/// The fragments' 3' ends along an exon: each cell's far border, from the exon's 5' end, and the ends up to there.
struct Profile(Vec<(u32, f64)>);

impl Profile {
    fn new(member: &Member, exon: Span, strand: Strand, protocol: &Protocol) -> Self {
        let (chances, visibility) = (protocol.directions(strand), protocol.visibility(strand));
        // Single reads may show only 5' ends. Their fragments reach on by about the mean length.
        let is_seen = visibility[strand.side(End::Three)] > 0.5 * visibility[strand.side(End::Five)];
        let (end, shift) = if is_seen { (End::Three, 0) } else { (End::Five, protocol.mean_length as u32) };
        let weight = |direction| (2.0 * chances[direction]).min(1.0);
        let far_border = |position: Position| {
            let cell = member.segment_at(position).cells().around(position);
            shift
                + if strand == Strand::Reverse {
                    exon.end.0.saturating_sub(cell.start.0)
                } else {
                    cell.end - exon.start
                }
        };
        let side = strand.side(end);
        let fine = &member.fine[member.fine.partition_point(|cell| cell.start < exon.start)..];
        let fine = fine.iter().take_while(|cell| cell.start < exon.end);
        let fine = fine.map(|cell| {
            (cell.start, Direction::BOTH.map(|it| weight(it) * f64::from(cell.ends[side][it])).iter().sum())
        });
        let shared = &member.shared_ends[member.shared_ends.partition_point(|end| end.position < exon.start)..];
        let shared = shared.iter().take_while(|end| end.position < exon.end).filter(|end| end.side == side);
        let mut points: Vec<(Position, f64)> =
            fine.chain(shared.map(|end| (end.position, weight(end.direction) * f64::from(end.fragments)))).collect();
        points.retain(|point| point.1 > 0.1);
        if points.iter().map(|point| point.1).sum::<f64>() < 0.25 * DROP_EVIDENCE {
            return Self(Vec::new());
        }
        let mut points: Vec<_> = points.into_iter().map(|(position, ends)| (far_border(position), ends)).collect();
        points.sort_by_key(|point| point.0);
        let mut sum = 0.0;
        for point in &mut points {
            sum += point.1;
            point.1 = sum;
        }
        points.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 = next.1).is_some());
        Self(points)
    }

    fn up_to(&self, border: u32) -> f64 {
        self.0[..self.0.partition_point(|point| point.0 <= border)].last().map_or(0.0, |point| point.1)
    }

    /// As [`Self::up_to`], for borders that ascend: `passed` keeps the number of points up to the last.
    #[inline]
    fn on_to(&self, border: u32, passed: &mut usize) -> f64 {
        *passed += self.0[*passed..].iter().take_while(|point| point.0 <= border).count();
        self.0[..*passed].last().map_or(0.0, |point| point.1)
    }

    /// The deviance of a drop at a border, and the density after it, if the drop is large enough. `at` are the ends up
    /// to the border, and `passed` serves [`Self::on_to`] on both sides of each reach.
    fn drop_at(&self, (border, at): (u32, f64), length: u32, passed: &mut [[usize; 2]; 2]) -> Option<(f64, f64)> {
        let drops = REACHES.into_iter().zip(passed).filter_map(|((back, ahead), [behind, beyond])| {
            let widths = [back.min(border), ahead.min(length - border)];
            let (before, after) =
                (at - self.on_to(border - widths[0], behind), self.on_to(border + widths[1], beyond) - at);
            let [back, ahead] = widths.map(f64::from);
            let density = (before + after) / (back + ahead);
            let term =
                |count: f64, width: f64| if count > 0.0 { count * (count / (density * width)).ln() } else { 0.0 };
            (before / back >= LEAST_DROP * after / ahead)
                .then(|| (2.0 * (term(before, back) + term(after, ahead)), after / ahead))
        });
        drops.filter(|drop| drop.0 >= DROP_EVIDENCE).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Fragments thin out towards an RNA's end, so it lies where they stop standing out from those after it.
    fn last_above(&self, border: u32, density: f64) -> u32 {
        let further = self.0.iter().filter(|point| (border + 1..border + LEAST_CUT).contains(&point.0));
        further.fold(border, |end, &(next, sum)| {
            let mean = density * f64::from(next - end);
            if sum - self.up_to(end) > crate::model::fragment::outliers::plausible(mean) { next } else { end }
        })
    }
}

/// The lengths of a last exon that the coverage suggests in place of its whole.
pub fn kept_lengths(member: &Member, exon: Span, strand: Strand, protocol: &Protocol) -> Vec<u32> {
    let length = exon.length();
    if length < LEAST_KEPT + LEAST_CUT || strand == Strand::Unknown {
        return Vec::new();
    }
    let profile = Profile::new(member, exon, strand, protocol);
    let borders = profile.0.iter().filter(|point| (LEAST_KEPT..=length - LEAST_CUT).contains(&point.0));
    let mut passed = Default::default();
    let mut drops: Vec<_> =
        borders.filter_map(|&point| Some((profile.drop_at(point, length, &mut passed)?, point.0))).collect();
    let mut kept = Vec::new();
    while let Some(&((_, density), border)) =
        drops.iter().max_by(|a, b| a.0.0.total_cmp(&b.0.0)).filter(|_| kept.len() < MOST_SITES)
    {
        kept.push(profile.last_above(border, density));
        // The best drop makes those around it look like drops too. Further ones must stand on their own side of it.
        drops.retain(|&(_, other)| other.abs_diff(border) >= if other < border { REACHES[0].1 } else { LEAST_CUT });
        drops.retain(|&(_, other)| {
            let (from, to) = if other < border { (0, border) } else { (border, length) };
            let density = |from: u32, to: u32| (profile.up_to(to) - profile.up_to(from)) / f64::from(to - from);
            density(from, other) >= LEAST_DROP * density(other, to)
        });
    }
    kept
}
