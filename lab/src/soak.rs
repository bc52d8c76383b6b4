//! `cargo lab soak`: the `http` example under wrk for minutes, beside clients that reset and stall.

mod rogues;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use harness::Server;

use crate::peers::WRK;
use crate::wrk::Wrk;
use crate::{Lab, output};

const READINGS: u32 = 12;
const PROCS: u64 = 2;
/// The runtime starts a thread whenever the OS keeps a worker off its core for a time slice, so the
/// count may creep up to its cap on hogs. Beside the workers there are sysmon and the main thread.
const MOST_THREADS: u64 = PROCS + 8 * PROCS + 2;

#[derive(clap::Args)]
pub struct Args {
    /// How long to go on
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u64).range(12..=3600))]
    seconds: u64,
    /// How many well-behaved clients wrk keeps busy
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..=25_000))]
    connections: u64,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    memory: u64,
    descriptors: u64,
    threads: u64,
}

pub fn main(lab: &Lab, Args { seconds, connections }: Args) -> Result<ExitCode> {
    ensure!(cfg!(target_os = "linux"), "the soak counts descriptors in /proc, so it needs Linux");
    WRK.version()?;
    let needed = connections + rogues::MOST_AT_ONCE + 64;
    let limit = rlimit::increase_nofile_limit(u64::MAX)?;
    ensure!(
        limit >= needed,
        "that needs {needed} descriptors; lower --connections or raise `ulimit -Hn`"
    );
    let mut cargo = lab.build.cargo("build")?;
    cargo.args(["--package", "netpoller", "--example", "http"]);
    let http = lab.build.executables(cargo)?["http"].with_args(["--procs", &PROCS.to_string()]);
    let server = http.with_args(["--timeout", &rogues::TIMEOUT.as_millis().to_string()]).serve()?;

    let wrk = Wrk::start(&server, connections as usize, seconds)?;
    let (readings, tally) = thread::scope(|scope| {
        let watcher = scope.spawn(|| watch(&server, Duration::from_secs(seconds)));
        let tally = rogues::pester(server.addr(), || watcher.is_finished());
        (watcher.join().expect("the watcher does not panic"), tally)
    });
    let (readings, tally, report) = (readings?, tally?, wrk.finish()?);

    let out = &mut output::commentary();
    writeln!(out, "\n{}\n\n{tally}", report.text)?;
    ensure!(report.errors.is_empty(), "well-behaved clients saw: {}", report.errors.join("; "));
    judge(&readings)?;
    writeln!(out, "No errors, and memory, descriptors and threads are flat.")?;
    Ok(ExitCode::SUCCESS)
}

fn watch(server: &Server, time: Duration) -> Result<Vec<Reading>> {
    let mut out = output::commentary();
    writeln!(out, "seconds  memory, MB  descriptors  threads")?;
    // One step short, so that the last reading is still under load.
    let step = time / (READINGS + 1);
    let read = |index| {
        thread::sleep(step);
        let figures = server.figures()?;
        let (memory, threads) = (figures.memory, figures.threads.context("no thread count")?);
        let descriptors = fs::read_dir(format!("/proc/{}/fd", server.id()))?.count() as u64;
        let (second, megabytes) = ((step * index).as_secs(), memory as f64 / 1e6);
        writeln!(out, "{second:7}  {megabytes:10.1}  {descriptors:11}  {threads:7}")?;
        Ok(Reading { memory, descriptors, threads })
    };
    (1..=READINGS).map(read).collect()
}

/// Compares the last third with the middle one. In the first, clients are still arriving.
fn judge(readings: &[Reading]) -> Result<()> {
    let peak = |third: usize, figure: fn(&Reading) -> u64| {
        let readings = readings.chunks(readings.len() / 3).nth(third).unwrap_or_default();
        readings.iter().map(figure).max().unwrap_or(0)
    };
    let (before, after) = (peak(1, |it| it.memory), peak(2, |it| it.memory));
    ensure!(after <= before + before / 20, "memory grew from {before} to {after} bytes");
    let (before, after) = (peak(1, |it| it.descriptors), peak(2, |it| it.descriptors));
    ensure!(after <= before + rogues::MOST_AT_ONCE, "descriptors grew from {before} to {after}");
    let threads = peak(2, |it| it.threads);
    ensure!(threads <= MOST_THREADS, "there are {threads} threads");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warming_up_is_forgiven_and_each_kind_of_leak_is_not() {
        let steady = Reading { memory: 100_000, descriptors: 1000, threads: 4 };
        let cold = Reading { memory: 10, descriptors: 10, threads: 3 };
        assert!(judge(&[cold, steady, steady]).is_ok());
        for (leaky, word) in [
            (Reading { memory: 106_000, ..steady }, "memory"),
            (Reading { descriptors: 2000, ..steady }, "descriptors"),
            (Reading { threads: 21, ..steady }, "threads"),
        ] {
            assert!(judge(&[cold, steady, leaky]).unwrap_err().to_string().contains(word));
        }
    }
}
