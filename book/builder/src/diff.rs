//! What a chapter adds to the one before it: `cargo lab diff`, as a part of a page.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use catalogue::{Catalogue, Chapter, Pair, Patch};

use crate::listing::{captioned, fenced};

/// Every file that is new or changed, folded away under its name. The files that have only moved,
/// and those that have gone, are named below them.
pub fn folded(catalogue: &Catalogue, chapter: &Chapter) -> Result<String> {
    let diff = catalogue.lesson(chapter)?;
    let (mut text, mut moved) = (String::new(), Vec::new());
    for pair in diff.news() {
        let name = code(&pair.new.path);
        let origin = pair.origin.as_deref().map(|origin| format!("was {}", code(origin)));
        if !pair.is_edited() {
            moved.push(format!("{name} {}", origin.unwrap_or_default()));
            continue;
        }
        let status = origin.or(pair.old.is_none().then(|| "new".into()));
        let status = status.map_or(String::new(), |status| status + ", ");
        let Patch { hunks, added, removed } = pair.patch();
        let summary = format!("{name} ({status}+{added} −{removed})");
        text += &details(&summary, &fenced("diff", &hunks));
    }
    let dropped = diff.dropped.iter().map(|file| code(&file.path)).collect();
    for (heading, files) in
        [("Moved, and not changed", moved), ("Imported from here on, or no longer needed", dropped)]
    {
        if !files.is_empty() {
            let mut list = String::new();
            files.iter().try_for_each(|file| writeln!(list, "- {file}"))?;
            text += &details(&format!("{heading} ({})", files.len()), &list);
        }
    }
    Ok(format!(
        "<div class=\"whole-diff\">\n\n{text}</div>\n\n\
         <p class=\"on-paper\"><code>cargo lab diff {}</code> shows it.</p>\n",
        chapter.id
    ))
}

/// The changes to one file, in the open. `file` is relative to its crate.
pub fn one_file(catalogue: &Catalogue, chapter: &Chapter, file: &str) -> Result<String> {
    let is_it = |pair: &Pair| pair.new.name == Path::new(file) && pair.is_edited();
    let pair = catalogue.lesson(chapter)?.pairs.into_iter().find(is_it);
    let pair = pair.with_context(|| format!("chapter {} does not change {file}", chapter.id))?;
    Ok(captioned(&pair.new.path.to_string_lossy(), "diff", &pair.patch().hunks))
}

fn details(summary: &str, body: &str) -> String {
    format!("<details>\n<summary>{summary}</summary>\n\n{body}\n</details>\n\n")
}

fn code(path: &Path) -> String {
    format!("<code>{}</code>", path.display())
}
