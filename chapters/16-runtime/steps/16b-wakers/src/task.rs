//! Tasks, and how they stop. To park is to give yourself to a new owner.
//!
//! A `Box<Task>` is in a run queue, or with the worker that is running it, or parked in its own
//! [`Waker`]. Whatever it is waiting for holds only the waker.

mod coroutine;
pub mod wait_slot;
pub mod waker;

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use self::coroutine::Coroutine;
use self::waker::Waker;
use crate::scheduler::Scheduler;
use crate::stack::Stack;

/// Tasks in the order in which they should run: Go's `gQueue`.
pub type TaskList = VecDeque<Box<Task>>;

/// Why a task has switched to its worker.
#[derive(Clone, Copy, Default)]
pub enum Pause {
    #[default]
    Yield,
    /// Its time slice is over, or its processor is gone.
    Preempt,
    Park,
    Exit,
}

thread_local! {
    /// The task that this thread is inside, or null.
    static RUNNING: Cell<*const Task> = const { Cell::new(ptr::null()) };
}

/// A coroutine that a scheduler runs: Go's G.
pub struct Task {
    pub scheduler: Arc<Scheduler>,
    pub waker: Arc<Waker>,
    pub coroutine: Coroutine,
    body: Cell<Option<Box<dyn FnOnce()>>>,
    /// Carries the reason from `suspend`, across the switch, to `run`.
    pause: Cell<Pause>,
}

// SAFETY: the body is `Send`, and the caller of `run` answers for what it puts on its stack.
unsafe impl Send for Task {}

impl Task {
    /// Makes a task that has not started.
    pub fn new(scheduler: Arc<Scheduler>, body: Box<dyn FnOnce() + Send>) -> Box<Task> {
        Box::new(Task {
            scheduler,
            waker: Arc::default(),
            coroutine: Coroutine::default(),
            body: Cell::new(Some(body)),
            pause: Cell::default(),
        })
    }

    /// Runs the task until it pauses. `take_stack` is called if this is its first run.
    pub fn run(&mut self, take_stack: impl FnOnce() -> Stack) -> Pause {
        if !self.coroutine.has_started() {
            self.coroutine.start_on(take_stack(), entry);
        }
        RUNNING.set(self);
        // SAFETY: it has started, and we own it, so nobody else is on its stack.
        unsafe { self.coroutine.resume() };
        RUNNING.set(ptr::null());
        self.pause.get()
    }
}

/// Lends `action` the task that we are inside, if there is one. `action` must not switch.
pub fn with_running<R>(action: impl FnOnce(&Task) -> R) -> Option<R> {
    // SAFETY: `run` borrows the task for as long as the pointer is set.
    unsafe { running().as_ref() }.map(action)
}

/// Switches to the worker, and returns when some worker has run this task again. Returns `false` at
/// once if the caller is not a task.
#[must_use]
pub fn suspend(pause: Pause) -> bool {
    let coroutine = with_running(|task| {
        task.pause.set(pause);
        ptr::from_ref(&task.coroutine)
    });
    // SAFETY: we are on that task's stack, and `run` keeps it alive.
    coroutine.map(|coroutine| unsafe { Coroutine::suspend(coroutine) }).is_some()
}

/// The bottom frame of every task. Nobody called it, so it has nowhere to return or unwind to.
extern "C" fn entry() -> ! {
    let body = with_running(|task| task.body.take()).flatten().expect("a task starts once");
    drop(catch_unwind(AssertUnwindSafe(body)));
    let _ = suspend(Pause::Exit);
    unreachable!("a task that has ended is never resumed")
}

/// Never inlined, so that no caller keeps the thread-local's address across a switch.
#[inline(never)]
fn running() -> *const Task {
    RUNNING.get()
}
