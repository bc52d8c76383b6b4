//! `overlay.toml`: the edits that turn a chapter into a starter, a solution or a wrong answer.

#![allow(missing_docs, reason = "docs/exercises.md gives the format")]

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::Patch;

/// The text of a crate's files, by their paths from its folder.
pub type Files = BTreeMap<PathBuf, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    /// Made first, for the starter and the solution alike.
    #[serde(default)]
    setup: Vec<Edit>,
    pub starter: Failing,
    /// Empty where the chapter itself is the answer.
    #[serde(default)]
    pub solution: Vec<Edit>,
    #[serde(default)]
    pub wrong: Vec<Failing>,
    /// The mutants of the solution that are right answers too, each with the reason.
    #[serde(default)]
    pub harmless: BTreeMap<String, String>,
}

/// A version that must fail, and how.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failing {
    /// The mistake, in a few words.
    #[serde(default)]
    pub name: String,
    /// The check that catches it.
    pub fails: String,
    /// Part of what the reader is then told.
    pub says: String,
    /// Whether a wrong answer is a bad mend of the starter, and not a slip in the solution.
    #[serde(default)]
    from_starter: bool,
    #[serde(default, rename = "edit")]
    pub edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub file: PathBuf,
    /// Replace this text, which occurs once.
    find: Option<String>,
    /// Replace what is between the braces of the item whose heading has this text.
    body_of: Option<String>,
    with: Option<String>,
    /// Add this to the end of the file, or make a file of it.
    append: Option<String>,
}

impl Overlay {
    pub fn starter(&self, chapter: &Files) -> Result<Files> {
        apply(chapter, self.setup.iter().chain(&self.starter.edits))
    }

    pub fn solution(&self, chapter: &Files) -> Result<Files> {
        apply(chapter, self.setup.iter().chain(&self.solution))
    }

    /// The way from the starter to the solution, for each file in which they differ.
    pub fn answer(&self, chapter: &Files) -> Result<BTreeMap<PathBuf, Patch>> {
        let (starter, solution) = (self.starter(chapter)?, self.solution(chapter)?);
        let old = |path: &PathBuf| starter.get(path).map_or("", String::as_str);
        let changed = solution.iter().filter(|(path, new)| old(path) != *new);
        Ok(changed.map(|(path, new)| (path.clone(), Patch::between(old(path), new))).collect())
    }

    pub fn wrong_answer(&self, chapter: &Files, wrong: &Failing) -> Result<Files> {
        let base = if wrong.from_starter { self.starter(chapter) } else { self.solution(chapter) };
        apply(&base?, &wrong.edits)
    }

    /// The edits behind the starter and the solution.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.setup.iter().chain(&self.starter.edits).chain(&self.solution)
    }
}

/// A copy of `files` with these edits made.
pub fn apply<'a>(files: &Files, edits: impl IntoIterator<Item = &'a Edit>) -> Result<Files> {
    let mut files = files.clone();
    for edit in edits {
        let misfit = || format!("overlay.toml does not fit {}", edit.file.display());
        edit.apply(&mut files).with_context(misfit)?;
    }
    Ok(files)
}

impl Edit {
    fn apply(&self, files: &mut Files) -> Result<()> {
        if self.append.is_some() {
            files.entry(self.file.clone()).or_default();
        }
        let text = files.get_mut(&self.file).context("there is no such file")?;
        match (&self.find, &self.body_of, &self.with, &self.append) {
            (Some(old), None, Some(new), None) => patch::replace([text], old, new)?,
            (None, Some(heading), Some(new), None) => patch::replace_body(text, heading, new)?,
            (None, None, None, Some(more)) => text.push_str(more),
            _ => bail!("an edit has `find` and `with`, or `body_of` and `with`, or `append`"),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_that_does_not_fit_says_where_and_why() {
        let files = Files::from([("a.rs".into(), "y".into())]);
        for (edit, cause) in [("find = 'x'\nwith = ''", "occurs 0"), ("find = 'y'", "an edit has")]
        {
            let edit: Edit = toml::from_str(&format!("file = 'a.rs'\n{edit}")).unwrap();
            let message = format!("{:#}", apply(&files, [&edit]).unwrap_err());
            assert!(message.contains("a.rs") && message.contains(cause), "{message}");
        }
    }
}
