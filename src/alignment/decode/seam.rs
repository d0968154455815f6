//! Mends the records that chunk borders cut, as the chunks pass one by one in the file's order.

use std::sync::{Condvar, Mutex, MutexGuard};

use anyhow::{Result, bail};

use super::source::Chunk;

/// The most bytes in a SAM line or a BAM record.
pub const LARGEST_RECORD: usize = 1 << 24;

/// The whole records at the start of some bytes.
pub struct Whole {
    pub bytes: usize,
    pub records: u64,
}

pub struct Seam {
    state: Mutex<State>,
    turn_passed: Condvar,
}

struct State {
    /// The number of the chunk whose turn it is.
    turn: u64,
    /// What the last chunk held beyond its whole records.
    rest: Vec<u8>,
    records: u64,
    /// No chunk from this one on will pass.
    broken_at: u64,
}

impl Seam {
    /// `rest` and `records` are what reading the header left over and passed.
    pub fn new(rest: Vec<u8>, records: u64) -> Self {
        Self { state: Mutex::new(State { turn: 0, rest, records, broken_at: u64::MAX }), turn_passed: Condvar::new() }
    }

    /// Whether the last chunk that passed ended with a record. In htslib's and STAR's files all do.
    pub fn is_clean(&self) -> bool {
        self.state.lock().unwrap().rest.is_empty()
    }

    fn turn_of(&self, number: u64) -> Option<MutexGuard<'_, State>> {
        let waits = |state: &mut State| state.turn < number && number < state.broken_at;
        Some(self.turn_passed.wait_while(self.state.lock().unwrap(), waits).unwrap())
            .filter(|state| number < state.broken_at)
    }

    /// Waits for the turn of a chunk that was decoded as if it started with a record, and passes it if that was so.
    pub fn confirm(&self, number: u64, records: u64, rest: &[u8]) -> bool {
        let Some(mut state) = self.turn_of(number).filter(|state| state.rest.is_empty()) else { return false };
        state.records += records;
        state.rest.extend_from_slice(rest);
        state.turn += 1;
        self.turn_passed.notify_all();
        true
    }

    /// Waits for a chunk's turn and makes it hold whole records, unless it is the last.
    ///
    /// Returns the number of records before it, or nothing if an earlier chunk has failed.
    pub fn mend(&self, number: u64, chunk: &mut Chunk, whole: fn(&[u8]) -> Whole) -> Result<Option<u64>> {
        let Some(mut state) = self.turn_of(number) else { return Ok(None) };
        let before = state.records;
        chunk.prepend(&state.rest);
        if !chunk.is_last {
            let Whole { bytes, records } = whole(chunk.bytes());
            state.records += records;
            state.rest.clear();
            state.rest.extend_from_slice(&chunk.bytes()[bytes..]);
            if state.rest.len() > LARGEST_RECORD {
                bail!("line {}: it is longer than {LARGEST_RECORD} bytes, the limit", state.records + 1);
            }
            chunk.truncate(bytes);
        }
        state.turn += 1;
        self.turn_passed.notify_all();
        Ok(Some(before))
    }

    /// Releases the threads that wait for a chunk that has failed.
    pub fn break_at(&self, number: u64) {
        let mut state = self.state.lock().unwrap();
        state.broken_at = state.broken_at.min(number);
        self.turn_passed.notify_all();
    }
}
