//! What all commands share: exit statuses, the common options, and opening input.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

/// Runs a command and maps its outcome to an exit status. A [`lexopt::Error`] is bad usage.
pub fn main(name: &str, help: &str, run: impl FnOnce(lexopt::Parser) -> Result<()>) -> ExitCode {
    let options = || std::env::args_os().skip(1).take_while(|argument| argument != "--");
    let outcome = if options().any(|option| option == "--help" || option == "-h") {
        io::stdout().write_all(help.as_bytes()).map_err(Into::into)
    } else if options().any(|option| option == "--version" || option == "-V") {
        writeln!(io::stdout(), "{name} {}", env!("CARGO_PKG_VERSION")).map_err(Into::into)
    } else {
        run(lexopt::Parser::from_env())
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if error.is::<lexopt::Error>() {
        let usage = help.split("\n\n").find(|paragraph| paragraph.starts_with("Usage:")).unwrap_or_default();
        note(name, format_args!("{error}\n{usage}\nSee `{name} --help`."));
        return ExitCode::from(2);
    }
    note(name, format_args!("{error:#}"));
    ExitCode::FAILURE
}

/// Says something on stderr. A closed stderr is no reason to fail.
pub fn note(name: &str, message: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{name}: {message}\n").as_bytes());
}

/// An error that exits with status 2.
pub fn bad_usage(message: impl Into<String>) -> anyhow::Error {
    lexopt::Error::from(message.into()).into()
}

/// Sizes the thread pool; by default, to the cores that the process may use.
pub fn use_threads(threads: Option<NonZeroUsize>) -> Result<()> {
    let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?)
}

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
            return Err(bad_usage("no input: name a file or pipe one in"));
        }
        // A pipe of the default 64 kB makes its two ends take turns. Files and a refusal are both fine.
        #[cfg(target_os = "linux")]
        if rustix::pipe::fcntl_setpipe_size(io::stdin(), 1 << 20).is_ok() {
            return Ok(Self { name: "stdin".into(), reader: Box::new(WidePipe) });
        }
        Ok(Self { name: "stdin".into(), reader: Box::new(io::stdin()) })
    }
}

/// Stdin, as a pipe that takes a fast writer about a millisecond to fill.
#[cfg(target_os = "linux")]
struct WidePipe;

#[cfg(target_os = "linux")]
impl Read for WidePipe {
    /// Lets an emptied pipe fill. A reader that waits on it must be woken by each small write, at the writer's cost.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = io::stdin().read(buffer)?;
        if (1..buffer.len().min(1 << 15)).contains(&size) {
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        Ok(size)
    }
}
