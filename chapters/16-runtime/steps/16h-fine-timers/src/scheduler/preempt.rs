//! Giving way to other tasks: a yield, and the half of preemption that needs the task's help.
//!
//! Go stops a task with a signal, except where its compiler has marked the code as unsafe for that.
//! Ours marks nothing, and a signal could land inside `malloc`, with its lock held. So a task gives
//! way only when it calls the runtime. Sysmon deals with one that never does.

pub mod grace;

use std::thread;

use super::shutdown::unwind;
use super::worker::{Worker, with_worker};
use crate::task::{self, Pause};

/// Lets the tasks that are waiting for this processor run first: Go's `Gosched`.
pub fn yield_now() {
    if !task::suspend(Pause::Yield) {
        with_worker(|worker| worker.map(Worker::give_up_processor));
        thread::yield_now();
    }
    safe_point();
}

/// Gives way if this task's time slice is over, or its processor is gone. The runtime calls it
/// wherever a task might otherwise carry on without parking: in I/O, `blocking` and `spawn`.
/// It is also where shutdown stops a task, so the caller must be in no list of waiters.
pub fn safe_point() {
    safe_point_holding(());
}

/// A safe point that drops `held` if the task is never to get past it.
pub fn safe_point_holding<T>(held: T) -> T {
    if has_news() { give_way(held) } else { held }
}

/// Whether a safe point has anything to do.
pub(super) fn has_news() -> bool {
    let has_news =
        |worker: &Worker| worker.lease.must_yield() || worker.scheduler.shutdown.has_begun();
    with_worker(|worker| worker.is_some_and(has_news))
}

#[cold]
fn give_way<T>(held: T) -> T {
    if with_worker(|worker| worker.is_some_and(|worker| worker.lease.must_yield())) {
        // A task that may not switch just carries on.
        let _ = task::suspend(Pause::Preempt);
    }
    unwind::stop_if_asked(held)
}
