//! Tasks, and how they stop. To park is to give yourself to a new owner.

mod coroutine;
pub mod wait_slot;

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, ptr};

use self::coroutine::Coroutine;
use crate::stack::pool::StackPool;

/// Tasks in the order in which they should run: Go's `gQueue`.
pub type TaskList = VecDeque<Box<Task>>;

/// What is to be done with a task once it has stopped. It may refuse, by giving the task back.
type Commit = Box<dyn FnOnce(Box<Task>) -> Option<Box<Task>>>;

thread_local! {
    /// The task that this thread is inside, or null.
    static RUNNING: Cell<*const Task> = const { Cell::new(ptr::null()) };
}

/// A coroutine that a scheduler runs: Go's G.
pub struct Task {
    coroutine: Coroutine,
    stacks: &'static StackPool,
    body: Cell<Option<Box<dyn FnOnce()>>>,
    /// Carries the commit from `park`, across the switch, to `run`.
    commit: Cell<Option<Commit>>,
}

// SAFETY: the body is `Send`, and the caller of `run` answers for what it puts on its stack.
unsafe impl Send for Task {}

impl Task {
    /// Makes a task that has not started, and reserves a stack for it.
    pub fn new(
        stacks: &'static StackPool,
        body: Box<dyn FnOnce() + Send>,
    ) -> io::Result<Box<Task>> {
        stacks.reserve()?;
        let (coroutine, commit) = Default::default();
        Ok(Box::new(Task { coroutine, stacks, body: Cell::new(Some(body)), commit }))
    }

    /// Runs the task until it parks or ends.
    pub fn run(mut self: Box<Task>) {
        if !self.coroutine.has_started() {
            self.coroutine.start_on(self.stacks.take(), entry);
        }
        loop {
            RUNNING.set(&*self);
            // SAFETY: it has started, and we own it, so nobody else is on its stack.
            unsafe { self.coroutine.resume() };
            RUNNING.set(ptr::null());
            let Some(commit) = self.commit.take() else { break };
            let Some(refused) = commit(self) else { return };
            self = refused;
        }
        // SAFETY: only `entry` stops without a commit, and its frame owns nothing.
        self.stacks.give_back(unsafe { self.coroutine.finish() });
    }
}

/// Stops the running task and passes it to `commit`, which must keep it somewhere: Go's `gopark`.
pub fn park(commit: impl FnOnce(Box<Task>) -> Option<Box<Task>> + 'static) {
    let task = running();
    assert!(!task.is_null(), "only a task can park, and this is a plain thread");
    // SAFETY: we are on that task's stack, and `run` keeps it alive.
    unsafe {
        (*task).commit.set(Some(Box::new(commit)));
        Coroutine::suspend(&raw const (*task).coroutine);
    }
}

/// The bottom frame of every task. Nobody called it, so it has nowhere to return or unwind to.
extern "C" fn entry() -> ! {
    // SAFETY: `run` has set the pointer, and keeps the task alive.
    let body = unsafe { (*running()).body.take() }.expect("a task starts once");
    drop(catch_unwind(AssertUnwindSafe(body)));
    // SAFETY: as in `park`.
    unsafe { Coroutine::suspend(&raw const (*running()).coroutine) };
    unreachable!("a task that has ended is never resumed")
}

/// Never inlined, so that no caller keeps the thread-local's address across a switch.
#[inline(never)]
fn running() -> *const Task {
    RUNNING.get()
}
