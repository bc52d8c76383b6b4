//! Calls that block their thread, and that no poller can help with.

use crate::safe_point;
use crate::worker::lease;

/// Runs `call`, which may block this thread, without holding up other tasks: Go's `entersyscall`
/// and `exitsyscall`.
///
/// Most such calls return at once, so nothing is handed over here. We only leave a note that
/// sysmon may take the processor if the call drags on. Never inlined, so that `call` finds `errno`
/// afresh each time.
#[inline(never)]
pub fn blocking<T>(call: impl FnOnce() -> T) -> T {
    lease().enter_call();
    let result = call();
    lease().leave_call();
    safe_point();
    result
}
