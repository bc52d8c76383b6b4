//! Setting a runtime up, and running it to its end.

pub mod chores;

use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::{panic, process, thread};

use crate::inspect::trace_file::TraceFile;
use crate::scheduler::{Scheduler, Settings, shutdown};
use crate::stack::overflow;
use crate::stack::slab::Guards;
use crate::{job, task};

const PROCS: RangeInclusive<usize> = 1..=1024;
const STACK_SIZES: RangeInclusive<usize> = 16 << 10..=1 << 30;
const DEFAULT_MAX_THREADS: usize = 512;
/// Go's limit. It also keeps the arithmetic on thread counts far from overflow.
const MOST_THREADS: usize = 10_000;
const TRACE_CAPACITIES: RangeInclusive<usize> = 1..=20_000_000;

/// A runtime's settings. [`run`](Self::run) starts it, and checks them.
#[derive(Clone, Debug)]
#[must_use = "a runtime does nothing until it is run"]
pub struct Runtime {
    procs: usize,
    max_threads: Option<usize>,
    stack_size: usize,
    guards_with_mprotect: bool,
    trace: Option<PathBuf>,
    trace_capacity: usize,
    always_migrate: bool,
    has_sysmon: bool,
}

impl Runtime {
    /// The default settings.
    pub fn new() -> Runtime {
        Runtime {
            procs: thread::available_parallelism().map_or(1, NonZero::get).min(*PROCS.end()),
            max_threads: None,
            stack_size: 256 << 10,
            guards_with_mprotect: false,
            trace: None,
            trace_capacity: 500_000,
            always_migrate: false,
            has_sysmon: true,
        }
    }

    /// How many processors there are, from 1 to 1,024: Go's `GOMAXPROCS`. The default is the cores
    /// available.
    pub fn procs(self, procs: usize) -> Runtime {
        Runtime { procs, ..self }
    }

    /// The most threads that may run tasks: more than `procs`, and at most 10,000. The default is
    /// 512, or twice `procs` if that is more.
    pub fn max_threads(self, threads: usize) -> Runtime {
        Runtime { max_threads: Some(threads), ..self }
    }

    /// The size of every task's stack, from 16 KiB to 1 GiB. The default is 256 KiB.
    pub fn stack_size(self, bytes: usize) -> Runtime {
        Runtime { stack_size: bytes, ..self }
    }

    /// Guards stacks with `mprotect` even where the kernel has a cheaper way, as Linux does from
    /// 6.13. Linux's default `vm.max_map_count` then allows about 30,000 tasks.
    pub fn guard_with_mprotect(self) -> Runtime {
        Runtime { guards_with_mprotect: true, ..self }
    }

    /// Records what the scheduler does, and at shutdown writes it to `path` as Trace Event JSON.
    /// Until then an older file is left alone. If `path` cannot be written, `run` fails at once.
    pub fn trace(self, path: impl Into<PathBuf>) -> Runtime {
        Runtime { trace: Some(path.into()), ..self }
    }

    /// How many events a trace holds, up to 20 million. The default is 500,000, and each takes about
    /// 50 bytes of memory from the start. Later events are dropped, and the file and stderr say so.
    pub fn trace_capacity(self, events: usize) -> Runtime {
        Runtime { trace_capacity: events, ..self }
    }

    /// For tests: a task never resumes on the thread where it paused. It is very slow.
    #[doc(hidden)]
    pub fn always_migrate(self) -> Runtime {
        Runtime { always_migrate: true, ..self }
    }

    /// For tests: sysmon would hide a lost wake-up, and makes the order of tasks depend on time.
    #[doc(hidden)]
    pub fn without_sysmon(self) -> Runtime {
        Runtime { has_sysmon: false, ..self }
    }

    /// Runs `first` as the first task, and shuts down when it ends.
    ///
    /// # Safety
    ///
    /// Tasks move between threads whenever they wait. So no task may hold anything that is tied to a
    /// thread while it waits, or touch a thread-local in a function that waits or may be inlined.
    #[track_caller]
    pub unsafe fn run<T: Send>(self, first: impl FnOnce() -> T + Send) -> io::Result<T> {
        if task::with_running(|task| !task.is_blocking.get()) == Some(true) {
            return Err(io::Error::other(
                "netpoller: Runtime::run was called inside a task; use spawn, or wrap it in blocking",
            ));
        }
        let scheduler = Scheduler::new(&self.settings()?)?;
        let trace_file = self.trace.as_deref().map(TraceFile::create).transpose()?;
        overflow::install(task::diagnose_fault);
        let result = self.run_first_task(&scheduler, first);
        shutdown::shut_down(&scheduler);
        let saved = trace_file
            .zip(scheduler.tracer.as_ref())
            .map_or(Ok(()), |(file, tracer)| file.save(tracer, self.procs));
        // Only after a deadlock can there be both an error and a task.
        if result.is_err() && scheduler.registry.count() > 0 {
            process::exit(2);
        }
        let value = result?.unwrap_or_else(|payload| panic::resume_unwind(payload));
        saved.map(|()| value)
    }

    fn settings(&self) -> io::Result<Settings> {
        let procs = within("procs", self.procs, PROCS)?;
        let max_threads = self.max_threads.unwrap_or(DEFAULT_MAX_THREADS.max(2 * procs));
        let capacity = |_| within("trace_capacity", self.trace_capacity, TRACE_CAPACITIES);
        Ok(Settings {
            procs,
            max_threads: within("max_threads", max_threads, procs + 1..=MOST_THREADS)?,
            stack_size: within("stack_size", self.stack_size, STACK_SIZES)?,
            guards: if self.guards_with_mprotect { Guards::Mprotect } else { Guards::best() },
            trace_capacity: self.trace.as_ref().map(capacity).transpose()?,
            always_migrate: self.always_migrate,
        })
    }

    #[track_caller]
    fn run_first_task<T: Send>(
        &self,
        scheduler: &Arc<Scheduler>,
        first: impl FnOnce() -> T + Send,
    ) -> io::Result<thread::Result<T>> {
        scheduler.start(self.has_sysmon)?;
        let caller = thread::current();
        // SAFETY: we wait for the task to end, and its epilogue borrows nothing. After a deadlock,
        // `run` sees it end or else never returns.
        let handle = unsafe { job::start(Some(scheduler), first, move |_| caller.unpark()) }?;
        chores::until_finished(scheduler, &handle)?;
        Ok(handle.join())
    }
}

impl Default for Runtime {
    fn default() -> Runtime {
        Runtime::new()
    }
}

fn within(name: &str, value: usize, range: RangeInclusive<usize>) -> io::Result<usize> {
    if range.contains(&value) {
        return Ok(value);
    }
    let message = format!(
        "netpoller: {name} is {value}, but must be from {} to {}",
        range.start(),
        range.end()
    );
    Err(io::Error::new(ErrorKind::InvalidInput, message))
}
