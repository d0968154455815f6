//! How a long read's splicing differs from that of an isoform.

/// A junction that lies further off, or a longer piece of a read that is not on the isoform, is other splicing.
pub const WIDEST_SHIFT: u32 = 32;
/// Aligners find longer exons in the noisiest of reads.
pub const LONGEST_MISSED: u32 = 64;

/// In bases. The counter allows for all that an aligner may get wrong, and the model learns what this one did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flaws {
    /// On the nearest isoforms: the widest error at a junction, rounded up to a power of two. On the others: that,
    /// plus the bases by which their errors are greater in sum.
    pub shift: u8,
    /// Of whole exons that the read lacks.
    pub missed: u8,
}

impl Flaws {
    /// As the `length` of a site.
    pub fn packed(self) -> u16 {
        u16::from_le_bytes([self.shift, self.missed])
    }

    pub fn unpacked(length: u16) -> Self {
        let [shift, missed] = length.to_le_bytes();
        Self { shift, missed }
    }
}
