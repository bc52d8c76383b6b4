//! What is measured, and what netpoller aims for.

use super::contender::Contender::{self, Epoll, Go, May, Netpoller, Redis, Tokio};
use crate::names;

#[derive(Debug)]
pub struct Workload {
    pub name: &'static str,
    pub title: &'static str,
    pub method: Method,
    /// Which of a run's figures is the headline.
    pub figure: &'static str,
    pub unit: &'static str,
    pub procs: &'static [usize],
    pub contenders: &'static [Contender],
    pub targets: &'static [Target],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// The contender does `job` and times itself.
    InProcess { job: &'static str, tasks: u64, count: u64 },
    /// It parks tasks, and we ask the OS what they cost.
    Parked { tasks: u64 },
    /// It serves `job`, and `load` times a bystander.
    Stall { job: &'static str },
    /// It echoes, and `load` keeps every connection busy.
    Echo { connections: u64, millis: u64 },
    /// It serves HTTP to wrk.
    Http { connections: usize, seconds: u64 },
    /// It serves redis-benchmark, whose clients each send `depth` requests at a time.
    Kv { requests: u64, depth: u64 },
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// The headline is at most this multiple of a peer's.
    Ratio(f64, Contender),
    /// The same, on this many Ps only.
    RatioOn(usize, f64, Contender),
    /// The same, against the peer's figure in another workload.
    RatioIn(f64, Contender, &'static Workload),
    /// The median headline is at most this.
    AtMost(f64),
    /// No run has this figure above this bound.
    Always { figure: &'static str, at_most: f64, meaning: &'static str },
}

const fn in_process(name: &'static str, title: &'static str, tasks: u64, count: u64) -> Workload {
    Workload {
        name,
        title,
        method: Method::InProcess { job: name, tasks, count },
        figure: "ns",
        unit: "ns",
        procs: &[1, 2],
        contenders: &[Netpoller, Go, Tokio, May],
        targets: &[],
    }
}

/// A program of a shape that people write every day.
const fn everyday(name: &'static str, title: &'static str, tasks: u64, count: u64) -> Workload {
    Workload {
        contenders: &[Netpoller, Go, Tokio],
        targets: &[Target::Ratio(0.9, Go)],
        ..in_process(name, title, tasks, count)
    }
}

const fn stall(name: &'static str, title: &'static str, targets: &'static [Target]) -> Workload {
    let method = Method::Stall { job: name };
    Workload { method, figure: "ms", unit: "ms", targets, ..in_process(name, title, 0, 0) }
}

const fn tenfold(of: Workload, name: &'static str, title: &'static str) -> Workload {
    let method = match of.method {
        Method::InProcess { job, tasks, count } => {
            Method::InProcess { job, tasks: 10 * tasks, count }
        }
        Method::Echo { connections, millis } => {
            Method::Echo { connections: 10 * connections, millis }
        }
        _ => panic!("it has no size"),
    };
    Workload { name, title, method, procs: &[1], targets: &[], ..of }
}

const YIELD: Workload = Workload {
    targets: &[Target::Ratio(0.75, May)],
    ..in_process("yield", "a yield, among 100 tasks", 100, 1_000_000)
};
const SPAWN: Workload = Workload {
    targets: &[Target::Ratio(0.5, Go)],
    ..in_process("spawn", "a spawn and its join, in batches of 1,000", 1000, 100_000)
};
const TIMERS: Workload = Workload {
    targets: &[Target::Ratio(0.9, Go)],
    ..in_process("timers", "CPU a sleep, among 1,000 timers", 1000, 15_000)
};
const ECHO: Workload = Workload {
    name: "echo",
    title: "server CPU a 64-byte echo, on 100 connections",
    method: Method::Echo { connections: 100, millis: 250 },
    figure: "cpu_us",
    unit: "µs",
    procs: &[1],
    contenders: &[Netpoller, Go, Tokio, May, Epoll],
    targets: &[Target::Ratio(1.05, Epoll), Target::Ratio(1.0, Tokio), Target::Ratio(0.9, Go)],
};

const KV: Workload = Workload {
    name: "kv",
    title: "server CPU a SET or GET from redis-benchmark, on 50 connections",
    method: Method::Kv { requests: 8000, depth: 1 },
    contenders: &[Netpoller, Go, Redis],
    targets: &[Target::Ratio(1.0, Go)],
    ..ECHO
};

const NEAR_THE_FLOOR: &[Target] = &[Target::Ratio(1.1, Epoll), Target::Ratio(1.1, Tokio)];
const CROWD: Method = Method::Echo { connections: 10_000, millis: 800 };
const SPIN: Workload =
    stall("spin", "the longest wait while every P runs a bare loop", &[Target::Ratio(0.5, Go)]);

pub static ALL: [Workload; 33] = [
    YIELD,
    SPAWN,
    Workload {
        targets: &[Target::Ratio(0.5, Go)],
        ..in_process("channel", "a round trip through two channels of capacity 1", 1, 100_000)
    },
    Workload {
        targets: &[Target::RatioOn(1, 1.1, Go), Target::RatioOn(2, 0.9, Go)],
        ..everyday("mutex", "a lock and unlock, with 100 tasks on one mutex", 100, 2_000_000)
    },
    everyday("pool", "a small job, from 4 producers to 16 workers on one channel", 16, 500_000),
    everyday("sleepers", "CPU a sleep, with 1,000 tasks in sleeps of 1 to 5 ms", 1000, 30_000),
    everyday("timeouts", "a round trip that sets and cancels a timer, in 100 pairs", 100, 100_000),
    everyday(
        "naps",
        "a sleep of under 1 ms, with 30,000 tasks that do nothing else",
        30_000,
        600_000,
    ),
    everyday("tree", "a task, in a tree with 10,000 leaves", 10_000, 100_000),
    everyday("pipeline", "an item through 8 stages", 8, 100_000),
    everyday("select", "a turn of a loop that selects among 3 channels, in 4 loops", 4, 500_000),
    everyday("bursts", "CPU a task, in bursts of 200 with 1 ms between", 200, 15_000),
    everyday("requests", "a request and its reply over TCP, with 50 clients", 50, 8000),
    everyday("connections", "a connection that makes one request, with 16 clients", 16, 1000),
    everyday("files", "reading a file of 4 KiB, in 16 tasks", 16, 6000),
    Workload {
        name: "echo-1",
        title: "server CPU a 64-byte echo, on 1 connection",
        method: Method::Echo { connections: 1, millis: 200 },
        targets: NEAR_THE_FLOOR,
        ..ECHO
    },
    ECHO,
    Workload {
        name: "echo-10k",
        title: "server CPU a 64-byte echo, on 10,000 connections",
        method: CROWD,
        targets: NEAR_THE_FLOOR,
        ..ECHO
    },
    Workload {
        name: "tail",
        title: "the 99th percentile of an echo, on 10,000 busy connections",
        method: CROWD,
        figure: "p99_ms",
        unit: "ms",
        targets: &[Target::Ratio(1.0, Go), Target::Ratio(0.5, Tokio)],
        ..ECHO
    },
    Workload {
        figure: "late_us",
        unit: "µs",
        targets: &[
            Target::Ratio(0.15, Go),
            Target::Always { figure: "early", at_most: 0.0, meaning: "sleeps that end early" },
            // A runtime that spun through even the last quarter of each sleep would be over this.
            Target::Always { figure: "cpu_percent", at_most: 20.0, meaning: "% of a core used" },
        ],
        ..in_process("sleep", "how late a sleep of 200 µs ends", 1, 100)
    },
    SPIN,
    stall(
        "block",
        "the longest wait while every P is in a wrapped blocking call",
        &[Target::AtMost(1.0)],
    ),
    stall(
        "unwrapped",
        "the longest wait while every P is in an unwrapped blocking call",
        &[Target::RatioIn(0.5, Go, &SPIN)],
    ),
    Workload {
        name: "http",
        title: "server CPU an HTTP request from wrk, on 100 connections",
        method: Method::Http { connections: 100, seconds: 1 },
        contenders: &[Netpoller, Go, Tokio, May],
        targets: &[],
        ..ECHO
    },
    KV,
    Workload {
        name: "kv-piped",
        title: "server CPU a SET or GET, sent 16 at a time",
        method: Method::Kv { requests: 96_000, depth: 16 },
        ..KV
    },
    Workload {
        figure: "ms",
        unit: "ms",
        ..in_process("fan-out", "the time for 16 tasks that only compute", 16, 3_000_000)
    },
    TIMERS,
    Workload {
        targets: &[Target::RatioIn(1.3, Netpoller, &YIELD)],
        ..tenfold(YIELD, "yield-10x", "a yield, among 1,000 tasks")
    },
    tenfold(SPAWN, "spawn-10x", "a spawn and its join, in batches of 10,000"),
    Workload {
        targets: &[Target::RatioIn(1.3, Netpoller, &TIMERS)],
        ..tenfold(TIMERS, "timers-10x", "CPU a sleep, among 10,000 timers")
    },
    tenfold(ECHO, "echo-10x", "server CPU a 64-byte echo, on 1,000 connections"),
    Workload {
        method: Method::Parked { tasks: 1_000_000 },
        figure: "bytes",
        unit: "bytes",
        targets: &[Target::AtMost(5120.0)],
        ..in_process("parked", "memory a task, with 1,000,000 parked", 0, 0)
    },
];

impl Workload {
    pub fn lookup(typed: &str) -> anyhow::Result<&'static Workload> {
        names::lookup("workload", typed, &ALL.each_ref(), |it| (it.name, it.title))
    }

    /// Memory comes out the same every time, and takes long to fill.
    pub fn is_run_once(&self) -> bool {
        matches!(self.method, Method::Parked { .. })
    }
}
