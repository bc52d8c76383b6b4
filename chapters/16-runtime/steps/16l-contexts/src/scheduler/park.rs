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

use super::worker::{Worker, with_worker};
use super::{notify, unpark, unpark_by};
use crate::task::status::WaitReason;
use crate::task::waker::Waker;
use crate::task::{self, Pause, Task};
use crate::trace::{Event, WokenBy};

/// What will end the caller's next `park_until`.
#[inline]
pub fn waker() -> Arc<Waker> {
    task::with_movable(|task| task.waker.clone()).unwrap_or_else(Waker::for_this_thread)
}

/// Ends a wait. This never switches, so it is safe in a destructor and under any lock.
#[inline]
pub fn wake(waker: Arc<Waker>) {
    if let Some(task) = notify(&waker, WokenBy::Caller) {
        unpark(task);
    }
}

/// Like [`wake`], but the task goes to the back of the queue. One that is joining a batch then finds
/// many results waiting, where at the front it would run once for each.
pub fn wake_at_the_back(waker: Arc<Waker>) {
    if let Some(task) = notify(&waker, WokenBy::Caller) {
        unpark_by(task, |processor, task| processor.push([task]));
    }
}

/// Waits for a wake-up or for `deadline`: Go's `gopark`. One that came since the last park counts.
#[inline]
pub fn park_until(deadline: Option<Instant>, reason: WaitReason) {
    let start_timer = |task: &Task, due: Instant| {
        task.scheduler.trace(Event::StartTimer { task: task.id, due });
        let shard = with_worker(|worker| worker.map_or(0, |worker| worker.shard.get()));
        task.scheduler.netpoll.start_timer(shard, due, task.waker.clone())
    };
    let timer = deadline.and_then(|due| task::with_movable(|task| start_timer(task, due)));
    if !task::suspend(Pause::Park { reason, has_deadline: deadline.is_some() }) {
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
    // First, or the thread that is to take our processor might be refused.
    let _allowance = with_worker(|worker| worker?.allow_for_panic());
    with_worker(|worker| worker.map(Worker::give_up_processor));
    match deadline {
        Some(due) => thread::park_timeout(due.saturating_duration_since(Instant::now())),
        None => thread::park(),
    }
}
