//! Which task runs next.

use std::cell::{Cell, RefCell};
use std::io;
use std::sync::mpsc::{self, TryRecvError};

use crate::netpoll::{Netpoll, Wait};
use crate::task::{Task, TaskList, park};

thread_local! {
    static CURRENT: Cell<Option<&'static Scheduler>> = const { Cell::new(None) };
}

pub struct Scheduler {
    /// The tasks that want the thread, in the order in which they will get it.
    run_queue: RefCell<TaskList>,
    pub netpoll: Netpoll,
}

/// Runs `first` as a task, and returns when it does. As when Go's `main` returns, no other task
/// is waited for or cleaned up.
pub fn run<T: 'static>(first: impl FnOnce() -> T + 'static) -> io::Result<T> {
    let scheduler = Scheduler { run_queue: RefCell::default(), netpoll: Netpoll::new()? };
    let scheduler: &'static Scheduler = Box::leak(Box::new(scheduler));
    CURRENT.set(Some(scheduler));

    let (sender, outcome) = mpsc::channel();
    try_spawn(move || drop(sender.send(first())))?;
    loop {
        match outcome.try_recv() {
            Ok(value) => return Ok(value),
            Err(TryRecvError::Disconnected) => return Err(io::Error::other("first task panicked")),
            Err(TryRecvError::Empty) => scheduler.run_round(),
        }
    }
}

/// Starts a task: Go's `go` statement. It panics if there is no stack to be had.
///
/// It is safe on an assumption that nothing checks: no task waits while it has lent a value to a
/// thread-local, as inside `scoped-tls`'s `set`. Such loans must end in the reverse of the order in
/// which they began, and tasks that share a thread can end them in any order.
pub fn spawn(body: impl FnOnce() + 'static) {
    try_spawn(body).expect("cannot map a stack for a new task");
}

/// Starts a task, if there is a stack to be had.
pub fn try_spawn(body: impl FnOnce() + 'static) -> io::Result<()> {
    unpark(Task::new(body)?);
    Ok(())
}

/// Makes a task runnable: Go's `goready`.
pub fn unpark(task: Box<Task>) {
    current().run_queue.borrow_mut().push_back(task);
}

/// Goes to the back of the run queue.
pub fn yield_now() {
    park(unpark);
}

pub fn current() -> &'static Scheduler {
    CURRENT.get().expect("this call needs a task, so make it inside `run`")
}

impl Scheduler {
    /// Collects the poller's tasks, and gives one turn to each task that is then queued.
    fn run_round(&self) {
        // This is the only place where the thread sleeps, and only when no task wants it.
        let wait = if self.run_queue.borrow().is_empty() { Wait::Yes } else { Wait::No };
        let mut tasks = self.run_queue.take();
        tasks.extend(self.netpoll.poll(wait));
        for task in tasks {
            task.run();
        }
    }
}
