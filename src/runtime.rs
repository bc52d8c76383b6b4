//! Setting a runtime up, and seeing it through.

use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::{panic, process, thread};

use crate::inspect::trace_file::TraceFile;
use crate::platform::overflow;
use crate::platform::stack_pool::Guards;
use crate::scheduler::current::{diagnose_fault, with_task};
use crate::scheduler::{shutdown, sysmon, worker};
use crate::state::shared::{Settings, Shared};
use crate::{job, supervise};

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
    stack_size: usize,
    max_threads: Option<usize>,
    trace: Option<PathBuf>,
    trace_capacity: usize,
    guards_with_mprotect: bool,
    always_migrate: bool,
    has_sysmon: bool,
}

impl Runtime {
    /// The default settings.
    pub fn new() -> Runtime {
        Runtime {
            procs: thread::available_parallelism().map_or(1, NonZero::get).min(*PROCS.end()),
            stack_size: 256 << 10,
            max_threads: None,
            trace: None,
            trace_capacity: 500_000,
            guards_with_mprotect: false,
            always_migrate: false,
            has_sysmon: true,
        }
    }

    /// How many processors there are, from 1 to 1,024: Go's `GOMAXPROCS`. The default is the cores
    /// available.
    ///
    /// This is no cap on CPU use. A task that runs for some milliseconds without calling this crate
    /// keeps its thread and loses its processor, and up to 8 × `procs` tasks may run in that way.
    pub fn procs(self, procs: usize) -> Runtime {
        Runtime { procs, ..self }
    }

    /// The size of every task's stack, from 16 KiB to 1 GiB. The default is 256 KiB.
    ///
    /// A stack cannot grow past this, and overflow aborts the process with a message. Only the pages
    /// that a task touches take memory.
    pub fn stack_size(self, bytes: usize) -> Runtime {
        Runtime { stack_size: bytes, ..self }
    }

    /// The most threads that may run tasks: more than `procs`, and at most 10,000. The default is
    /// 512, or twice `procs` if that is more. Sysmon and the caller of `run` are not counted.
    ///
    /// One is kept for each processor. Up to half of the rest are for tasks that have lost theirs
    /// by running too long, and the others for [`blocking`](crate::blocking()). The one exception is a
    /// destructor that waits during a panic: its task keeps its thread, and another is allowed.
    pub fn max_threads(self, threads: usize) -> Runtime {
        Runtime { max_threads: Some(threads), ..self }
    }

    /// Records what the scheduler does, and at shutdown writes it to `path` as Trace Event JSON, which
    /// Perfetto opens. If the file cannot be created, `run` fails at once.
    pub fn trace(self, path: impl Into<PathBuf>) -> Runtime {
        Runtime { trace: Some(path.into()), ..self }
    }

    /// How many events a trace holds, up to 20 million. The default is 500,000, and each takes about
    /// 50 bytes of memory from the start. Later events are dropped, and the file and stderr say so.
    pub fn trace_capacity(self, events: usize) -> Runtime {
        Runtime { trace_capacity: events, ..self }
    }

    /// Guards stacks with `mprotect` even where the kernel has a cheaper way, as Linux does from
    /// 6.13. Linux's default `vm.max_map_count` then allows about 30,000 tasks.
    pub fn guard_with_mprotect(self) -> Runtime {
        Runtime { guards_with_mprotect: true, ..self }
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
    /// At shutdown every other task is unwound from its next call into this crate, scoped children
    /// before their parent, so destructors run. Whatever has not ended after one second is leaked,
    /// with its stack, and never resumes. Under `panic = "abort"` they are all leaked. If `first`
    /// panicked, the panic then carries on from here.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, if the caller is a task, or if the OS refuses a thread, a
    /// descriptor, a stack or the trace's file.
    ///
    /// And [`ErrorKind::Deadlock`], with a [`dump`](crate::dump) on stderr, if every task is parked
    /// with no timer, socket or other thread in the process that could wake one. Should a task then
    /// fail to unwind, it may still be borrowing from the caller, so the process exits with status 2.
    ///
    /// # Safety
    ///
    /// **A task may be on a different thread after any call that can wait**, and after `spawn`,
    /// `yield_now` and `blocking`. No Rust type can express that, so the caller promises it for every
    /// task of this runtime:
    ///
    /// 1. Nothing that is bound to a thread is held across such a call. That includes a reference
    ///    into a thread-local, an `Rc` that is shared with one, and the guard of a lock from std or
    ///    of `Stdout`. `println!` holds one while it formats, so a `Display` must not wait.
    /// 2. A thread-local is touched only in a function that makes no such call and is
    ///    `#[inline(never)]`, or inside [`blocking`](crate::blocking()). Otherwise the compiler may find
    ///    its address once and use it on both sides of the move. `errno` is a thread-local too.
    ///
    /// The promise covers **your dependencies** as well: any library that you hand a socket or a
    /// callback to is making those calls. And it rests on how the compiler behaves today, not on a
    /// guarantee of the language, which assumes that a function stays on one thread.
    ///
    /// The crate's `lints/clippy.toml` catches the common ways of breaking it. Safe code cannot start
    /// a runtime:
    ///
    /// ```compile_fail,E0133
    /// netpoller::Runtime::new().run(|| ()).unwrap();
    /// ```
    ///
    /// ```
    /// // SAFETY: the task does nothing at all.
    /// unsafe { netpoller::Runtime::new().run(|| ()) }.unwrap();
    /// ```
    #[track_caller]
    pub unsafe fn run<T: Send>(self, first: impl FnOnce() -> T + Send) -> io::Result<T> {
        if with_task(|worker, _| !worker.is_blocking.get()) == Some(true) {
            return Err(io::Error::other(
                "netpoller: Runtime::run was called inside a task; use spawn, or wrap it in blocking",
            ));
        }
        let shared = Arc::new(Shared::new(&self.settings()?)?);
        let trace_file = self.trace.as_deref().map(TraceFile::create).transpose()?;
        overflow::install(diagnose_fault);
        let result = match self.start_threads(&shared) {
            Ok(()) => see_through(&shared, first),
            Err(error) => Err(error),
        };
        shutdown::shut_down(&shared);
        let saved = trace_file
            .zip(shared.tracer.as_ref())
            .map_or(Ok(()), |(file, tracer)| file.save(tracer, self.procs));
        // Only after a deadlock can there be both an error and a task.
        if result.is_err() && shared.registry.count() > 0 {
            process::exit(2);
        }
        let value = result?.unwrap_or_else(|payload| panic::resume_unwind(payload));
        saved.map(|()| value)
    }

    fn settings(&self) -> io::Result<Settings> {
        let procs = within("procs", self.procs, PROCS)?;
        let max_threads = self.max_threads.unwrap_or(DEFAULT_MAX_THREADS.max(2 * procs));
        Ok(Settings {
            procs,
            stack_size: within("stack_size", self.stack_size, STACK_SIZES)?,
            max_workers: within("max_threads", max_threads, procs + 1..=MOST_THREADS)?,
            guards: if self.guards_with_mprotect { Guards::Mprotect } else { Guards::best() },
            trace_capacity: self
                .trace
                .as_ref()
                .map(|_| within("trace_capacity", self.trace_capacity, TRACE_CAPACITIES))
                .transpose()?,
            always_migrate: self.always_migrate,
        })
    }

    fn start_threads(&self, shared: &Arc<Shared>) -> io::Result<()> {
        if self.has_sysmon {
            worker::start_thread(shared, "sysmon", sysmon::run)?;
        }
        worker::start(shared)
    }
}

impl Default for Runtime {
    fn default() -> Runtime {
        Runtime::new()
    }
}

/// Runs the first task, and waits for it.
#[track_caller]
fn see_through<T: Send>(
    shared: &Arc<Shared>,
    first: impl FnOnce() -> T + Send,
) -> io::Result<thread::Result<T>> {
    let caller = shared.caller.clone();
    // SAFETY: on success `first` has been consumed, and its result is ours. After a deadlock, `run`
    // sees the task end or else never returns. The epilogue borrows nothing.
    let handle = unsafe { job::start(shared.clone(), first, move |_| caller.unpark()) }?;
    supervise::until_finished(shared, &handle)?;
    Ok(handle.join())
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
