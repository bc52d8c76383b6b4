//! Putting a task where a worker will find it.

use std::sync::Arc;

use super::current::with_worker;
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

/// Queues a task in its own runtime, and on the caller's processor if it can: Go's `goready`.
pub fn ready(task: Runnable) {
    with_worker(|worker| match worker {
        // A processor whose task is inside `blocking` will not get to its queue soon.
        Some(worker)
            if Arc::ptr_eq(&worker.shared, &task.task().shared) && !worker.is_blocking.get() =>
        {
            let shared = &worker.shared;
            worker.lease.with_processor(|processor| match processor {
                Some(processor) => processor.push_next(task, shared),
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
