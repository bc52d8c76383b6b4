//! `cargo lab exercise hint` and `solution`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use catalogue::exercise::Exercise;
use console::style;

use super::{Workbook, package};
use crate::diff::write_patch;
use crate::output;

/// Shows the hints that have been shown before, and one more.
pub fn hint(workbook: &Workbook, exercise: &Exercise) -> Result<()> {
    let (id, hints) = (exercise.id, &exercise.details.hints);
    let shown = workbook.work.progress().update(|it| it.entry(id).reveal(hints.len()))?;
    let last = format!("That is all of them. `cargo lab exercise solution {id}` has an answer.");
    show_hints(hints, shown, &last)
}

pub fn show_hints(hints: &[String], shown: usize, after_the_last: &str) -> Result<()> {
    let out = &mut output::stdout();
    for (number, hint) in (1..).zip(&hints[..shown]) {
        let heading = format!("Hint {number} of {}", hints.len());
        writeln!(out, "{}\n{}\n", style(heading).bold(), hint.trim())?;
    }
    let next = if shown < hints.len() { "Ask again for the next one." } else { after_the_last };
    Ok(writeln!(out, "{next}")?)
}

/// Shows the way from the starter to the solution. The reader's own files are not touched.
pub fn solution(workbook: &Workbook, exercise: &Exercise) -> Result<()> {
    let (id, out) = (exercise.id, &mut output::stdout());
    let platform = workbook.work.origin(id).map_or(workbook.platform, |origin| origin.platform());
    let answer = exercise.overlay()?.answer(&package::base(&workbook.work.root, exercise)?)?;

    writeln!(out, "{}\n", style(format!("An answer to {id}: {}", exercise.title)).bold())?;
    for (path, patch) in answer.iter().filter(|(path, _)| platform.compiles(path)) {
        let name = Path::new("work").join(id.to_string()).join(path);
        write_patch(out, &name, &name, patch)?;
    }
    Ok(writeln!(out, "{}\n{}", style("Why it works").bold(), exercise.details.why.trim())?)
}
