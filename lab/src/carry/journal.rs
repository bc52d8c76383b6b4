//! What earlier runs of `carry` have merged.
//!
//! Git alone cannot tell. Edit a line, carry it, and edit it again before committing: both copies
//! now differ from the commit in different ways, which looks like a conflict and is not one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The four texts of the last merge into one file.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The earlier chapter's file before the edit.
    pub base: String,
    /// The earlier chapter's file with the edit.
    pub source: String,
    /// This file before any form of the edit reached it.
    pub original: String,
    /// This file after the merge.
    pub result: String,
}

pub struct Journal {
    path: PathBuf,
    entries: BTreeMap<PathBuf, Entry>,
}

impl Journal {
    pub fn open(path: PathBuf) -> Result<Journal> {
        let mut entries = BTreeMap::new();
        if path.exists() {
            let advice = || format!("cannot read {}; it is safe to delete", path.display());
            entries = serde_json::from_slice(&fs::read(&path)?).with_context(advice)?;
        }
        Ok(Journal { path, entries })
    }

    pub fn get(&self, file: &Path) -> Option<&Entry> {
        self.entries.get(file)
    }

    pub fn record(&mut self, file: &Path, entry: Entry) -> Result<()> {
        self.entries.insert(file.to_owned(), entry);
        super::replace_file(&self.path, &serde_json::to_string(&self.entries)?)
    }
}
