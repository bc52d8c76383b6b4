//! Every chapter has examples, and each ends by itself, successfully, having shown something.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use harness::{Chapter, PATIENCE};

use crate::{CATALOGUE, binaries};

/// Some examples measure, which takes a debug build under an emulator a long time.
const LIMIT: Duration = Duration::from_secs(180);

/// The names that cargo gives a chapter's examples.
pub fn of(chapter: &Chapter) -> Result<Vec<String>> {
    let (folder, mut names) = (chapter.folder.join("examples"), Vec::new());
    if folder.is_dir() {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == "rs") || path.join("main.rs").is_file() {
                names.extend(path.file_stem().map(|stem| stem.to_string_lossy().into_owned()));
            }
        }
    }
    names.sort();
    Ok(names)
}

pub fn there_is_one(chapter: &Chapter) -> Result<()> {
    ensure!(!of(chapter)?.is_empty(), "{} has no example", chapter.label());
    Ok(())
}

/// Cargo puts all of a workspace's examples in one folder, where one would replace the other.
pub fn no_two_share_a_name() -> Result<()> {
    let mut seen = HashSet::new();
    for chapter in CATALOGUE.chapters() {
        for name in of(chapter)? {
            let in_root = CATALOGUE.root().join("examples").join(&name);
            let clashes = in_root.is_dir() || in_root.with_extension("rs").is_file();
            ensure!(seen.insert(name.clone()) && !clashes, "two examples are called {name}");
        }
    }
    Ok(())
}

/// The runtime reports no deadlock while the process has a thread that it does not know, and an
/// emulator has one of its own.
pub fn can_end_here(name: &str) -> bool {
    name != "deadlock" || binaries::settings().runner().is_empty()
}

pub fn run(name: &str) -> Result<()> {
    let mut process = binaries::get(name)?.spawn()?;
    let status = process.wait(LIMIT)?;
    ensure!(status.success(), "it ended with {status}:\n{}", process.stderr());
    process.read_line(PATIENCE).context("it showed nothing").map(drop)
}
