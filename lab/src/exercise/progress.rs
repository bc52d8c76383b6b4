//! `work/progress.toml`: what is solved, and how many hints have been shown.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use catalogue::exercise::Id;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::package::replace_file;
use super::work::{COURSE, FORMAT, require_known_format};

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    format: u32,
    /// The id of the exercise that was last started or checked.
    pub latest: Option<String>,
    /// By id. An entry is kept even if this checkout has no such exercise.
    #[serde(default)]
    exercises: BTreeMap<String, Entry>,
    /// The stages of the course, by number.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    stages: BTreeMap<String, Entry>,
    /// By the name of a backup, the entries that its crate had when it was moved aside.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub backups: BTreeMap<String, BTreeMap<String, Entry>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Whether the last check passed.
    pub solved: bool,
    /// Whether `catch-up` took the reader past this stage.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    pub hints: usize,
}

pub struct ProgressFile(pub PathBuf);

impl Entry {
    pub fn is_behind_the_reader(self) -> bool {
        self.solved || self.skipped
    }

    pub fn state(self) -> &'static str {
        match (self.solved, self.skipped) {
            (true, _) => "passed",
            (false, true) => "skipped",
            (false, false) => "not passed",
        }
    }

    /// Counts one more hint as seen, and returns how many have been.
    pub fn reveal(&mut self, hints: usize) -> usize {
        self.hints = self.hints.saturating_add(1).min(hints);
        self.hints
    }
}

impl Progress {
    pub fn of(&self, id: Id) -> Entry {
        self.exercises.get(&id.to_string()).copied().unwrap_or_default()
    }

    pub fn stage(&mut self, number: u32) -> &mut Entry {
        self.stages.entry(number.to_string()).or_default()
    }

    pub fn entry(&mut self, id: Id) -> &mut Entry {
        self.exercises.entry(id.to_string()).or_default()
    }

    /// The entries that are about the crate `work/NAME`: its exercise's, or every stage's.
    pub fn entries_for(&mut self, name: &str) -> impl Iterator<Item = (&String, &mut Entry)> {
        let entries = if name == COURSE { &mut self.stages } else { &mut self.exercises };
        entries.iter_mut().filter(move |(key, _)| name == COURSE || *key == name)
    }

    pub fn record_of(&mut self, name: &str) -> BTreeMap<String, Entry> {
        self.entries_for(name).map(|(key, entry)| (key.clone(), *entry)).collect()
    }
}

impl ProgressFile {
    pub fn read(&self) -> Result<Progress> {
        let path = self.0.display();
        let bytes = match fs::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Progress { format: FORMAT, ..Progress::default() });
            }
            outcome => outcome.with_context(|| format!("cannot read {path}"))?,
        };
        let damaged = |error: toml::de::Error| {
            anyhow!(
                "{path} is damaged: {}\nMend it or delete it. It holds only which exercises are \
                 solved and which hints you have seen; your code is not in it.",
                error.message().trim_end()
            )
        };
        let table: Table = toml::from_slice(&bytes).map_err(damaged)?;
        require_known_format(&table, &self.0)?;
        table.try_into().map_err(damaged)
    }

    /// Reads, changes and replaces the file, as one step for every other run of the lab.
    pub fn update<T>(&self, change: impl FnOnce(&mut Progress) -> T) -> Result<T> {
        let folder = self.0.parent().expect("a file is in a folder");
        let cannot_write = || format!("cannot write {}", self.0.display());
        fs::create_dir_all(folder).with_context(cannot_write)?;
        let lock = File::create(folder.join(".lock")).with_context(cannot_write)?;
        lock.lock()?;

        let mut progress = self.read()?;
        let outcome = change(&mut progress);
        replace_file(&self.0, &toml::to_string(&progress)?)?;
        Ok(outcome)
    }
}
