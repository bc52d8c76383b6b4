//! Setting a runtime up, and running it.

use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::{panic, thread};

use crate::scheduler::Scheduler;
use crate::{job, task};

const PROCS: RangeInclusive<usize> = 1..=1024;

/// A runtime's settings. [`run`](Self::run) starts it, and checks them.
#[derive(Clone, Debug)]
#[must_use = "a runtime does nothing until it is run"]
pub struct Runtime {
    procs: usize,
}

impl Runtime {
    /// The default settings.
    pub fn new() -> Runtime {
        Runtime { procs: thread::available_parallelism().map_or(1, NonZero::get).min(*PROCS.end()) }
    }

    /// How many processors there are, from 1 to 1,024: Go's `GOMAXPROCS`. The default is the cores
    /// available.
    pub fn procs(mut self, procs: usize) -> Runtime {
        self.procs = procs;
        self
    }

    /// Runs `first` as the first task, and returns when it ends.
    ///
    /// # Safety
    ///
    /// Tasks move between threads whenever they wait. So no task may hold anything that is tied to a
    /// thread while it waits, or touch a thread-local in a function that waits or may be inlined.
    pub unsafe fn run<T: Send>(self, first: impl FnOnce() -> T + Send) -> io::Result<T> {
        if task::with_running(|task| !task.is_blocking.get()) == Some(true) {
            return Err(io::Error::other(
                "netpoller: Runtime::run was called inside a task; use spawn, or wrap it in blocking",
            ));
        }
        let scheduler = Scheduler::new(within("procs", self.procs, PROCS)?)?;
        let result = self.run_first_task(&scheduler, first);
        let value = result?.unwrap_or_else(|payload| panic::resume_unwind(payload));
        Ok(value)
    }

    fn run_first_task<T: Send>(
        &self,
        scheduler: &Arc<Scheduler>,
        first: impl FnOnce() -> T + Send,
    ) -> io::Result<thread::Result<T>> {
        scheduler.start()?;
        // SAFETY: we wait for the task to end, and its epilogue borrows nothing.
        let handle = unsafe { job::start(Some(scheduler), first, |_| {}) }?;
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
