//! The list of chapters, read from their manifests.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use toml::{Table, Value};

/// One folder under `chapters/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chapter {
    /// `5`
    pub number: u32,
    /// `level-triggered`
    pub name: String,
    /// `ch05-level-triggered`, which is also the name of the binary.
    pub package: String,
    /// The manifest's one-line description.
    pub description: String,
    /// The absolute path of `chapters/05-level-triggered`.
    pub folder: PathBuf,
    /// The files that the chapter before lacks, relative to `folder`.
    pub adds: Vec<PathBuf>,
    /// The files that differ from the chapter before, relative to `folder`.
    pub changes: Vec<PathBuf>,
}

/// Every chapter of one checkout, in order.
#[derive(Clone, Debug)]
pub struct Catalogue {
    root: PathBuf,
    chapters: Vec<Chapter>,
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
        let mut chapters = Vec::new();
        for entry in fs::read_dir(root.join("chapters"))? {
            let manifest = entry?.path().join("Cargo.toml");
            if manifest.is_file() {
                let context = || format!("cannot read {}", manifest.display());
                chapters.extend(Chapter::read(&manifest).with_context(context)?);
            }
        }
        chapters.sort_by_key(|chapter| chapter.number);
        Ok(Catalogue { root: root.to_owned(), chapters })
    }

    /// The top folder of the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The chapters, in order.
    pub fn chapters(&self) -> &[Chapter] {
        &self.chapters
    }

    /// The chapter with this number.
    pub fn get(&self, number: u32) -> Option<&Chapter> {
        self.chapters.iter().find(|chapter| chapter.number == number)
    }

    /// Finds a chapter by `5`, `05`, `level-triggered`, `ch05-level-triggered` or its folder, in
    /// any letter case. The error lists the chapters.
    pub fn lookup(&self, typed: &str) -> Result<&Chapter> {
        let wanted = typed.trim().to_lowercase().replace(['_', ' '], "-");
        let wanted = wanted.trim_start_matches("chapters/").trim_end_matches('/');
        if let Some(chapter) = self.chapters.iter().find(|chapter| chapter.answers_to(wanted)) {
            return Ok(chapter);
        }
        let list = self.chapters.iter().map(|it| format!("\n  {:>2}  {}", it.number, it.name));
        bail!("there is no chapter {typed:?}; the chapters are:{}", list.collect::<String>())
    }
}

impl Chapter {
    /// `05-level-triggered`, the name of the chapter's folder.
    pub fn label(&self) -> String {
        format!("{:02}-{}", self.number, self.name)
    }

    fn answers_to(&self, wanted: &str) -> bool {
        let unprefixed = wanted.strip_prefix("ch").unwrap_or(wanted);
        wanted == self.name || unprefixed == self.label() || unprefixed.parse() == Ok(self.number)
    }

    /// `None` for a crate whose folder is not called `NN-name`.
    fn read(manifest: &Path) -> Result<Option<Chapter>> {
        let folder = manifest.parent().expect("a file is in a folder");
        let label = folder.file_name().unwrap_or_default().to_string_lossy();
        let Some((Ok(number), name)) = label.split_once('-').map(|(n, name)| (n.parse(), name))
        else {
            return Ok(None);
        };
        let manifest: Table = fs::read_to_string(manifest)?.parse()?;
        let package = manifest.get("package").context("it has no [package]")?;
        let text = |key| package.get(key).and_then(Value::as_str).map(str::to_owned);
        let files = |key| -> Result<Vec<PathBuf>> {
            let list = package.get("metadata").and_then(|it| it.get("chapter")?.get(key));
            Ok(list.cloned().map(Value::try_into).transpose()?.unwrap_or_default())
        };
        Ok(Some(Chapter {
            number,
            name: name.to_owned(),
            package: text("name").context("the package has no name")?,
            description: text("description").unwrap_or_default(),
            folder: folder.to_owned(),
            adds: files("adds")?,
            changes: files("changes")?,
        }))
    }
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

    #[test]
    fn the_manifest_says_what_a_chapter_adds() {
        let catalogue = Catalogue::find().unwrap();
        let first = catalogue.get(1).unwrap();
        assert!(first.adds.contains(&"src/main.rs".into()));
        assert!(first.changes.is_empty());
    }
}
