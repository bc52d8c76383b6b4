//! Waiting for time to pass.

use std::time::Duration;

use crate::clock;
use crate::scheduler::park::park_until;
use crate::scheduler::preempt::safe_point;
use crate::task::status::WaitReason;

/// Lets other tasks run until `time` has passed. On a plain thread it blocks the thread.
pub fn sleep(time: Duration) {
    let deadline = clock::after(time);
    safe_point();
    let mut is_over = time.is_zero();
    while !is_over {
        park_until(deadline, WaitReason::Sleep);
        safe_point();
        is_over = clock::has_passed(deadline);
    }
}
