//! The half of shutdown that each task does for itself, since only it can unwind its stack.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::{panic, thread};

use crate::scheduler::Scheduler;
use crate::scheduler::park::{park_thread, park_until};
use crate::task::{self, Pause, Phase, Task};

/// The payload with which tasks are unwound, and so what their `join` returns.
pub const SHUT_DOWN: &str = "netpoller: the runtime shut down before this task ended";

enum Step {
    CarryOn,
    WaitForChildren,
    Unwind,
    Leak,
}

/// Never returns if the runtime wants the calling task to stop.
pub fn stop_if_asked<T>(held: T) -> T {
    let mut step = next_step();
    if matches!(step, Step::CarryOn) {
        return held;
    }
    // Our children's destructors may need it, and a task that is leaked drops nothing.
    drop(held);
    loop {
        match step {
            Step::CarryOn => unreachable!("shutdown does not change its mind"),
            Step::WaitForChildren => park_until(None),
            Step::Unwind => unwind(),
            Step::Leak => {
                note_leak();
                // A task that may not switch takes its thread with it.
                let _ = task::suspend(Pause::Leak);
                sleep_for_ever()
            }
        }
        step = next_step();
    }
}

/// Like [`stop_if_asked`], but it never switches. A step that would need that is left for later.
pub fn stop_in_place_if_asked() {
    match next_step() {
        Step::Unwind => unwind(),
        // Others may be borrowing this thread's locals, so the thread is leaked with the task.
        Step::Leak => {
            note_leak();
            sleep_for_ever()
        }
        _ => {}
    }
}

fn next_step() -> Step {
    let decide = |task: &Task| {
        if task.scheduler.shutdown.has_reached(Phase::Leaking) {
            return Step::Leak;
        }
        if !is_due_to_unwind(task) {
            return Step::CarryOn;
        }
        // Children may be borrowing what our destructors would drop. The last one to end wakes us,
        // and Acquire pairs with the Release where it drops its `Child`.
        if task.waker.scoped_children.load(Acquire) > 0 {
            return Step::WaitForChildren;
        }
        task.waker.was_unwound.store(true, Relaxed);
        Step::Unwind
    };
    task::with_running(decide).unwrap_or(Step::CarryOn)
}

pub fn is_due_to_unwind(task: &Task) -> bool {
    // Only once: a destructor may need to wait, and a second panic inside one would abort.
    let has_had_its_turn = task.waker.was_unwound.load(Relaxed) || !task.may_switch();
    task.scheduler.shutdown.has_reached(task.unwinds_from.get())
        && !has_had_its_turn
        && task.waker.spared_for().is_none()
}

/// The id of the task whose destructor the caller is, or is working for.
pub fn who_is_clearing_up(scheduler: &Arc<Scheduler>) -> Option<u64> {
    let find = |task: &Task| {
        if !Arc::ptr_eq(&task.scheduler, scheduler) {
            return None;
        }
        let is_unwinding = thread::panicking() || task.waker.was_unwound.load(Relaxed);
        if is_unwinding { Some(task.id) } else { task.waker.spared_for() }
    };
    task::with_running(find).flatten()
}

fn unwind() -> ! {
    // Unlike `panic!`, this prints nothing.
    panic::resume_unwind(Box::new(SHUT_DOWN))
}

fn note_leak() {
    task::with_running(|task| task.scheduler.shutdown.leaked.fetch_add(1, Relaxed));
}

fn sleep_for_ever() -> ! {
    loop {
        park_thread(None);
    }
}
