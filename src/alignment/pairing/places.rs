//! The records of one fragment to its places.

use std::borrow::Borrow;
use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::best::Records;
use super::mates::join_as_written;
use crate::alignment::fragment::{Fragment, Place, Read};
use crate::alignment::record::{Record, Traits};
use crate::reference::Span;

/// Shows `visit` the fragment that these records, at least one, make up.
///
/// `annotated` gives the annotation's contig for each of the file's.
#[inline(always)]
pub fn with_places(
    records: &[impl Borrow<Record>],
    blocks: &[Span],
    annotated: &[Option<usize>],
    visit: impl FnOnce(Fragment),
) {
    let (one, other): (&Record, &Record) = (records[0].borrow(), records[records.len() - 1].borrow());
    let (first, second) = match records.len() {
        1 if one.places == 1 => (one, None),
        2 if [one, other].iter().all(|it| it.places == 1 && it.has_mate()) && one.contig == other.contig => {
            let (first, second) = select_unpredictable(other.is_second(), (one, other), (other, one));
            (first, Some(second))
        }
        _ => {
            let mut records: Records = records.iter().map(|record| *record.borrow()).collect();
            return with_several_places(&mut records, blocks, annotated, visit);
        }
    };
    let traits = Traits::of_fragment(records);
    let mate = second.map(|second| second.read(blocks));
    let place = annotated[first.contig.index()].map(|contig| Place { contig, read: first.read(blocks), mate });
    visit(Fragment {
        places: place.as_slice(),
        rejection: traits.rejection(),
        duplicate: traits.has(Traits::DUPLICATE),
        orphan: first.has_mate() && second.is_none(),
    });
}

#[inline(never)]
fn with_several_places(
    records: &mut [Record],
    blocks: &[Span],
    annotated: &[Option<usize>],
    visit: impl FnOnce(Fragment),
) {
    let traits = Traits::of_fragment(records);
    let orphan = records.iter().all(|record| record.has_mate() && record.is_second() == records[0].is_second());
    let read = |record: &Record| Read { gc: 0, bases: 0, ..record.read(blocks) };
    let mut places = SmallVec::<Place, 4>::new();
    let mut add = |first: &Record, second: Option<&Record>| {
        if let Some(contig) = annotated[first.contig.index()] {
            places.push(Place { contig, read: read(first), mate: second.map(read) });
        }
    };
    let lone = join_as_written(records, blocks, |first, second| add(first, Some(second)));
    lone.iter().for_each(|record| add(record, None));
    visit(Fragment {
        places: &places,
        rejection: traits.rejection(),
        orphan,
        duplicate: traits.has(Traits::DUPLICATE),
    });
}
