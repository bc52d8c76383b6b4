//! Wrong answers that nobody wrote: cargo-mutants' changes to the lines that the reader must write.
//!
//! It only lists them. The proof runs them, since its supervisor knows a hang when it sees one.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use catalogue::Patch;
use catalogue::overlay::Files;
use serde::Deserialize;

use super::platform::Platform;
use crate::tool;

#[derive(Deserialize)]
pub struct Mutant {
    pub file: PathBuf,
    /// Such as `src/timers.rs:9:5: replace < with <= in Timers::pop_due`.
    pub name: String,
    span: Span,
    replacement: String,
}

#[derive(Deserialize)]
struct Span {
    start: Place,
    end: Place,
}

/// Both count from 1.
#[derive(Deserialize)]
struct Place {
    line: usize,
    column: usize,
}

/// The crate in `folder` holds the solution.
pub fn list(folder: &Path, answer: &BTreeMap<PathBuf, Patch>) -> Result<Vec<Mutant>> {
    let mut diff = String::new();
    for (path, Patch { hunks, .. }) in answer {
        write!(diff, "--- a/{0}\n+++ b/{0}\n{hunks}", path.display())?;
    }
    fs::write(folder.join("answer.diff"), diff)?;
    let mut cargo = Platform::Native.cargo("mutants", folder);
    let list = tool::stdout_of(cargo.args(["--list", "--json", "--in-diff", "answer.diff"]))?;
    // With no mutants it prints nothing.
    if list.trim().is_empty() { Ok(Vec::new()) } else { Ok(serde_json::from_str(&list)?) }
}

impl Mutant {
    /// Its name without its place, which an edit to the chapter would change.
    pub fn change(&self) -> &str {
        self.name.split_once(": ").map_or(&self.name, |(_, change)| change)
    }

    pub fn applied_to(&self, solution: &Files) -> Files {
        let (mut files, text) = (solution.clone(), &solution[&self.file]);
        let offset = |place: &Place| {
            let start: usize = text.split_inclusive('\n').take(place.line - 1).map(str::len).sum();
            start + text[start..].chars().take(place.column - 1).map(char::len_utf8).sum::<usize>()
        };
        let (before, after) = (&text[..offset(&self.span.start)], &text[offset(&self.span.end)..]);
        files.insert(self.file.clone(), format!("{before}{}{after}", self.replacement));
        files
    }
}
