//! The little that `carry` asks of git. Every path starts at the current folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tool::stdout_of;

/// The commit from before the edit.
pub struct Commit {
    id: String,
    pub files: Vec<PathBuf>,
}

impl Commit {
    pub fn find(name: &str) -> Result<Commit> {
        let id = git(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        let id = id.with_context(|| format!("cannot find commit {name:?}"))?.trim().to_owned();
        let names = git(&["ls-tree", "-rz", "--name-only", &id])?;
        Ok(Commit { id, files: names.split_terminator('\0').map(PathBuf::from).collect() })
    }

    /// A file's text, if it existed then.
    pub fn text_of(&self, path: &Path) -> Result<Option<String>> {
        if !self.files.iter().any(|file| file == path) {
            return Ok(None);
        }
        let object = format!("{}:./{}", self.id, path.display());
        Ok(Some(git(&["cat-file", "blob", &object])?.replace("\r\n", "\n")))
    }
}

/// A place inside `.git` for a file that is never committed.
pub fn private_file(name: &str) -> Result<PathBuf> {
    Ok(git(&["rev-parse", "--git-path", name])?.trim_end().into())
}

/// Applies the change from `base` to `source` to `target`, each of which is a name and a text.
/// Where they clash, the result holds both between conflict markers.
pub fn merge(target: (&Path, &str), base: &str, source: (&Path, &str)) -> Result<String> {
    let (scratch, mut merge) = (tempfile::tempdir()?, Command::new("git"));
    merge.args(["merge-file", "--stdout", "--diff3"]);
    let versions = [target, (Path::new("before the edit"), base), source];
    for (number, (label, text)) in (1..).zip(versions) {
        let file = scratch.path().join(number.to_string());
        fs::write(&file, text)?;
        merge.arg("-L").arg(label).arg(file);
    }
    let output = merge.output()?;
    // The status counts the conflicts, up to 127.
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(matches!(output.status.code(), Some(0..=127)), "git cannot merge: {complaint}");
    Ok(String::from_utf8(output.stdout)?)
}

/// The number of the first line that opens a conflict.
pub fn first_conflict(text: &str) -> Option<usize> {
    text.lines().position(|line| line.starts_with("<<<<<<< ")).map(|index| index + 1)
}

fn git(args: &[&str]) -> Result<String> {
    stdout_of(Command::new("git").args(args))
}
