//! `cargo lab roads`: chapter 9 beside the two chapters that branch from it.
//!
//! Three of the figures are counts, which a busy machine does not disturb, and those are drawn.

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use chapter_tests::observe::{eventually, every_thread_is};
use harness::{Client, Program, Server, Signal};
use tempfile::NamedTempFile;

use crate::Lab;
use crate::bench::machine::Cores;
use crate::experiment::{Experiment, Limits, Outcome, Subject, gather};

const ROADS: [(&str, &str); 3] =
    [("9", "9: stacks, epoll"), ("17", "17: futures, epoll"), ("18", "18: stacks, io_uring")];

/// How many clients have a request waiting at the same moment, in the figures for a batch.
const BATCH: usize = 100;

const FIGURE: &str = "book/figures/18-roads.fig";

#[derive(clap::Args)]
pub struct Args {
    /// Also draw the counts, in the book's figure
    #[arg(long)]
    save: bool,
}

struct Row {
    title: String,
    decimals: usize,
    /// One for each road.
    values: Vec<f64>,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    ensure!(cfg!(target_os = "linux"), "this comparison needs Linux, for io_uring and strace");
    let packages = ROADS.iter().map(|(id, _)| Ok(&lab.catalogue.lookup(id)?.package));
    let programs = lab.build.programs(&packages.collect::<Result<Vec<_>>>()?)?;
    let crowd = Experiment::lookup(&lab.catalogue, "crowd")?;
    let each = |measure: &dyn Fn(&Program) -> Result<f64>| -> Result<Vec<f64>> {
        programs.iter().map(measure).collect()
    };
    let row = |title: &str, decimals, values| Row { title: title.into(), decimals, values };
    let counts = [
        row("bytes for an idle connection", 0, each(&|it| bytes(crowd, it))?),
        row("system calls a request, 1 client", 2, each(&|it| system_calls(it, 1))?),
        row("system calls a request, 100 at once", 2, each(&|it| system_calls(it, BATCH))?),
    ];
    // All on one core, since a wake-up from another can cost more than the request does.
    let time = |clients| Cores::available()?.for_contender(1).run(|| cpu_times(&programs, clients));
    let times = [
        row("µs of CPU a request, 1 client", 1, time(1)?),
        row("µs of CPU a request, 100 at once", 1, time(BATCH)?),
    ];

    let out = &mut io::stdout().lock();
    writeln!(out, "{:36}{}", "chapter", ROADS.map(|(id, _)| format!("{id:>8}")).concat())?;
    for Row { title, decimals, values } in counts.iter().chain(&times) {
        let cells: String = values.iter().map(|value| format!("{value:8.decimals$}")).collect();
        writeln!(out, "{title:36}{cells}")?;
    }
    if args.save {
        fs::write(lab.catalogue.root().join(FIGURE), draw(&counts)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn bytes(crowd: &Experiment, program: &Program) -> Result<f64> {
    match crowd.run(&Subject::new(program.clone(), false, Limits::new(false)?)) {
        Outcome::Measured(reading) => Ok(reading.details["bytes_a_connection"]),
        other => bail!("{}", other.reason().unwrap_or_default()),
    }
}

/// The median of some rounds, each of which starts and ends with the server asleep.
fn system_calls(program: &Program, clients: usize) -> Result<f64> {
    let log = NamedTempFile::new()?;
    // With -D the server is our own child, and strace ends when it does.
    let strace = Program::new("strace").with_args(["-D", "-e", "signal=none", "-o"]);
    let server = strace.with_args([log.path(), program.path()]).serve()?;
    let mut clients = gather(&server, clients)?;
    let calls_so_far = || -> Result<usize> {
        eventually("the server slept", || every_thread_is(&server, "S"))?;
        Ok(fs::read_to_string(&log)?.lines().count())
    };
    let mut rounds = Vec::new();
    for _ in 0..9 {
        let before = calls_so_far()?;
        exchange(&server, &mut clients)?;
        rounds.push(calls_so_far()? - before);
    }
    rounds.sort();
    Ok(rounds[rounds.len() / 2] as f64 / clients.len() as f64)
}

/// The servers take turns, so that all of them meet the same machine. The best round counts, since
/// other programs can only add to a cost.
fn cpu_times(programs: &[Program], clients: usize) -> Result<Vec<f64>> {
    const REQUESTS: usize = 500;
    let mut roads = Vec::new();
    for program in programs {
        let server = program.serve()?;
        roads.push((gather(&server, clients)?, server, Duration::MAX));
    }
    for _ in 0..100 {
        for (clients, server, least) in &mut roads {
            let before = server.cpu_time()?;
            for _ in 0..REQUESTS / clients.len() {
                exchange(server, clients)?;
            }
            *least = (server.cpu_time()? - before).min(*least);
        }
    }
    Ok(roads.iter().map(|(.., least)| least.as_secs_f64() * 1e6 / REQUESTS as f64).collect())
}

/// One request from each client. Several are made to arrive together, by stopping the server while
/// they are sent.
fn exchange(server: &Server, clients: &mut [Client]) -> Result<()> {
    let signal = |signal| if clients.len() > 1 { server.signal(signal) } else { Ok(()) };
    signal(Signal::SIGSTOP)?;
    clients.iter().try_for_each(|client| client.send("hello\n"))?;
    signal(Signal::SIGCONT)?;
    Ok(clients.iter_mut().try_for_each(|client| client.expect("hello\n"))?)
}

/// One group of bars for each row, each group to a scale of its own.
fn draw(rows: &[Row]) -> Result<String> {
    let (mut alt, mut shapes) = ("alt A bar chart. Shorter is better.".to_owned(), String::new());
    for (Row { title, decimals, values }, top) in rows.iter().zip((12..).step_by(104)) {
        write!(alt, "\nalt {title}:")?;
        writeln!(shapes, "text 150,{top} \"{title}\" left bold small")?;
        let largest = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        for ((value, (_, name)), y) in values.iter().zip(ROADS).zip((top + 24..).step_by(22)) {
            let length = (value / largest * 280.0).round().max(1.0);
            write!(alt, " chapter {name}, {value:.decimals$};")?;
            writeln!(shapes, "text 142,{y} \"{name}\" right small")?;
            writeln!(shapes, "box 150,{} {length},16 \"\" run", y - 8)?;
            writeln!(shapes, "text {},{y} \"{value:.decimals$}\" left small", 156.0 + length)?;
        }
    }
    Ok(format!("{alt}\n{shapes}"))
}
