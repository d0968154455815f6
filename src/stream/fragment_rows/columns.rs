//! The columns of each kind of row, for the reader and the writer alike.

use crate::data::{Cell, Flaws, Junction, Seen, Site, Window};
use crate::reference::{Direction, Position, Side};
use crate::stream::fields::LARGEST_COUNT;
use crate::stream::lists::Kind;

const COUNT: Kind = Kind::Count(u32::MAX as u64);
pub const TOTAL: Kind = Kind::Count(LARGEST_COUNT);
pub const SEEN: [Seen; 3] = [Seen::Both, Seen::Left, Seen::Right];

/// A column of lists: its name in messages, its kind, and its item for a thing of its row.
pub type Column<T> = (&'static str, Kind, fn(&T) -> u64);

fn one_based(end: Option<Position>) -> u64 {
    end.map_or(0, Position::one_based).into()
}

pub const SITE: [Column<Site>; 6] = [
    ("strand", Kind::Letter("+-"), |site| site.direction as u64),
    ("seen end", Kind::Letter("BLR"), |site| site.seen as u64),
    ("unspliced flag", Kind::Count(1), |site| site.unspliced.into()),
    ("left end", Kind::Position, |site| one_based(site.ends[Side::Left])),
    ("right end", Kind::Position, |site| one_based(site.ends[Side::Right])),
    ("length", Kind::Count(u16::MAX as u64), |site| site.length.into()),
];

pub const LONG_SITE: [Column<Site>; 6] = [
    SITE[0],
    SITE[2],
    SITE[3],
    SITE[4],
    ("shift", Kind::Count(u8::MAX as u64), |site| Flaws::unpacked(site.length).shift.into()),
    ("missed length", Kind::Count(u8::MAX as u64), |site| Flaws::unpacked(site.length).missed.into()),
];

pub const CELL: [Column<Cell>; 7] = [
    ("start", Kind::Position, |cell| cell.start.one_based().into()),
    ("count", COUNT, |cell| cell.ends[Side::Left][Direction::Forward].into()),
    ("count", COUNT, |cell| cell.ends[Side::Left][Direction::Reverse].into()),
    ("count", COUNT, |cell| cell.ends[Side::Right][Direction::Forward].into()),
    ("count", COUNT, |cell| cell.ends[Side::Right][Direction::Reverse].into()),
    ("GC total", TOTAL, |cell| cell.gc[Side::Left]),
    ("GC total", TOTAL, |cell| cell.gc[Side::Right]),
];

pub const WINDOW: [Column<Window>; 5] = [
    ("start", Kind::Position, |window| window.start.one_based().into()),
    ("count", COUNT, |window| window.unspliced[Direction::Forward].into()),
    ("count", COUNT, |window| window.unspliced[Direction::Reverse].into()),
    ("count", COUNT, |window| window.spliced[Direction::Forward].into()),
    ("count", COUNT, |window| window.spliced[Direction::Reverse].into()),
];

pub const JUNCTION: [Column<Junction>; 3] = [
    ("start", Kind::Position, |junction| junction.intron.start.one_based().into()),
    ("length", COUNT, |junction| junction.intron.length().into()),
    ("count", COUNT, |junction| junction.reads.into()),
];

/// Runs a block once for each column, unrolled: the column's kind is then a constant, and its function inlined.
macro_rules! for_each_column {
    ($index:ident in $columns:expr, $body:block) => {
        for_each_column!($index in $columns, $body, 0 1 2 3 4 5 6)
    };
    ($index:ident in $columns:expr, $body:block, $($each:literal)*) => {$(
        let $index: usize = $each;
        if $index < $columns.len() $body
    )*};
}
pub(super) use for_each_column;
