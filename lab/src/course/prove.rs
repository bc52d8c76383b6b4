//! `cargo lab course prove`: evidence that each stage tells its mechanism from the one before.

use std::io;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use catalogue::Stage;
use catalogue::overlay::Files;

use super::judge::{self, Entry};
use super::{Course, package};
use crate::exercise::package::write_files;
use crate::exercise::work::Work;
use crate::exercise::{lint, prove_all};
use crate::report::{Line, Mark, Report, Verdict};

/// Most of the time of each is spent waiting.
const AT_ONCE: usize = 3;

/// A stage's own chapter, with a mistake in it.
struct Wrong {
    name: &'static str,
    stages: &'static [u32],
    /// Each is a text that occurs once, and what replaces it.
    edits: &'static [(&'static str, &'static str)],
    fails: &'static str,
}

const WRONG: [Wrong; 3] = [
    Wrong {
        name: "a turn that never ends",
        // With one thread and with many, since each has its own check of fairness.
        stages: &[7, 12],
        edits: &[("CALLS_PER_TURN: u32 = 64", "CALLS_PER_TURN: u32 = u32::MAX")],
        fails: "starves_nobody",
    },
    Wrong {
        name: "a poller that runs tasks itself only when there is one proc",
        stages: &[12],
        edits: &[
            (
                "        let tasks = scheduler.netpoll.poll(Wait::Yes);\n",
                "        if self.procs > 1 {
                     self.state.lock().unwrap().free_workers -= 1;
                     let scheduler = crate::scheduler::current();
                     scheduler.wake_worker_if_needed();
                     loop { scheduler.inject(scheduler.netpoll.poll(Wait::Yes)) }
                 }
                 let tasks = scheduler.netpoll.poll(Wait::Yes);\n",
            ),
            ("if state.is_polling &&", "if self.procs == 1 && state.is_polling &&"),
        ],
        fails: "no_thread_only_polls",
    },
    Wrong {
        name: "a poller that is replaced only while no other proc is busy",
        stages: &[12],
        edits: &[(
            "if !state.is_watching && state.needs_poller() {",
            "if !state.is_watching && state.needs_poller() && state.processors.len() + 1 == self.procs {",
        )],
        fails: "someone_still_polls",
    },
];

#[derive(clap::Args)]
pub struct Args {
    /// The stages [default: all]
    stages: Vec<String>,
}

pub fn main(course: &Course, args: Args) -> Result<ExitCode> {
    let chosen: Vec<_> = args.stages.iter().map(|it| course.lookup(it)).collect::<Result<_>>()?;
    let stages = if chosen.is_empty() { course.stages.iter().collect() } else { chosen };
    let (lab, root) = (course.lab, &course.work.root);
    let scratch = lab.build.target_folder()?.join("prove");
    let name = |stage: &&Stage| format!("{:2}", stage.number);
    prove_all(&stages, AT_ONCE, name, |lane, stage| {
        let work = Work { root: root.clone(), folder: scratch.join(format!("course-{lane}")) };
        prove(&Course { lab, stages: course.stages, work }, stage)
    })
}

fn prove(course: &Course, stage: &Stage) -> Result<String> {
    let (number, chapter) = (stage.number, package::chapter(course.lab, stage.number)?);
    let judge_crate = |stage, files: &Files| {
        let folder = tempfile::tempdir()?;
        write_files(folder.path(), files)?;
        judge::judge(course, stage, Entry::Crate(folder.path()), &mut io::sink())
    };

    let own = judge_crate(stage, &chapter)?;
    ensure!(own.verdict == Verdict::Passed, "its own chapter: {}", serde_json::to_string(&own)?);
    for check in &stage.checks {
        ensure!(own.checks.iter().any(|it| it.name == check.name), "{} was not run", check.name);
    }
    let mut clippy = judge::cargo(course, "clippy", &course.work.folder.join(".bench"));
    if number >= 7 {
        lint(clippy.arg("--test=checks"), &["-Dclippy::undocumented_unsafe_blocks"])?;
    }

    if number == 10 {
        let report = judge_crate(course.lookup("7")?, &chapter)?;
        let is_called = |it: &Line| it.name.starts_with("coroutines") && it.result == Mark::Passed;
        ensure!(report.checks.iter().any(is_called), "stage 7 cannot call its `run`");
    }

    for wrong in WRONG.iter().filter(|wrong| wrong.stages.contains(&number)) {
        let mut files = chapter.clone();
        for (old, new) in wrong.edits {
            patch::replace(files.values_mut(), old, new).context(wrong.name)?;
        }
        let failed = failure(&judge_crate(stage, &files)?).context(wrong.name)?;
        ensure!(failed.contains(wrong.fails), "{} fails at {failed}", wrong.name);
    }

    let before = match number {
        1 => package::starter(course.lab)?,
        _ => package::chapter(course.lab, number - 1)?,
    };
    let before = failure(&judge_crate(stage, &before)?)?;
    // Chapter 9 refuses the flag that stage 10 gives it.
    let expected = if matches!(number, 1 | 10) { "start" } else { &stage.checks[0].name };
    ensure!(before == expected, "the chapter before fails at {before}, and not at {expected}");
    let summary = format!("passes {} checks; the one before fails {before}", own.checks.len());
    if number < 3 {
        return Ok(summary);
    }

    // It is spared the flags that it would refuse.
    let threads = course.lab.build.program("ch02-threads")?.path().into();
    let command = ["sh".into(), "-c".into(), "exec \"$0\" --addr 127.0.0.1:0".into(), threads];
    let threads = judge::judge(course, stage, Entry::Command(command.into()), &mut io::sink())?;
    Ok(format!("{summary}; a thread each fails {}", failure(&threads)?))
}

fn failure(report: &Report) -> Result<String> {
    match report.checks.last() {
        Some(last) if last.result == Mark::Failed => Ok(last.name.clone()),
        _ => bail!("a server that should be wrong is not: {}", serde_json::to_string(report)?),
    }
}
