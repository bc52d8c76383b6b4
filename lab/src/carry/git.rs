//! The little that `carry` asks of git.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// A checkout, and the commit from before the edit.
pub struct Git {
    root: PathBuf,
    commit: String,
}

impl Git {
    pub fn open(root: &Path, since: &str) -> Result<Git> {
        let mut git = Git { root: root.to_owned(), commit: String::new() };
        let wanted = format!("{since}^{{commit}}");
        let commit =
            output(git.command("rev-parse").args(["--verify", "--end-of-options", &wanted]));
        git.commit = commit.with_context(|| format!("cannot find commit {since:?}"))?.trim().into();
        Ok(git)
    }

    /// A place inside `.git` for a file that is never committed.
    pub fn private_file(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(output(self.command("rev-parse").args(["--git-path", name]))?.trim_end()))
    }

    /// A file's text at the commit, if it existed then.
    pub fn text_before(&self, path: &Path) -> Result<Option<String>> {
        let path = path.strip_prefix(&self.root)?;
        if output(self.command("ls-tree").args([&self.commit, "--"]).arg(path))?.is_empty() {
            return Ok(None);
        }
        let object = format!("{}:./{}", self.commit, path.display());
        Ok(Some(output(self.command("cat-file").args(["blob", &object]))?.replace("\r\n", "\n")))
    }

    /// The files under `folder` that existed at the commit and are gone now.
    pub fn deleted_under(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut list = self.command("ls-tree");
        list.args(["-rz", "--name-only", &self.commit, "--"]).arg(folder.strip_prefix(&self.root)?);
        let names = output(&mut list)?;
        let paths = names.split_terminator('\0').map(|name| self.root.join(name));
        Ok(paths.filter(|path| !path.exists()).collect())
    }

    /// Applies the change from `base` to `source` to `target`, each of which is a name and a text.
    /// Where they clash, the result holds both between conflict markers.
    pub fn merge(
        &self,
        target: (&Path, &str),
        base: &str,
        source: (&Path, &str),
    ) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let mut merge = self.command("merge-file");
        merge.args(["--stdout", "--diff3"]);
        let versions = [target, (Path::new("before the edit"), base), source];
        for (label, _) in versions {
            merge.arg("-L").arg(label);
        }
        for (index, (_, text)) in versions.into_iter().enumerate() {
            let file = scratch.path().join(index.to_string());
            fs::write(&file, text)?;
            merge.arg(file);
        }
        let output = merge.output()?;
        // The status counts the conflicts, up to 127.
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0..=127)), "git cannot merge: {complaint}");
        Ok(String::from_utf8(output.stdout)?)
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut git = Command::new("git");
        git.arg(subcommand).current_dir(&self.root);
        git
    }
}

/// The number of the first line that opens a conflict.
pub fn first_conflict(text: &str) -> Option<usize> {
    text.lines().position(|line| line.starts_with("<<<<<<< ")).map(|index| index + 1)
}

fn output(git: &mut Command) -> Result<String> {
    let output = git.output().context("cannot start git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?)
}
