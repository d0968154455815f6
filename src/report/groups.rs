//! Which group each sample is in.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use crate::output::saved::Saved;
use crate::output::spreadsheet::as_text;

pub struct Groups {
    file: String,
    /// By sample, each with its line.
    groups: FxHashMap<String, (usize, String)>,
}

impl Groups {
    /// The first two columns are a sample and its group. A header names no sample, and so does no harm.
    pub fn read(path: &Path) -> Result<Self> {
        let (saved, mut groups) = (Saved::read(path)?, FxHashMap::default());
        for row in saved.rows() {
            let [sample, group, ..] = row.cells[..] else { continue };
            let (_, earlier) = groups.entry(as_text(sample).into()).or_insert((row.line, group.to_string()));
            ensure!(
                earlier == group,
                "{}: line {}: sample {sample} is in group {earlier} already",
                saved.name,
                row.line
            );
        }
        ensure!(!groups.is_empty(), "{}: no row has a sample and its group, parted by a tab", saved.name);
        Ok(Self { file: saved.name, groups })
    }

    /// A sample's group, and a rank that gives the order of the file.
    pub(super) fn of(&self, sample: &str) -> Result<(usize, &str)> {
        let found = self.groups.get(&*as_text(sample)).filter(|(_, group)| !group.is_empty());
        let (line, group) = found.with_context(|| format!("{} gives no group for sample {sample}", self.file))?;
        // The apostrophe is for spreadsheets.
        Ok((*line, group.strip_prefix('\'').filter(|bare| as_text(bare) == *group).unwrap_or(group)))
    }
}
