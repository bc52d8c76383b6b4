//! `cargo lab course`: one server of the reader's own, which grows a stage at a time.

mod judge;
mod package;
mod prove;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use catalogue::Stage;
use console::style;

use self::judge::Entry;
use crate::exercise::backup;
use crate::exercise::work::{COURSE, Work};
use crate::report::{Options, Report, Verdict};
use crate::{Lab, check, output, watch};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make your crate, work/course, and show the first stage
    Start,
    /// Show every stage, and how far you are
    Status,
    /// Show what a stage asks for
    Show(Which),
    /// Show one more hint
    Hint(Which),
    /// Judge your server by a stage and those before it
    Check {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        options: Options,
        /// A server in any language, in place of your crate, such as `python3 server.py`
        #[arg(last = true, conflicts_with_all = ["dir", "watch"])]
        command: Vec<OsString>,
    },
    /// Begin from the book's chapter, and keep what you had as a backup
    CatchUp {
        /// The stage that the new crate passes, from 1 to 15
        stage: String,
    },
    /// For maintainers: show that each stage is passed by its chapter, and not by the one before
    Prove(prove::Args),
}

#[derive(clap::Args)]
struct Which {
    /// From 1 to 15, or its chapter's name [default: the one after the last that you passed]
    stage: Option<String>,
}

struct Course<'a> {
    lab: &'a Lab,
    stages: &'a [Stage],
    work: Work,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    ensure!(!lab.build.kqueue_model, "the course uses this system's own poller, and not the model");
    let root = lab.catalogue.root();
    let course = Course { lab, stages: &Stage::read_all(root)?, work: Work::of(root) };
    match args.command.unwrap_or(Command::Status) {
        Command::Start => course.start()?,
        Command::Status => course.status()?,
        Command::Show(which) => show(course.pick(which)?)?,
        Command::Hint(which) => course.hint(course.pick(which)?)?,
        Command::Check { which, options, command } => {
            let report = course.pick(which).and_then(|it| course.check(it, &options, command));
            return options.conclude(report);
        }
        Command::CatchUp { stage } => course.catch_up(course.lookup(&stage)?)?,
        Command::Prove(args) => return prove::main(&course, args),
    }
    Ok(ExitCode::SUCCESS)
}

impl Course<'_> {
    fn lookup(&self, typed: &str) -> Result<&Stage> {
        let id = match self.lab.catalogue.lookup(typed) {
            // That error knows an exercise's id when it sees one.
            Err(error) if typed.contains('.') => return Err(error),
            chapter => chapter.ok().map(|chapter| chapter.id),
        };
        let stage = self.stages.iter().find(|stage| id == Some(stage.number.into()));
        stage.with_context(|| {
            format!("there is no stage {typed:?}; they go from 1 to {}", self.stages.len())
        })
    }

    fn pick(&self, which: Which) -> Result<&Stage> {
        if let Some(typed) = which.stage {
            return self.lookup(&typed);
        }
        let mut progress = self.work.progress().read()?;
        let passed =
            self.stages.iter().rposition(|it| progress.stage(it.number).is_behind_the_reader());
        Ok(&self.stages[passed.map_or(0, |at| at + 1).min(self.stages.len() - 1)])
    }

    fn is_started(&self) -> bool {
        self.work.folder.join(COURSE).exists()
    }

    fn start(&self) -> Result<()> {
        // Inside the update, so that two runs at once cannot both find the folder missing.
        let is_new = self.work.progress().update(|progress| -> Result<bool> {
            let is_new = !self.is_started();
            if is_new {
                self.work.put(COURSE, &package::starter(self.lab)?)?;
                for (_, entry) in progress.entries_for(COURSE) {
                    (entry.solved, entry.skipped) = (false, false);
                }
            }
            Ok(is_new)
        })??;
        self.work.make_ready(COURSE)?;
        show(self.pick(Which { stage: None })?)?;
        let news = if is_new { "is new" } else { "is as you left it" };
        Ok(writeln!(
            output::stdout(),
            "\nYour crate, work/{COURSE}, {news}. Open its src/main.rs."
        )?)
    }

    fn status(&self) -> Result<()> {
        let (mut progress, out) = (self.work.progress().read()?, &mut output::stdout());
        for Stage { number, title, .. } in self.stages {
            let entry = *progress.stage(*number);
            let state = if entry.is_behind_the_reader() { entry.state() } else { "-" };
            writeln!(out, "{number:2}  {title:32}{state}")?;
        }
        let next = if self.is_started() { "show" } else { "start" };
        Ok(writeln!(out, "\nNext: `cargo lab course {next}`")?)
    }

    fn hint(&self, Stage { number, hints, .. }: &Stage) -> Result<()> {
        let shown = self.work.progress().update(|it| it.stage(*number).reveal(hints.len()))?;
        let last = format!("That is all of them. `cargo lab diff {number}` shows the book's way.");
        crate::exercise::show_hints(hints, shown, &last)
    }

    fn check(&self, stage: &Stage, options: &Options, command: Vec<OsString>) -> Result<Report> {
        let (out, number) = (&mut options.commentary(), stage.number);
        if !command.is_empty() {
            return judge::judge(self, stage, Entry::Command(check::words(command)?), out);
        }
        if let Some(folder) = &options.dir {
            return judge::judge(self, stage, Entry::Crate(folder), out);
        }
        ensure!(self.is_started(), "you have not started: `cargo lab course start`");
        self.work.make_ready(COURSE)?;
        let folder = self.work.folder.join(COURSE);
        let report = watch::until_passed(options, &folder, || {
            let report = judge::judge(self, stage, Entry::Crate(&folder), out)?;
            let is_passed = report.verdict == Verdict::Passed;
            let later = self.work.progress().update(|progress| {
                let mut later = self.stages.iter().map(|it| it.number).filter(|it| *it > number);
                let later = later.rfind(|it| progress.stage(*it).is_behind_the_reader());
                // A crate that has moved on may rightly fail: stage 7 spins, and stage 4 forbids it.
                if is_passed || later.is_none() {
                    progress.stage(number).solved = is_passed;
                }
                later.map(|later| (progress.stage(later).state(), later))
            })?;
            if let Some((state, later)) = later.filter(|_| !is_passed) {
                writeln!(
                    out,
                    "You have {state} stage {later}, so your progress is unchanged. \
                     `cargo lab course check {later}` judges the crate as it is now."
                )?;
            }
            Ok(report)
        })?;
        if report.verdict == Verdict::Passed && (number as usize) < self.stages.len() {
            writeln!(out, "Next: `cargo lab course show {}`", number + 1)?;
        }
        Ok(report)
    }

    fn catch_up(&self, &Stage { number, .. }: &Stage) -> Result<()> {
        let files = package::chapter(self.lab, number)?;
        backup::replace(&self.work, COURSE, &format!("the book's chapter {number}"), |progress| {
            let backup = self.work.put(COURSE, &files)?;
            for stage in self.stages {
                let (entry, is_behind) = (progress.stage(stage.number), stage.number <= number);
                entry.solved &= is_behind;
                entry.skipped = is_behind && !entry.solved;
            }
            Ok(backup)
        })?;
        Ok(writeln!(output::stdout(), "Next: `cargo lab course show`")?)
    }
}

fn show(stage: &Stage) -> Result<()> {
    let (Stage { number, title, .. }, out) = (stage, &mut output::stdout());
    writeln!(out, "{}\n", style(format!("Stage {number}: {title}")).bold())?;
    for paragraph in stage.text(|check| check.does.clone()).replace("**", "").split("\n\n") {
        match paragraph.chars().next() {
            Some(' ') => writeln!(out, "{paragraph}\n")?,
            Some('-') => {
                let shape = textwrap::Options::new(96).subsequent_indent("  ");
                paragraph
                    .lines()
                    .try_for_each(|it| writeln!(out, "{}", textwrap::fill(it, &shape)))?;
                writeln!(out)?;
            }
            _ => writeln!(out, "{}\n", textwrap::fill(paragraph.replace('\n', " ").trim(), 96))?,
        }
    }
    writeln!(out, "Check  cargo lab course check {number} [--watch]")?;
    Ok(writeln!(out, "Stuck? cargo lab course hint {number}")?)
}
