//! Letting time pass, and letting others run.

use std::time::Duration;

use crate::scheduler::park::{self, park_until, safe_point};
use crate::state::clock;
use crate::state::status::Wait;

/// Parks the task for at least `duration`. On a plain thread it blocks the thread.
pub fn sleep(duration: Duration) {
    let due = clock::after(duration);
    safe_point();
    while !clock::has_passed(due) {
        park_until(due, Wait::Sleep);
        safe_point();
    }
}

/// Lets the tasks that are waiting for this processor run first: Go's `Gosched`.
#[inline]
pub fn yield_now() {
    park::yield_now();
}
