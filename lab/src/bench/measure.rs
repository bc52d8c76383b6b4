//! One run of one workload on one contender, in a process of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use harness::{Process, Program, Server};

use super::contender::Entrant;
use super::kv;
use super::machine::Cores;
use super::workload::{Method, Workload};
use crate::peers::{REDIS_BENCHMARK, WRK};
use crate::wrk::Wrk;

/// One run's figures, by name.
pub type Sample = BTreeMap<String, f64>;

/// Long enough to fill gigabytes on a slow machine.
const PATIENCE: Duration = Duration::from_secs(120);
/// A generous guess at the dearest parked task: a page of stack, and its share of the rest.
const BYTES_A_TASK: u64 =
    if cfg!(all(target_os = "macos", target_arch = "aarch64")) { 20_000 } else { 8_000 };
const SPARE_DESCRIPTORS: u64 = 64;

pub struct Rig {
    pub load: Program,
    pub cores: Cores,
    pub quick: bool,
}

impl Rig {
    /// The error says what this machine lacks.
    pub fn can_run(&self, workload: &Workload) -> Result<()> {
        let connections = match self.method(workload) {
            Method::InProcess { .. } | Method::Stall { .. } => return Ok(()),
            Method::Parked { tasks } => {
                let needed = tasks * BYTES_A_TASK;
                let has_room = harness::available_memory()? >= needed;
                ensure!(has_room, "it needs {:.1} GB of free memory", needed as f64 / 1e9);
                return Ok(());
            }
            Method::Echo { connections, .. } => connections,
            Method::Http { connections, .. } => WRK.version().map(|_| connections as u64)?,
            Method::Kv { .. } => REDIS_BENCHMARK.version().map(|_| kv::CONNECTIONS)?,
        };
        ensure!(self.cores.count() >= 2, "it needs a second core, for the clients");
        // The programs that we start inherit this limit.
        let needed = connections + SPARE_DESCRIPTORS;
        let limit = rlimit::increase_nofile_limit(u64::MAX)?;
        ensure!(limit >= needed, "it needs {needed} descriptors; see `ulimit -Hn`");
        Ok(())
    }

    pub fn measure(&self, workload: &Workload, procs: usize, entrant: &Entrant) -> Result<Sample> {
        let job = |name: &str, tasks: u64, count: u64| {
            let numbers = [procs as u64, tasks, count].map(|number| number.to_string());
            entrant.program.with_args([name]).with_args(numbers)
        };
        let start = |program: Program| self.cores.for_contender(procs).run(|| program.spawn());
        let serve = |program| Server::await_banner(start(program)?);
        let load = |mode: &str, server: &Server, numbers: &[u64]| {
            let load = self.load.with_args([mode, &server.addr().port().to_string()]);
            let load = load.with_args(numbers.iter().map(u64::to_string));
            read_sample(&self.cores.for_load(procs).run(|| load.spawn())?)
        };

        let sample = match self.method(workload) {
            Method::InProcess { job: name, tasks, count } => {
                read_sample(&start(job(name, tasks, count))?)?
            }
            Method::Parked { tasks } => weigh(&start(job("parked", tasks, 1))?, tasks)?,
            Method::Stall { job: name } => {
                load("stall", &serve(job(name, 1, 1))?, &[procs as u64])?
            }
            Method::Echo { connections, millis } => {
                let server = serve(job("echo", 1, 1))?;
                load("echo", &server, &[server.id().into(), connections, millis])?
            }
            Method::Http { connections, seconds } => {
                let program = entrant.server("http").context("it has no HTTP server")?;
                self.http(&serve(program)?, connections, seconds)?
            }
            Method::Kv { requests, depth } => kv::measure(&self.cores, entrant, requests, depth)?,
        };
        ensure!(sample.contains_key(workload.figure), "it reported no {}", workload.figure);
        Ok(sample)
    }

    fn method(&self, workload: &Workload) -> Method {
        match workload.method {
            method if !self.quick => method,
            Method::InProcess { job, tasks, count } => {
                Method::InProcess { job, tasks: tasks.min(1000), count: count / 5 }
            }
            Method::Parked { tasks } => Method::Parked { tasks: tasks / 50 },
            Method::Echo { connections, millis } => {
                Method::Echo { connections: connections.min(500), millis: millis / 3 }
            }
            Method::Http { connections, .. } => Method::Http { connections, seconds: 1 },
            Method::Kv { requests, depth } => Method::Kv { requests: requests / 4, depth },
            method @ Method::Stall { .. } => method,
        }
    }

    fn http(&self, server: &Server, connections: usize, seconds: u64) -> Result<Sample> {
        check_page(server)?;
        let before = server.cpu_time()?;
        let report =
            self.cores.for_load(1).run(|| Wrk::start(server, connections, seconds))?.finish()?;
        let cpu = server.cpu_time()? - before;
        ensure!(report.errors.is_empty(), "wrk said: {}", report.errors.join("; "));
        check_page(server)?;
        let cpu_us = cpu.as_secs_f64() * 1e6 / report.requests;
        Ok([("cpu_us".into(), cpu_us), ("per_second".into(), report.per_second)].into())
    }
}

fn read_sample(process: &Process) -> Result<Sample> {
    let line = process.read_line(PATIENCE)?;
    serde_json::from_str(&line).with_context(|| format!("expected figures, not {line:?}"))
}

/// wrk checks every reply's status and framing, but not its body.
fn check_page(server: &Server) -> Result<()> {
    let mut client = server.connect()?;
    let mut line = client.ask("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
    ensure!(line.starts_with(b"HTTP/1.1 200 "), "it answered {}", line.escape_ascii());
    while !line.trim_ascii().is_empty() {
        line = client.read_line()?;
    }
    Ok(client.expect("Hello, world!\n")?)
}

/// Everything that the process holds, shared out among its tasks.
fn weigh(process: &Process, tasks: u64) -> Result<Sample> {
    ensure!(read_sample(process)?.get("tasks") == Some(&(tasks as f64)), "some did not start");
    #[cfg(target_os = "linux")]
    let page_tables = {
        let status = procfs::process::Process::new(process.id().try_into()?)?.status()?;
        status.vmpte.context("Linux reported no page tables")? * 1024
    };
    #[cfg(not(target_os = "linux"))]
    let page_tables = 0;
    let bytes = process.figures()?.memory + page_tables;
    Ok([("bytes".into(), bytes as f64 / tasks as f64)].into())
}
