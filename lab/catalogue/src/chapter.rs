//! One chapter, as its folder's name and its manifest describe it.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::{Table, Value};

use crate::ChapterId;

/// `[package.metadata.chapter]`. CONTRIBUTING.md explains each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    from: Option<String>,
    behaves_like: Option<u32>,
    skips: Vec<String>,
    page: Option<String>,
    adds: Vec<PathBuf>,
    changes: Vec<PathBuf>,
}

/// One folder under `chapters/`, or under a chapter's `steps/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chapter {
    /// `5`, or `16a`
    pub id: ChapterId,
    /// `level-triggered`
    pub name: String,
    /// `ch05-level-triggered`, which is also the name of the binary.
    pub package: String,
    /// The absolute path of `chapters/05-level-triggered`.
    pub folder: PathBuf,
    /// The chapter that this one is a change to.
    pub previous: Option<ChapterId>,
    /// The chapter whose flags this one's server takes, and whose checks it passes. That is the
    /// chapter itself, unless it is a step or a branch.
    pub behaves_like: u32,
    /// The tests of the suite that do not apply to it, such as `costs::idle_costs_nothing`.
    pub skips: Vec<String>,
    /// The files that are new in it, relative to `folder`.
    pub adds: Vec<PathBuf>,
    /// The files that differ from the ones that they came from, relative to `folder`.
    pub changes: Vec<PathBuf>,
    page: Option<String>,
    /// The packages in its `[dependencies]`.
    pub(crate) dependencies: Vec<String>,
}

impl Chapter {
    /// `05-level-triggered`, the name of the chapter's folder.
    pub fn label(&self) -> String {
        format!("{}-{}", self.id.padded(), self.name)
    }

    /// The page of the book that teaches its diff. A chapter with steps opens with a page of its
    /// own name, and teaches its own diff on another, after them.
    pub fn page(&self) -> String {
        self.page.clone().unwrap_or_else(|| format!("{}.md", self.label()))
    }

    /// Whether it has a letter.
    pub fn is_step(&self) -> bool {
        self.id.letter.is_some()
    }

    /// Whether its lesson is the finished runtime, in the checkout's own `src/`.
    pub fn is_runtime(&self) -> bool {
        self.id == 16.into()
    }

    pub(crate) fn answers_to(&self, wanted: &str) -> bool {
        let bare = wanted.strip_prefix("ch").unwrap_or(wanted);
        wanted == self.name || bare == self.label() || bare.parse().ok() == Some(self.id)
    }

    pub(crate) fn read(
        (id, name, folder): (ChapterId, String, PathBuf),
        earlier: &[Chapter],
    ) -> Result<Chapter> {
        let manifest: Table = fs::read_to_string(folder.join("Cargo.toml"))?.parse()?;
        let package = manifest.get("package").context("it has no [package]")?;
        let settings = package.get("metadata").and_then(|it| it.get("chapter")).cloned();
        let Settings { from, behaves_like, skips, page, adds, changes } =
            settings.map(Value::try_into).transpose()?.unwrap_or_default();

        let previous = match &from {
            Some(from) => {
                let found = earlier.iter().find(|chapter| chapter.answers_to(from));
                Some(found.with_context(|| format!("{from:?} is not an earlier chapter"))?)
            }
            None => earlier.last(),
        };
        let inherits = previous.filter(|_| id.letter.is_some() || from.is_some());
        let behaves_like = behaves_like.or(inherits.map(|it| it.behaves_like)).unwrap_or(id.number);
        let package = package.get("name").and_then(Value::as_str);
        let dependencies = manifest.get("dependencies").and_then(Value::as_table);
        Ok(Chapter {
            id,
            name,
            package: package.context("the package has no name")?.to_owned(),
            folder,
            previous: previous.map(|previous| previous.id),
            behaves_like,
            skips,
            adds,
            changes,
            page,
            dependencies: dependencies.into_iter().flat_map(Table::keys).cloned().collect(),
        })
    }
}
