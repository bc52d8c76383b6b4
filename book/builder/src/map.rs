//! Each file of a chapter's library, with links to the pages that teach it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use catalogue::{Catalogue, Chapter, File};

use crate::text::read;

/// A table for each folder. It fails if some file is on no page of a chapter that wrote it.
pub fn tables(catalogue: &Catalogue, book: &Path, last: &Chapter) -> Result<String> {
    let mut links = BTreeMap::<PathBuf, Vec<String>>::new();
    let line = std::iter::successors(Some(last), |chapter| catalogue.previous(chapter));
    for chapter in line.collect::<Vec<_>>().into_iter().rev() {
        let pages = pages_of(chapter, book)?;
        for pair in catalogue.lesson(chapter)?.pairs {
            let inherited = pair.old.as_ref().and_then(|old| links.get(&old.path));
            let mut teachers = inherited.cloned().unwrap_or_default();
            let listing = pages.iter().find(|(_, text)| listed(text, &pair.new).is_some());
            let naming = || pages.iter().find(|(_, text)| named(text, &pair.new).is_some());
            if pair.is_edited()
                && let Some((page, _)) = listing.or_else(naming)
            {
                teachers.push(format!("[{}]({page}#{})", chapter.id, anchor(&pair.new)));
            }
            links.insert(pair.new.path, teachers);
        }
    }

    let (mut folders, mut untaught) = (BTreeMap::<_, String>::new(), Vec::new());
    for file in catalogue.files(last)? {
        // Chapter 16's own files are its server, and its library is the checkout's.
        if file.is_manifest() || last.is_runtime() && file.path != file.name {
            continue;
        }
        let name = file.name.strip_prefix("src")?;
        let rows = folders.entry(name.with_extension("").iter().next().map(PathBuf::from));
        let teachers = links[&file.path].join(", ");
        untaught.extend(teachers.is_empty().then(|| file.path.clone()));
        writeln!(rows.or_default(), "| `{}` | {} | {teachers} |", name.display(), job(&file))?;
    }
    ensure!(untaught.is_empty(), "no chapter that wrote these lists or names them: {untaught:?}");

    let (large, small): (Vec<_>, Vec<_>) =
        folders.into_iter().partition(|(_, rows)| rows.lines().count() > 1);
    let heading = "| File | Its job | Built in |\n|---|---|---|";
    let mut text = String::new();
    for (folder, rows) in large {
        writeln!(text, "## `{}/`\n\n{heading}\n{rows}", folder.unwrap_or_default().display())?;
    }
    let rows: String = small.into_iter().map(|(_, rows)| rows).collect();
    Ok(format!("{text}## The files beside them\n\n{heading}\n{rows}"))
}

/// The name and the text of each of a chapter's pages, in the book's order.
fn pages_of(chapter: &Chapter, book: &Path) -> Result<Vec<(String, String)>> {
    let summary = read(book, "src/SUMMARY.md")?;
    let pages = summary.split(['(', ')']).filter(|page| is_page_of(chapter, page));
    pages.map(|page| Ok((page.to_owned(), read(book, &format!("src/{page}"))?))).collect()
}

/// A step may take several sittings, each with a page whose name begins with the step's.
fn is_page_of(chapter: &Chapter, page: &str) -> bool {
    page == chapter.page() || chapter.is_step() && page.starts_with(&format!("{}-", chapter.id))
}

/// Gives a chapter's page somewhere for the map's links to land. No line changes its number.
pub fn with_anchors(catalogue: &Catalogue, page: &Path, text: &str) -> Result<String> {
    let mut text = text.to_owned();
    let chapter = catalogue.chapters().iter().find(|it| is_page_of(it, &page.to_string_lossy()));
    let Some(chapter) = chapter else { return Ok(text) };
    for pair in catalogue.lesson(chapter)?.pairs.iter().filter(|pair| pair.is_edited()) {
        if let Some(at) = listed(&text, &pair.new).or_else(|| named(&text, &pair.new)) {
            // Markdown would make a paragraph of a listing that followed a `span`.
            let tag = if text[at..].starts_with('`') { "span" } else { "div" };
            text.insert_str(at, &format!("<{tag} id=\"{}\"></{tag}>", anchor(&pair.new)));
        }
    }
    Ok(text)
}

/// The offset at which `page` first lists `file`.
fn listed(page: &str, file: &File) -> Option<usize> {
    page.match_indices("{{#").map(|(at, _)| at).find(|&at| {
        let words = Vec::from_iter(page[at..].split([' ', '}']).take(3));
        matches!(words[..], ["{{#listing", path, _] | ["{{#diff", _, path] if is(file, path))
    })
}

/// The offset at which `page` first names `file`.
fn named(page: &str, file: &File) -> Option<usize> {
    let is_in_directive = |at| page[..at].rfind("{{#") > page[..at].rfind("}}");
    let mut ticks = page.match_indices('`').map(|(at, _)| at).filter(|&at| !is_in_directive(at));
    ticks.find(|&at| page[at + 1..].split('`').next().is_some_and(|path| is(file, path)))
}

fn is(file: &File, path: &str) -> bool {
    !path.is_empty() && file.path.ends_with(path)
}

fn anchor(file: &File) -> String {
    file.path.to_string_lossy().replace(['/', '.'], "-")
}

/// The first sentence of the file's opening comment.
fn job(file: &File) -> String {
    let lines = file.text.lines().map(|line| line.trim_start_matches("//!").trim());
    let paragraph = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ");
    let sentence = paragraph.split_inclusive(". ").next().unwrap_or_default();
    sentence.trim().replace('|', "\\|").replace(['[', ']'], "")
}
