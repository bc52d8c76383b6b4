//! Giving way to other tasks: a yield, and the half of preemption that needs the task's help.
//!
//! Go stops a task with a signal, except where its compiler has marked the code as unsafe for that.
//! Ours marks nothing, and a signal could land inside `malloc`, with its lock held. So a task gives
//! way only when it calls the runtime. Sysmon deals with one that never does.

use std::thread;

use super::worker::with_worker;
use crate::task::{self, Pause};

/// Lets the tasks that are waiting for this processor run first: Go's `Gosched`.
pub fn yield_now() {
    if !task::suspend(Pause::Yield) {
        thread::yield_now();
    }
}

/// Gives way if this task's time slice is over, or its processor is gone. The runtime calls it
/// wherever a task might otherwise carry on without parking: in I/O, `blocking` and `spawn`.
pub fn safe_point() {
    if with_worker(|worker| worker.is_some_and(|worker| worker.lease.must_yield())) {
        let _ = task::suspend(Pause::Preempt);
    }
}
