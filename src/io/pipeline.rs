//! Reads and writes on one thread while the pool works.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

/// Runs `here` on this thread while `pooled` runs on the pool; with one thread, one after the other.
pub fn alongside<A, B: Send + Default>(here: impl FnOnce() -> A, pooled: impl FnOnce() -> B + Send) -> (A, B) {
    if rayon::current_num_threads() == 1 {
        return (here(), pooled());
    }
    let mut result = B::default();
    let own = rayon::in_place_scope(|scope| {
        scope.spawn(|_| result = pooled());
        here()
    });
    (own, result)
}

/// Formats `items` in parallel, `chunk` at a time, and writes them in order. Only a few chunks are ever held.
pub fn write_chunks(
    mut out: impl Write,
    items: usize,
    chunk: usize,
    format: impl Fn(Range<usize>) -> Vec<u8> + Sync,
) -> io::Result<()> {
    let starts: Vec<usize> = (0..items).step_by(chunk).collect();
    let mut ready: Vec<Vec<u8>> = Vec::new();
    for batch in starts.chunks(4 * rayon::current_num_threads()).chain([&[][..]]) {
        let written;
        (written, ready) = alongside(
            || ready.iter().try_for_each(|bytes| out.write_all(bytes)),
            || batch.par_iter().map(|&start| format(start..items.min(start + chunk))).collect(),
        );
        written?;
    }
    Ok(())
}
