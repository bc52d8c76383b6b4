//! A chapter's exercises, from the same files that `cargo lab exercise` reads.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use catalogue::{Chapter, Stage};
use pulldown_cmark::{Options, Parser, html};
use serde::Deserialize;

use crate::text::read;

/// The tag that opens a set of hints.
pub const HINTS: &str = "<script type=\"text/html\">";

#[derive(Deserialize)]
pub struct Manifest {
    pub title: String,
    kind: String,
    difficulty: u8,
    #[serde(default)]
    hints: Vec<String>,
}

pub struct Exercise {
    pub folder: PathBuf,
    /// The 2 of exercise 6.2.
    number: u32,
    pub manifest: Manifest,
    task: String,
}

/// The section that holds them all, heading included. A chapter without exercises has none.
pub fn section(root: &Path, of: &Chapter) -> Result<String> {
    let (chapter, mut text) = (of.id, String::new());
    for Exercise { number, manifest, task, .. } in of_chapter(of)? {
        let Manifest { title, kind, difficulty, hints } = manifest;
        let hints = folded_hints(&hints);
        let id = format!("{chapter}.{number}");
        write!(
            text,
            "<section class=\"exercise\">\n\n### {id} {title} {{#exercise-{chapter}-{number}}}\n\n\
             <p class=\"kind\">{kind} · difficulty {difficulty} of 3</p>\n\n{task}\n\n\
             ```sh\ncargo lab exercise start {id}\ncargo lab exercise check {id}\n```\n\n\
             {hints}</section>\n\n"
        )?;
    }
    let stages = Stage::read_all(root).unwrap_or_default();
    let course = stages.iter().find(|it| chapter == it.number.into()).map_or(String::new(), |it| {
        let (number, title) = (it.number, &it.title);
        format!(
            "These change our code. To grow a server of your own, take [the course](course.md), \
             where this chapter is [stage {number}, *{title}*](stages.md#stage-{number}).\n\n"
        )
    });
    Ok(if text.is_empty() { text } else { format!("## Exercises\n\n{course}{text}") })
}

/// The specification of every stage of the course.
pub fn stages(root: &Path) -> Result<String> {
    let mut text = String::new();
    for stage in Stage::read_all(root)? {
        let (number, title, hints) = (stage.number, &stage.title, folded_hints(&stage.hints));
        let body = stage.text(|check| format!("{} ([Why]({}))", check.does, check.section));
        write!(text, "## {number}. {title} {{#stage-{number}}}\n\n{body}\n{hints}")?;
    }
    Ok(text)
}

/// Each inside the one before, so that they open one at a time.
///
/// mdBook's search shows any text but a script's, so they travel in one, which pages.js unpacks.
fn folded_hints(hints: &[String]) -> String {
    let mut folds = String::new();
    for (number, hint) in (1..).zip(hints) {
        let count = hints.len();
        folds += &format!("<details class=\"hint\"><summary>Hint {number} of {count}</summary>");
        html::push_html(&mut folds, Parser::new_ext(hint, Options::ENABLE_SMART_PUNCTUATION));
    }
    folds += &"</details>".repeat(hints.len());
    format!("{HINTS}{folds}</script>\n\n")
}

pub fn first(chapter: &Chapter) -> Result<Option<Exercise>> {
    Ok(of_chapter(chapter)?.into_iter().find(|exercise| exercise.number == 1))
}

/// In order. Each is a folder with a name like `6.2-lost-edge`.
fn of_chapter(of: &Chapter) -> Result<Vec<Exercise>> {
    let (chapter, folder) = (of.id, of.folder.join("exercises"));
    let mut exercises = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(rest) = name.strip_prefix(&format!("{chapter}.")) else { continue };
        let load = || -> Result<Exercise> {
            Ok(Exercise {
                folder: path.clone(),
                number: rest.split('-').next().unwrap_or_default().parse()?,
                manifest: toml::from_str(&read(&path, "exercise.toml")?)?,
                task: read(&path, "task.md")?,
            })
        };
        exercises.push(load().with_context(|| format!("in the exercise {name}"))?);
    }
    exercises.sort_by_key(|exercise| exercise.number);
    Ok(exercises)
}
