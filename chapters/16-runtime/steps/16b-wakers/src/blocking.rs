//! Calls that block their thread, and that no poller can help with.

use crate::scheduler::preempt::safe_point;
use crate::scheduler::worker::with_worker;

/// Runs `call`, which may block this thread, without holding up other tasks: Go's `entersyscall`
/// and `exitsyscall`.
///
/// Most such calls return at once, so nothing is handed over here. We only leave a note that
/// sysmon may take the processor if the call drags on.
pub fn blocking<T>(call: impl FnOnce() -> T) -> T {
    with_worker(|worker| worker.map(|worker| worker.lease.enter_call()));
    let result = on_this_thread(call);
    with_worker(|worker| worker.map(|worker| worker.lease.leave_call()));
    safe_point();
    result
}

/// `errno` is a thread-local. With `call` inlined, the compiler might find its address before some
/// earlier switch, and a task that had moved would read the errors of its old thread.
#[inline(never)]
pub fn on_this_thread<T>(call: impl FnOnce() -> T) -> T {
    call()
}
