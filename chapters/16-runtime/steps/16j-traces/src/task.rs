//! Tasks, and how they stop. To park is to give yourself to a new owner.
//!
//! A `Box<Task>` is in a run queue, or with the worker that is running it, or parked in its own
//! [`Waker`]. Whatever it is waiting for holds only the waker.

mod coroutine;
pub mod registry;
pub mod status;
pub mod visits;
pub mod wait_slot;
pub mod waker;

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::{ptr, thread};

use self::coroutine::Coroutine;
use self::registry::Entry;
use self::status::WaitReason;
use self::visits::Visits;
use self::waker::Waker;
use crate::platform::memory::PAGE;
use crate::scheduler::Scheduler;
use crate::stack::Stack;
use crate::stack::overflow::Overflow;

/// Tasks in the order in which they should run: Go's `gQueue`.
pub type TaskList = VecDeque<Box<Task>>;

/// What a task does, and where its result goes.
pub trait Body: Send + Sync {
    /// Called on the task's stack. It must not unwind.
    ///
    /// # Safety
    ///
    /// It may be called only once.
    unsafe fn run(&self);
    /// Tells whoever is waiting for the result that it will not come.
    fn abandon(&self);
}

/// Why a task has switched to its worker.
#[derive(Clone, Copy, Default)]
pub enum Pause {
    #[default]
    Yield,
    /// Its time slice is over, or its processor is gone.
    Preempt,
    Park {
        reason: WaitReason,
        has_deadline: bool,
    },
    Exit,
    /// Shutdown has given up on it.
    Leak,
}

/// How far a runtime's shutdown has gone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Running,
    /// The first task has ended, and the others unwind at their next call that waits for someone.
    Unwinding,
    /// Some make only calls that end by themselves, and now those stop a task too.
    Hurrying,
    /// No task gets past a safe point any more.
    Leaking,
}

thread_local! {
    /// The task that this thread is inside, or null.
    static RUNNING: Cell<*const Task> = const { Cell::new(ptr::null()) };
}

/// A coroutine that a scheduler runs: Go's G.
pub struct Task {
    pub id: u64,
    pub entry: Entry,
    pub scheduler: Arc<Scheduler>,
    pub waker: Arc<Waker>,
    pub coroutine: Coroutine,
    pub visits: Visits,
    body: Cell<Option<*const dyn Body>>,
    /// Carries the reason from `suspend`, across the switch, to `run`.
    pause: Cell<Pause>,
    /// Whether it is inside `blocking`.
    pub is_blocking: Cell<bool>,
    /// The first phase in which the call that it is making may be unwound.
    pub unwinds_from: Cell<Phase>,
    /// Whether it may run only on the thread that shutdown keeps for unwinding.
    pub is_on_unwinder: Cell<bool>,
}

// SAFETY: the body is `Send`, and the caller of `run` answers for what it puts on its stack.
unsafe impl Send for Task {}

impl Task {
    /// Makes a task that has not started. It has no body yet.
    pub fn new(scheduler: Arc<Scheduler>) -> Box<Task> {
        Box::new(Task {
            id: 0,
            entry: Entry::default(),
            scheduler,
            waker: Arc::default(),
            coroutine: Coroutine::default(),
            visits: Visits::default(),
            body: Cell::default(),
            pause: Cell::default(),
            is_blocking: Cell::new(false),
            unwinds_from: Cell::new(Phase::Unwinding),
            is_on_unwinder: Cell::new(false),
        })
    }

    /// # Safety
    ///
    /// The body must live until the task has ended, and be no other task's.
    pub unsafe fn set_body(&mut self, body: *const dyn Body) {
        self.body.set(Some(body));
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

    /// One that is unwinding may not leave its thread: std counts panics for each thread, and the
    /// next task here would seem to be panicking. It waits as a plain thread does, unless it is on
    /// the unwinder, where every task is unwinding.
    pub fn may_switch(&self) -> bool {
        !self.is_blocking.get() && (!thread::panicking() || self.is_on_unwinder.get())
    }
}

/// Lends `action` the task that we are inside, if there is one. `action` must not switch.
pub fn with_running<R>(action: impl FnOnce(&Task) -> R) -> Option<R> {
    // SAFETY: `run` borrows the task for as long as the pointer is set.
    unsafe { running().as_ref() }.map(action)
}

/// Like [`with_running`], but only for a task that may switch.
pub fn with_movable<R>(action: impl FnOnce(&Task) -> R) -> Option<R> {
    with_running(|task| task.may_switch().then(|| action(task))).flatten()
}

/// Switches to the worker, and returns when some worker has run this task again. Returns `false` at
/// once if the caller is not a task that may switch.
#[must_use]
pub fn suspend(pause: Pause) -> bool {
    let coroutine = with_movable(|task| {
        task.pause.set(pause);
        ptr::from_ref(&task.coroutine)
    });
    // SAFETY: we are on that task's stack, and `run` keeps it alive.
    coroutine.map(|coroutine| unsafe { Coroutine::suspend(coroutine) }).is_some()
}

/// Says whether `address` is in the running task's guard. It is called from a signal handler.
pub fn diagnose_fault(address: usize) -> Option<Overflow> {
    with_running(|task| {
        let stack = task.coroutine.addresses()?;
        let is_in_guard = (stack.start - *PAGE..stack.start).contains(&address);
        is_in_guard.then_some(Overflow { task_id: task.id, stack_size: stack.len() })
    })?
}

/// The bottom frame of every task. Nobody called it, so it has nowhere to return or unwind to.
extern "C" fn entry() -> ! {
    let body = with_running(|task| task.body.take()).flatten().expect("a task starts once");
    // SAFETY: we have just taken it, so nobody else will run it. The task's record keeps it alive.
    unsafe { (*body).run() };
    let _ = suspend(Pause::Exit);
    unreachable!("a task that has ended is never resumed")
}

/// Never inlined, so that no caller keeps the thread-local's address across a switch.
#[inline(never)]
fn running() -> *const Task {
    RUNNING.get()
}
