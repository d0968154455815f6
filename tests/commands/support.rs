//! Runs pipes of the built commands in a scratch folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Runs bash with `pipefail`. The commands and the cargo examples are on PATH, and `$NURD` is the checkout.
    pub fn run(&self, script: &str) -> Outcome {
        let built = Path::new(env!("CARGO_BIN_EXE_nurd-count")).parent().unwrap().display();
        let output = Command::new("bash")
            .args(["-e", "-o", "pipefail", "-c", script])
            .env("PATH", format!("{built}:{built}/examples:{}", std::env::var("PATH").unwrap()))
            .env("NURD", env!("CARGO_MANIFEST_DIR"))
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The stdout of a script that must succeed.
    #[track_caller]
    pub fn output(&self, script: &str) -> String {
        let outcome = self.run(script);
        assert_eq!(outcome.status, 0, "{script}\n{}", outcome.stderr);
        outcome.stdout
    }

    /// Asserts that a script exits with 1, writes nothing and names the cause.
    #[track_caller]
    pub fn refuses(&self, script: &str, cause: &str) {
        let Outcome { status, stdout, stderr } = self.run(script);
        assert_eq!((status, stdout.as_str()), (1, ""), "{script}\n{stderr}");
        assert!(stderr.contains(cause), "{script}: no {cause:?} in {stderr}");
    }
}

/// A numeric column of a table with a header, by the values of its first column. `NA` is NaN.
pub fn column(table: &str, name: &str) -> BTreeMap<String, f64> {
    let mut rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let index = rows.next().unwrap().iter().position(|&title| title == name).unwrap();
    rows.map(|row| (row[0].to_string(), row[index].replace("NA", "NaN").parse().unwrap())).collect()
}

/// The `class`, `cell`, `window` or `junction` rows of a stream with one item in each, as docs/stream.md unpacks them.
pub fn items(stream: &str, kind: &str) -> Vec<Vec<String>> {
    let unpacked = Folder::new().write("s", stream).output("awk -f \"$NURD/examples/swaps/unpack.awk\" s");
    rows(&unpacked, kind).iter().map(|row| row.iter().map(|&it| it.into()).collect()).collect()
}

/// The rows of one kind in a stream, without their first column.
pub fn rows<'a>(stream: &'a str, kind: &str) -> Vec<Vec<&'a str>> {
    let rows = stream.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix('\t'));
    rows.map(|row| row.split('\t').collect()).collect()
}
