//! Waiting for time to pass.

use std::time::{Duration, Instant};

use crate::yield_now;

/// Lets other tasks run until `time` has passed.
pub fn sleep(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {
        yield_now();
    }
}
