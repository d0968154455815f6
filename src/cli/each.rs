//! Works on many streams, with a few in memory at a time.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;

/// Each stream is worked on in parallel; a second and a third fill the gaps that its serial steps leave.
const MOST_AT_ONCE: usize = 3;

/// What `work` gives for the index of each path, or the first error in their order.
pub fn each_stream<T: Send + Sync>(paths: &[PathBuf], work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let outcomes: Vec<OnceLock<Result<T>>> = paths.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    // Threads of their own, as rayon's would take up further streams whenever they wait.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(MOST_AT_ONCE) {
            scope.spawn(|| {
                while let index = next.fetch_add(1, Relaxed)
                    && let Some(outcome) = outcomes.get(index)
                {
                    if outcome.get_or_init(|| work(index)).is_err() {
                        next.store(paths.len(), Relaxed);
                    }
                }
            });
        }
    });
    outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
}
