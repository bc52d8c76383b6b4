//! The beginning and the end of a task.

use std::io;
use std::sync::Arc;

use super::current::{suspend, with_task, with_worker};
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
    shared.stacks.reserve()?;
    // SAFETY: our caller has promised.
    let (task, runnable) = unsafe { Task::new(shared.next_task_id(), shared, body) };
    enrol(runnable);
    Ok(task)
}

fn enrol(runnable: Runnable) {
    let task = runnable.task();
    let shard = with_worker(|worker| {
        worker
            .filter(|worker| Arc::ptr_eq(&worker.shared, &task.shared))
            .map_or(0, |worker| worker.shard.get())
    });
    runnable.context().registry_entry.set(task.shared.registry.insert(shard, task.clone()));
    task.shared.trace(Event::Spawn { task: task.id });
    ready(runnable);
}

/// Turns the task's reservation into a stack, if this is its first run.
#[inline]
pub fn give_stack(shared: &Shared, task: &Runnable) {
    let context = task.context();
    if context.stack_pointer.get().is_null() {
        let mut stack = shared.stacks.take();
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
pub fn bury(shared: &Shared, task: Runnable) {
    let stack = task.context().stack.take().expect("a task that has run has a stack");
    // SAFETY: only `entry`'s frame is left on it, and that owns nothing.
    let pool_needs_trimming = unsafe { shared.stacks.give_back(stack) };
    shared.registry.remove(task.context().registry_entry.get());
    if pool_needs_trimming || shared.has_reached(Phase::Stopping) && shared.registry.count() == 0 {
        shared.caller.unpark();
    }
}
