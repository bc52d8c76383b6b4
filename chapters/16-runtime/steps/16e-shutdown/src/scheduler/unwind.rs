//! The half of shutdown that each task does for itself, since only it can unwind its stack.

use std::panic;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::park::{park_thread, park_until};
use super::shutdown::Phase;
use crate::task::{self, Pause, Task};

/// The payload with which tasks are unwound, and so what their `join` returns.
pub const SHUT_DOWN: &str = "netpoller: the runtime shut down before this task ended";

enum Step {
    CarryOn,
    WaitForChildren,
    Unwind,
    Leak,
}

/// Never returns if the runtime wants the calling task to stop. `held` is dropped either way.
pub fn stop_if_asked<T>(held: T) -> T {
    loop {
        match next_step() {
            Step::CarryOn => return held,
            Step::WaitForChildren => park_until(None),
            Step::Unwind => unwind(),
            Step::Leak => {
                drop(held);
                leak()
            }
        }
    }
}

/// The same, for a call that must not move its task. What would take a switch is left for later.
pub fn stop_in_place_if_asked() {
    match next_step() {
        Step::Unwind => unwind(),
        Step::Leak => leak(),
        _ => {}
    }
}

fn next_step() -> Step {
    let decide = |task: &Task| {
        let shutdown = &task.scheduler.shutdown;
        if shutdown.has_reached(Phase::Leaking) {
            return Step::Leak;
        }
        // Only once: a destructor may need to wait, and a second panic inside one would abort.
        if !shutdown.has_begun() || task.was_unwound.get() || !task.may_switch() {
            return Step::CarryOn;
        }
        // Children may be borrowing what our destructors would drop. The last one to end wakes us,
        // and Acquire pairs with the Release where it drops its `Child`.
        if task.waker.scoped_children.load(Acquire) > 0 {
            return Step::WaitForChildren;
        }
        task.was_unwound.set(true);
        Step::Unwind
    };
    task::with_running(decide).unwrap_or(Step::CarryOn)
}

fn unwind() -> ! {
    task::with_running(|task| task.scheduler.shutdown.unwound.fetch_add(1, Relaxed));
    // Unlike `panic!`, this prints nothing.
    panic::resume_unwind(Box::new(SHUT_DOWN))
}

fn leak() -> ! {
    task::with_running(|task| task.scheduler.shutdown.leaked.fetch_add(1, Relaxed));
    // A task that may not switch takes its thread with it.
    let _ = task::suspend(Pause::Leak);
    loop {
        park_thread(None);
    }
}
