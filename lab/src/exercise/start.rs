//! `cargo lab exercise start` and `reset`.

use std::io::Write;

use anyhow::{Result, ensure};
use catalogue::exercise::{Exercise, Id};
use console::style;

use super::platform::Platform;
use super::{Workbook, backup, package};
use crate::{output, sources};

pub fn start(workbook: &Workbook, id: Id) -> Result<()> {
    let (work, out) = (&workbook.work, &mut output::stdout());
    // Inside the update, so that two runs at once cannot both find the folder missing.
    let is_new = work.progress().update(|progress| -> Result<bool> {
        let is_new = !work.is_started(id);
        if is_new {
            work.create(workbook.get(id)?, workbook.platform)?;
            progress.entry(id).solved = false;
        }
        progress.latest = Some(id.to_string());
        Ok(is_new)
    })??;
    work.make_ready(&id.to_string())?;

    if let Ok(exercise) = workbook.get(id) {
        writeln!(out, "{}\n", style(format!("Exercise {id}: {}", exercise.title)).bold())?;
        writeln!(out, "{}", exercise.task()?)?;
    }
    if !is_new {
        writeln!(out, "You had already started this one, and work/{id} is as you left it.")?;
        writeln!(out, "`cargo lab exercise reset {id}` begins again, and keeps a backup.\n")?;
    }
    point_the_way(out, workbook, id)
}

pub fn reset(workbook: &Workbook, exercise: &Exercise) -> Result<()> {
    let (work, id) = (&workbook.work, exercise.id);
    ensure!(work.is_started(id), "you have not started {id}: `cargo lab exercise start {id}`");
    // A damaged crate is a good reason to reset, so not knowing its platform is no error.
    let had_model = work.origin(id).is_ok_and(|origin| origin.platform() == Platform::Kqueue);
    let platform = if had_model { Platform::Kqueue } else { workbook.platform };
    backup::replace(work, &id.to_string(), "the starter again", |progress| {
        let backup = work.create(exercise, platform)?;
        progress.entry(id).solved = false;
        progress.latest = Some(id.to_string());
        Ok(backup)
    })?;
    point_the_way(&mut output::stdout(), workbook, id)
}

/// Names the files in which the solution differs from the starter, and each `todo!` in them.
fn point_the_way(out: &mut impl Write, workbook: &Workbook, id: Id) -> Result<()> {
    let platform = workbook.work.origin(id)?.platform();
    if let Ok(exercise) = workbook.get(id) {
        let answer = exercise.overlay()?.answer(&package::base(&workbook.work.root, exercise)?)?;
        for path in answer.keys().filter(|path| platform.compiles(path)) {
            let file = format!("work/{id}/{}", path.display());
            let Ok(theirs) = sources::read(&workbook.work.root.join(&file)) else { continue };
            let line = theirs.lines().position(|line| line.contains("todo!("));
            let line = line.map(|index| format!(":{}", index + 1)).unwrap_or_default();
            writeln!(out, "Open   {}", style(file + &line).bold())?;
        }
    }
    writeln!(out, "Check  cargo lab exercise check {id} [--watch]")?;
    Ok(writeln!(out, "Stuck? cargo lab exercise hint {id}")?)
}
