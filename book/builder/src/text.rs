//! What every directive needs: a file's text, and a way to report what is wrong with it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub fn read(folder: &Path, file: &str) -> Result<String> {
    fs::read_to_string(folder.join(file)).with_context(|| format!("cannot read {file}"))
}

/// In order. A folder that is not there has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten() {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

/// Fails with every problem at once, so that an author needs one run to see them all.
pub fn report(problems: &[String]) -> Result<()> {
    ensure!(problems.is_empty(), "the book has problems:\n  {}", problems.join("\n  "));
    Ok(())
}
