//! `cargo lab carry`: merges an edit to one chapter into every later copy of the file, up to `src/`.
//!
//! The edit moves one chapter at a time: what changed in chapter 8 is merged into 9, and what has
//! then changed in 9 is merged into 10. So a conflict is resolved once, where it arises.

mod git;
mod journal;

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::git::{Commit, first_conflict};
use self::journal::{Entry, Journal};
use crate::exercise::package::replace_file;
use crate::{Lab, output, sources};

#[derive(clap::Args)]
pub struct Args {
    /// The chapter that you edited
    chapter: String,
    /// The commit from before the edit
    #[arg(long, value_name = "COMMIT", default_value = "HEAD")]
    since: String,
}

struct Carrier {
    /// Each file that a later chapter has taken, and that chapter's copy of it.
    copies: Vec<(PathBuf, PathBuf)>,
    before: Commit,
    journal: Journal,
    has_news: bool,
    has_conflict: bool,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let chapter = lab.catalogue.lookup(&args.chapter)?;
    // Settled before any file is written, so that the edit cannot change its own route.
    let mut copies = Vec::new();
    for later in lab.catalogue.chapters().iter().filter(|it| it.id > chapter.id) {
        let pairs = lab.catalogue.lesson(later)?.pairs.into_iter();
        let pairs = pairs.filter(|pair| lab.catalogue.is_carried(&pair.new));
        copies.extend(pairs.filter_map(|pair| Some((pair.old?.path, pair.new.path))));
    }
    // The catalogue, git and the report all name a file by its path from the top.
    env::set_current_dir(lab.catalogue.root())?;
    let before = Commit::find(args.since.trim())?;
    let journal = Journal::open(git::private_file("lab-carry.json")?)?;
    let mut carrier = Carrier { copies, before, journal, has_news: false, has_conflict: false };

    carrier.carry_folder(&chapter.folder.strip_prefix(lab.catalogue.root())?.join("src"))?;
    ensure!(!carrier.has_conflict, "resolve the conflicts, then run this command again");
    if !carrier.has_news {
        let out = &mut output::stdout();
        writeln!(out, "Nothing under {}/src has changed since {}.", chapter.label(), args.since)?;
        writeln!(out, "To carry an edit that is committed, add --since HEAD~1.")?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Carrier {
    fn carry_folder(&mut self, folder: &Path) -> Result<()> {
        for name in sources::list(folder)? {
            let path = folder.join(&name);
            match self.before.text_of(&path)? {
                Some(before) if before == sources::read(&path)? => {}
                Some(_) => {
                    let goes_on = !self.copies_of(&path).is_empty();
                    self.carry_on(&path, if goes_on { "is edited" } else { "goes no further" })?;
                }
                None => self.note(&path, "is new: copy it to the chapters that need it"),
            }
        }
        for path in self.before.files.clone() {
            if path.starts_with(folder) && !path.exists() {
                self.note(&path, "is deleted: delete it from the chapters that no longer need it");
            }
        }
        Ok(())
    }

    /// Reports `state` for a file that holds the edit, and takes the edit on to its copies.
    fn carry_on(&mut self, path: &Path, state: &str) -> Result<()> {
        if let Some(line) = first_conflict(&sources::read(path)?) {
            self.note(path, &format!("has a CONFLICT at line {line}; later copies must wait"));
            self.has_conflict = true;
            return Ok(());
        }
        self.note(path, state);
        for copy in self.copies_of(path) {
            let changed = self.merge(path, &copy)?;
            self.carry_on(&copy, if changed { "takes the edit" } else { "needs no change" })?;
        }
        Ok(())
    }

    /// There are several where the book branches.
    fn copies_of(&self, path: &Path) -> Vec<PathBuf> {
        self.copies.iter().filter(|(from, _)| from == path).map(|(_, copy)| copy.clone()).collect()
    }

    /// Merges what has changed in `from` into `into`, and returns whether that changed `into`.
    fn merge(&mut self, from: &Path, into: &Path) -> Result<bool> {
        let (source, target) = (sources::read(from)?, sources::read(into)?);
        if first_conflict(&target).is_some() {
            return Ok(false);
        }
        let base = self.before.text_of(from)?.unwrap_or_default();
        let merge_from = |base| git::merge((into, &target), base, (from, &source));

        let mut result = merge_from(&base)?;
        let mut original = target.clone();
        if let Some(last) = self.journal.get(into).filter(|last| last.base == base) {
            // The target holds an earlier form of this edit, as it was merged or as someone has
            // reworked it since. Only what has changed in the source since then is news.
            let resolved = first_conflict(&last.result).is_some();
            let reworked = target != last.original && first_conflict(&result).is_some();
            if target == last.result || resolved || reworked {
                result = merge_from(&last.source)?;
                original.clone_from(&last.original);
            }
        }
        let changed = result != target;
        if changed {
            replace_file(into, &result)?;
        }
        self.journal.record(into, Entry { base, source, original, result })?;
        Ok(changed)
    }

    fn note(&mut self, path: &Path, what: &str) {
        self.has_news = true;
        // Output that fails must not stop the work halfway.
        let _ = writeln!(output::stdout(), "{} {what}", path.display());
    }
}
