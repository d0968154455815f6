//! Cuts a line at its tabs. Those of 64 bytes are found at once: a search for each would cost more than its field.

use wide::u8x16;

const WINDOW: usize = 64;

pub struct Tabbed<'a> {
    line: &'a [u8],
    /// Of the next field.
    start: usize,
    /// Where the window starts, and a bit for each of its tabs that is still to come.
    window: usize,
    tabs: u64,
}

impl<'a> Tabbed<'a> {
    #[inline(always)]
    pub fn new(line: &'a [u8]) -> Self {
        Self { line, start: 0, window: 0, tabs: tabs_from(line, 0) }
    }

    /// The next one; empty past the last.
    #[inline(always)]
    pub fn field(&mut self) -> &'a [u8] {
        while self.tabs == 0 && self.window + WINDOW < self.line.len() {
            self.window += WINDOW;
            self.tabs = tabs_from(self.line, self.window);
        }
        let end = (self.window + self.tabs.trailing_zeros() as usize).min(self.line.len());
        self.tabs &= self.tabs.wrapping_sub(1);
        self.line.get(std::mem::replace(&mut self.start, end + 1)..end).unwrap_or_default()
    }

    /// The fields that are left, if there are any.
    #[inline(always)]
    pub fn rest(&self) -> Option<&'a [u8]> {
        self.line.get(self.start..)
    }

    /// Whether nothing is left of the line.
    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.start >= self.line.len()
    }
}

#[inline(always)]
fn tabs_from(line: &[u8], start: usize) -> u64 {
    let Some(last) = line.len().checked_sub(WINDOW) else {
        return line.iter().rfold(0, |tabs, &byte| tabs << 1 | u64::from(byte == b'\t'));
    };
    let parts = line[start.min(last)..][..WINDOW].as_chunks().0.iter();
    let tabs = parts.map(|&part| u64::from(u8x16::from_array(part).simd_eq(u8x16::splat(b'\t')).to_bitmask()));
    tabs.rfold(0, |all, part| all << 16 | part) >> start.saturating_sub(last)
}
