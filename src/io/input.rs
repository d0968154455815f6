//! Opens a file or stdin.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result};

const STDIN: &str = "stdin";

/// A file or stdin, with the name that messages give it.
pub struct Input {
    pub name: String,
    pub reader: Box<dyn Read + Send>,
}

impl Input {
    /// Opens a file, or stdin for `-`. A terminal is refused, so that a bare command does not seem to hang.
    pub fn open(path: &Path) -> Result<Self> {
        if path != Path::new("-") {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| name.clone())?;
            return Ok(Self { name, reader: Box::new(file) });
        }
        if io::stdin().is_terminal() {
            return Err(lexopt::Error::from("no input: name a file or pipe one in").into());
        }
        #[cfg(target_os = "linux")]
        if let Ok(pipe) = super::pipe::WidePipe::of_stdin() {
            return Ok(Self { name: STDIN.into(), reader: Box::new(pipe) });
        }
        Ok(Self { name: STDIN.into(), reader: Box::new(io::stdin()) })
    }
}

/// Up to `size` bytes from the start of an input, and the whole input again.
pub fn peek(mut input: Box<dyn Read + Send>, size: usize) -> io::Result<(Vec<u8>, Box<dyn Read + Send>)> {
    let mut start = Vec::new();
    input.by_ref().take(size as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}
