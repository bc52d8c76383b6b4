//! The one thread-local, and the switch between a worker and its task.
//!
//! A task may resume on another thread, and the compiler does not know it. Given the chance, it
//! works out a thread-local's address once and keeps that across a switch. So the thread-local is
//! read in one function, which is never inlined, and what it lends cannot leave the closure.

use std::cell::Cell;
use std::sync::Arc;
use std::{ptr, thread};

use crate::platform::overflow::Overflow;
use crate::platform::stack_cache::StackCache;
use crate::platform::switch;
use crate::state::processor::Processor;
use crate::state::shared::Shared;
use crate::state::task::Runnable;
use crate::state::trace::Pause;
use crate::structures::lease::Lease;

thread_local! {
    static WORKER: Cell<*const Worker> = const { Cell::new(ptr::null()) };
}

/// What a task can see of the thread that it is on: Go's M.
pub struct Worker {
    pub shared: Arc<Shared>,
    pub lease: Arc<Lease<Processor>>,
    /// The last processor that we had. It picks a shard of the timers and of the registry.
    pub shard: Cell<usize>,
    /// Emptied whenever we are without a processor.
    pub stacks: StackCache,
    /// Whether the task is inside `blocking`, where it counts as a plain thread.
    pub is_blocking: Cell<bool>,
    /// Whether the limit on workers has been raised to make up for this one.
    pub is_extra: Cell<bool>,
    running: Cell<*const Runnable>,
    stack_pointer: Cell<*mut usize>,
    pause: Cell<Pause>,
}

impl Worker {
    /// Makes this thread a worker for as long as `body` runs.
    pub fn enter(shared: Arc<Shared>, body: impl FnOnce(&Worker)) {
        let worker = Worker {
            shared,
            lease: Arc::new(Lease::new()),
            shard: Cell::new(0),
            stacks: StackCache::default(),
            is_blocking: Cell::new(false),
            is_extra: Cell::new(false),
            running: Cell::new(ptr::null()),
            stack_pointer: Cell::new(ptr::null_mut()),
            pause: Cell::new(Pause::Yield),
        };
        WORKER.set(&worker);
        // A panic here is a bug in the scheduler, and would leave the thread-local dangling.
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| body(&worker))).is_err() {
            std::process::abort();
        }
        WORKER.set(ptr::null());
    }

    /// Runs a task until it pauses.
    ///
    /// # Safety
    ///
    /// The task must have a stack, and must not have paused with `Exit`.
    #[inline(always)]
    pub unsafe fn resume(&self, task: &Runnable) -> Pause {
        self.running.set(task);
        // SAFETY: the pointer is a first frame or was saved by `suspend`, and having the `Runnable`
        // means that nobody else loads it. The stack is the task's until it exits.
        unsafe { switch(self.stack_pointer.as_ptr(), task.context().stack_pointer.get()) };
        self.running.set(ptr::null());
        self.pause.get()
    }

    /// The task on whose stack we are.
    pub fn running(&self) -> Option<&Runnable> {
        // SAFETY: `resume` borrows it for as long as the pointer is set.
        unsafe { self.running.get().as_ref() }
    }
}

/// Lends `action` this thread's worker, if it is one. `action` must not switch.
#[inline(always)]
pub fn with_worker<R>(action: impl FnOnce(Option<&Worker>) -> R) -> R {
    // SAFETY: `enter` keeps the worker alive for as long as the pointer is set.
    action(unsafe { this_threads_worker().as_ref() })
}

/// It reads memory, and a switch may have changed any memory, so it is called again after each.
#[inline(never)]
fn this_threads_worker() -> *const Worker {
    WORKER.get()
}

/// Lends `action` the current task, if there is one. `action` must not switch.
#[inline(always)]
pub fn with_task<R>(action: impl FnOnce(&Worker, &Runnable) -> R) -> Option<R> {
    with_worker(|worker| Some(action(worker?, worker?.running()?)))
}

/// Like [`with_task`], but only for a task that may leave its thread. One that is unwinding may not:
/// std counts panics for each thread, and the next task here would seem to be panicking.
#[inline(always)]
pub fn with_movable_task<R>(action: impl FnOnce(&Worker, &Runnable) -> R) -> Option<R> {
    let may_move = |worker: &Worker| !worker.is_blocking.get() && !thread::panicking();
    with_task(|worker, task| may_move(worker).then(|| action(worker, task))).flatten()
}

/// Switches to the worker, and returns when some worker has resumed this task. Returns `false` at
/// once if the caller is not a task that may leave its thread.
#[inline(always)]
#[must_use]
pub fn suspend(pause: Pause) -> bool {
    let Some((save, load)) = with_movable_task(|worker, task| {
        worker.pause.set(pause);
        (task.context().stack_pointer.as_ptr(), worker.stack_pointer.get())
    }) else {
        return false;
    };
    // SAFETY: the worker saved `load` in `resume`, where it is still waiting, and keeps the task alive.
    unsafe { switch(save, load) };
    true
}

/// Says whether `address` is in the current task's guard. It runs in a signal handler.
pub fn diagnose_fault(address: usize) -> Option<Overflow> {
    with_task(|worker, task| {
        let stack_size = worker.shared.stacks.stack_size;
        // SAFETY: the cell changes only before the task starts and after it ends, not while it runs.
        let guard = unsafe { &*task.context().stack.as_ptr() }.as_ref()?.guard(stack_size);
        guard.contains(&address).then_some(Overflow { task_id: task.id(), stack_size })
    })?
}
