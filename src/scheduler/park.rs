//! Waiting, and giving way. Everything that waits is this loop:
//!
//! ```text
//!   loop {
//!       safe_point();               may yield, or unwind for shutdown: we are in no list
//!       if it has happened, return; otherwise leave a waker() where it will happen
//!       park_until(deadline);       may return for no reason, and never unwinds
//!       take the waker back
//!   }
//! ```

use std::sync::Arc;
use std::thread;

use super::current::{suspend, with_movable_task, with_task};
use super::{call, shutdown};
use crate::state::clock::{self, Moment, NEVER};
use crate::state::shared::Phase;
use crate::state::status::Wait;
use crate::state::trace::{Event, Pause};
use crate::state::waker::Waker;

/// What will end the caller's next `park_until`.
#[inline]
pub fn waker() -> Waker {
    with_movable_task(|_, task| Waker::Task(task.task().clone())).unwrap_or_else(thread_waker)
}

/// Never inlined, since `thread::current` reads a thread-local.
#[inline(never)]
fn thread_waker() -> Waker {
    Waker::Thread(Arc::new(thread::current()))
}

/// Waits for a wake-up or for `due`: Go's `gopark`. One that came since the last park counts.
#[inline]
pub fn park_until(due: Moment, wait: Wait) {
    let timer = if due == NEVER {
        None
    } else {
        with_movable_task(|worker, task| {
            worker.shared.trace(Event::StartTimer { task: task.id(), due });
            worker.shared.netpoll.start_timer(
                worker.shard.get(),
                due,
                Waker::Task(task.task().clone()),
            )
        })
    };
    if !suspend(Pause::Park { wait, has_deadline: due != NEVER }) {
        return park_thread(due);
    }
    with_task(|worker, task| {
        task.resume();
        if let Some(timer) = timer {
            worker.shared.netpoll.timers.cancel(timer);
        }
    });
}

#[inline(never)]
fn park_thread(due: Moment) {
    call::give_up_processor();
    match clock::until(due) {
        Some(timeout) => thread::park_timeout(timeout),
        None => thread::park(),
    }
}

/// Goes to the back of the queue.
#[inline]
pub fn yield_now() {
    if !suspend(Pause::Yield) {
        call::give_up_processor();
        thread::yield_now();
    }
    safe_point();
}

/// Yields if the task's time slice is over or its processor is gone, and unwinds if its runtime is
/// shutting down. Go's compiler puts such a check in every function; we have only our own calls.
#[inline]
pub fn safe_point() {
    let has_news = with_task(|worker, _| {
        worker.lease.must_yield() || worker.shared.has_reached(Phase::Stopping)
    });
    if has_news == Some(true) {
        give_way();
    }
}

#[cold]
fn give_way() {
    let must_yield = with_task(|worker, _| {
        worker.lease.must_yield() || worker.shared.has_reached(Phase::Halted)
    });
    if must_yield == Some(true) {
        // A task that cannot leave its thread just carries on.
        let _ = suspend(Pause::Preempt);
    }
    shutdown::unwind_if_stopping();
}
