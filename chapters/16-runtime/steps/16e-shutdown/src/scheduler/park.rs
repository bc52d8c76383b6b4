//! Waiting and waking. Everything that waits is this loop:
//!
//! ```text
//!   loop {
//!       if it has happened, return; otherwise leave a waker() where it will happen
//!       park_until(deadline);       may return for no reason
//!       take the waker back
//!   }
//! ```

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use super::unpark;
use super::worker::{Worker, with_worker};
use crate::task::waker::Waker;
use crate::task::{self, Pause, Task};

/// What will end the caller's next `park_until`.
pub fn waker() -> Arc<Waker> {
    task::with_movable(|task| task.waker.clone()).unwrap_or_else(Waker::for_this_thread)
}

/// Ends a wait. This never switches, so it is safe in a destructor and under any lock.
pub fn wake(waker: Arc<Waker>) {
    if let Some(task) = waker.notify() {
        unpark(task);
    }
}

/// Waits for a wake-up or for `deadline`: Go's `gopark`. One that came since the last park counts.
pub fn park_until(deadline: Option<Instant>) {
    let start_timer =
        |task: &Task, due| task.scheduler.netpoll.start_timer(due, task.waker.clone());
    let timer = deadline.and_then(|due| task::with_movable(|task| start_timer(task, due)));
    if !task::suspend(Pause::Park) {
        return park_thread(deadline);
    }
    task::with_running(|task| {
        task.waker.slot.clear();
        if let Some(timer) = timer {
            task.scheduler.netpoll.cancel_timer(timer);
        }
    });
}

#[inline(never)]
pub fn park_thread(deadline: Option<Instant>) {
    with_worker(|worker| worker.map(Worker::give_up_processor));
    match deadline {
        Some(due) => thread::park_timeout(due.saturating_duration_since(Instant::now())),
        None => thread::park(),
    }
}
