//! The chapters, read from their manifests, for `cargo lab`, the tests and the book's builder.

mod chapter;
mod diff;
pub mod exercise;
mod hunks;
mod id;
mod moves;
pub mod overlay;
mod pairing;
pub mod sources;
mod stage;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, bail};

pub use crate::chapter::Chapter;
pub use crate::diff::{Diff, File, Pair};
pub use crate::hunks::Patch;
pub use crate::id::ChapterId;
pub use crate::stage::{Stage, StageCheck};

/// Every chapter of one checkout, in order.
#[derive(Clone, Debug)]
pub struct Catalogue {
    root: PathBuf,
    chapters: Vec<Chapter>,
    lessons: HashMap<ChapterId, OnceLock<Diff>>,
}

impl Catalogue {
    /// Reads the checkout that holds the current folder.
    pub fn find() -> Result<Catalogue> {
        let here = env::current_dir()?;
        let root = here.ancestors().find(|folder| folder.join("chapters/support").is_dir());
        Catalogue::read(root.context("run this inside the book's repository")?)
    }

    /// Reads the checkout at `root`.
    pub fn read(root: &Path) -> Result<Catalogue> {
        let mut folders = chapter_folders(&root.join("chapters"))?;
        for steps in Vec::from_iter(folders.iter().map(|(_, _, folder)| folder.join("steps"))) {
            if steps.is_dir() {
                folders.extend(chapter_folders(&steps)?);
            }
        }
        folders.sort();
        let mut chapters = Vec::new();
        for found in folders {
            let context = format!("cannot read {}/Cargo.toml", found.2.display());
            chapters.push(Chapter::read(found, &chapters).context(context)?);
        }
        let lessons = chapters.iter().map(|chapter| (chapter.id, OnceLock::new())).collect();
        Ok(Catalogue { root: root.to_owned(), chapters, lessons })
    }

    /// The top folder of the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The chapters, in order.
    pub fn chapters(&self) -> &[Chapter] {
        &self.chapters
    }

    /// The chapter with this id.
    pub fn get(&self, id: impl Into<ChapterId>) -> Option<&Chapter> {
        let id = id.into();
        self.chapters.iter().find(|chapter| chapter.id == id)
    }

    /// The chapter that `chapter` is a change to.
    pub fn previous(&self, chapter: &Chapter) -> Option<&Chapter> {
        self.get(chapter.previous?)
    }

    /// Whether `file` is held to the one that it came from. The library's files are, only if steps
    /// lead up to them.
    pub fn is_carried(&self, file: &File) -> bool {
        let previous = self.get(file.chapter).and_then(|chapter| self.previous(chapter));
        let has_steps = previous.is_some_and(Chapter::is_step);
        !file.is_manifest() && (file.path.starts_with("chapters") || has_steps)
    }

    /// Finds a chapter by `5`, `05`, `16a`, `level-triggered`, `ch05-level-triggered` or its
    /// folder, in any letter case. The error lists the chapters.
    pub fn lookup(&self, typed: &str) -> Result<&Chapter> {
        let wanted = typed.trim().to_lowercase().replace(['_', ' '], "-");
        let wanted = wanted.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        if let Some(chapter) = self.chapters.iter().find(|chapter| chapter.answers_to(wanted)) {
            return Ok(chapter);
        }
        if let Some(id) = exercise::Id::parse(typed).filter(|_| typed.contains('.')) {
            bail!("{id} is an exercise. Did you mean `cargo lab exercise check {id}`?");
        }
        let list = self.chapters.iter().map(|it| format!("\n  {:>3}  {}", it.id, it.name));
        bail!("there is no chapter {typed:?}; the chapters are:{}", list.collect::<String>())
    }
}

/// The crates in `parent` that are named like `05-level-triggered`, each with its id and its name.
fn chapter_folders(parent: &Path) -> Result<Vec<(ChapterId, String, PathBuf)>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(parent)? {
        let folder = entry?.path();
        let label = folder.file_name().unwrap_or_default().to_string_lossy();
        if let Some((Ok(id), name)) = label.split_once('-').map(|it| (it.0.parse(), it.1))
            && folder.join("Cargo.toml").is_file()
        {
            folders.push((id, name.to_owned(), folder));
        }
    }
    Ok(folders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chapter_is_found_however_it_is_typed() {
        let catalogue = Catalogue::find().unwrap();
        for typed in [
            "1",
            "01",
            "ch1",
            " Blocking\r\n",
            "01-blocking",
            "CH01_Blocking",
            "chapters/01-blocking/",
        ] {
            assert_eq!(catalogue.lookup(typed).unwrap().package, "ch01-blocking", "{typed:?}");
        }
    }

    #[test]
    fn a_wrong_name_lists_the_right_ones() {
        let catalogue = Catalogue::find().unwrap();
        for typed in ["0", "99", "", "support", "02-blocking"] {
            assert!(catalogue.lookup(typed).unwrap_err().to_string().contains(" 1  blocking"));
        }
    }
}
