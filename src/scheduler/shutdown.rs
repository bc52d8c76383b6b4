//! Ending a runtime. Go just exits the process; a library has to leave it fit for more.
//!
//! A stack with live frames can be finished, unwound or leaked, and never just freed: its
//! destructors may be all that keeps some borrow from dangling. So we wake every task, and each
//! unwinds itself at its next safe point. Those that have not ended in time are leaked.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};
use std::{mem, panic, thread};

use super::current::with_movable_task;
use super::park::park_until;
use super::ready::wake;
use crate::state::clock::NEVER;
use crate::state::shared::{Phase, Shared};
use crate::state::status::Wait;
use crate::state::waker::Waker;

/// The payload with which tasks are unwound, and so what their `join` returns.
pub const SHUT_DOWN: &str = "netpoller: the runtime shut down before this task ended";

/// How long tasks have to unwind.
const GRACE: Duration = Duration::from_secs(1);

/// How long we then wait for threads, some of which may be stuck inside a leaked task.
const THREAD_GRACE: Duration = Duration::from_millis(100);

/// Called by the thread that started the runtime.
pub fn shut_down(shared: &Arc<Shared>) {
    if cfg!(panic = "unwind") {
        unwind_tasks(shared);
    }
    shared.enter(Phase::Halted);
    shared.idle.halt(shared);
    let leaked = shared.registry.tasks();
    join_threads(shared, !leaked.is_empty());
    // The registry keeps these for good, and they keep their stacks.
    leaked.iter().for_each(|task| task.body.abandon());
    shared.netpoll.shut_down().into_iter().for_each(wake);
    shared.stacks.free_all();
}

fn unwind_tasks(shared: &Shared) {
    let deadline = Instant::now() + GRACE;
    shared.enter(Phase::Stopping);
    shared.registry.tasks().into_iter().map(Waker::Task).for_each(wake);
    while shared.registry.count() > 0
        && let Some(left) = deadline.checked_duration_since(Instant::now())
    {
        thread::park_timeout(left);
    }
}

fn join_threads(shared: &Shared, some_may_be_stuck: bool) {
    let mut threads = mem::take(&mut *shared.threads.lock().unwrap());
    if some_may_be_stuck {
        let deadline = Instant::now() + THREAD_GRACE;
        while Instant::now() < deadline && !threads.iter().all(|thread| thread.is_finished()) {
            thread::sleep(Duration::from_millis(1));
        }
        threads.retain(|thread| thread.is_finished());
    }
    for thread in threads {
        thread.join().expect("the runtime's own threads do not panic");
    }
}

/// Unwinds the calling task if its runtime is stopping, but only once: a destructor may need to
/// wait, and a second panic inside one would abort the process.
pub fn unwind_if_stopping() {
    let is_due = with_movable_task(|worker, task| {
        cfg!(panic = "unwind")
            && worker.shared.has_reached(Phase::Stopping)
            && !task.context().was_unwound.replace(true)
    });
    if is_due != Some(true) {
        return;
    }
    // Children may be borrowing what our destructors would drop. The last one to end wakes us, and
    // Acquire pairs with the Release where it drops its `Child`.
    while with_movable_task(|_, task| task.task().scoped_children.load(Acquire)) != Some(0) {
        park_until(NEVER, Wait::Children);
    }
    // Unlike `panic!`, this prints nothing.
    panic::resume_unwind(Box::new(SHUT_DOWN));
}
