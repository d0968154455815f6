//! Works on many streams, with a few in memory at a time.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};

use crate::io::Input;
use crate::stream::{KnownAnnotation, Stream};

/// Each stream is worked on in parallel; a second and a third fill the gaps that its serial steps leave.
const MOST_AT_ONCE: usize = 3;

/// What `work` gives for each path's index, name and stream, or the first error in their order.
pub fn each_stream<T: Send + Sync>(
    paths: &[PathBuf],
    work: impl Fn(usize, &str, Stream) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let known = KnownAnnotation::default();
    let work = |index: usize| {
        let input = Input::open(&paths[index])?;
        let name = input.name.clone();
        work(index, &name, Stream::read_with(input, &known)?).context(name)
    };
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
