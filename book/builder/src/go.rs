//! Links into Go's source, and the check of all that the book cites there.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use walkdir::WalkDir;

use crate::text::{read, report};

const VERSION: &str = "go1.26.3";

/// Names that the book cites as gone from Go, as never in it, or as another library's.
const ELSEWHERE: [&str; 6] =
    ["_Psyscall", "pollServer", "runtime_pollServer", "RandomState", "ScheduledIo", "StdRng"];

/// `place` is a file and a line, such as `runtime/proc.go:445`.
pub fn link(place: &str, words: &str) -> Result<String> {
    let (file, line) = split(place)?;
    Ok(format!("[`{words}`](https://github.com/golang/go/blob/{VERSION}/src/{file}#L{line})"))
}

fn split(place: &str) -> Result<(&str, usize)> {
    let (file, line) = place.split_once(':').context("a place in Go is FILE:LINE")?;
    Ok((file, line.parse()?))
}

/// Each link's words must be on its line, each file must exist, and so must each name in
/// `camelCase`, in Go's code or in ours.
pub fn check(book: &Path, goroot: &Path) -> Result<()> {
    let version = read(goroot, "VERSION")?;
    ensure!(version.lines().next() == Some(VERSION), "{} is not {VERSION}", goroot.display());
    let source = goroot.join("src");
    let links = Regex::new(r"\{\{#go\s+(\S+)\s+(\S+)\}\}")?;
    let files = Regex::new(r"`([\w/]+\.(?:go|s))`")?;
    let names = Regex::new(r"`(?:[\w.]+\.)?(\w*[a-z][A-Z]\w*|_[GP][a-z]\w+)`")?;
    let in_go = words_in(&source, &["runtime", "internal/poll", "net", "os", "sync", "context"])?;
    let ours = words_in(&book.join(".."), &["src", "chapters", "examples"])?;

    let mut problems = Vec::new();
    for entry in fs::read_dir(book.join("src"))? {
        let (page, mut wrong) = (entry?.path(), Vec::new());
        let text = fs::read_to_string(&page)?;
        for (_, [place, words]) in links.captures_iter(&text).map(|it| it.extract()) {
            let (file, line) = split(place)?;
            if !read(&source, file)?.lines().nth(line - 1).is_some_and(|it| it.contains(words)) {
                wrong.push(format!("`{words}` is not at {place}"));
            }
        }
        for (_, [file]) in files.captures_iter(&text).map(|it| it.extract()) {
            if !["", "runtime"].iter().any(|folder| source.join(folder).join(file).exists()) {
                wrong.push(format!("Go has no {file}"));
            }
        }
        let mut claim = |name: &str, is_true: bool, place: &str| {
            wrong.extend((!is_true).then(|| format!("`{name}` is not in {place}")));
        };
        for (_, [name]) in names.captures_iter(&text).map(|it| it.extract()) {
            let exists = in_go.contains(name) || ours.contains(name) || ELSEWHERE.contains(&name);
            claim(name, exists, "Go's source, or ours");
        }
        // A row of the table of names ends with Go's names and their file.
        for row in text.lines().filter(|_| page.ends_with("go-names.md")) {
            let [.., names, file, _] = Vec::from_iter(row.split('|'))[..] else { continue };
            let Some(file) = files.captures(file) else { continue };
            let code = read(&source, &file[1])?;
            for name in names.split('`').skip(1).step_by(2) {
                claim(name, code.contains(name), &file[1]);
            }
        }
        problems.extend(wrong.iter().map(|problem| format!("{}: {problem}", page.display())));
    }
    report(&problems)
}

fn words_in(root: &Path, folders: &[&str]) -> Result<HashSet<String>> {
    let mut words = HashSet::new();
    for entry in folders.iter().flat_map(|folder| WalkDir::new(root.join(folder))).flatten() {
        if entry.path().extension().is_some_and(|it| it == "go" || it == "rs") {
            let text = fs::read_to_string(entry.path())?;
            // Our comments cite Go too, and so prove nothing.
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            let found = code.flat_map(|it| it.split(|c: char| c != '_' && !c.is_alphanumeric()));
            words.extend(found.map(str::to_owned));
        }
    }
    Ok(words)
}
