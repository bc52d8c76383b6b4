//! What a chapter adds to the one before it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use similar::{Algorithm, ChangeTag, TextDiff};
use walkdir::WalkDir;

use crate::directives::{chapter_folder, fenced, read};
use crate::listing;

/// The chapter whose lesson is the finished runtime in the checkout's own `src/`.
const RUNTIME_CHAPTER: u32 = 16;

/// Every file that is new or changed, each folded away under its name.
pub fn folded(checkout: &Path, number: u32) -> Result<String> {
    let chapter = chapter_folder(checkout, number)?;
    let runtime = (number == RUNTIME_CHAPTER).then_some(checkout);
    let mut text = String::new();
    for folder in [chapter.as_path()].into_iter().chain(runtime) {
        for path in rust_files(&folder.join("src"))? {
            let before = before(checkout, number, path.strip_prefix(folder)?);
            let Some((patch, counts)) = compare(&before, &fs::read_to_string(&path)?) else {
                continue;
            };
            let (name, patch) = (path.strip_prefix(checkout)?.display(), fenced("diff", &patch));
            let status = if before.is_empty() { "new, " } else { "" };
            let summary = format!("<summary><code>{name}</code> ({status}{counts})</summary>");
            write!(text, "<details>\n{summary}\n\n{patch}\n</details>\n\n")?;
        }
    }
    Ok(text)
}

/// The changes to one file, in the open. `file` is relative to the chapter's folder.
pub fn one_file(checkout: &Path, number: u32, file: &str) -> Result<String> {
    let chapter = chapter_folder(checkout, number)?;
    let change = compare(&before(checkout, number, file.as_ref()), &read(&chapter, file)?);
    ensure!(change.is_some(), "chapter {number} does not change {file}");
    let name = chapter.strip_prefix(checkout)?.join(file);
    Ok(listing::captioned(&name.to_string_lossy(), "diff", &change.unwrap_or_default().0))
}

/// The file as the chapter before had it, which may be not at all.
fn before(checkout: &Path, number: u32, file: &Path) -> String {
    let folder = chapter_folder(checkout, number.saturating_sub(1));
    folder.ok().and_then(|folder| fs::read_to_string(folder.join(file)).ok()).unwrap_or_default()
}

/// The patch and its size, unless nothing changed.
fn compare(before: &str, after: &str) -> Option<(String, String)> {
    // Patience anchors on lines that occur once, so it does not pair up unrelated closing braces.
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(before, after);
    let count = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
    let counts = format!("+{} −{}", count(ChangeTag::Insert), count(ChangeTag::Delete));
    (before != after).then(|| (diff.unified_diff().to_string(), counts))
}

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut paths: Vec<PathBuf> = entries.map(|it| Ok(it?.into_path())).collect::<Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    Ok(paths)
}
