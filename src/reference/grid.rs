//! How coarsely fragments are counted. Counting and solving must agree on this, so it is part of the stream's format.

use super::coordinates::{Position, Span};
use super::pairs::{BySide, Opposites, Side};

/// Bases ignored at each end of a read, where aligners run past splice sites.
pub const TRIM: u32 = 3;
/// How far a trimmed end may overrun an isoform.
pub const FLANK: u32 = 93;
/// Longer fragments fit nothing: short-read sequencers do not amplify them.
pub const LONGEST_FRAGMENT: usize = 1200;
/// The borders of the zones that distances from a fragment's end to the isoform's are counted in. Negative ones overrun.
pub const TIP_ZONES: [i32; 14] = [-((FLANK + TRIM) as i32), -64, -32, -16, -8, -3, 0, 1, 3, 6, 12, 24, 48, NEAR_TIP];
pub const NEAR_TIP: i32 = 96;
/// Well below the spread of any library's fragment lengths.
pub const LENGTH_STEP: i32 = 16;
pub const EXON_CELL: u32 = 24;
const INTRON_CELL: u32 = 8192;
/// Away from the tips, the global curve hardly changes over this distance.
const STRETCH: u32 = 512;
/// About the size of a small RNA, which an intron of a few kb can then be seen to hold.
const WINDOW: u32 = 512;
/// A single read's chance depends on the room that it leaves its fragment, counted in these steps up to a limit.
const ROOM_STEP: i32 = 48;
pub const AMPLE_ROOM: i32 = 16 * ROOM_STEP;

/// The steps in which the ends of long reads are counted.
pub mod long {
    /// For 3' ends, and for 5' ends this near to an isoform's: sequencing blurs an end by about as much.
    pub const FINE_STEP: u32 = 8;
    pub const NEAR_TIP: u32 = 160;
    /// For other 5' ends, whose chance hardly changes over this distance.
    pub const COARSE_STEP: u32 = 64;
    /// For reads that fit only unspliced RNA, of which only the gene matters.
    pub const UNSPLICED_STEP: u32 = 512;
    pub const LENGTH_STEP: u32 = 10;
}

/// The stretch between two neighbouring exon borders of a locus.
#[derive(Clone, Copy)]
pub struct Segment {
    pub span: Span,
    pub exonic: bool,
}

/// A span cut into even pieces. Their number is odd, which makes the cuts the same from either side.
#[derive(Clone, Copy)]
pub struct Pieces {
    span: Span,
    pub count: u32,
}

impl Pieces {
    pub fn new(span: Span, width: u32) -> Self {
        Self { span, count: (span.length() / width) | 1 }
    }

    /// Where a piece starts.
    #[inline]
    pub fn cut(self, index: u32) -> Position {
        let (length, count) = (u64::from(self.span.length()), u64::from(self.count));
        self.span.start + ((2 * u64::from(index) * length + count) / (2 * count)) as u32
    }

    #[inline]
    pub fn around(self, position: Position) -> Span {
        if self.count == 1 { self.span } else { self.piece(self.index_of(position)) }
    }

    #[inline]
    pub fn piece(self, index: u32) -> Span {
        Span { start: self.cut(index), end: self.cut(index + 1) }
    }

    /// The piece that holds a position of the span.
    pub fn index_of(self, position: Position) -> u32 {
        let middle = 2 * u64::from(position - self.span.start) + 1;
        (middle * u64::from(self.count) / (2 * u64::from(self.span.length()))) as u32
    }
}

impl Segment {
    pub fn cells(self) -> Pieces {
        Pieces::new(self.span, if self.exonic { EXON_CELL } else { INTRON_CELL })
    }

    /// What a class knows of its anchor: the end that it always has.
    pub fn stretches(self) -> Pieces {
        Pieces::new(self.span, if self.exonic { STRETCH } else { INTRON_CELL })
    }

    pub fn windows(self) -> Pieces {
        Pieces::new(self.span, WINDOW)
    }
}

/// The positions that no isoform tells from that of a fragment's end.
pub struct Zone {
    position: Position,
    side: Side,
    /// How far the end may move away from the fragment's middle, and towards it.
    outwards: i32,
    inwards: i32,
}

impl Zone {
    #[inline]
    pub fn new(position: Position, side: Side, within: Span) -> Self {
        let slack = BySide::new(position - within.start, within.end - 1 - position).map(|bases| bases as i32);
        Self { position, side, outwards: slack[side], inwards: slack[side.opposite()] }
    }

    /// Takes in an isoform: the distance to its tip on this side and, for a single read, to its other tip.
    #[inline]
    pub fn narrow(&mut self, to_tip: i32, room: Option<i32>) {
        if to_tip >= NEAR_TIP {
            self.outwards = self.outwards.min(to_tip - NEAR_TIP);
        } else {
            let zone = TIP_ZONES.partition_point(|&border| border <= to_tip);
            self.outwards = self.outwards.min(to_tip - TIP_ZONES[zone - 1]);
            self.inwards = self.inwards.min(TIP_ZONES[zone] - 1 - to_tip);
        }
        match room {
            Some(room @ ..AMPLE_ROOM) => {
                self.inwards = self.inwards.min(room % ROOM_STEP);
                self.outwards = self.outwards.min(ROOM_STEP - 1 - room % ROOM_STEP);
            }
            Some(room) => self.inwards = self.inwards.min(room - AMPLE_ROOM),
            None => {}
        }
    }

    #[inline]
    pub fn middle(&self) -> Position {
        let step_in = (self.inwards - self.outwards).div_euclid(2);
        Position(self.position.0.wrapping_add_signed(if self.side == Side::Left { step_in } else { -step_in }))
    }

    pub fn width(&self) -> i32 {
        self.outwards + self.inwards + 1
    }
}
