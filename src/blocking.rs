//! Calls that block the thread whatever we do.

use std::panic::{self, AssertUnwindSafe};

use crate::scheduler::call;
use crate::scheduler::current::with_movable_task;
use crate::scheduler::park::safe_point;
use crate::scheduler::permit::Permit;
use crate::state::status::Wait;

/// Runs `work` on this thread, and lets another thread have this processor if it takes long. Use it
/// for anything that waits without going through this crate.
///
/// Inside, code counts as a plain thread: it never moves, so thread-locals are safe, and channels,
/// mutexes and `join` block the thread. Only so many tasks can be inside at once (see
/// [`Runtime::max_threads`](crate::Runtime::max_threads)), and the rest park until there is room.
///
/// ```
/// # let example = || {
/// let listing = netpoller::blocking(|| std::fs::read_dir("/").map(Iterator::count));
/// assert!(listing.unwrap() > 0);
/// # };
/// # unsafe { netpoller::Runtime::new().run(example) }.unwrap();
/// ```
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    let Some(shared) = with_movable_task(|worker, _| worker.shared.clone()) else {
        return on_this_thread(work);
    };
    let permit = Permit::acquire(&shared.blocking_permits, Wait::BlockingPermit);
    call::enter();
    // Caught, so that a task does not go on unwinding with neither a processor nor a permit.
    let result = on_this_thread(|| panic::catch_unwind(AssertUnwindSafe(work)));
    call::leave();
    drop(permit);
    safe_point();
    result.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Keeps the compiler from finding a thread-local's address, errno's included, before some earlier
/// switch and using it inside `work`.
#[inline(never)]
pub(crate) fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
    work()
}
