//! The manual says what the commands do.

use std::fs;

use crate::support::{Folder, column};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_manual_shows_each_commands_help() {
    let path = format!("{CHECKOUT}/docs/commands.md");
    let manual = fs::read_to_string(&path).unwrap();
    let mut current = manual.clone();
    for source in fs::read_dir(format!("{CHECKOUT}/bin")).unwrap() {
        let command = source.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        let help = Folder::new().output(&format!("{command} --help"));
        assert!(help.contains("\nUsage: ") && help.contains("\nExample"), "{command}");
        let version = Folder::new().output(&format!("{command} --version"));
        assert_eq!(version, format!("{command} {}\n", env!("CARGO_PKG_VERSION")));

        let prompt = format!("$ {command} --help\n");
        let start = current.find(&prompt).unwrap_or_else(|| panic!("{path} lacks {prompt}")) + prompt.len();
        current.replace_range(start..start + current[start..].find("```").unwrap(), &help);
    }
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        return fs::write(&path, &current).unwrap();
    }
    assert!(current == manual, "{path} differs from --help; `UPDATE_MANUAL=1 cargo test manual` rewrites it");
}

#[test]
fn the_manuals_stream_gives_what_it_says() {
    let table = Folder::new().output("sed -n '/^nurd\t/,/^end$/p' \"$NURD/docs/stream.md\" | nurd-solve");
    assert_eq!(column(&table, "expected_count"), [("long".into(), 200.0), ("short".into(), 300.0)].into());
}
