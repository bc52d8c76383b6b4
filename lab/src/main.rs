//! `cargo lab`: run, measure and compare the chapters. Each subcommand is one module.

mod bench;
mod book;
mod carry;
mod check;
mod course;
mod diff;
mod exercise;
mod experiment;
mod names;
mod output;
mod peers;
mod race;
mod report;
mod roads;
mod run;
mod soak;
mod suggest;
mod supervisor;
mod tool;
mod tour;
mod trace;
mod trial;
mod watch;
mod wrk;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use catalogue::sources;
use clap::{Parser, Subcommand};
use harness::{Build, Catalogue};

use crate::experiment::crowd::clients;

/// Run, measure and compare the chapters of Build Your Own Netpoller.
///
/// A chapter is named by its number (5, 05, 16a) or by its name (level-triggered).
#[derive(Parser)]
#[command(bin_name = "cargo lab")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// On Linux, use the kqueue back ends, over a model of kqueue
    #[arg(long, global = true)]
    kqueue: bool,
    /// The folder in which the command was typed, if `lab/relay` has passed it on
    #[arg(long, hide = true)]
    from: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Run every experiment on every chapter, and print the scoreboard
    Tour(tour::Args),
    /// Run one experiment on one chapter, and explain the result
    Try(trial::Args),
    /// Start a chapter's server
    Run(run::Args),
    /// Show what a chapter adds to the one before it, or compare any two
    Diff(diff::Args),
    /// Build and check the book, in book/book/
    Book(book::Args),
    /// Build a server of your own from an empty folder, a stage at a time
    Course(course::Args),
    /// List, start and check the exercises
    Exercise(exercise::Args),
    /// Undo a `reset` or a `catch-up`: put a backup back, with the progress that it had
    Restore(exercise::backup::Args),
    /// List the race puzzles, or show how one goes wrong
    Race(race::Args),
    /// Record a trace of the scheduler in a short scenario, or open one in the player
    Trace(trace::Args),
    /// Measure the finished runtime against Go, tokio, may and bare epoll
    Bench(bench::Args),
    /// Count the memory and system calls of chapters 9, 17 and 18, side by side
    Roads(roads::Args),
    /// Keep the `http` example under load, beside badly behaved clients, and watch for leaks
    Soak(soak::Args),
    /// Run a chapter's checks and experiments on a server of your own
    Check(check::Args),
    /// For maintainers: merge an edit to a chapter into the later chapters
    Carry(carry::Args),
    /// Be some of the clients of `try N crowd --clients COUNT`, which starts the lab in this way
    #[command(hide = true)]
    Hold(clients::Share),
}

/// What every subcommand is given.
struct Lab {
    catalogue: Catalogue,
    /// A release build, which honours `--kqueue`.
    build: Build,
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    if let Some(folder) = &cli.from {
        env::set_current_dir(folder)?;
    }
    let catalogue = Catalogue::find()?;
    // The other systems have the real kqueue, and use it without being asked.
    let kqueue_model = cli.kqueue && cfg!(target_os = "linux");
    let build = Build { kqueue_model, ..Build::release(catalogue.root()) };
    let lab = Lab { catalogue, build };
    match cli.command {
        Command::Tour(args) => tour::main(&lab, args),
        Command::Try(args) => trial::main(&lab, args),
        Command::Run(args) => run::main(&lab, args),
        Command::Diff(args) => diff::main(&lab, args),
        Command::Book(args) => book::main(&lab, args),
        Command::Course(args) => course::main(&lab, args),
        Command::Exercise(args) => exercise::main(&lab, args),
        Command::Restore(args) => exercise::backup::restore(&lab, args),
        Command::Race(args) => race::main(&lab, args),
        Command::Trace(args) => trace::main(&lab, args),
        Command::Bench(args) => bench::main(&lab, args),
        Command::Roads(args) => roads::main(&lab, args),
        Command::Soak(args) => soak::main(&lab, args),
        Command::Check(args) => check::main(&lab, args),
        Command::Carry(args) => carry::main(&lab, args),
        Command::Hold(share) => clients::hold(share),
    }
}

/// Prints clap's message, and then what the reader may have meant.
fn refuse(error: clap::Error) -> ExitCode {
    let _ = error.print();
    let words = Vec::from_iter(env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()));
    let typed = match &words[..] {
        [flag, _folder, rest @ ..] if flag == "--from" => rest,
        all => all,
    };
    if error.use_stderr()
        && let Some(meant) = suggest::nearest(typed)
    {
        let _ = writeln!(io::stderr(), "\nDid you mean `cargo lab {meant}`?");
    }
    ExitCode::from(error.exit_code() as u8)
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse(error),
    };
    dispatch(cli).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {}", format!("{error:#}").trim_end());
        ExitCode::FAILURE
    })
}
