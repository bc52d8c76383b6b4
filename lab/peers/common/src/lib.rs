//! What the Rust contenders share, so that they differ only in their runtime.
//!
//! Each is started as `PROGRAM WORKLOAD PROCS [TASKS COUNT]`. A server prints `listening on ADDR`.
//! Any other workload prints its figures as one line of JSON.

use std::hint::black_box;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{env, process, thread};

use nix::time::ClockId;

/// Where every server listens.
pub const ADDR: &str = "127.0.0.1:0";
/// Each connection's buffer, in bytes.
pub const BUFFER: usize = 1024;
/// A message that starts with this is echoed, and then makes its task do something slow.
pub const STALL_MARK: u8 = b'!';
/// How long the slow thing takes.
pub const STALL: Duration = Duration::from_millis(100);
/// What the `sleep` workload asks for.
pub const NAP: Duration = Duration::from_micros(200);
/// In `timers`, one is due this often, however many there are.
pub const TIMER_GAP: Duration = Duration::from_micros(10);
/// How long `parked` stays, for its memory to be read.
pub const LINGER: Duration = Duration::from_secs(30);
/// What the HTTP servers answer.
pub const PAGE: &str = "Hello, world!\n";

/// How many tasks feed the channel in `pool`.
pub const PRODUCERS: u64 = 4;
/// The capacity of the channels in `pool`, `pipeline` and `select`.
pub const CAPACITY: usize = 64;
/// A small job is this many rounds of [`crunch`].
pub const SMALL_JOB: u64 = 20;
/// How many children a task has in `tree`.
pub const BRANCHES: u64 = 10;
/// The timeout in `timeouts`, which never expires.
pub const TIMEOUT: Duration = Duration::from_secs(60);
/// The quiet between two `bursts`.
pub const LULL: Duration = Duration::from_millis(1);
/// What is sent in `requests` and `connections`.
pub const MESSAGE: [u8; 64] = [b'.'; 64];
/// What is written in `files`.
pub const CONTENTS: [u8; 4096] = [b'.'; 4096];

/// The command line.
pub struct Job {
    pub workload: String,
    pub procs: usize,
    pub tasks: u64,
    pub count: u64,
}

impl Job {
    pub fn from_args() -> Job {
        let args: Vec<String> = env::args().skip(1).collect();
        let number = |index: usize| match args.get(index).map_or(Ok(1), |text| text.parse()) {
            Ok(number @ 1..) => number,
            _ => usage(),
        };
        let workload = args.first().cloned().unwrap_or_else(|| usage());
        Job { workload, procs: number(1) as usize, tasks: number(2), count: number(3) }
    }

    /// Reports the time for each of `count` operations, after a tenth as many to warm pools and
    /// caches. `run` is given the tasks and the count, and returns how many operations it did.
    pub fn time_each(&self, run: impl Fn(u64, u64) -> u64) {
        let start = Instant::now();
        self.measure_each(|| start.elapsed(), run)
    }

    /// The same in CPU time, for work that is mostly asleep.
    pub fn cpu_each(&self, run: impl Fn(u64, u64) -> u64) {
        self.measure_each(cpu_time, run)
    }

    fn measure_each(&self, clock: impl Fn() -> Duration, run: impl Fn(u64, u64) -> u64) {
        let Job { tasks, count, .. } = *self;
        run(tasks, count.div_ceil(10));
        let start = clock();
        let done = run(tasks, count);
        assert!(done >= count, "only {done} of {count} operations were done");
        report(&[("ns", (clock() - start).as_nanos() as f64 / done as f64)]);
    }
}

pub fn usage() -> ! {
    eprintln!("usage: PROGRAM WORKLOAD PROCS [TASKS COUNT]; docs/bench.md lists the workloads");
    process::exit(2)
}

pub fn announce(addr: SocketAddr) {
    println!("listening on {addr}");
}

pub fn report(figures: &[(&str, f64)]) {
    let fields = figures.iter().map(|(name, figure)| format!("\"{name}\": {figure}"));
    println!("{{{}}}", fields.collect::<Vec<_>>().join(", "));
}

/// How long a task of `sleepers` sleeps: from 1 to 5 ms.
pub fn short_sleep(task: u64) -> Duration {
    Duration::from_millis(1 + task % 5)
}

/// How long a task of `naps` sleeps: from 100 to 900 µs.
pub fn shorter_sleep(task: u64) -> Duration {
    Duration::from_micros(100 * (1 + task % 9))
}

/// The file that belongs to a task of `files`.
pub fn scratch_file(task: u64) -> PathBuf {
    env::temp_dir().join(format!("netpoller-bench-{}-{task}", process::id()))
}

/// Both clocks, as they stood at one moment.
pub struct Stopwatch {
    wall: Instant,
    cpu: Duration,
}

impl Stopwatch {
    pub fn start() -> Stopwatch {
        Stopwatch { wall: Instant::now(), cpu: cpu_time() }
    }

    /// Reports on naps that really took these times.
    pub fn report_naps(self, mut naps: Vec<Duration>) {
        let busy = (cpu_time() - self.cpu).div_duration_f64(self.wall.elapsed());
        naps.sort();
        let late = |nap: Duration| (nap.as_secs_f64() - NAP.as_secs_f64()) * 1e6;
        let early = naps.iter().filter(|&&nap| nap < NAP).count();
        report(&[
            ("late_us", late(naps[naps.len() / 2])),
            ("early", early as f64),
            ("cpu_percent", busy * 100.0),
        ]);
    }

    /// Reports on a fan-out, whose tasks returned these results of [`crunch`].
    pub fn report_fan_out(self, results: Vec<u64>, rounds: u64) {
        let elapsed = self.wall.elapsed();
        let expected = crunch(rounds);
        assert!(results.iter().all(|&result| result == expected), "a task computed wrongly");
        report(&[("ms", elapsed.as_secs_f64() * 1e3)]);
    }
}

/// How many sleeps have ended in `timers`. Relaxed, since it guards nothing.
static TICKS: AtomicU64 = AtomicU64::new(0);

pub fn tick() {
    TICKS.fetch_add(1, Relaxed);
}

/// Reports the CPU for each [`tick`], over about `count` of them, and ends the process. It blocks
/// its thread.
pub fn watch_ticks(tasks: u64, count: u64) -> ! {
    while TICKS.load(Relaxed) < tasks {
        thread::sleep(Duration::from_millis(10));
    }
    let (cpu, ticks) = (cpu_time(), TICKS.load(Relaxed));
    thread::sleep(TIMER_GAP * count as u32);
    let (cpu, ticks) = (cpu_time() - cpu, TICKS.load(Relaxed) - ticks);
    report(&[("ns", cpu.as_nanos() as f64 / ticks as f64)]);
    process::exit(0)
}

fn cpu_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID.now().expect("every process has a CPU clock").into()
}

/// Arithmetic that no compiler can shorten, since each step needs the last: a xorshift generator.
#[inline(never)]
pub fn crunch(rounds: u64) -> u64 {
    (0..black_box(rounds)).fold(1, |mut state: u64, _| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^ (state << 17)
    })
}

/// A bare loop.
pub fn spin() {
    let start = Instant::now();
    while start.elapsed() < STALL {
        black_box(crunch(10_000));
    }
}

/// A system call that blocks.
pub fn block() {
    thread::sleep(STALL);
}
