//! Joins the two halves of a feature that was cut at the origin of a circular contig.

use rustc_hash::FxHashMap;

use super::limits::MAX_POSITION;
use super::parts::Part;
use crate::reference::{Name, Position, Span};

/// Moves the half after the origin past the contig's end, where GFF3 wants it. `parts` are sorted by id and contig.
pub fn join_at_origin(parts: &mut [Part], lengths: &FxHashMap<Name, u32>) {
    if lengths.is_empty() {
        return;
    }
    for parts in parts.chunk_by_mut(|a, b| (a.id, a.contig) == (b.id, b.contig)) {
        let Some(&length) = lengths.get(&parts[0].contig).filter(|&&length| length <= MAX_POSITION / 2) else {
            continue;
        };
        let whole = Span::new(0, length);
        let Some(gap) = far_side(parts, whole) else { continue };
        for part in parts {
            if part.span == whole {
                part.span = Span { start: gap.end, end: gap.start + length };
            } else if part.span.end <= gap.start {
                part.span = Span { start: part.span.start + length, end: part.span.end + length };
            }
        }
    }
}

/// For parts that reach the origin from both sides, the stretch that they leave out, if it is most of the contig.
fn far_side(parts: &[Part], whole: Span) -> Option<Span> {
    let mut spans: Vec<Span> = parts.iter().map(|part| part.span).filter(|&span| span != whole).collect();
    let is_cut = spans.iter().any(|span| span.start == whole.start) && spans.iter().any(|span| span.end == whole.end);
    if !is_cut || parts.iter().any(|part| part.fault.is_some()) {
        return None;
    }
    spans.sort_unstable();
    let mut gaps = spans.iter().scan(Position(0), |reached, span| {
        let gap = Span { start: *reached, end: span.start.max(*reached) };
        *reached = span.end.max(*reached);
        Some(gap)
    });
    gaps.find(|gap| gap.length() > whole.length() / 2)
}
