//! Names for samples that are known by their files.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

/// Endings that tell what a file is and not whose, from the last one inwards.
const ENDINGS: [&str; 8] = [".gz", ".tsv", ".txt", ".nurd", ".stream", ".results", ".isoforms", ".genes"];

/// Each file's name without its endings. Where names repeat, as in `a/quant.tsv` and `b/quant.tsv`, the parts of the
/// paths that differ.
pub fn of_files(paths: &[PathBuf]) -> Result<Vec<String>> {
    if let Some((_, second)) = first_repeat(paths) {
        bail!("{} is given twice", paths[second].display());
    }
    let parts: Vec<Vec<String>> = paths.iter().map(|path| parts_of(path)).collect();
    let stems: Vec<String> = parts.iter().map(|parts| parts.last().cloned().unwrap_or_default()).collect();
    if first_repeat(&stems).is_none() {
        return Ok(stems);
    }
    let shortest = parts.iter().map(Vec::len).min().unwrap_or(0);
    let all_agree = |part: &dyn Fn(&[String]) -> &String| {
        parts.iter().map(|parts| part(parts)).collect::<FxHashSet<_>>().len() == 1
    };
    let head = (1..shortest).take_while(|&index| all_agree(&|parts| &parts[index - 1])).count();
    let tail = (1..shortest - head).take_while(|&index| all_agree(&|parts| &parts[parts.len() - index])).count();
    let names: Vec<String> = parts.iter().map(|parts| parts[head..parts.len() - tail].join("/")).collect();
    if first_repeat(&names).is_none() {
        return Ok(names);
    }
    Ok(paths.iter().map(|path| path.display().to_string()).collect())
}

/// The indices of the first two items that are equal.
pub fn first_repeat<T: Eq + std::hash::Hash>(items: &[T]) -> Option<(usize, usize)> {
    let mut seen = FxHashMap::default();
    items.iter().enumerate().find_map(|(index, item)| Some((seen.insert(item, index)?, index)))
}

fn parts_of(path: &Path) -> Vec<String> {
    let mut parts: Vec<String> = path.iter().map(|part| part.to_string_lossy().into_owned()).collect();
    if let Some(name) = parts.last_mut() {
        let stem = ENDINGS.iter().fold(name.as_str(), |name, ending| {
            name.strip_suffix(ending).filter(|stem| !stem.is_empty()).unwrap_or(name)
        });
        *name = if stem == "-" { "stdin" } else { stem }.to_string();
    }
    parts
}
