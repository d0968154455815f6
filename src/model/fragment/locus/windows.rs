//! Parts the fragments that fit no isoform into an even background, and piles of RNA that the annotation lacks.

use super::cells::Member;
use super::molecules::Background;
use crate::data::Window;
use crate::model::fragment::outliers::{even_density, plausible_with_copies};
use crate::reference::{ByDirection, Direction, Opposites, Position, Span};

/// A stretch of a locus that the same backgrounds cover.
pub struct Region {
    pub span: Span,
    /// The fragments that they can explain.
    pub even: ByDirection<f64>,
}

/// The windows that hold other fragments, and those.
pub type Unknown = Vec<(Position, ByDirection<f32>)>;

/// The regions that hold any fragments. `dna` is in fragments per base.
pub fn regions(member: &Member, backgrounds: &[Background], windows: &[Window], dna: f64) -> (Vec<Region>, Unknown) {
    let mut borders: Vec<_> =
        backgrounds.iter().flat_map(|background| [background.span.start, background.span.end]).collect();
    borders.sort_unstable();
    let first = windows.partition_point(|window| window.start < member.segments[0].span.start);
    let (mut windows, mut regions) = (windows[first..].iter().peekable(), Vec::new());
    // Each window with its width, and whether it lies in an intron.
    let (mut held, mut counts, mut unknown) = (Vec::<(&Window, f64, bool)>::new(), Vec::new(), Unknown::new());
    for segments in member.segments.chunk_by(|_, next| borders.binary_search(&next.span.start).is_err()) {
        let span = Span { start: segments[0].span.start, end: segments[segments.len() - 1].span.end };
        if windows.peek().is_none_or(|window| window.start >= span.end) {
            continue;
        }
        held.clear();
        let (mut intronic_windows, mut intronic_bases) = (0.0, 0.0);
        for segment in segments {
            let (count, length) = (f64::from(segment.windows().count), f64::from(segment.span.length()));
            if !segment.exonic {
                (intronic_windows, intronic_bases) = (intronic_windows + count, intronic_bases + length);
            }
            while let Some(window) = windows.next_if(|window| window.start < segment.span.end) {
                held.push((window, length / count, !segment.exonic));
            }
        }
        let is_transcribed = backgrounds.iter().any(|it| it.gene.is_some() && it.span.contains(span.start));
        let (mut region, first) = (Region { span, even: ByDirection::default() }, unknown.len());
        unknown.extend(held.iter().map(|(window, ..)| (window.start, window.spliced.map(|count| count as f32))));
        for direction in Direction::BOTH {
            let count = |window: &Window| f64::from(window.unspliced[direction]);
            let most = held.iter().map(|it| count(it.0)).fold(0.0, f64::max);
            // Per base; nothing where no window can be a pile, or no intron shows what is even.
            let density = match is_transcribed {
                _ if most <= plausible_with_copies(0.0) => None,
                false => Some(0.5 * dna),
                true => (intronic_windows > 0.0).then(|| {
                    let usual = intronic_bases / intronic_windows;
                    counts.clear();
                    counts.extend(
                        held.iter()
                            .filter(|it| it.2 && count(it.0) > 0.0)
                            .map(|it| (count(it.0) * usual / it.1.max(0.5 * usual)) as f32),
                    );
                    even_density(&mut counts, intronic_windows) / usual
                }),
            };
            for (&(window, width, _), (_, unknown)) in held.iter().zip(&mut unknown[first..]) {
                let mean =
                    density.map(|density| density * width).filter(|&mean| count(window) > plausible_with_copies(mean));
                let even = mean.unwrap_or(if is_transcribed || dna > 0.0 { count(window) } else { 0.0 });
                region.even[direction] += even;
                unknown[direction] += (count(window) - even) as f32;
            }
        }
        regions.push(region);
    }
    unknown.retain(|window| window.1.sum() > 0.0);
    (regions, unknown)
}
