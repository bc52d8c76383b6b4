//! `cargo lab exercise hint` and `solution`.

use std::io::{self, Write};

use anyhow::Result;
use console::style;
use similar::{Algorithm, TextDiff};

use super::definition::Exercise;
use super::{Course, package};

/// Shows the hints that have been shown before, and one more.
pub fn hint(course: &Course, exercise: &Exercise) -> Result<()> {
    let (id, hints) = (exercise.id, &exercise.details.hints);
    let shown = course.work.progress().update(|progress| {
        let entry = progress.entry(id);
        entry.hints = entry.hints.saturating_add(1).min(hints.len());
        entry.hints
    })?;

    let out = &mut io::stdout().lock();
    for (number, hint) in (1..).zip(&hints[..shown]) {
        let heading = format!("Hint {number} of {}", hints.len());
        writeln!(out, "{}\n{}\n", style(heading).bold(), hint.trim())?;
    }
    if shown < hints.len() {
        Ok(writeln!(out, "Ask again for the next one.")?)
    } else {
        Ok(writeln!(out, "That is all of them. `cargo lab exercise solution {id}` has an answer.")?)
    }
}

/// Shows the way from the starter to the solution. The reader's own files are not touched.
pub fn solution(course: &Course, exercise: &Exercise) -> Result<()> {
    let (id, out) = (exercise.id, &mut io::stdout().lock());
    let platform = course.work.origin(id).map_or(course.platform, |origin| origin.platform());
    let (overlay, base) = (exercise.overlay()?, package::base(&course.work.root, exercise)?);
    let starter = overlay.starter(&base)?;

    writeln!(out, "{}\n", style(format!("An answer to {id}: {}", exercise.title)).bold())?;
    for (path, new) in overlay.solution(&base)? {
        let old = starter.get(&path).map_or("", String::as_str);
        if !platform.compiles(&path) || old == new {
            continue;
        }
        let name = format!("work/{id}/{}", path.display());
        let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(old, &new);
        for line in diff.unified_diff().header(&name, &name).to_string().lines() {
            let line = match line.chars().next() {
                Some('+') => style(line).green(),
                Some('-') => style(line).red(),
                Some('@') => style(line).cyan(),
                _ => style(line),
            };
            writeln!(out, "{line}")?;
        }
        writeln!(out)?;
    }
    Ok(writeln!(out, "{}\n{}", style("Why it works").bold(), exercise.details.why.trim())?)
}
