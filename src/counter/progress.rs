//! A line that shows on a terminal how far a long run has come. Logs get nothing.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(250);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress(Option<Mutex<State>>);

struct State {
    records: u64,
    due: Instant,
    is_shown: bool,
}

impl Progress {
    pub fn new() -> Self {
        let state = || Mutex::new(State { records: 0, due: Instant::now() + QUIET_START, is_shown: false });
        Self(io::stderr().is_terminal().then(state))
    }

    pub fn advance(&self, records: u64) {
        let Some(mut state) = self.0.as_ref().map(|state| state.lock().unwrap()) else { return };
        state.records += records;
        if Instant::now() >= state.due {
            (state.due, state.is_shown) = (Instant::now() + INTERVAL, true);
            show(&format!("{:.1} million records read", state.records as f64 / 1e6));
        }
    }

    /// Makes room for a message.
    pub fn clear(&self) {
        if self.0.as_ref().is_some_and(|state| std::mem::take(&mut state.lock().unwrap().is_shown)) {
            show("");
        }
    }
}

fn show(line: &str) {
    let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
}
