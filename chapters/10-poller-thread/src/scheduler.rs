//! Which task runs next.

use std::cell::Cell;
use std::sync::mpsc;
use std::{io, thread};

use crate::global_queue::GlobalQueue;
use crate::netpoll::Netpoll;
use crate::task::{Task, park};
use crate::{poll_thread, worker};

thread_local! {
    static CURRENT: Cell<Option<&'static Scheduler>> = const { Cell::new(None) };
}

pub struct Scheduler {
    pub global_queue: GlobalQueue,
    pub netpoll: Netpoll,
}

/// Runs `first` as a task, and returns when it does. As when Go's `main` returns, no other task
/// is waited for or cleaned up. Up to `procs` tasks run at once.
///
/// # Safety
///
/// Tasks move between threads whenever they wait. `first`, and every task spawned under it, must
/// keep the rule that [`Task::new`] states.
pub unsafe fn run<T: Send + 'static>(
    procs: usize,
    first: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    assert!(procs > 0, "with no procs, no task would ever run");
    let scheduler = Scheduler { global_queue: GlobalQueue::default(), netpoll: Netpoll::new()? };
    let scheduler: &'static Scheduler = Box::leak(Box::new(scheduler));
    scheduler.start_thread("poller", poll_thread::run)?;
    for _ in 0..procs {
        scheduler.start_thread("worker", worker::run)?;
    }

    let (sender, outcome) = mpsc::channel();
    // SAFETY: our caller has promised.
    scheduler.inject([unsafe { Task::new(move || drop(sender.send(first()))) }?]);
    outcome.recv().map_err(|_| io::Error::other("first task panicked"))
}

/// Starts a task: Go's `go` statement. It panics if there is no stack to be had.
pub fn spawn(body: impl FnOnce() + Send + 'static) {
    try_spawn(body).expect("cannot map a stack for a new task");
}

/// Starts a task, if there is a stack to be had.
pub fn try_spawn(body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // SAFETY: `unpark` works only under `run`, whose caller has promised for every task.
    unpark(unsafe { Task::new(body) }?);
    Ok(())
}

/// Makes a task runnable: Go's `goready`.
pub fn unpark(task: Box<Task>) {
    current().inject([task]);
}

/// Goes to the back of the run queue.
pub fn yield_now() {
    park(|task| {
        unpark(task);
        None
    });
}

/// Never inlined, so that a task that has moved reads the thread-local of the thread it is on now.
#[inline(never)]
pub fn current() -> &'static Scheduler {
    CURRENT.get().expect("this call needs a task, so make it inside `run`")
}

impl Scheduler {
    /// Queues tasks for whichever worker gets to them first: Go's `injectglist`.
    pub fn inject(&self, tasks: impl IntoIterator<Item = Box<Task>>) {
        self.global_queue.push(tasks);
    }

    fn start_thread(&'static self, name: &str, body: fn(&'static Scheduler)) -> io::Result<()> {
        thread::Builder::new().name(name.to_owned()).spawn(move || {
            CURRENT.set(Some(self));
            body(self);
        })?;
        Ok(())
    }
}
