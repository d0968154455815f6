//! Writes a file whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A file that takes its name only once it is complete.
pub struct WholeFile(PathBuf);

impl WholeFile {
    /// Checks that the file can be written, and leaves nothing behind.
    pub fn new(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        ensure!(!is_same(path, Path::new("/dev/stdout")), "{} is where the table goes already", path.display());
        let file = Self(path.into());
        file.draft().with_context(|| file.failure())?;
        Ok(file)
    }

    pub fn write(self, content: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let write = || {
            let Some((mut draft, target)) = self.draft()? else { return content(&mut File::create(&self.0)?) };
            content(draft.as_file_mut())?;
            draft.as_file().sync_all()?;
            draft.persist(target).map(drop).map_err(|failure| failure.error)
        };
        // As text, so that a closed pipe here is not taken for the quiet end of stdout.
        write().map_err(|error| anyhow::anyhow!("{}: {error}", self.failure()))
    }

    /// A hidden file and the path that it will replace; nothing for a pipe or a device, which is written in place.
    fn draft(&self) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
        if self.0.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Ok(None);
        }
        let target = resolved(&self.0)?;
        let draft = hidden(0o666).tempfile_in(target.parent().unwrap_or(&target))?;
        Ok(Some((draft, target)))
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.0.display())
    }
}

/// Makes drafts with the permissions that the umask leaves of `mode`, as for any new file.
pub fn hidden(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".nurd-").permissions(Permissions::from_mode(mode));
    builder
}

/// An absolute path that leads through links, so that a link is not replaced.
pub fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// Whether both paths lead to one regular file. `-` is stdin.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| {
        let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
        path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
    };
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Writes to stdout. If that is a file and writing fails, what was written is cut off again: a table has no last row
/// by which to tell that it is whole.
pub fn to_stdout(content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let before = out.metadata()?;
    content(&mut out).inspect_err(|_| {
        if before.is_file() {
            let _ = out.set_len(before.len()).and_then(|()| out.seek(SeekFrom::End(0)));
        }
    })
}
