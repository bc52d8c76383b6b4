//! `overlay.toml`: the edits that turn a chapter into a starter, a solution or a wrong answer.
//!
//! An edit finds its place by text and never by line number, so it survives most changes to the
//! chapter. When it does not, it says so.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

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
    solution: Vec<Edit>,
    #[serde(default)]
    pub wrong: Vec<Failing>,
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

    pub fn wrong_answer(&self, chapter: &Files, wrong: &Failing) -> Result<Files> {
        let base = if wrong.from_starter { self.starter(chapter) } else { self.solution(chapter) };
        apply(&base?, &wrong.edits)
    }

    /// The edits behind the starter and the solution.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.setup.iter().chain(&self.starter.edits).chain(&self.solution)
    }
}

fn apply<'a>(files: &Files, edits: impl IntoIterator<Item = &'a Edit>) -> Result<Files> {
    let mut files = files.clone();
    for edit in edits {
        let misfit = || format!("overlay.toml does not fit {}", edit.file.display());
        edit.apply(&mut files).with_context(misfit)?;
    }
    Ok(files)
}

impl Edit {
    fn apply(&self, files: &mut Files) -> Result<()> {
        if let (None, None, None, Some(more)) =
            (&self.find, &self.body_of, &self.with, &self.append)
        {
            files.entry(self.file.clone()).or_default().push_str(more);
            return Ok(());
        }
        let text = files.get_mut(&self.file).context("there is no such file")?;
        let (place, with) = match (&self.find, &self.body_of, &self.with, &self.append) {
            (Some(old), None, Some(with), None) => (only(text, old)?, with),
            (None, Some(heading), Some(with), None) => (body(text, heading)?, with),
            _ => bail!("an edit has `find` and `with`, or `body_of` and `with`, or `append`"),
        };
        text.replace_range(place, with);
        Ok(())
    }
}

fn only(text: &str, wanted: &str) -> Result<Range<usize>> {
    let places: Vec<_> = text.match_indices(wanted).map(|(start, _)| start).collect();
    ensure!(places.len() == 1, "this occurs {} times, and must once:\n{wanted}", places.len());
    Ok(places[0]..places[0] + wanted.len())
}

/// The lines between an item's braces. rustfmt ends a line with the first brace, and puts the
/// second right under the start of the heading, so there is no need to parse Rust.
fn body(text: &str, heading: &str) -> Result<Range<usize>> {
    let at = only(text, heading)?.start;
    let line = &text[text[..at].rfind('\n').map_or(0, |newline| newline + 1)..];
    let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
    let missing = || format!("`{heading}` has no body on lines of its own");

    let start = at + text[at..].find("{\n").with_context(missing)? + 2;
    ensure!(!text[at..start].contains("}\n") && !text[at..start].contains(";\n"), missing());
    let length = text[start - 1..].find(&format!("\n{indent}}}")).with_context(missing)?;
    Ok(start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "impl A {\n    fn empty() {}\n    fn long(\n        x: u8,\n    ) {\n        \
                          if x {\n            y\n        }\n    }\n}\n";

    fn edited(edit: &str) -> Result<String> {
        let edit: Edit = toml::from_str(&format!("file = 'a.rs'\n{edit}"))?;
        let files = apply(&Files::from([("a.rs".into(), SOURCE.into())]), [&edit])?;
        Ok(files.into_values().collect())
    }

    #[test]
    fn a_body_ends_at_its_own_brace() {
        let text = edited("body_of = 'fn long('\nwith = \"        new\\n\"").unwrap();
        assert!(text.ends_with("        x: u8,\n    ) {\n        new\n    }\n}\n"), "{text}");
    }

    #[test]
    fn an_edit_that_does_not_fit_says_why() {
        for (edit, cause) in [
            ("find = 'gone'\nwith = ''", "occurs 0 times"),
            ("find = 'fn '\nwith = ''", "occurs 2 times"),
            ("body_of = 'fn empty('\nwith = ''", "has no body"),
            ("find = 'y'", "an edit has"),
        ] {
            let message = format!("{:#}", edited(edit).unwrap_err());
            assert!(message.contains("a.rs") && message.contains(cause), "{message}");
        }
    }
}
