//! Setting a runtime up, and running it to its end.

pub mod chores;

use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::{panic, process, thread};

use crate::inspect::trace_file::TraceFile;
use crate::process::orphans;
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
    ///
    /// This is no cap on CPU use. A task that runs for some milliseconds without reaching a call that
    /// may switch keeps its thread and loses its processor. Up to 8 × `procs` tasks do so at once,
    /// and then one more every 20 ms, while [`max_threads`](Self::max_threads) allows.
    pub fn procs(self, procs: usize) -> Runtime {
        Runtime { procs, ..self }
    }

    /// The most threads that may run tasks: more than `procs`, and at most 10,000. The default is
    /// 512, or twice `procs` if that is more.
    ///
    /// One is kept for each processor. Up to half of the rest are for tasks that have lost theirs by
    /// running too long, and the others for [`blocking`](crate::blocking()). Once every thread is
    /// held by such a task, the others wait for one to let go. A thread that has been spare for five
    /// seconds ends, once every task that has run on it has, unless it has a child process.
    ///
    /// Sysmon, the caller of `run`, and one thread for destructors at shutdown are not counted. Nor
    /// is a task that has panicked and whose destructor is waiting, since it must keep its thread,
    /// nor the one thread that reaps dropped children, nor one for each watched signal that is blocked.
    pub fn max_threads(self, threads: usize) -> Runtime {
        Runtime { max_threads: Some(threads), ..self }
    }

    /// The size of every task's stack, from 16 KiB to 1 GiB. The default is 256 KiB.
    ///
    /// A stack cannot grow past this, and overflow aborts the process with a message. Only the pages
    /// that a task touches take memory.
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
    /// At shutdown every other task is unwound, once, so destructors run. If `first` panicked, the
    /// panic then carries on from here.
    ///
    /// - **Where.** At a call that yields, spawns, or may wait for someone else, or at its `try_`
    ///   form, and before that call has taken anything. A write, or a call of
    ///   [`blocking`](crate::blocking()), is left to end. A task that makes only those has a tenth of
    ///   a second, and is then unwound after a whole write or before a `blocking` call. A write that
    ///   has waited as long for its peer counts as a wait, since the peer may never read.
    /// - **In what order.** Scoped children go before their parent. Tasks that a destructor starts
    ///   run as usual, and so does what the runtime owes, such as killing a cancelled child. They
    ///   are unwound last, if they have not ended.
    /// - **For how long.** For as long as tasks keep ending, or beginning to unwind. After a second
    ///   in which none has, the rest are leaked with their stacks, never resume, and are named in one
    ///   line on stderr. Under `panic = "abort"` the program's tasks are all leaked, in silence.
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
    /// **A task may be on a different thread after any call in the table below**, and after no other.
    /// No Rust type can express that, so the caller promises it for every task of this runtime:
    ///
    /// 1. Nothing that is bound to a thread is held across such a call. That includes a reference
    ///    into a thread-local, an `Rc` that is shared with one, and the guard of a lock from std or
    ///    of `Stdout`. `println!` holds one while it formats, so a `Display` must not wait.
    /// 2. A thread-local is touched only in a function that makes no such call and is
    ///    `#[inline(never)]`, or inside [`blocking`](crate::blocking()). Otherwise the compiler may find
    ///    its address once and use it on both sides of the move. `errno` is a thread-local too.
    ///
    /// std has thread-locals of its own, and inlines some into your functions. Making a `HashMap` is
    /// allowed anywhere. After a move it may count up the old thread's seed, but a thread does not
    /// end while a task that has run on it may still run, so at worst two maps get the same seed.
    /// Rule 2 does apply to `io::Error::last_os_error`, and to every send and receive of
    /// `std::sync::mpsc`. Rule 1 applies to `std::thread::scope`, whose closure must not switch.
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
    ///
    #[doc = include_str!("may_switch.md")]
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
        orphans::reap_cancelled();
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
