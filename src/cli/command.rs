//! What all commands share: exit statuses, messages and threads.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;

/// Freed memory goes back to the system after so long.
const PURGE_MILLISECONDS: std::ffi::c_long = 10;

/// Runs a command and maps its outcome to an exit status. A [`lexopt::Error`] is bad usage.
pub fn main(name: &str, help: &str, run: impl FnOnce(lexopt::Parser) -> Result<()>) -> ExitCode {
    // The allocator's own second of delay would add a quarter to the peak memory.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_MILLISECONDS);
    let options = || std::env::args_os().skip(1).take_while(|argument| argument != "--");
    let outcome = if options().any(|option| option == "--help" || option == "-h") {
        io::stdout().write_all(help.as_bytes()).map_err(Into::into)
    } else if options().any(|option| option == "--version" || option == "-V") {
        writeln!(io::stdout(), "{name} {}", env!("CARGO_PKG_VERSION")).map_err(Into::into)
    } else {
        run(lexopt::Parser::from_env())
    };
    let Err(error) = outcome else {
        // An exit closes the pipe only after it has given all memory back, and the next stage waits for that.
        #[cfg(target_os = "linux")]
        let _ = io::stdout().flush().and_then(|()| Ok(rustix::stdio::dup2_stdout(std::fs::File::open("/dev/null")?)?));
        return ExitCode::SUCCESS;
    };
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
