//! Reads a pipe in a way that holds its writer up least. samtools writes 4 kB at a time, and sets the pace.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::time::Duration;

use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice};

/// The most that Linux gives a user by default. A fast writer fills it in about a millisecond.
const WIDTH: usize = 1 << 20;
const PORTION: usize = WIDTH / 4;
const PAUSE: Duration = Duration::from_micros(200);

/// A pipe is locked while it is copied from. So its pages are first moved to a pipe of our own, which takes no copy.
pub struct WidePipe {
    own: (PipeReader, PipeWriter),
    /// The bytes in that.
    moved: usize,
    was_drained: bool,
}

impl WidePipe {
    /// Fails if stdin is no pipe, or may not be widened.
    pub fn of_stdin() -> io::Result<Self> {
        fcntl_setpipe_size(io::stdin(), WIDTH)?;
        let own = io::pipe()?;
        fcntl_setpipe_size(&own.1, PORTION)?;
        Ok(Self { own, moved: 0, was_drained: false })
    }
}

impl Read for WidePipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.moved == 0 {
            // A reader that waits on an empty pipe must be woken by each small write, at the writer's cost.
            if self.was_drained {
                std::thread::sleep(PAUSE);
            }
            self.moved = splice(io::stdin(), None, &self.own.1, None, PORTION, SpliceFlags::empty())?;
            self.was_drained = self.moved < PORTION / 2;
        }
        let size = if self.moved == 0 { 0 } else { self.own.0.read(buffer)? };
        self.moved -= size;
        Ok(size)
    }
}
