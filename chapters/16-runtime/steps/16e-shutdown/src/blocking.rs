//! Calls that block their thread, and that no poller can help with.

use std::panic::{self, AssertUnwindSafe};

use crate::scheduler::preempt::grace::safe_point_from;
use crate::scheduler::worker::with_worker;
use crate::task::{self, Phase, Task};

/// Runs `call`, which may block this thread, without holding up other tasks: Go's `entersyscall`
/// and `exitsyscall`.
///
/// Most such calls return at once, so nothing is handed over here. We only leave a note that
/// sysmon may take the processor if the call drags on.
///
/// Inside, code counts as a plain thread: it never moves, so thread-locals are safe, and channels,
/// mutexes and `join` block the thread.
pub fn blocking<T>(call: impl FnOnce() -> T) -> T {
    if task::with_running(|task| task.is_blocking.get()) != Some(false) {
        return on_this_thread(call);
    }
    safe_point_from(Phase::Hurrying);
    task::with_running(enter);
    // Caught, so that a task does not go on unwinding as if it were still inside.
    let result = on_this_thread(|| panic::catch_unwind(AssertUnwindSafe(call)));
    task::with_running(leave);
    // The call has been made, and the task must get to see its result.
    safe_point_from(Phase::Leaking);
    result.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

fn enter(task: &Task) {
    task.is_blocking.set(true);
    with_worker(|worker| worker.map(|worker| worker.lease.enter_call()));
}

/// If the processor has gone, the task queues for another at its next safe point.
fn leave(task: &Task) {
    task.is_blocking.set(false);
    with_worker(|worker| worker.map(|worker| worker.lease.leave_call()));
}

/// `errno` is a thread-local. With `call` inlined, the compiler might find its address before some
/// earlier switch, and a task that had moved would read the errors of its old thread.
#[inline(never)]
pub fn on_this_thread<T>(call: impl FnOnce() -> T) -> T {
    call()
}
