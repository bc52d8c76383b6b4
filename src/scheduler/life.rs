//! The beginning and the end of a task.

use std::io;
use std::sync::Arc;

use super::current::{Worker, suspend, with_task, with_worker};
use super::ready::ready;
use crate::platform::first_frame;
use crate::state::shared::{Phase, Shared};
use crate::state::task::{Body, Runnable, Task};
use crate::state::trace::{Event, Pause};

/// Makes a task and queues it: Go's `newproc`. It fails only for want of a stack.
///
/// # Safety
///
/// As for [`Task::new`].
#[track_caller]
pub unsafe fn start<B: Body>(shared: Arc<Shared>, body: B) -> io::Result<Arc<Task<B>>> {
    let shard = reserve_stack(&shared)?;
    // SAFETY: our caller has promised.
    let (task, runnable) = unsafe { Task::new(shared.next_task_id(), shared, body) };
    let entry = task.shared.registry.insert(shard, runnable.task().clone());
    runnable.context().registry_entry.set(entry);
    task.shared.trace(Event::Spawn { task: task.id });
    ready(runnable);
    Ok(task)
}

/// Also returns the caller's shard, since both depend on whether it is one of this runtime's workers.
#[inline]
fn reserve_stack(shared: &Arc<Shared>) -> io::Result<usize> {
    with_worker(|worker| match worker.filter(|worker| Arc::ptr_eq(&worker.shared, shared)) {
        Some(worker) => worker.stacks.reserve(&shared.stacks).map(|()| worker.shard.get()),
        None => shared.stacks.reserve().map(|()| 0),
    })
}

/// Turns the task's reservation into a stack, if this is its first run.
#[inline]
pub fn give_stack(worker: &Worker, task: &Runnable) {
    let context = task.context();
    if context.stack_pointer.get().is_null() {
        let mut stack = worker.stacks.take(&worker.shared.stacks);
        context.stack_pointer.set(stack.preload(first_frame(entry)));
        context.stack.set(Some(stack));
    }
}

/// The bottom frame of every task's stack. It owns nothing, since it never returns.
extern "C" fn entry() -> ! {
    let task = with_task(|_, task| Arc::as_ptr(task.task())).expect("a worker has resumed us");
    // SAFETY: whichever worker is running this stack holds the task.
    unsafe { &*task }.body.run();
    let _ = suspend(Pause::Exit);
    unreachable!("a task that has exited is never resumed")
}

/// Clears up after a task that has paused with `Exit`.
pub fn bury(worker: &Worker, task: Runnable) {
    let shared = &worker.shared;
    let stack = task.context().stack.take().expect("a task that has run has a stack");
    // SAFETY: only `entry`'s frame is left on it, and that owns nothing.
    let pool_needs_trimming = unsafe { worker.stacks.give_back(&shared.stacks, stack) };
    shared.registry.remove(task.context().registry_entry.get());
    if pool_needs_trimming || shared.has_reached(Phase::Stopping) && shared.registry.count() == 0 {
        shared.caller.unpark();
    }
}
