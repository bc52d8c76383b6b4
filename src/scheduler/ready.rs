//! Putting a task where a worker will find it.

use std::sync::Arc;

use super::current::with_worker;
use crate::state::processor::Processor;
use crate::state::shared::Shared;
use crate::state::task::Runnable;
use crate::state::trace::Cause;
use crate::state::waker::Waker;

/// Ends a wait. This never switches, so it is safe in a destructor and under any lock.
#[inline]
pub fn wake(waker: Waker) {
    if let Some(task) = waker.wake(Cause::Caller) {
        ready(task);
    }
}

/// Like [`wake`], but the task goes to the back of the queue. One that is joining a batch then finds
/// many results waiting, where at the front it would run once for each.
pub fn wake_in_turn(waker: Waker) {
    if let Some(task) = waker.wake(Cause::Caller) {
        queue(task, Processor::push);
    }
}

/// Makes a task the next to run: Go's `goready`.
pub fn ready(task: Runnable) {
    queue(task, Processor::push_next);
}

/// Queues a task in its own runtime, and on the caller's processor if it can.
#[inline]
fn queue(task: Runnable, push: impl FnOnce(&mut Processor, Runnable, &Shared)) {
    with_worker(|worker| match worker {
        // A processor whose task is inside `blocking` will not get to its queue soon.
        Some(worker)
            if Arc::ptr_eq(&worker.shared, &task.task().shared) && !worker.is_blocking.get() =>
        {
            let shared = &worker.shared;
            worker.lease.with_processor(|processor| match processor {
                Some(processor) => push(processor, task, shared),
                None => shared.push_global([task]),
            });
            shared.idle.wake_worker(shared);
        }
        // A clone, since once it is queued the task may end, and its runtime with it.
        _ => inject(&task.task().shared.clone(), task),
    });
}

/// Queues a task for whichever worker gets to it first: Go's `injectglist`.
pub fn inject(shared: &Arc<Shared>, task: Runnable) {
    shared.push_global([task]);
    shared.idle.wake_worker(shared);
}
