//! `cargo lab exercise`: turns a chapter and an overlay into a crate for the reader, and checks it.

pub mod backup;
pub mod checks;
mod editor;
mod excerpt;
mod inherited;
mod list;
pub mod manifest;
mod mutants;
pub mod package;
pub mod platform;
pub mod progress;
mod prove;
mod relay;
mod reveal;
mod start;
mod verify;
pub mod work;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use catalogue::exercise::{Exercise, Id};

use self::platform::Platform;
pub use self::prove::{lint, prove_all};
pub use self::reveal::show_hints;
use self::work::Work;
use crate::Lab;
use crate::report::Options;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show every exercise, how far you are, and what to do next
    List {
        /// Show only this chapter's and its steps', such as 6 or 16b
        chapter: Option<String>,
    },
    /// Make a crate under work/ to solve an exercise in
    Start {
        /// Such as 6.2 [default: the first that is not solved]
        id: Option<String>,
    },
    /// Run an exercise's checks on your crate
    Check {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        options: Options,
    },
    /// Show one more hint
    Hint(Which),
    /// Show an answer as a diff, and why it works
    Solution(Which),
    /// Begin again, and keep what you had as a backup
    Reset(Which),
    /// For maintainers: show that each starter fails, each solution passes, each wrong answer fails
    Prove(prove::Args),
}

#[derive(clap::Args)]
struct Which {
    /// Such as 6.2 [default: the one whose folder you are in, or else the one you last worked on]
    id: Option<String>,
}

/// What every subcommand is given.
struct Workbook {
    exercises: Vec<Exercise>,
    work: Work,
    platform: Platform,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let workbook = &Workbook {
        exercises: lab.catalogue.exercises()?,
        work: Work::of(lab.catalogue.root()),
        platform: if lab.build.kqueue_model { Platform::Kqueue } else { Platform::Native },
    };
    match args.command.unwrap_or(Command::List { chapter: None }) {
        Command::List { chapter } => {
            let lookup = |typed: String| match Id::parse(&typed) {
                Some(id) if typed.contains('.') => Ok(id.chapter),
                _ => lab.catalogue.lookup(&typed).map(|chapter| chapter.id),
            };
            list::main(workbook, chapter.map(lookup).transpose()?)?
        }
        Command::Start { id: Some(typed) } => start::start(workbook, workbook.lookup(&typed)?)?,
        Command::Start { id: None } => {
            let next = list::first_unsolved(workbook, &workbook.work.progress().read()?);
            start::start(workbook, next.context("you have solved every exercise")?.id)?;
        }
        Command::Check { which, options } => {
            let report = workbook.pick(which).and_then(|id| verify::main(workbook, id, &options));
            return options.conclude(report);
        }
        Command::Hint(which) => reveal::hint(workbook, workbook.get(workbook.pick(which)?)?)?,
        Command::Solution(which) => {
            reveal::solution(workbook, workbook.get(workbook.pick(which)?)?)?
        }
        Command::Reset(which) => start::reset(workbook, workbook.get(workbook.pick(which)?)?)?,
        Command::Prove(args) => return prove::main(lab, &workbook.exercises, args),
    }
    Ok(ExitCode::SUCCESS)
}

impl Workbook {
    fn get(&self, id: Id) -> Result<&Exercise> {
        let found = self.exercises.iter().find(|exercise| exercise.id == id);
        found.with_context(|| self.no_such_exercise(&id.to_string()))
    }

    /// An exercise that the reader has started counts even if the book no longer has it.
    fn lookup(&self, typed: &str) -> Result<Id> {
        let exists = |id: &Id| self.get(*id).is_ok() || self.work.is_started(*id);
        Id::parse(typed).filter(exists).with_context(|| self.no_such_exercise(typed))
    }

    fn pick(&self, which: Which) -> Result<Id> {
        if let Some(typed) = which.id {
            return self.lookup(&typed);
        }
        if let Some(id) = self.work.exercise_at(&env::current_dir()?) {
            return Ok(id);
        }
        let latest = self.work.progress().read()?.latest;
        self.lookup(&latest.context("say which exercise, such as 1.1; you have started none")?)
    }

    fn no_such_exercise(&self, typed: &str) -> String {
        let chapter = typed.trim().split('.').next().and_then(|number| number.parse().ok());
        let near = self.exercises.iter().filter(|exercise| Some(exercise.id.chapter) == chapter);
        let near: String = near.map(|it| format!("\n  {}  {}", it.id, it.title)).collect();
        match near.as_str() {
            "" => format!(
                "there is no exercise {typed:?}; an id looks like 6.2, and \
                 `cargo lab exercise list` shows them all"
            ),
            _ => format!("there is no exercise {typed:?}; that chapter has:{near}"),
        }
    }
}
